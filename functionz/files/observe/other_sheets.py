"""Observing whether a table goes on in a sheet that the call did not read."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from functionz.core.errors import InputError
from functionz.files import formats
from functionz.files.observe.observations import SeenInput
from functionz.files.observe.witness import Witness
from functionz.files.rows import fold
from functionz.files.sources import Source

_SHEETS, _BYTES = 12, 2**22  # past which looking would take longer than the call did


def with_unread_sheets(witness: Witness, seen: SeenInput) -> SeenInput:
    source = witness.workbooks.get(seen.key)
    if not source or source.size > _BYTES:
        return seen
    return replace(seen, unread=tuple(_alike(witness, source, seen)))


def _alike(witness: Witness, source: Source, seen: SeenInput) -> Iterator[str]:
    """The other sheets that have rows under the same headings."""
    sheets = formats.sheet_names(source.member)
    for sheet in sheets[:_SHEETS] if len(sheets) > 1 else ():
        if f"{source.name}, sheet {sheet!r}" not in witness.tables:
            with suppress(InputError):
                grid = source.on_sheet(sheet).sample(0)
                if grid.length and set(map(fold, grid.names)) == set(map(fold, seen.names)):
                    yield sheet
