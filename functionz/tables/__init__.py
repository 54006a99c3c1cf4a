"""Tables and JSON as people save them. This also runs in the sandbox, so it needs no other package."""

from functionz.tables.cells import read_cells
from functionz.tables.options import TableOptions, split_options
from functionz.tables.outputs import output_path
from functionz.tables.previews import Column, Preview, preview
from functionz.tables.reading import read_json, read_table, read_text
from functionz.tables.rows import Row

__all__ = [
    "Column",
    "Preview",
    "Row",
    "TableOptions",
    "output_path",
    "preview",
    "read_cells",
    "read_json",
    "read_table",
    "read_text",
    "split_options",
]
