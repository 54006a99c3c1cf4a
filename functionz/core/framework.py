"""`from functionz.core.framework import func`, which is how BabyAGI's packs reach the default library."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name not in ("func", "Functionz"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("functionz"), name)
