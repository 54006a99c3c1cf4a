"""What a child may say, as the host reads it. Every byte is untrusted: the code can write to the link."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from functionz.core import limits, values
from functionz.core.errors import InputError
from functionz.sandbox.inside.link import HEADER

_LARGEST = limits.VALUE_BYTES + 2**16


class BadFrame(Exception):
    """The child broke the protocol."""


@dataclass(frozen=True, slots=True)
class Called:
    """The code of `job` wants `name` called, and waits for the reply to `ticket`."""

    job: int
    ticket: int
    name: str
    args: list[Any]
    kwargs: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Returned:
    job: int
    value: Any


@dataclass(frozen=True, slots=True)
class Failed:
    job: int
    cause: str
    """What sort of failure: see `inside.report`."""
    subject: str
    """The path, module or ticket that the cause is about."""
    type_name: str
    base: str
    """The nearest built-in exception."""
    detail: str
    traceback: str
    refusal: dict[Any, Any]
    """If a reader refused its input: the `message`, `hint` and `column` of that error."""


@dataclass(frozen=True, slots=True)
class Remarked:
    job: int
    level: str
    message: str
    offer: dict[Any, Any]


@dataclass(frozen=True, slots=True)
class Observed:
    job: int
    inputs: list[Any]


@dataclass(frozen=True, slots=True)
class Progressed:
    job: int
    task: str
    done: int
    total: int


@dataclass(frozen=True, slots=True)
class Wrote:
    """The next piece of an output file. An empty one ends it, and the reply to `ticket` is its new path."""

    ticket: int
    name: str
    piece: bytes


@dataclass(frozen=True, slots=True)
class Dialled:
    """The code wants a connection. The reply to `ticket` brings its descriptor."""

    ticket: int
    name: str
    port: int
    seconds: float
    """How long it would wait, or 0 if it did not say."""


@dataclass(frozen=True, slots=True)
class Led:
    """The process group that a child leads. One that may start processes says so before any code runs."""

    group: int


@dataclass(frozen=True, slots=True)
class Died:
    """From the zygote, once the child has ended by itself. A negative status is a signal."""

    status: int


Frame = Called | Returned | Failed | Remarked | Observed | Progressed | Wrote | Dialled | Led | Died

_SHAPES: dict[str, tuple[type[Frame], tuple[type, ...]]] = {
    "called": (Called, (int, int, str, list, dict)),
    "returned": (Returned, (int, object)),
    "failed": (Failed, (int, str, str, str, str, str, str, dict)),
    "remarked": (Remarked, (int, str, str, dict)),
    "observed": (Observed, (int, list)),
    "progressed": (Progressed, (int, str, int, int)),
    "wrote": (Wrote, (int, str, bytes)),
    "dialled": (Dialled, (int, str, int, float)),
    "led": (Led, (int,)),
    "died": (Died, (int,)),
}


class FrameReader:
    """Turns bytes, however they are split, into frames or `BadFrame`."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def next(self) -> Frame | None:
        """The next whole frame, or `None` until more is fed."""
        if len(self._buffer) < HEADER:
            return None
        end = HEADER + int.from_bytes(self._buffer[:HEADER])
        if end > _LARGEST:
            raise BadFrame(f"a message of {end:,} bytes")
        if len(self._buffer) < end:
            return None
        body = self._buffer[HEADER:end]
        del self._buffer[:end]
        return _parse(body)


def _parse(body: bytearray) -> Frame:
    try:
        data = json.loads(body.decode("ascii"))
    except (ValueError, RecursionError):
        raise BadFrame("a message that is not JSON") from None
    if not (isinstance(data, list) and data and isinstance(data[0], str) and data[0] in _SHAPES):
        raise BadFrame("a message of no known kind")
    kind, types = _SHAPES[data[0]]
    try:
        fields = [values.decode(field) for field in data[1:]]
    except InputError:
        raise BadFrame("a malformed value") from None
    if len(fields) != len(types) or not all(map(isinstance, fields, types)):
        raise BadFrame(f"a malformed {data[0]!r} message")
    frame = kind(*fields)
    if isinstance(frame, Called) and not all(isinstance(key, str) for key in frame.kwargs):
        raise BadFrame("an argument whose name is not text")
    return frame
