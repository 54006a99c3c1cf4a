"""From the counted values of a column to what is worth remembering of it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from statistics import median_low
from typing import Any

from functionz.core.text import shorten
from functionz.files.columns import Meaning, kind_of
from functionz.files.dates import read_date
from functionz.files.numbers import read_number
from functionz.files.observe.observations import VALUE_CHARS, SeenColumn
from functionz.files.observe.spellings import pattern_of, skeleton
from functionz.files.rows import fold
from functionz.files.table import Loaded

FEW_VALUES, MANY_VALUES = 50, 5000
_CELLS = 200  # enough to tell how a column is written
_MEASURE = re.compile(r"-?\d[\d.,]* ([^\W\d]{1,8})")
_MATCHES, _FRACTIONS = 20, 15
_HOURS = re.compile(r"\b(?:hours?|hrs?|duration|overtime|stunden|heures|horas)\b")
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]+)?")
_KINDS = {"int": "number", "float": "number"}


@dataclass(frozen=True)
class Counts:
    """A table's rows, and the values of some of its columns, by their index."""

    rows: int
    repeats: int
    filled: Mapping[int, int]
    values: Mapping[int, Mapping[Any, int]]
    """Past `MANY_VALUES` in a large table, a sample with the least, the greatest and any that is sought."""
    is_partial: bool = False

    @classmethod
    def of(cls, table: Loaded, columns: Iterable[int], sought: object = ()) -> Counts:
        values = {
            at: Counter(_hashable(value) for value in table.values(at) if value is not None) for at in columns
        }
        filled = {at: counts.total() for at, counts in values.items()}
        return cls(table.grid.length, table.grid.length - len(_distinct_rows(table)), filled, values)


def seen_column(name: str, meaning: Meaning, counts: Mapping[Any, int], filled: int, rows: int) -> SeenColumn:
    column = SeenColumn(name, filled=filled, blanks=rows - filled)
    if not counts:
        return column
    commonest = min(counts, key=lambda value: (-counts[value], str(value)))
    column = replace(
        column,
        kind=_KINDS.get(meaning.type, meaning.type),
        example=brief(commonest),
        doubt=meaning.doubt.message if meaning.doubt else "",
        units=(meaning.unit,) if meaning.unit else (),
        repeated=brief(commonest) if counts[commonest] > 1 else "",
    )
    describe = {"number": _numbers, "date": _dates, "text": _texts}.get(column.kind)
    return describe(column, counts) if describe else column


def as_written(column: SeenColumn, cells: Iterable[Any]) -> str:
    """How its cells are spelled, for code that parses them by itself."""
    texts = [cell for cell in islice(cells, MANY_VALUES) if isinstance(cell, str) and kind_of(cell) != "gap"]
    if column.kind == "number":
        marks = {mark for text in texts for mark in re.sub(r"[\d.eE+]|^-", "", text)}
        return "".join(sorted(marks)) or "plain digits"
    if column.kind != "date" or not texts:
        return column.written
    orders = {date.shows for text in texts if (date := read_date(text))}
    order = ", day first" if True in orders else ", month first" if False in orders else ""
    return pattern_of(re.split(r"[T ]\d\d?:", texts[0])[0]) + order


def captured_amounts(matches: Sequence[re.Match[str]]) -> Iterator[SeenColumn]:
    """The groups of a pattern that hold measures. A status has one length, and an hour stays small."""
    if len(matches) < _MATCHES:
        return
    names = {number: name for name, number in matches[0].re.groupindex.items()}
    for number in range(1, matches[0].re.groups + 1):
        texts = [text for match in matches if (text := match[number]) and _PLAIN_NUMBER.fullmatch(text)]
        pointed, lengths = sum("." in text for text in texts), set(map(len, texts))
        if len(texts) * 2 > len(matches) and (pointed or (len(lengths) > 2 and max(lengths) > 2)):
            column = SeenColumn(names.get(number, f"group {number}"), kind="number", filled=len(texts))
            whole = next((text for text in texts if "." not in text and int(text)), "")
            written = "decimals" if pointed and not whole else ""
            yield _numbers(replace(column, written=written, example=whole), Counter(map(float, texts)))


def chance_of_a_match(table: Loaded) -> float:
    """That two rows are the same by coincidence, if its columns have nothing to do with each other."""
    rows, chance = _distinct_rows(table), 1.0
    if len(table.names) > 1 and len(rows) > 1:
        for cells in zip(*rows, strict=True):
            chance *= sum(n * (n - 1) for n in Counter(cells).values()) / (len(rows) * (len(rows) - 1))
    return chance if len(rows) > 1 or len(table.names) == 1 else 0


def brief(value: Any) -> str:
    return shorten(str(value), VALUE_CHARS)


def _distinct_rows(table: Loaded) -> set[tuple[Any, ...]]:
    pairs = zip(table.grid.columns, table.cells, strict=True)
    return set(zip(*(map(_hashable, own) if cells.others else own for own, cells in pairs), strict=True))


def _hashable(value: Any) -> Any:
    return repr(value) if isinstance(value, (list, dict)) else value


def _numbers(column: SeenColumn, counts: Mapping[Any, int]) -> SeenColumn:
    finite = {float(value): count for value, count in counts.items() if abs(value) < 1e300}
    sizes = sorted((abs(value), count) for value, count in finite.items() if value)
    totals = list(accumulate(count for _, count in sizes))
    quartiles = [sizes[bisect_left(totals, totals[-1] * n / 4)][0] for n in (1, 2, 3) if sizes]
    return replace(
        column,
        low=min(finite, default=0),
        high=max(finite, default=0),
        sizes=tuple(quartiles),
        negative=sum(count for value, count in finite.items() if value < 0) / totals[-1] if sizes else 0,
        zero=finite.get(0, 0) / column.filled,
        fractions=_fractions(finite) if _HOURS.search(fold(column.name)) else "",
    )


def _fractions(hours: Mapping[float, int]) -> str:
    """7.75 can only be decimal, and many such as 7.45 and 8.15, with none past .59, are a clock's."""
    parts: Counter[float] = Counter()
    for value, count in hours.items():
        parts[round(abs(value) % 1 * 100, 4)] += count
    del parts[0]
    if max(parts, default=0) >= 60 or parts.keys() in ({50}, {25, 50}):
        return "decimal"
    is_clock = parts.total() >= _FRACTIONS and len(parts) > 1 and not any(part % 1 for part in parts)
    return "minutes" if is_clock else ""


def _dates(column: SeenColumn, counts: Mapping[str, int]) -> SeenColumn:
    timed = next((date for date in counts if date[11:].strip("0:")), "")
    parts = [found for date in counts if (found := re.match(r"\d{4}-(\d\d)-(\d\d)", date))]
    return replace(
        column,
        example=timed or max(counts, key=len),
        has_times=bool(timed),
        span=(min(counts)[:10], max(counts)[:10]),
        astray=_astray({found[0] for found in parts}),
        days=tuple(sorted({int(found[2]) for found in parts})),
        months=tuple(sorted({int(found[1]) for found in parts})),
    )


def _astray(dates: set[str]) -> str:
    """A spreadsheet of another country swaps only those that it can, so days past the 12th are right."""
    if not (sure := [date[:7] for date in dates if date[8:] > "12"]):
        return ""
    first, last = min(sure), max(sure)
    apart = sorted(date for date in dates if not first <= date[:7] <= last)
    fitting = [date for date in apart if first <= f"{date[:4]}-{date[8:]}" <= last]
    return fitting[0] if len({date[:7] for date in fitting}) > 2 and len(fitting) * 2 > len(apart) else ""


def _texts(column: SeenColumn, counts: Mapping[Any, int]) -> SeenColumn:
    texts = [brief(value) for value in islice(counts, MANY_VALUES)]
    spelled: dict[str, str] = {}
    twins = next(
        ((first, text) for text in texts if (first := spelled.setdefault(_spelling(text), text)) != text), ()
    )
    few = sorted(zip(texts, counts.values(), strict=True)) if len(counts) <= FEW_VALUES else []
    some = texts[:_CELLS]
    units = [unit for text in some if (unit := _unit(text))]
    (pattern, _), *others = Counter(map(pattern_of, some)).most_common(2)
    return replace(
        column,
        example=min((text for text in some if kind_of(text) == "text"), default=column.example),
        lone=sum(count == 1 for count in counts.values()),
        units=tuple(sorted(set(units))[:10]) if len(units) * 2 >= len(some) else (),
        written=pattern if not others and "9" in pattern else "",
        values=tuple(text for text, _ in few),
        shares=tuple(round(count / column.filled, 3) for _, count in few),
        twins=twins,
        words=median_low(len(text.split()) for text in some),
    )


def _spelling(text: str) -> str:
    """Doyle, Cara is Cara Doyle."""
    last, comma, first = text.partition(", ")
    return skeleton(f"{first} {last}" if comma and "," not in first else text)


def _unit(text: str) -> str:
    if number := read_number(text):
        return number.unit
    return measure[1] if (measure := _MEASURE.fullmatch(text)) and len(measure[1]) <= 3 else ""
