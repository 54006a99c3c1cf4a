"""Reading a request's query string and form fields. What does not fit is an `InputError` that names it."""

from __future__ import annotations

import re
from enum import StrEnum
from typing import TypeVar

from flask import request

from functionz.core.errors import InputError
from functionz.core.text import shorten

Choice = TypeVar("Choice", bound=StrEnum)


def text(name: str) -> str | None:
    """`None` when it is absent or blank. Browsers send a line end as CRLF, which is undone."""
    return request.values.get(name, "").replace("\r\n", "\n").strip() or None


def needed(name: str, what: str) -> str:
    """`what` begins the sentence that says it is empty."""
    if (given := text(name)) is None:
        raise InputError(f"{what} is empty.")
    return given


def number(name: str, default: int, least: int = 0, most: int = 2**31 - 1) -> int:
    if (given := text(name)) is None:
        return default
    if not re.fullmatch(r"[0-9]{1,18}", given) or not least <= int(given) <= most:
        raise InputError(
            f"{name} must be a whole number from {least} to {most:,}, not {shorten(given, 40)!r}."
        )
    return int(given)


def choice(name: str, choices: type[Choice]) -> Choice | None:
    if (given := text(name)) is None:
        return None
    if given not in list(choices):
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {shorten(given, 40)!r}.")
    return choices(given)
