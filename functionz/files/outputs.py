"""Where code writes the files that are part of its result."""

from __future__ import annotations

import os
import re
from functools import cache
from pathlib import Path
from typing import Any

from functionz.core.errors import InputError

_UNFIT = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|\ud800-\udfff]')
_DEVICE = re.compile(r"\A(con|prn|aux|nul|com[1-9]|lpt[1-9])(?= *(\.|\Z))", re.IGNORECASE)  # on Windows
_NAME_BYTES = 200

_folders: list[Path] = []


def output_path(name: str | os.PathLike[str]) -> str:
    """The path at which to write a result file, such as `output_path("sales.xlsx")`.

    In a sandbox, the file is kept with the run when the call returns. Elsewhere it is in a new temporary
    folder. Characters that a file's name cannot hold, `/` among them, become `_`. In a workbook that
    XlsxWriter or `DataFrame.to_excel` writes there, text stays text: a formula takes `write_formula`.
    """
    if not _folders:
        import tempfile

        _folders.append(Path(tempfile.mkdtemp(prefix="outputs-")))
    path = _folders[0] / file_name(name)
    if path.suffix.lower() == ".xlsx":
        _keep_text_as_text()
    return str(path)


def file_name(name: str | os.PathLike[str]) -> str:
    """`name` as that of a file which is not hidden, and is in no other folder, on any system."""
    fit = _UNFIT.sub("_", os.fspath(name)).lstrip("._ ").rstrip(". ")
    fit = _DEVICE.sub(r"\1_", fit)
    if not 0 < len(fit.encode()) <= _NAME_BYTES:
        raise InputError(
            f"{os.fspath(name)[:_NAME_BYTES]!r} cannot be the name of a file.",
            hint="Give a short one, such as result.csv.",
            of_input=False,
        )
    return fit


def written() -> dict[Path, str]:
    """The regular files that are in the folder now, with the name that each is to have."""
    found = (Path(place, name) for root in _folders for place, _, names in os.walk(root) for name in names)
    files = sorted(path for path in found if path.is_file() and not path.is_symlink())
    return {path: file_name(path.relative_to(_folders[0])) for path in files}


@cache
def _keep_text_as_text() -> None:
    """XlsxWriter has no setting for all workbooks, and none at all for `{=...}`."""
    from xlsxwriter import Workbook

    add = Workbook.add_worksheet

    def add_worksheet(book: Any, *args: Any, **kwargs: Any) -> Any:
        sheet = add(book, *args, **kwargs)
        file = book.filename
        path = file if isinstance(file, os.PathLike) else getattr(file, "name", file)  # pandas opens it
        if str(path).startswith(str(_folders[0])):
            sheet.add_write_handler(str, _write_text)
        return sheet

    Workbook.add_worksheet = add_worksheet


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> Any:
    return sheet.write_string(row, column, text, *style[:1]) if text else None
