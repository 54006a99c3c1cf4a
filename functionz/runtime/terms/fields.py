"""Checking and normalising a construct's fields as it is made, so that a mistake never waits for a run."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

from functionz.core.errors import ConfigError


def assign(frozen: object, **values: Any) -> None:
    """Set fields of a frozen dataclass from its constructor."""
    for name, value in values.items():
        object.__setattr__(frozen, name, value)


def check_count(owner: object, name: str, least: int) -> None:
    value = getattr(owner, name)
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise _wrong(owner, name, f"a whole number of at least {least}")


def check_seconds(owner: object, name: str) -> None:
    value = getattr(owner, name)
    if value is not None and not (isinstance(value, (int, float)) and 0 <= value < math.inf):
        raise _wrong(owner, name, "a number of seconds, or None")


def check_choice(owner: object, name: str, choices: Collection[str]) -> None:
    if not isinstance(value := getattr(owner, name), str) or value not in choices:
        raise _wrong(owner, name, f"one of {', '.join(choices)}")


def check_type(owner: object, name: str, kind: type, wanted: str) -> None:
    if not isinstance(getattr(owner, name), kind):
        raise _wrong(owner, name, wanted)


def _wrong(owner: object, name: str, wanted: str) -> ConfigError:
    return ConfigError(f"{type(owner).__name__}'s {name} must be {wanted}, not {getattr(owner, name)!r:.80}.")
