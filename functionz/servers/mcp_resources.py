"""The files that tool calls made, as resources. A client can read those of its own calls, and no other."""

from __future__ import annotations

import base64
import mimetypes
import secrets
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from mcp import types

from functionz.core import limits
from functionz.core.errors import NotFound
from functionz.core.masking import Masker
from functionz.core.text import read_bytes, shorten
from functionz.files.kept import OUTPUTS, Arriving

_REMEMBERED = 5000
_TEXTS = ("text/", "application/json", "image/svg+xml")


@dataclass(frozen=True)
class OfferedFile:
    uri: str
    path: Path
    client: str
    mask: Masker = field(repr=False)

    @property
    def mime_type(self) -> str:
        kind, packing = mimetypes.guess_type(self.path.name)
        return kind if kind and not packing else "application/octet-stream"

    def link(self) -> types.ResourceLink:
        size = self.path.stat().st_size if self.path.exists() else None
        return types.ResourceLink(
            uri=self.uri, name=self.path.name, description=str(self.path), mime_type=self.mime_type, size=size
        )

    def content(self) -> bytes:
        """Blocks. One that holds a secret comes as text, with that masked."""
        data: bytes | str = self.mask(read_bytes(self.path, limits.MESSAGE_BYTES))
        return data.encode() if isinstance(data, str) else data


class Resources:
    """A URI cannot be guessed, which is all that keeps clients apart where HTTP has no sessions."""

    def __init__(self, home: Path) -> None:
        self._folder = home / OUTPUTS
        self._offered: dict[str, OfferedFile] = {}

    def offer(self, path: str | Path, client: str, mask: Masker) -> OfferedFile:
        uri = f"functionz://results/{secrets.token_hex(16)}/{quote(Path(path).name)}"
        self._offered[uri] = OfferedFile(uri, Path(path), client, mask)
        if len(self._offered) > _REMEMBERED:
            self._offered.pop(next(iter(self._offered)), None)
        return self._offered[uri]

    def keep(self, name: str, data: bytes) -> Path:
        """As a function's own files are kept. Blocks."""
        with closing(Arriving(self._folder, name)) as file:
            file.write(data)
            return file.finish()

    def of(self, client: str) -> list[OfferedFile]:
        return [file for file in list(self._offered.values()) if file.client == client]

    def has(self, client: str, real_path: str) -> bool:
        name = Path(real_path).name
        return any(
            file.path.name == name and str(file.path.resolve()) == real_path for file in self.of(client)
        )

    def read(self, uri: str, client: str) -> types.TextResourceContents | types.BlobResourceContents:
        """Blocks."""
        if (file := self._offered.get(uri)) is None or file.client != client:
            raise NotFound(
                f"There is no resource {shorten(uri, 200)}.",
                hint="A link lasts for as long as the server runs. Make the call again.",
            )
        data, kind = file.content(), file.mime_type
        text = data.decode(errors="replace") if kind.startswith(_TEXTS) else ""
        if text and text.encode() == data:
            return types.TextResourceContents(uri=uri, mime_type=kind, text=text)
        return types.BlobResourceContents(uri=uri, mime_type=kind, blob=base64.b64encode(data).decode())
