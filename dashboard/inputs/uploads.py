"""Files that come with a request. They are kept, since correcting an answer reads them again.

A form holds a file that is here already as a ticket: its location, signed. So the file outlasts a refused
form or a failed run, and no form can name a path that one of our pages did not give it.
"""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from flask import request
from itsdangerous import BadData, URLSafeSerializer
from werkzeug.datastructures import FileStorage

from functionz.core.errors import InputError
from functionz.core.settings import Settings
from functionz.dashboard.site import Site
from functionz.files.kept import UPLOADS, Arriving
from functionz.files.options import with_options

_NAME_CHARS = 60
_UNFIT = re.compile(r"[^\w. ()&,+-]")  # a name is often data, such as a branch's, so the usual signs stay


@dataclass(frozen=True)
class Upload:
    """A file as a page shows it, which may also be one that a request from elsewhere named."""

    location: str
    """Its path, with any `::option=value` for its reader."""

    @classmethod
    def redeemed(cls, ticket: str) -> Upload:
        try:
            return cls(_tickets().loads(ticket))
        except BadData:
            raise InputError("That is not a file which was attached here.", hint="Attach it again.") from None

    @property
    def ticket(self) -> str:
        return _tickets().dumps(self.location)

    @property
    def path(self) -> Path:
        return Path(self.location.partition("::")[0])

    @property
    def options(self) -> list[str]:
        return self.location.split("::")[1:]

    @property
    def size(self) -> int | None:
        return self.path.stat().st_size if os.path.isfile(self.path) else None  # noqa: PTH113 - it may be too long

    @property
    def is_kept(self) -> bool:
        """Whether it is an upload that is still here, and not some other file on this machine."""
        folder = Site.current().host.settings.home / UPLOADS
        return self.path.parent.parent == folder and ".." not in self.path.parts and self.size is not None

    def having(self, option: str) -> Upload:
        return Upload(with_options(self.location, [option]))

    def without(self, option: str) -> Upload:
        return Upload("::".join([str(self.path), *(old for old in self.options if old != option)]))


def attached(field: str) -> list[str]:
    """The locations of the files in a `file_drop`: those that it held, and then those that came just now."""
    found: dict[str, list[str]] = request.environ.setdefault("functionz.attached", {})
    if field not in found:  # a stream can be read once
        found[field] = []  # what a form that is refused for one of them shows
        held = [Upload.redeemed(ticket).location for ticket in request.values.getlist(field) if ticket]
        new = keep(Site.current().host.settings, request.files.getlist(field))
        found[field] = list(dict.fromkeys([*held, *new]))
    return found[field]


def keep(settings: Settings, files: Iterable[FileStorage]) -> list[str]:
    """Store each file, once for equal content, and give its path with any `::option=value` of its name."""
    return [_store(settings.home / UPLOADS, file) for file in files if file.filename]


def _store(folder: Path, file: FileStorage) -> str:
    given, mark, options = (file.filename or "").partition("::")
    last = unicodedata.normalize("NFC", re.split(r"[/\\]", given)[-1])  # macOS sends ü as u and two dots
    name = _UNFIT.sub("_", last)[-_NAME_CHARS:].strip(". ") or "file"
    with closing(Arriving(folder, name)) as arriving:
        while chunk := file.stream.read(2**20):
            arriving.write(chunk)
        return f"{arriving.finish()}{mark}{options}"


def _tickets() -> URLSafeSerializer:
    return URLSafeSerializer(Site.current().door.token.encode(errors="replace"), salt="attachment")
