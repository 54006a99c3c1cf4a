"""Other inputs like a request's own, on which two functions can be compared."""

from __future__ import annotations

import contextlib
import datetime as dt
import random
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from functionz.builder.request.attachments import examine
from functionz.builder.request.grounding import Grounding
from functionz.builder.request.literals import Reading
from functionz.core.context import Context
from functionz.core.errors import FunctionError, InputError, SandboxViolation
from functionz.core.grants import Grants
from functionz.core.values import dumps

VARIANTS = 8
_FILLER = ("Orange", "river", "QUIET", "sky", "a", "Every", "notebook")
_FILE_VARIANTS = 4
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def varied(arguments: Mapping[str, Any], reading: Reading) -> list[dict[str, Any]]:
    """Distinct calls near `arguments`, the same on every run.

    They stay close, since two right functions may well differ on input that neither was meant for. An
    argument that the request gave in words, such as a unit, stays as it is.
    """
    templates = Grounding.of(arguments, reading).templates
    calls: dict[str, dict[str, Any]] = {dumps(arguments, lenient=True): dict(arguments)}
    for number in range(VARIANTS):
        dice, call = random.Random(number), dict[str, Any]()
        for name, value in arguments.items():
            is_a_word = "constant" in templates[name] and isinstance(value, str) and " " not in value
            call[name] = value if is_a_word else _near(value, dice)
        calls.setdefault(dumps(call, lenient=True), _in_the_same_order(call, arguments))
    return list(calls.values())[1:]


async def on_parts_of_files(
    ctx: Context, arguments: Mapping[str, Any], reading: Reading, folder: Path
) -> list[dict[str, Any]]:
    """The same call on copies of its files, each in its own format but with only some of its rows."""

    def swapped(value: Any, parts: Mapping[str, str]) -> Any:
        if isinstance(value, list):
            return [swapped(item, parts) for item in value]
        return parts.get(value, value) if isinstance(value, str) else value

    calls = []
    for seed in range(_FILE_VARIANTS):
        parts = {}
        for file in reading.files:
            (place := folder / f"{seed}-{file.place}").mkdir()
            with contextlib.suppress(FunctionError, InputError, SandboxViolation):  # then it is not varied
                writing = Grants.of(f"write:{place}")
                if part := await examine(ctx, "thinned", file.location, seed, place, grants=writing):
                    parts[file.location] = part
        calls += [{name: swapped(value, parts) for name, value in arguments.items()}] if parts else []
    return calls


def _near(value: Any, dice: random.Random) -> Any:
    if isinstance(value, bool):
        return value
    if isinstance(value, int):
        size = max(1, abs(value) * dice.randint(30, 150) // 100 + dice.randint(-2, 2))
        return size if value >= 0 else -size
    if isinstance(value, float):
        return float(f"{value * dice.uniform(0.5, 1.0 if 0 < value <= 1 else 1.5):.4g}")
    if isinstance(value, dt.date):
        with contextlib.suppress(OverflowError):
            return value + dt.timedelta(days=dice.randint(-400, 400))
    if isinstance(value, str):
        return _near_text(value, dice)
    if isinstance(value, list) and value:
        return [
            _near(dice.choice(value), dice) for _ in range(max(2, min(len(value), 50) + dice.randint(-1, 2)))
        ]
    if isinstance(value, tuple):
        return tuple(_near(item, dice) for item in value)
    if isinstance(value, dict):
        return {key: _near(item, dice) for key, item in value.items()}
    return value


def _near_text(text: str, dice: random.Random) -> str:
    if _ISO_DATE.match(text):
        with contextlib.suppress(ValueError):
            return f"{_near(dt.date.fromisoformat(text[:10]), dice)}{text[10:]}"
    words = text.split()
    if len(words) > 1:
        kept = dice.sample(words, dice.randint(max(1, len(words) - 2), len(words)))
        return " ".join([*kept, *dice.sample(_FILLER, dice.randint(0, 2))])
    # One token may be a code, a numeral or an address, so it keeps its own alphabet and punctuation.
    alphabet = [letter for letter in text if letter.isalnum()]
    if not alphabet:
        return text
    changed = "".join(
        dice.choice(alphabet) if letter.isalnum() and dice.random() < 0.4 else letter for letter in text
    )
    return changed[: dice.randint(len(text) * 2 // 3 + 1, len(text))] if text.isalnum() else changed


def _in_the_same_order(call: dict[str, Any], original: Mapping[str, Any]) -> dict[str, Any]:
    """A start date stays before its end date."""
    dates = [
        name
        for name, value in original.items()
        if isinstance(value, (str, dt.date)) and _ISO_DATE.match(str(value))
    ]
    by_rank = sorted(dates, key=lambda name: str(original[name]))
    return call | dict(zip(by_rank, sorted((call[name] for name in dates), key=str), strict=True))
