"""What every store does alike: taking documents in, and indexing again only those that changed."""

from __future__ import annotations

import hashlib
import json
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from functionz.agents.rag.passages import Passage, split
from functionz.core import limits
from functionz.core.errors import InputError
from functionz.core.text import read_text
from functionz.core.values import plain
from functionz.files import formats
from functionz.runtime.terms.fields import check_count

_LAID_OUT = (".pdf", ".docx")
_NOT_TEXT = frozenset(".doc .gif .gz .jpeg .jpg .png .pptx .xls .xlsx .zip".split())  # noqa: SIM905
_NOT_DOCUMENTS = frozenset({"__pycache__", "node_modules"})
_SETTLE_SECONDS = 2  # a file's times are coarse: one changed this recently could change again unseen


@dataclass(frozen=True)
class Version:
    """What a store knows of one document."""

    digest: str
    root: str = ""
    """The file or folder that it was indexed from, if any."""


@dataclass(frozen=True)
class Changes:
    """What `index` did, by source."""

    indexed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Files that give no text, with the reason. Each is listed once, not at every call."""


class VectorStore(ABC):
    """Documents by their source, searchable by passage. Safe to share between threads."""

    def __init__(self, chunk_size: int = 500) -> None:
        self.chunk_size = chunk_size
        check_count(self, "chunk_size", 1)
        self._lock = threading.RLock()
        self._versions: dict[str, Version] = {}
        self._stamps: dict[Path, tuple[int, ...]] = {}
        self._unreadable: set[Path] = set()

    def add(self, text: str, metadata: Mapping[str, Any] | None = None, *, source: str | None = None) -> str:
        """Index `text`, in place of any document of the same source, and return that source."""
        if not isinstance(text, str):
            raise InputError(f"A document is text, not {text!r:.80}.", hint="For a file, use index(path).")
        limits.check("The document", len(text), limits.TEXT_FILE_BYTES, "characters")
        about = dict(metadata or {})
        source = source or str(about.get("source") or f"text-{self._digest(text, about)[:8]}")
        with self._lock:
            self._put(source, text, about, "")
        return source

    def remove(self, source: str) -> None:
        with self._lock:
            self._replace(source, None, ())
            self._versions.pop(source, None)
            self._stamps.clear()

    def index(self, path: str | os.PathLike[str]) -> Changes:
        """Bring the store in line with a file, or with a folder's documents. Hidden ones are left out."""
        root, changes = Path(path).expanduser().resolve(), Changes()
        if not root.exists():
            raise InputError(f"There is no file or folder {path}.", hint="Check the documents' path.")
        with self._lock:
            present = set()
            for file in _files(root):
                source = file.relative_to(root).as_posix() if file != root else file.name
                if (known := self._versions.get(source)) and known.root != str(root):
                    source = file.as_posix()  # another folder has a file of this name
                if self._index_file(file, source, str(root), changes):
                    present.add(source)
            for source, version in list(self._versions.items()):
                if version.root == str(root) and source not in present:
                    self._replace(source, None, ())
                    del self._versions[source]
                    changes.removed.append(source)
        return changes

    def search(self, query: str, top_k: int = 5, min_score: float = 0.0) -> list[Passage]:
        """The passages most like `query`, best first. One with nothing in common is never given."""
        limits.check("The query", len(query), limits.PROMPT_CHARS, "characters")
        with self._lock:
            found = self._nearest(query, top_k) if top_k > 0 else []
        return [passage for passage in found if passage.score > 0 and passage.score >= min_score]

    @property
    def sources(self) -> list[str]:
        with self._lock:
            return sorted(self._versions)

    @abstractmethod
    def _replace(self, source: str, version: Version | None, passages: Sequence[Passage]) -> None:
        """Keep `passages` in place of all that came from `source`."""

    @abstractmethod
    def _nearest(self, query: str, count: int) -> list[Passage]: ...

    def _index_file(self, file: Path, source: str, root: str, changes: Changes) -> bool:
        """Whether the file is now in the store."""
        try:
            status = file.stat()
            stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size)
            if self._stamps.get(file) == stamp:
                return file not in self._unreadable
            text = _text_of(file)
        except (InputError, OSError) as error:
            if file not in self._unreadable:
                changes.skipped[source] = getattr(error, "message", str(error))
            self._unreadable.add(file)
            return False
        self._unreadable.discard(file)
        if self._put(source, text, {}, root):
            changes.indexed.append(source)
        if time.time() - status.st_mtime > _SETTLE_SECONDS:
            self._stamps[file] = stamp
        return True

    def _put(self, source: str, text: str, metadata: Mapping[str, Any], root: str) -> bool:
        version = Version(self._digest(text, metadata), root)
        if self._versions.get(source) == version:
            return False
        passages = split(text, source, self.chunk_size)
        self._replace(source, version, [replace(passage, metadata=metadata) for passage in passages])
        self._versions[source] = version
        return True

    def _digest(self, text: str, metadata: Mapping[str, Any]) -> str:
        return hashlib.sha256(json.dumps([self.chunk_size, text, plain(metadata)]).encode()).hexdigest()


def _text_of(file: Path) -> str:
    if file.suffix.lower() in _NOT_TEXT:
        raise InputError(f"{file.name} is not a text file.")
    if file.suffix.lower() not in _LAID_OUT:
        return read_text(file)
    limits.check(file.name, file.stat().st_size, limits.DATA_FILE_BYTES, "bytes")
    text = "\n\n".join(map(formats.document_text, formats.members(file)))
    limits.check(file.name, len(text), limits.TEXT_FILE_BYTES, "characters")
    return text


def _files(root: Path) -> Iterator[Path]:
    if not root.is_dir():
        yield root
        return
    found = []
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_DOCUMENTS)
        found += [Path(folder, name) for name in sorted(names) if name[0] != "."]
        limits.check(str(root), len(found), limits.RAG_FILES, "files or more")
    # A link may lead to what the owner of the folder never meant a model to see, and a pipe never ends.
    yield from (file for file in found if file.is_file() and file.resolve().is_relative_to(root))
