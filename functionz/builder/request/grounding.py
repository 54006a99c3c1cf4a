"""Where in a request each argument comes from. One that comes from nowhere was invented."""

from __future__ import annotations

import contextlib
import datetime as dt
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Any

from functionz.builder.request.attachments import columns_of
from functionz.builder.request.literals import Literal, Reading
from functionz.builder.request.number_words import MONTHS, numbers_in, other_readings
from functionz.files.rows import fold

Template = Any
"""An argument with its values left open. It is stored, so it is plain data:
`{"slot": 0, "as": "percent", "item": 1}`, `{"constant": x}`, or `{"list" | "tuple" | "dict": parts}`."""

_FORMS: dict[str, Callable[[Literal], Any]] = {
    "itself": lambda literal: literal.value,
    "percent": lambda literal: float(Decimal(str(literal.value)) / 100),
    "digits": lambda literal: literal.text,
    "decimal": lambda literal: Decimal(literal.text.replace(",", "").replace("−", "-")),
    "date": lambda literal: dt.date.fromisoformat(literal.value),
    "datetime": lambda literal: dt.datetime.fromisoformat(literal.value),
}
_PERIODS = ("second", "minute", "hour", "day", "week", "month", "year")
_MOST_ITEMS = 8  # of a list whose items may be separate arguments


@dataclass
class Grounding:
    """How one call's arguments relate to a request."""

    reading: Reading
    options: frozenset[Any] = frozenset()
    """What the function itself offers: a value for any parameter, or `(parameter, value)` for one."""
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
        sources = [source for source, given in self._given.get(_likeness(value), ()) if _same(given, value)]
        if sources:
            # Equal values in two places, or 0%, which is 0 in either scale: take a free one, and trust none.
            source = min(sources, key=lambda source: self.uses[source["slot"], source.get("item")])
            place = (source["slot"], source.get("item"))
            if len(sources) > 1 or self._in_words(value):
                self.unclear |= {other["slot"] for other in sources}
            if self.uses[place] and not self._in_words(value) and not self._offers(name, value):
                self.invented.append(name)
            self.uses[place] += 1
            return source
        if isinstance(value, (list, tuple)):
            return {
                "list" if isinstance(value, list) else "tuple": [self._trace(name, item) for item in value]
            }
        if isinstance(value, dict):
            return {"dict": [[self._trace(name, part) for part in pair] for pair in value.items()]}
        if not self._implied(name, value) and name not in self.invented:
            self.invented.append(name)
        return {"constant": value}

    @cached_property
    def _given(self) -> dict[object, list[tuple[dict[str, Any], Any]]]:
        """The request's values by `_likeness`, so that a long list is not traced pair by pair."""
        found = defaultdict(list)
        for source, given in _sources(self.reading):
            found[_likeness(given)].append((source, given))
        return found

    @cached_property
    def _folded(self) -> str:
        return " ".join(self.reading.text.casefold().split())

    @cached_property
    def _folded_words(self) -> set[str]:
        return {*self._folded.split(), *re.findall(r"\w+", self._folded)}

    def _in_words(self, value: Any) -> bool:
        return _is_number(value) and value in self._spelled

    @cached_property
    def _spelled(self) -> set[float]:
        return numbers_in(self.reading.words)

    def _offers(self, name: str, value: Any) -> bool:
        offered = (item[1] if isinstance(item, tuple) and item[0] == name else item for item in self.options)
        return any(_same(option, value) for option in offered)

    def _implied(self, name: str, value: Any) -> bool:
        """Whether the request gives `value` in some other way than as a literal."""
        if value is None or isinstance(value, bool) or self._in_words(value):
            return True
        if _is_number(value):
            given = self._respells(value) or (value == 1 and self._speaks_of_one(name))
        elif date := re.match(r"(\d{4})-(\d\d)-(\d\d)(?:[T ][\d:]+)?$", str(value)):
            given = self._gives_date(*map(int, date.groups())) or self._gives_text(str(value))
        else:
            given = self._gives_text(str(value))
        return given or self._offers(name, value)

    def _doubt(self, concerned: Callable[[Literal], bool]) -> None:
        self.unclear |= {slot for slot, literal in enumerate(self.reading.literals) if concerned(literal)}

    def _respells(self, value: float) -> bool:
        places = [text for text, number in other_readings(self.reading.text) if _same(number, value)]
        self._doubt(lambda literal: any(literal.text in text or text in literal.text for text in places))
        return bool(places)

    def _speaks_of_one(self, name: str) -> bool:
        """As in "for a year" or "how many feet in a mile", but not "the area of a circle"."""
        said = [word.lower() for word in self.reading.words]
        things = [word for before, word in pairwise(said) if before in ("a", "an", "per", "each")]
        counted = "many" in said and said[-1] in things
        return counted or any(thing in _PERIODS or f"{thing}s" in name.split("_") for thing in things)

    def _gives_date(self, year: int, month: int, day: int) -> bool:
        """Written another way, such as "5 March 2024", or known by its name, such as "Christmas 2024"."""
        parts = [
            item for item in self.reading.literals if item.kind in ("number", "dotted", "list of numbers")
        ]
        numbers = [int(digits) for item in parts for digits in re.findall(r"\d{1,9}", item.text)]
        spelled_out = {month, day} <= {*numbers, *self._spelled}
        has_month = not MONTHS.keys().isdisjoint(map(str.lower, self.reading.words))
        if year not in numbers or (has_month and not spelled_out):
            return False
        self._doubt(lambda literal: literal in parts or literal.kind == "time")
        return True

    def _gives_text(self, text: str) -> bool:
        reading = self.reading
        if re.fullmatch(r"\d\d:\d\d(:00)?", text) and re.search(r"\d\s?[ap]\.?m\b", reading.text, re.I):
            self._doubt(lambda literal: literal.kind in ("number", "time"))
            return True
        self._doubt(lambda literal: not literal.is_file and _overlaps(literal, text))
        wanted, given = " ".join(text.casefold().split()), self._folded
        if wanted in self._folded_words:  # spares a long list of words a search for each
            return True
        # A longer word may be the start of one, such as its singular. The C of "Convert" is no unit.
        word = rf"(?<![a-z]){re.escape(wanted)}{'(?![a-z])' if len(wanted) <= 2 else ''}"
        return (
            bool(re.search(word, given) if wanted[:1].isascii() and wanted[:1].isalpha() else wanted in given)
            or fold(wanted) in columns_of(reading.files)
            or not any(map(str.isalnum, text))  # a separator, named in words
        )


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
        forms += ["digits", "decimal"] if literal.kind == "number" else []
        forms += ["date", "datetime"] if isinstance(literal.value, str) and "-" in literal.value[4:5] else []
        for form in forms:
            with contextlib.suppress(ValueError, ArithmeticError):
                yield {"slot": slot, "as": form}, _FORMS[form](literal)
        if isinstance(literal.value, list) and len(literal.value) <= _MOST_ITEMS:
            for item, value in enumerate(literal.value):
                yield {"slot": slot, "as": "itself", "item": item, "of": len(literal.value)}, value


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _likeness(value: Any) -> object:
    """A key under which to look for values that are `_same`. Numbers are rounded, as that compares them."""
    if _is_number(value):
        with contextlib.suppress(OverflowError):
            return float(f"{value:.11g}")
    return value if isinstance(value, str) else type(value)


def _same(given: Any, value: Any) -> bool:
    if _is_number(given) and _is_number(value):
        with contextlib.suppress(OverflowError):
            return given == value or (
                float in (type(given), type(value)) and math.isclose(given, value, rel_tol=1e-12)
            )
    if isinstance(value, Decimal) and value.is_nan():  # comparing one may raise
        return False
    return type(given) is type(value) and bool(given == value)


def _overlaps(literal: Literal, text: str) -> bool:
    """Whether a text argument was cut from this literal, or from around it."""
    inner = literal.value if isinstance(literal.value, str) else literal.text
    inner, text = inner.casefold(), text.casefold()
    return any(map(str.isalnum, text)) and (inner in text or (len(text) > 2 and text in inner))
