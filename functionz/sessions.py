"""Declarative sessions: the public name of `functionz.agents.sessions`."""

from functionz.agents.sessions import *  # noqa: F403
from functionz.agents.sessions import __all__ as __all__

__path__: list[str] = []  # so that `_moved` is asked for its submodules
