"""Making a `Picture` that any provider takes: of a known format, and of a bounded size."""

from __future__ import annotations

import base64
import binascii
import io
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from functionz.core import limits
from functionz.core.errors import InputError
from functionz.core.messages import Picture
from functionz.core.text import read_bytes

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_SIGNATURES = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)
_DATA_URL = re.compile(r"data:image/[\w.+-]+;base64,")
_SAVED_BY = {"PIL": "_repr_png_", "matplotlib": "savefig"}
_LONGEST_SIDE = 1568  # providers scale down to about this, and charge for the rest all the same
_SENT_BYTES = 2**20


def holds_a_picture(value: object) -> bool:
    """Whether `value` is a picture itself, rather than the place of one."""
    if isinstance(value, str):
        return bool(_DATA_URL.match(value))
    if isinstance(value, bytes | bytearray):
        return bool(_SIGNATURES.match(value))
    if isinstance(value, Mapping):  # as MCP gives one
        is_picture = str(value.get("mimeType")).startswith("image/")
        return is_picture and isinstance(value.get("data") or value.get("blob"), str)
    package = str(type(value).__module__).partition(".")[0]
    return package in _SAVED_BY and hasattr(value, _SAVED_BY[package])


def picture(source: Any, name: str) -> Picture:
    """Blocks. `source` is a file's path, or something that `holds_a_picture`. Raises `InputError`."""
    data = _bytes_of(source, name)
    limits.check(name, len(data), limits.PICTURE_BYTES, "bytes")
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            limits.check(name, image.width * image.height, limits.PICTURE_PIXELS, "pixels")
            kind = str(image.format)
            if kind not in ("PNG", "JPEG") or max(image.size) > _LONGEST_SIDE or len(data) > _SENT_BYTES:
                kind, data = _smaller(image)
            else:
                image.verify()
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{name} is not a PNG, JPEG, GIF or WebP picture, or is damaged.") from error
    return Picture(name, f"data:image/{kind.lower()};base64,{base64.b64encode(data).decode()}")


def _bytes_of(source: Any, name: str) -> bytes:
    if isinstance(source, bytes | bytearray):
        return bytes(source)
    if not holds_a_picture(source):
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"{name} is a {type(source).__name__}, not a picture.")
        return read_bytes(Path(source).expanduser(), limits.PICTURE_BYTES)
    if isinstance(source, str | Mapping):
        text = source.partition(",")[2] if isinstance(source, str) else source.get("data") or source["blob"]
        try:
            return base64.b64decode(text)
        except (binascii.Error, ValueError) as error:
            raise InputError(f"{name} is damaged: it is not valid Base64.") from error
    if hasattr(source, "savefig"):
        source.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()
    return bytes(source._repr_png_() or b"")


def _smaller(image: Any) -> tuple[str, bytes]:
    """PNG keeps a chart's small print sharp, so JPEG is only for what does not fit otherwise."""
    from PIL import Image, ImageOps

    kinds = ["JPEG"] if image.format == "JPEG" else ["PNG", "JPEG"]
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    flat = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")
    side = _LONGEST_SIDE
    while True:
        flat.thumbnail((side, side))
        for kind in kinds:
            flat.save(file := io.BytesIO(), kind)
            if file.tell() <= _SENT_BYTES:
                return kind, file.getvalue()
        side = side * 3 // 4
