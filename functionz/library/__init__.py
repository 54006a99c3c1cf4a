"""The library as a program uses it: `Functionz`, and the default one behind the module-level calls."""

from functionz.library.default import default_library, set_default_library
from functionz.library.facade import Functionz

__all__ = ["Functionz", "default_library", "set_default_library"]
