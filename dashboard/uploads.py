"""Files that come with a request. They are kept, since correcting an answer reads them again."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from werkzeug.datastructures import FileStorage

from functionz.core.settings import Settings
from functionz.files.kept import UPLOADS, Arriving

_NAME_CHARS = 60


def keep(settings: Settings, files: Iterable[FileStorage], options: str = "") -> list[str]:
    """Store each file, once for equal content, and give its path with any `::option=value` for its reader."""
    suffix = "".join(f"::{option}" for option in options.replace("::", " ").split())
    return [_store(settings.home / UPLOADS, file) + suffix for file in files if file.filename]


def _store(folder: Path, file: FileStorage) -> str:
    given, mark, options = (file.filename or "").partition("::")
    name = re.sub(r"[^\w. -]", "_", re.split(r"[/\\]", given)[-1])[-_NAME_CHARS:].strip(". ") or "file"
    with closing(Arriving(folder, name)) as arriving:
        while chunk := file.stream.read(2**20):
            arriving.write(chunk)
        return f"{arriving.finish()}{mark}{options}"
