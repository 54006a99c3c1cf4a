"""Keeping secret values out of events, errors and prompts."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from urllib.parse import quote

from functionz.core import values
from functionz.core.errors import FunctionzError

MASK = "[secret]"
_SHORTEST = 4  # masking "1" or "no" would blank out ordinary text, and so give the secret away
_ORDINARY = re.compile(r".{,7}|[A-Z]?[a-z]{,12}|[A-Z]{,12}")


def is_ordinary(secret: str) -> bool:
    """Whether text could hold it by chance, as it could `admin` or `5432`.

    Such a value is masked only around a function that holds it. Anywhere else, a mask would garble text
    that has no secret in it, and give the value away.
    """
    return bool(_ORDINARY.fullmatch(secret))


class Masker:
    """Replaces known secrets, also as JSON, `repr` and URLs spell them."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._spellings: list[str] = []
        self._outer: Masker | None = None
        self.add(secrets)

    @contextmanager
    def joined(self) -> Iterator[None]:
        """For a run. One that a plain function starts from inside another trades values with it."""
        outer = self._outer = _current.get()
        self._learn(outer._spellings if outer else ())
        _current.set(self)
        try:
            yield
        finally:
            _current.set(outer)

    def add(self, secrets: Iterable[str]) -> None:
        found = {
            spelling
            for secret in secrets
            if len(secret) >= _SHORTEST
            for spelling in (secret, json.dumps(secret)[1:-1], repr(secret)[1:-1], _quoted(secret))
        }
        self._learn(found)

    def _learn(self, spellings: Collection[str]) -> None:
        if spellings:  # longest first, since one secret may contain another
            self._spellings = sorted({*spellings, *self._spellings}, key=len, reverse=True)
            if self._outer:
                self._outer._learn(spellings)

    def __call__(self, value: Any) -> Any:
        """`value` itself when it holds no secret, or else a masked copy."""
        if not self._spellings:
            return value
        if isinstance(value, str):
            return self._text(value)
        data = values.encode(value, lenient=True)
        if not self._may_hold_one(json.dumps(data)):  # far quicker than a walk over a large value
            return value
        masked = self._walk(data)
        return value if masked == data else values.decode(masked)

    def scrub(self, error: BaseException) -> None:
        """Mask one of our errors in place."""
        if self._spellings and isinstance(error, FunctionzError):
            error.message, error.hint = self._text(error.message), self._text(error.hint)
            error.args, error.context = (error.message,), self(error.context)

    def _may_hold_one(self, tagged: str) -> bool:
        return '"$": "byte' in tagged or any(json.dumps(item)[1:-1] in tagged for item in self._spellings)

    def _text(self, text: str) -> str:
        for spelling in self._spellings:
            if spelling in text:
                text = text.replace(spelling, MASK)
        return text

    def _walk(self, data: Any) -> Any:
        if isinstance(data, str):
            return self._text(data)
        if isinstance(data, list):
            return [self._walk(item) for item in data]
        if not isinstance(data, Mapping):
            return data
        if "$" not in data:
            return {self._text(key): self._walk(item) for key, item in data.items()}
        if data["$"] in ("bytes", "bytearray", "path"):
            value = values.decode(data)
            text = str(value) if data["$"] == "path" else value.decode(errors="replace")
            return data if self._text(text) == text else self._text(text)
        if data["$"] in ("dict", "tuple", "set", "frozenset", "no rows"):
            return {**data, "v": self._walk(data["v"])}
        return data


_current: ContextVar[Masker | None] = ContextVar("mask", default=None)


def _quoted(secret: str) -> str:
    return quote(secret, safe="", errors="replace")
