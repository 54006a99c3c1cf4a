"""Files that come with a request. They are kept, since correcting an answer reads them again."""

from __future__ import annotations

import hashlib
import re
import shutil
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from werkzeug.datastructures import FileStorage

from functionz.core.errors import StorageError
from functionz.core.settings import Settings

_NAME_CHARS = 60


def keep(settings: Settings, files: Iterable[FileStorage], options: str = "") -> list[str]:
    """Store each file, once for equal content, and give its path with any `::option=value` for its reader."""
    folder = settings.home / "uploads"
    suffix = "".join(f"::{option}" for option in options.replace("::", " ").split())
    try:
        kept = [_store(folder, file) + suffix for file in files if file.filename]
        if kept and (days := settings.number("FUNCTIONZ_LOG_DAYS", 0)):
            _forget(folder, time.time() - days * 86_400)
    except OSError as error:
        raise StorageError(f"Cannot keep the file in {folder}: {error.strerror}.") from error
    return kept


def _store(folder: Path, file: FileStorage) -> str:
    given, mark, options = (file.filename or "").partition("::")
    name = re.sub(r"[^\w. -]", "_", re.split(r"[/\\]", given)[-1])[-_NAME_CHARS:].strip(". ") or "file"
    digest = hashlib.sha256()
    while chunk := file.stream.read(2**20):
        digest.update(chunk)
    file.stream.seek(0)
    path = folder / digest.hexdigest()[:24] / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as whole:  # a run may be reading it
        shutil.copyfileobj(file.stream, whole)
    Path(whole.name).replace(path)
    return f"{path}{mark}{options}"


def _forget(folder: Path, before: float) -> None:
    """Files go when the runs that could be corrected with them have gone."""
    for upload in folder.iterdir():
        if upload.stat().st_mtime < before:
            shutil.rmtree(upload, ignore_errors=True)
