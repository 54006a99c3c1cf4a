"""Examples that rest on files. The library keeps each file's content, since the user's own may change or go.

In such an example's arguments, `kept:DIGEST/name` stands for the path.
"""

from __future__ import annotations

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from functionz.core import limits
from functionz.core.context import Context
from functionz.core.grants import Grants
from functionz.core.records import KEPT_FILE, Example
from functionz.core.term import Args
from functionz.core.text import read_bytes
from functionz.registry.ports import library_of


def file_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def with_files_kept(example: Example, locations: Sequence[str]) -> Example | None:
    """The example as it can be stored, or None where one is a folder or they are too large. Blocks."""
    paths = {location: Path(location.partition("::")[0]) for location in locations}
    if not all(map(Path.is_file, paths.values())):
        return None
    if sum(path.stat().st_size for path in paths.values()) > limits.EXAMPLE_FILE_BYTES:
        return None
    contents, names = {}, {}
    for location, path in paths.items():
        content = read_bytes(path, limits.EXAMPLE_FILE_BYTES)
        contents[digest := file_digest(content)] = content
        names[location] = f"kept:{digest}/{path.name}{''.join(location.partition('::')[1:])}"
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
            digest, name, options = kept.groups("")
            (path := Path(folder, digest, name)).parent.mkdir(exist_ok=True)
            path.write_bytes(example.contents.get(digest) or store.example_file(digest))
            return f"{path}{options}"

        yield ctx.lending(Grants.of(f"read:{folder}")), _changed(example.call, placed)


def _changed(call: Args, change: Callable[[str], str]) -> Args:
    def each(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(each, value))
        return change(value) if isinstance(value, str) else value

    return Args(call.args, {name: each(value) for name, value in call.kwargs.items()})
