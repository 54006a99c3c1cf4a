"""Where in a request each argument comes from. One that comes from nowhere was invented."""

from __future__ import annotations

import contextlib
import datetime as dt
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

from functionz.builder.attachments import columns_of
from functionz.builder.literals import Literal, Reading
from functionz.builder.number_words import MULTIPLIERS, numbers_in

Template = Any
"""An argument with its values left open. It is stored, so it is plain data:
`{"slot": 0, "as": "percent", "item": 1}`, `{"constant": x}`, or `{"list" | "tuple" | "dict": parts}`."""

_FORMS: dict[str, Callable[[Literal], Any]] = {
    "itself": lambda literal: literal.value,
    "percent": lambda literal: float(Decimal(str(literal.value)) / 100),
    "digits": lambda literal: literal.text,
    "date": lambda literal: dt.date.fromisoformat(literal.value),
    "datetime": lambda literal: dt.datetime.fromisoformat(literal.value),
}
_MOST_ITEMS = 8  # of a list whose items may be separate arguments


@dataclass
class Grounding:
    """How one call's arguments relate to a request."""

    reading: Reading
    options: frozenset[Any] = frozenset()
    """Values that the function itself offers: its defaults, choices and constants."""
    templates: dict[str, Template] = field(default_factory=dict)
    invented: list[str] = field(default_factory=list)
    """Parameters whose value the request does not give."""
    uses: Counter[tuple[int, int | None]] = field(default_factory=Counter)
    unclear: set[int] = field(default_factory=set)
    """Literals that count, but in a way that another value in their place could not be trusted to repeat."""

    @classmethod
    def of(
        cls, arguments: Mapping[str, Any], reading: Reading, options: frozenset[Any] = frozenset()
    ) -> Grounding:
        found = cls(reading, options)
        for name, value in arguments.items():
            found.templates[name] = found._trace(name, value)
        found.unclear |= {slot for (slot, _), times in found.uses.items() if times > 1}
        return found

    @property
    def open_slots(self) -> list[int]:
        """Literals that another request may fill differently."""
        return sorted({slot for slot, _ in self.uses} - self.unclear)

    @property
    def unused(self) -> list[Literal]:
        taken = {slot for slot, _ in self.uses} | self.unclear
        return [literal for slot, literal in enumerate(self.reading.literals) if slot not in taken]

    def _trace(self, name: str, value: Any) -> Template:
        sources = [source for source, given in _sources(self.reading) if _same(given, value)]
        if sources:
            # Equal values in two places: take the one that is still free, and trust neither.
            source = min(sources, key=lambda source: self.uses[source["slot"], source.get("item")])
            place = (source["slot"], source.get("item"))
            if len({(other["slot"], other.get("item")) for other in sources}) > 1 or self._in_words(value):
                self.unclear |= {other["slot"] for other in sources}
            if self.uses[place] and not self._in_words(value) and not _among(value, self.options):
                self.invented.append(name)
            self.uses[place] += 1
            return source
        if isinstance(value, (list, tuple)):
            return {
                "list" if isinstance(value, list) else "tuple": [self._trace(name, item) for item in value]
            }
        if isinstance(value, dict):
            return {"dict": [[self._trace(name, part) for part in pair] for pair in value.items()]}
        if not self._implied(value) and name not in self.invented:
            self.invented.append(name)
        return {"constant": value}

    def _in_words(self, value: Any) -> bool:
        return _is_number(value) and value in self._spelled

    @cached_property
    def _spelled(self) -> set[float]:
        return numbers_in(self.reading.words)

    def _implied(self, value: Any) -> bool:
        """Whether the request gives `value` in some other way than as a literal."""
        reading = self.reading
        if value is None or isinstance(value, bool) or self._in_words(value):
            return True
        if _is_number(value):
            scaled = self._scaled(value)
            self.unclear |= scaled
            one = value == 1 and not {"a", "an", "per", "each"}.isdisjoint(reading.words)
            return bool(scaled) or one or _among(value, self.options)
        text = str(value)
        self.unclear |= {slot for slot, literal in enumerate(reading.literals) if _overlaps(literal, text)}
        if re.match(r"\d{4}-\d\d-\d\d", text):  # a date that the request writes another way
            self.unclear |= {
                slot for slot, item in enumerate(reading.literals) if item.kind in ("number", "dotted")
            }
            return text[:4] in reading.text
        given = " ".join(reading.text.casefold().split())
        return (
            " ".join(text.casefold().split()) in given
            or text.casefold() in columns_of(reading.files)
            or _among(value, self.options)
            or not any(map(str.isalnum, text))  # a separator, named in words
        )

    def _scaled(self, value: float) -> set[int]:
        """The literals that give `value` with the word after them, as in "2.5 million"."""
        words = self.reading.words
        places = [place for place, word in enumerate(words) if len(word) > 1 and word.startswith("<")]
        return {
            slot
            for slot, (literal, place) in enumerate(zip(self.reading.literals, places, strict=False))
            if literal.kind == "number"
            and (factor := MULTIPLIERS.get("".join(words[place + 1 : place + 2]).lower()))
            and _same(literal.value * factor, value)
        }


def fill(template: Template, literals: tuple[Literal, ...]) -> Any:
    """The argument that `template` stands for with these literals. Raises `ValueError` if they do not fit."""
    if "slot" in template:
        value = _FORMS[template["as"]](literals[template["slot"]])
        if "item" in template and len(value) != template["of"]:
            raise ValueError("the list has another length")
        return value[template["item"]] if "item" in template else value
    if "dict" in template:
        return {fill(key, literals): fill(item, literals) for key, item in template["dict"]}
    if "constant" in template:
        return template["constant"]
    items = [fill(part, literals) for part in template.get("list", template.get("tuple"))]
    return items if "list" in template else tuple(items)


def _sources(reading: Reading) -> Iterator[tuple[dict[str, Any], Any]]:
    for slot, literal in enumerate(reading.literals):
        forms = ["itself", *(["percent"] if literal.percent else [])]
        forms += ["digits"] if literal.kind == "number" else []
        forms += ["date", "datetime"] if isinstance(literal.value, str) and "-" in literal.value[4:5] else []
        for form in forms:
            with contextlib.suppress(ValueError):
                yield {"slot": slot, "as": form}, _FORMS[form](literal)
        if isinstance(literal.value, list) and len(literal.value) <= _MOST_ITEMS:
            for item, value in enumerate(literal.value):
                yield {"slot": slot, "as": "itself", "item": item, "of": len(literal.value)}, value


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _same(given: Any, value: Any) -> bool:
    if _is_number(given) and _is_number(value):
        with contextlib.suppress(OverflowError):
            return given == value or (
                float in (type(given), type(value)) and math.isclose(given, value, rel_tol=1e-12)
            )
    return type(given) is type(value) and bool(given == value)


def _among(value: Any, options: frozenset[Any]) -> bool:
    return any(_same(option, value) for option in options)


def _overlaps(literal: Literal, text: str) -> bool:
    """Whether a text argument was cut from this literal, or from around it."""
    inner = literal.value if isinstance(literal.value, str) else literal.text
    return any(map(str.isalnum, text)) and (inner in text or (len(text) > 2 and text in inner))
