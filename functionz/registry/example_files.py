"""Examples that rest on files. The library keeps each file's content, since the user's own may change or go.

In such an example's arguments, `kept:DIGEST/name` stands for the path, and `kept:DIGEST/name/` for a folder.
"""

from __future__ import annotations

import hashlib
import io
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

from functionz.core import limits
from functionz.core.context import Context
from functionz.core.errors import InputError, TooLarge
from functionz.core.grants import Grants
from functionz.core.records import KEPT_FILE, Example
from functionz.core.term import Args
from functionz.core.text import read_bytes
from functionz.registry.ports import library_of


def file_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def content_to_keep(path: Path) -> bytes | None:
    """A file's bytes, or a folder's as a zip that is the same each time. None if it is too large. Blocks."""
    from functionz.files.formats.finding import files

    try:
        found = files(path, quiet=True) if path.is_dir() or path.is_file() else []
    except TooLarge:
        return None
    if not found or sum(file.stat().st_size for _, file in found) > limits.EXAMPLE_FILE_BYTES:
        return None
    if path.is_file():
        return read_bytes(path, limits.EXAMPLE_FILE_BYTES)
    if not all(name.isprintable() for name, _ in found):  # a zip cannot hold a name that is not text
        return None
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, file in found:
            archive.writestr(ZipInfo(name), read_bytes(file, limits.EXAMPLE_FILE_BYTES))
    return packed.getvalue()


def with_files_kept(example: Example, locations: Sequence[str]) -> Example | None:
    """The example as it can be stored, or None where one is a glob or they are too large. Blocks."""
    contents, names, size = {}, {}, 0
    for location in dict.fromkeys(locations):
        given, *options = location.partition("::")
        content = content_to_keep(path := Path(given))
        if content is None or (size := size + len(content)) > limits.EXAMPLE_FILE_BYTES:
            return None
        contents[digest := file_digest(content)] = content
        name = Path(os.path.abspath(path)).name  # noqa: PTH100 - a link keeps its name
        names[location] = f"kept:{digest}/{name}{'/' * path.is_dir()}{''.join(options)}"
    return replace(
        example, call=_changed(example.call, lambda text: names.get(text, text)), contents=contents
    )


@contextmanager
def files_in_place(ctx: Context, example: Example) -> Iterator[tuple[Context, Args]]:
    """The example's call on temporary copies of its files, and a context that may read them."""
    if not example.files:
        yield ctx, example.call
        return
    store = library_of(ctx).host.registry.store
    with tempfile.TemporaryDirectory(prefix="functionz-") as folder:

        def placed(text: str) -> str:
            if not (kept := KEPT_FILE.fullmatch(text)):
                return text
            digest, name, is_folder, options = kept.groups("")
            (path := Path(folder, digest, name)).parent.mkdir(exist_ok=True)
            content = example.contents.get(digest) or store.example_file(digest)
            if is_folder:
                _unpack(content, path)
            else:
                path.write_bytes(content)
            return f"{path}{options}"

        yield ctx.lending(Grants.of(f"read:{folder}")), _changed(example.call, placed)


def _unpack(content: bytes, folder: Path) -> None:
    """An imported library may bring any bytes. `extractall` keeps each name inside the folder."""
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            entries = archive.infolist()
            limits.check(folder.name, len(entries), limits.INPUT_FILES, "files")
            size = sum(entry.file_size for entry in entries)
            limits.check(folder.name, size, limits.EXAMPLE_FILE_BYTES, "bytes")
            archive.extractall(folder)
    except (BadZipFile, OSError) as error:
        raise InputError(
            f"The example's copy of the folder {folder.name} cannot be unpacked: {error}."
        ) from error


def _changed(call: Args, change: Callable[[str], str]) -> Args:
    def each(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(each, value))
        return change(value) if isinstance(value, str) else value

    return Args(call.args, {name: each(value) for name, value in call.kwargs.items()})
