"""What is known of an input once it has been looked at. Data only, and small whatever the input's size."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from functionz.files.remarks import Doubt, Offer

Shape = Literal["table", "json", "text", "files"]
"""What suits it: the table readers, `read_json`, `read_text`, or none, as for pictures or a mixed folder."""


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    type: str
    """One of "int", "float", "bool", "date", "text", or "json" for nested and mixed values."""
    unit: str = ""
    blanks: int = 0
    distinct: int = 0
    """Past 20, an estimate in a large CSV or in Parquet, as is which values are commonest."""
    low: Any = None
    high: Any = None
    values: tuple[tuple[Any, int], ...] = ()
    """With their counts, the commonest first: all of them where they are few, or else the first four."""


@dataclass(frozen=True)
class TableProfile:
    sheet: str | None
    """What to pass as `sheet`, where the input has several tables."""
    rows: int
    columns: tuple[ColumnProfile, ...]
    more_columns: int = 0
    first_rows: tuple[tuple[Any, ...], ...] = ()
    doubts: tuple[Doubt, ...] = ()
    remarks: tuple[str, ...] = ()
    """What the reader left out or decided, such as titles and totals."""
    is_plain: bool = True
    """False where the cells are not one table under one row of names, so that their layout has to be seen."""


@dataclass(frozen=True)
class FileProfile:
    format: str
    """For a person: "CSV", "workbook", "PDF", "folder"."""
    shape: Shape
    size: int
    """In bytes."""
    tables: tuple[TableProfile, ...] = ()
    more_sheets: tuple[str, ...] = ()
    """Those past the few that are profiled."""
    length: int = 0
    """The lines of a text, the pages of a PDF, or the files of a folder or an archive."""
    sample: tuple[str, ...] = ()
    """The first lines of a text, or the outline of a JSON document."""
    members: tuple[str, ...] = ()
    """The first files of a folder, a glob or an archive."""
    offers: tuple[Offer, ...] = ()
    """For each doubt and each remark that leaves a choice."""
