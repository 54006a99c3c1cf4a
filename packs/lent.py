"""What generated code calls for a file that it was lent. They run in the sandbox, with the run's grants."""

from typing import Any

import functionz.tables as tables


def read_table(path: str) -> list[dict[str, Any]]:
    """The rows of a CSV, TSV or JSON file as dicts. Numbers are numbers, dates ISO text, empty cells None.

    Args:
        path: The file.
    """
    return tables.read_table(path)


def read_json(path: str) -> Any:
    """The value in a JSON file.

    Args:
        path: The file.
    """
    return tables.read_json(path)


def read_text(path: str) -> str:
    """The text of a file, in whatever encoding it was saved.

    Args:
        path: The file.
    """
    return tables.read_text(path)
