"""The node kernel: the public name of `functionz.agents.kernel`."""

from functionz.agents.kernel import *  # noqa: F403
from functionz.agents.kernel import __all__ as __all__

__path__: list[str] = []  # so that `_moved` is asked for its submodules
