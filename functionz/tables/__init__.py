"""Tables and JSON as people save them. Importing this loads only the standard library."""

from functionz.tables.cells import read_cells
from functionz.tables.options import TableOptions, split_options
from functionz.tables.outputs import output_path
from functionz.tables.previews import Column, Preview, preview
from functionz.tables.reading import query, read_frame, read_json, read_table, read_text
from functionz.tables.rows import Row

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
