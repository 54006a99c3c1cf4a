"""Files that come with a request. Code may read them; the model sees only a sample."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from functionz.core.grants import Grants
from functionz.core.prompts import prompt

if TYPE_CHECKING:
    from functionz.tables import Preview

_MEMORY_FACTOR = 40  # rows as Python objects, against their bytes on disk


@dataclass(frozen=True)
class Attachment:
    path: Path
    location: str
    """What a function is given: the absolute path, with any `::option=value` for the reader."""
    preview: Preview

    @classmethod
    def open(cls, given: str | os.PathLike[str]) -> Attachment:
        """Reads the file, so one that is missing or ambiguous is refused before any model call."""
        from functionz.tables import preview, split_options

        name = split_options(given)[0]
        options = os.fspath(given)[len(name) :]
        seen = preview(f"{Path(name).expanduser()}{options}")
        path = Path(name).expanduser().absolute()
        return cls(path, f"{path}{options}", seen)

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def reader(self) -> str:
        """The built-in function that reads it."""
        return f"read_{self.preview.shape}"

    def describe(self) -> str:
        """For the model."""
        seen = self.preview
        columns = ", ".join(f"{name!r} ({kind})" for name, kind in seen.columns)
        sample = "\n".join(seen.sample[:2] if seen.columns else seen.sample)
        return prompt(f"file_{seen.shape}", name=repr(self.name), columns=columns, sample=sample)


def read_grants(files: Iterable[Attachment]) -> Grants:
    return Grants.of({"read": [file.path for file in files]})


def memory_for(files: Iterable[Attachment]) -> int:
    """Megabytes that a sandbox needs on top of its usual ones."""
    return sum(file.path.stat().st_size for file in files) * _MEMORY_FACTOR // 2**20


def columns_of(files: Iterable[Attachment]) -> set[str]:
    return {_plain(name) for file in files for name, _ in file.preview.columns}


def columns_used(code: str, files: Sequence[Attachment]) -> list[str]:
    """The columns that `code` names, which a later file has to have too."""
    if not files:
        return []
    texts = (node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant))
    return sorted(columns_of(files) & {_plain(text) for text in texts if isinstance(text, str)})


def _plain(column: str) -> str:
    return column.strip().casefold()
