"""Tables and JSON as people save them. Importing this loads only the standard library."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functionz.files.cells import read_cells
    from functionz.files.options import TableOptions, split_options
    from functionz.files.outputs import output_path
    from functionz.files.previews import Column, Preview, preview
    from functionz.files.reading import query, read_frame, read_json, read_table, read_text
    from functionz.files.rows import Row

__all__ = [
    "Column",
    "Preview",
    "Row",
    "TableOptions",
    "output_path",
    "preview",
    "query",
    "read_cells",
    "read_frame",
    "read_json",
    "read_table",
    "read_text",
    "split_options",
]
_HOMES = {
    "cells": "read_cells",
    "options": "TableOptions split_options",
    "outputs": "output_path",
    "previews": "Column Preview preview",
    "reading": "query read_frame read_json read_table read_text",
    "rows": "Row",
}


def __getattr__(name: str) -> Any:
    """Each name loads on first use, since a request with no file imports parts of this package too."""
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
