"""What generated code calls for a file that it was lent, or that it writes.

Stored code gets these readers in its own process (see `Program.readers`). The records serve other callers.
"""

from typing import Any

import functionz.files as tables


def read_table(path: str) -> list[dict[str, Any]]:
    """The rows of a CSV, JSON or Excel file as dicts. Numbers are numbers, dates ISO text, empty cells None.

    Args:
        path: The file.
    """
    return tables.read_table(path)


def read_frame(path: str, sheet: str | None = None) -> Any:
    """A table as a pandas DataFrame, cleaned as by read_table. A folder or glob is stacked by column name.

    Args:
        path: The file, folder or glob.
        sheet: Which sheet or table, where the file has several.
    """
    return tables.read_frame(path, sheet=sheet)


def query(sql: str, **files: Any) -> Any:
    """The result of DuckDB SQL over files, as a pandas DataFrame: query("select * from t", t=path).

    Args:
        sql: One statement, in which each further argument is a table.
    """
    return tables.query(sql, **files)


def read_cells(path: str, sheet: str | None = None) -> list[list[Any]]:
    """A sheet's cells as they are laid out, from A1, with no row taken for a header.

    Args:
        path: The file.
        sheet: Which sheet, where the file has several.
    """
    return tables.read_cells(path, sheet=sheet)


def output_path(name: str) -> str:
    """Where a function writes a file that is part of its result, such as a chart or a workbook.

    Args:
        name: The file's name, with its extension.
    """
    return tables.output_path(name)


def read_json(path: str) -> Any:
    """The value in a JSON file.

    Args:
        path: The file.
    """
    return tables.read_json(path)


def read_text(path: str) -> str:
    """The text of a file, in whatever encoding it was saved, or of a PDF or Word document.

    Args:
        path: The file.
    """
    return tables.read_text(path)
