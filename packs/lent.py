"""What generated code calls for a file that it was lent.

Stored code gets these readers in its own process (see `Program.readers`). The records serve other callers.
"""

from typing import Any

from functionz.tables import reading


def read_table(path: str) -> list[dict[str, Any]]:
    """The rows of a CSV, TSV or JSON file as dicts. Numbers are numbers, dates ISO text, empty cells None.

    Args:
        path: The file.
    """
    return reading.read_table(path)


def read_json(path: str) -> Any:
    """The value in a JSON file.

    Args:
        path: The file.
    """
    return reading.read_json(path)


def read_text(path: str) -> str:
    """The text of a file, in whatever encoding it was saved.

    Args:
        path: The file.
    """
    return reading.read_text(path)
