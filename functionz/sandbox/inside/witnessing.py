"""A job whose inputs are observed. The host gets what was seen, and one note for each input."""

from __future__ import annotations

import re
from collections.abc import Callable, Sized
from dataclasses import replace
from typing import Any

from functionz.files import remarks
from functionz.files.observe import witness
from functionz.files.observe.afterwards import observe_the_rest
from functionz.files.observe.bills import bills_of
from functionz.files.observe.folders import folders_of
from functionz.files.observe.observations import SeenInput, as_data
from functionz.files.observe.other_sheets import with_unread_sheets
from functionz.files.observe.periods import set_side_by_side
from functionz.files.observe.watching import Needs, checking
from functionz.files.rows import listed

_OPENS = re.compile(r"\b(open|read_\w+|load\w*|connect|sql|query|ExcelFile|genfromtxt)\(")
_NOTES = 50
_FAILED: Any = object()


class _KeepingNotes(remarks.Audience):
    """Keeps the notes back, and passes all else on."""

    def __init__(self, outer: remarks.Audience) -> None:
        self._outer, self.notes = outer, dict[str, None]()

    def spelling(self, column: str) -> str | None:
        return self._outer.spelling(column)

    def hear(self, level: remarks.Level, text: str) -> None:
        if level != "note":
            self._outer.hear(level, text)
        elif len(self.notes) < _NOTES:
            self.notes[text] = None

    def hear_unused(self, doubt: remarks.Doubt, *, blind: bool) -> None:
        self._outer.hear_unused(doubt, blind=blind)

    def progress(self, task: str, done: int, total: int) -> None:
        self._outer.progress(task, done, total)


def witnessed(
    work: Callable[[], Any], order: dict[str, Any], arguments: dict[str, Any], tell: Callable[..., None]
) -> Any:
    """Do the work, inside `audience.listening`. Whether or not it fails, say what it read."""
    files, outer = order["files"], remarks.current.get()
    others = {name: value for name, value in arguments.items() if name not in files}
    needs = Needs(f"{order['source']}\n{order.get('around', '')}", others)
    onlooker, gathering, result = witness.Witness(needs, files), _KeepingNotes(outer), _FAILED
    before = witness.current.set(onlooker)
    remarks.current.set(gathering)
    try:
        return (result := work())
    finally:
        witness.current.reset(before)
        notes = list(gathering.notes)  # what the readers do from here on says nothing of the code
        if set(_OPENS.findall(order["source"])) - (set(order["dependencies"]) - set(order["readers"])):
            observe_the_rest(onlooker)
            onlooker.seen += folders_of(onlooker, has_finished=result is not _FAILED)
        if result is not _FAILED:
            with checking("The result"):
                onlooker.seen += bills_of(onlooker, result)
            with checking("A workbook"):
                onlooker.seen = [with_unread_sheets(onlooker, seen) for seen in onlooker.seen]
        is_empty = result is None or (
            isinstance(result, Sized) and getattr(result, "ndim", 1) != 0 and not len(result)
        )
        inputs = set_side_by_side(onlooker.seen)
        tell("observed", as_data([replace(seen, gave_nothing=bool(is_empty)) for seen in inputs]))
        for note in _merged(onlooker.seen, notes):
            outer.hear("note", note)


def _merged(inputs: list[SeenInput], notes: list[str]) -> list[str]:
    """A line for each input. A note that names none of them is about a file inside the first."""
    lines, offering = [], list(filter(remarks.offer_in, notes))  # each of these keeps a line of its own
    notes = [note for note in notes if note not in offering]
    unread = [f"{seen.name}: the code did not read {listed(seen.unread)}." for seen in inputs if seen.unread]
    for seen in reversed(inputs := [seen for seen in inputs if seen.kind in ("table", "text")]):
        own = [note for note in notes if note.startswith(seen.name) or seen is inputs[0]]
        notes = [note for note in notes if note not in own]
        left_out = [note for note in own if note.startswith(f"{seen.name}: left out")]
        parts = [_amount(seen), *(note[len(seen.name) + 2 : -1] for note in left_out), *_blanks(seen)]
        lines.append(" ".join([f"{seen.name}: {'; '.join(parts)}.", *(n for n in own if n not in left_out)]))
    return [*reversed(lines), *notes, *offering, *unread]


def _amount(seen: SeenInput) -> str:
    amount = f"{seen.rows:,} {'row' if seen.kind == 'table' else 'line'}{'s' * (seen.rows != 1)}"
    return f"the first {amount} checked" if seen.is_partial else f"{amount} read"


def _blanks(seen: SeenInput) -> list[str]:
    blank = [
        f"{own.blanks:,} blank in {own.name}" for own in seen.columns if own.blanks and own.role == "used"
    ]
    return [", ".join(blank[:3]) + ", and more elsewhere" * (len(blank) > 3)] if blank else []
