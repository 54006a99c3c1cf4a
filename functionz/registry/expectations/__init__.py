"""What a function relies on in its input, and noticing when that has changed."""

from functionz.core.errors import DataChanged
from functionz.registry.expectations.accepting import accept_run
from functionz.sandbox.allowances import Strict

__all__ = ["DataChanged", "Strict", "accept_run"]
