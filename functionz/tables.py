"""Reading and writing users' files: the public name of `functionz.files`."""

from functionz.files import *  # noqa: F403
from functionz.files import __all__ as __all__

__path__: list[str] = []  # so that `_moved` is asked for its submodules
