"""What can go wrong with an input. It has changed where it is unlike every form that was accepted."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any, TypeVar

from functionz.core.text import shorten
from functionz.files.formats.surveys import address
from functionz.files.observe.observations import SeenColumn, SeenInput, SeenSearch
from functionz.files.observe.spellings import pattern_of
from functionz.files.rows import fold
from functionz.files.usage import claims_in, is_key, names_in_call
from functionz.registry.expectations import columns, extent, folders, stated
from functionz.registry.expectations.columns import Fatal, listed

T = TypeVar("T")

_KEY_ROWS = 20
_KINDS = {"table": "a table", "text": "text", "json": "a JSON document"}


@dataclass(frozen=True)
class Breach:
    message: str
    column: str = ""
    stops: bool = False


def breaches(forms: Sequence[SeenInput], now: SeenInput, code: str, arguments: Iterable[Any]) -> list[Breach]:
    """How a call's input differs from its `forms`. With none, only its plain faults, and nothing stops."""
    may_stop = any(not form.is_blind for form in forms)  # code that names no column may suit any table
    found = [*_found(forms, now, names_in_call(code, arguments)), *_claims(forms, now, code)]
    return [
        Breach(f"{now.name}: {text}.", column, may_stop and isinstance(text, Fatal))
        for column, text in found
        if text
    ]


def _found(
    forms: Sequence[SeenInput], now: SeenInput, named: Collection[str]
) -> Iterator[tuple[str, str | None]]:
    if now.kind == "layout":
        yield "", _against(forms, now, _moved)
        return
    if now.kind == "bills":
        yield "", _against(forms, now, _largest_lost)
        return
    if now.kind == "folder":
        yield from (("", text) for text in folders.changes(forms, now))
        return
    if changed := _against(forms, now, _kind):
        yield "", changed
        return
    if not now.rows:
        is_known = now.kind == "other" or any(not form.rows for form in forms)
        yield "", None if is_known else Fatal("it has no rows") if now.kind == "table" else "it is empty"
        return
    forms = [form for form in forms if form.rows and form.kind == now.kind and _is_akin(form, now)]
    yield "", _against(forms, now, lambda was, now: _missing(was, now, named))
    if now.cut and all(pattern_of(form.cut) != pattern_of(now.cut) for form in forms):
        yield "", f"its last line, {now.cut!r}, looks cut short"
    yield "", (repeats := _against(forms, now, _repeats))
    yield from (("", _against(forms, now, check)) for check in extent.CHECKS)
    searches = [(search.column, _search(forms, now, search)) for search in now.searches]
    yield from searches
    explained = {column for column, text in searches if text}
    for column in now.columns:
        if column.name not in explained and (text := _column(forms, now, column, bool(repeats))):
            yield column.name, type(text)(f"column {column.name!r} {text}")
    if now.kind != "table" and not explained:
        yield "", _against(forms, now, _opening) or _against(forms, now, _nothing)


def _claims(forms: Sequence[SeenInput], now: SeenInput, code: str) -> Iterator[tuple[str, str]]:
    accepted = [column for form in forms if form.is_accepted for column in form.columns]
    for name, claim in claims_in(code):
        if any(stated.against(claim, was) for was in accepted if fold(was.name) == fold(name)):
            continue
        for column in now.columns:
            if fold(column.name) == fold(name) and (fault := stated.against(claim, column)):
                yield column.name, f"column {column.name!r} {fault}, but is expected to be {claim}"


def _against(forms: Iterable[T], now: T, check: Callable[[T, T], str | None]) -> str | None:
    """What the first form objects to, if each of them has an objection."""
    objections = [check(form, now) for form in forms]
    return objections[0] if objections and all(objections) else None


def _is_akin(was: SeenInput, now: SeenInput) -> bool:
    shared = set(map(fold, was.names)) & set(map(fold, now.names))
    return not was.is_blind or len(shared) * 2 >= len(was.names)


def _kind(was: SeenInput, now: SeenInput) -> str | None:
    if was.kind == now.kind or was.is_blind or not (was.names or was.searches):
        return None
    return f"it is no longer {_KINDS.get(was.kind, 'of the same kind')} that can be checked"


def _largest_lost(was: SeenInput, now: SeenInput) -> str | None:
    if not now.names or was.names == now.names or (was.names and not was.is_accepted):
        return None
    lost = shorten("; ".join(now.names), 200)
    return f"the result used to have each document's largest amount, and lacks {lost}"


def _moved(was: SeenInput, now: SeenInput) -> str | None:
    before, after = headings(was), headings(now)
    if name := next((name for name in before if after.get(name, before[name]) != before[name]), None):
        return f"{name} has moved from {before[name]} to {after[name]}, and the code takes cells by place"
    return None


def headings(layout: SeenInput) -> dict[str, str]:
    """The address of each heading that occurs once, and of the first cell, whatever it holds."""
    places = {name: address(layout.rows - 1, at) for at, name in enumerate(layout.names) if name}
    first = next(at for at, name in enumerate((*layout.names, "#")) if name)
    once = {
        repr(name): place for name, place in places.items() if layout.names.count(name) == 1 and name != "#"
    }
    return once | {"the first heading": address(layout.rows - 1, first)}


def _missing(was: SeenInput, now: SeenInput, named: Collection[str]) -> str | None:
    present, known = set(map(fold, now.names)), set(map(fold, was.names))
    needed = [own.name for own in was.columns] if was.is_blind else [n for n in was.names if fold(n) in named]
    if not (gone := [name for name in needed if fold(name) not in present]):
        return None
    if now.kind == "json":
        return f"it no longer has the key {listed(gone)}"
    new = [name for name in now.names if fold(name) not in known]
    likely = get_close_matches(gone[0], new, n=1) or new
    return Fatal(
        f"it has no column {listed(gone, 'or')}" + (f", but now has {listed(likely)}" if likely else "")
    )


def _repeats(was: SeenInput, now: SeenInput) -> str | None:
    """Coincidences grow with the square of the rows."""
    usual = max(now.chance_repeats, was.repeats * now.rows / was.rows * max(now.rows / was.rows, 1))
    if now.repeats <= 1.5 * usual + 3 * math.sqrt(usual):
        return None
    return f"{now.repeats:,} of its {now.rows:,} rows repeat{'s' * (now.repeats == 1)} another row"


def _opening(was: SeenInput, now: SeenInput) -> str | None:
    if "9" in was.opening and now.opening not in ("", was.opening) and min(was.rows, now.rows) > 1:
        return f"its lines now start like {now.opening!r}, where they started like {was.opening!r}"
    return None


def _nothing(was: SeenInput, now: SeenInput) -> str | None:
    return "the result is empty, where it was not" if now.gave_nothing and not was.gave_nothing else None


def _search(forms: Sequence[SeenInput], table: SeenInput, now: SeenSearch) -> str | None:
    earlier = [
        (was, form.rows)
        for form in forms
        for was in form.searches
        if was.texts == now.texts or (now.parameter and was.parameter == now.parameter)
    ]
    same = [(was, rows) for was, rows in earlier if was.texts == now.texts]
    sought, place = " or ".join(map(repr, now.texts[:4])), f" in column {now.column!r}" * bool(now.column)
    known = {value for form in forms for column in form.columns for value in column.values}
    known |= {value for was, _ in same for value in was.near}
    if now.found:
        if forms and now.is_certain and (near := [value for value in now.near if value not in known]):
            return f"{listed(near)}{place} looks like another spelling of {sought}, and is passed over"
        if table.kind == "text" and same and all(_thinned(was, rows, now, table.rows) for was, rows in same):
            return f"{sought} matches {now.found:,} of its {table.rows:,} lines, where it matched nearly all"
        return _against([was for was, _ in same], now, _amounts)
    if table.is_partial or any(not was.found and set(now.near) <= set(was.near) for was, _ in same):
        return None
    is_expected = now.is_certain or any(was.found for was, _ in earlier)
    if not (is_expected and (now.is_needed or set(now.near) - known)):
        return None
    values = [value for column in table.columns if column.name == now.column for value in column.values]
    others = now.near or [value for value in values if value not in known] or values
    absent = f"nothing{place} matches {sought}" + (f"; it has {listed(others)}" if others else "")
    was_the_rule = table.kind == "text" and same and all(was.found >= 0.9 * rows > 2 for was, rows in same)
    return Fatal(absent) if was_the_rule and table.gave_nothing else absent


def _amounts(was: SeenSearch, now: SeenSearch) -> str | None:
    earlier = {amount.name: amount for amount in was.amounts}
    for amount in now.amounts:
        before = earlier.get(amount.name)
        if before and (text := columns.decimals(before, amount) or columns.scale(before, amount)):
            return f"the number that the code takes from it ({amount.name} of its pattern) {text}"
    return None


def _thinned(was: SeenSearch, of: int, now: SeenSearch, now_of: int) -> bool:
    """Whether a pattern that described each line now misses many."""
    return of > 2 and 0.9 <= was.found / of <= 1.1 and now.found / now_of < 0.75 * was.found / of


def _column(forms: Sequence[SeenInput], table: SeenInput, now: SeenColumn, repeats: bool) -> str | None:
    earlier = [was for form in forms for was in form.columns if fold(was.name) == fold(now.name)]
    if now.role == "qualifier":
        return _qualifier(earlier, table, now) if forms else None
    if now.role == "status":
        is_new = all(fold(now.name) not in map(fold, form.names) for form in forms)
        return _status(earlier, now) if forms and (earlier or is_new) else None
    if not repeats and now.repeated and earlier and all(is_unique(form, now.name) for form in forms):
        return f"has {now.repeated!r} more than once, where each value was unique"
    if now.role != "used":
        return None
    is_nested = table.kind != "table" or now.name not in table.names  # where null is usual, as for "error"
    if not (now.filled or earlier or table.is_blind or is_nested):
        return "is blank in every row"
    filled = [was for was in earlier if was.filled and now.filled]
    values = tuple(dict.fromkeys(value for was in earlier for value in was.values))
    # Once a change has been accepted, the values of all the forms are known, and none is sure to recur.
    alike = [
        replace(was, values=was.values and values, shares=was.shares * (len(earlier) == 1))
        for was in filled
        if was.kind == now.kind
    ]
    objections = (
        _against(filled, now, columns.kind),
        _against(earlier, now, columns.blanks),
        *(_against(alike, now, check) for check in columns.CHECKS),
        _sign_moved(forms, table, alike, now),
    )
    return next(filter(None, objections), None)


def _sign_moved(
    forms: Sequence[SeenInput], table: SeenInput, earlier: Sequence[SeenColumn], now: SeenColumn
) -> str | None:
    """A month without a debit is likely enough, and so is a new column, but not both at once."""
    known = {fold(name) for form in forms for name in form.names}
    new = [name for name in table.names if fold(name) not in known]
    if new and earlier and not now.negative and all(was.negative for was in earlier):
        return f"has no negative numbers any more, and the new column {listed(new)} may hold the sign"
    return None


def is_unique(form: SeenInput, name: str) -> bool:
    """Whether the column was a key. In a few rows, any but the table's own may be so by chance."""
    keys = [column for column in form.columns if is_key(column.name)]
    return any(
        fold(key.name) == fold(name) and not key.repeated and key.filled >= (_KEY_ROWS if at else 3)
        for at, key in enumerate(keys)
        if at or key.filled >= _KEY_ROWS or is_key(key.name, own=True)
    )


def _status(earlier: Sequence[SeenColumn], now: SeenColumn) -> str | None:
    """Code that was written for rows of several states counts them all on purpose."""
    known = {value.casefold() for was in earlier for value in was.values}
    values = {value.casefold() for value in now.values}
    if len(values) < 2 or any(was.filled and len(was.values) != 1 for was in earlier) or values <= known:
        return None
    state = "now has" if earlier else "is new, and has"
    return f"{state} {listed(now.values)}, but the code counts rows of every status"


def _qualifier(earlier: Sequence[SeenColumn], table: SeenInput, now: SeenColumn) -> str | None:
    """A currency or a unit that the code pays no heed to."""
    numbers = [own.name for own in table.columns if own.role == "used" and own.kind == "number"]
    known = {value.casefold() for was in earlier for value in was.values}
    values = {value.casefold() for value in now.values}
    if not numbers or values <= known or (not known and len(values) < 2):
        return None
    state = "now has" if earlier else "is new, and has"
    return f"{state} {listed(now.values)}, but the code takes all of {numbers[0]!r} to be in one unit"
