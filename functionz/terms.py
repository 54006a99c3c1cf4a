"""The constructs: the public name of `functionz.runtime.terms`."""

from functionz.runtime.terms import *  # noqa: F403
from functionz.runtime.terms import __all__ as __all__

__path__: list[str] = []  # so that `_moved` is asked for its submodules
