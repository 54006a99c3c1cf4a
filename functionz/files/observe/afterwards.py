"""Observing, once a call is over, the inputs that the table readers did not open for it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from functionz.core.errors import InputError
from functionz.files import formats
from functionz.files.columns import kind_of
from functionz.files.observe.columns import brief, captured_amounts
from functionz.files.observe.nested import next_page
from functionz.files.observe.observations import MOST_INPUTS, MOST_ITEMS, SeenInput, SeenSearch
from functionz.files.observe.spellings import nearest, pattern_of
from functionz.files.observe.watching import Needs, checking
from functionz.files.observe.witness import Witness
from functionz.files.profiles import shape_of
from functionz.files.reading import open_table, read_text
from functionz.files.rows import fold
from functionz.files.sheets import Sheet
from functionz.files.sources import Source, name_of, sources_of, with_tables
from functionz.files.table import Loaded

_AGAIN_BYTES = 2**24  # past which only a CSV is worth reading a second time
_BY_PLACE = re.compile(r"\b(read_cells|load_workbook)\(")
_SAMPLE_CHARS, _PIECES, _LINES, _NODES = 2**18, 32, 500, 100_000


def observe_the_rest(witness: Witness) -> None:
    given = [(key, item) for key, items in witness.files.items() for item in items]
    for key, location in [pair for pair in given if pair[1] not in witness.opened][:MOST_INPUTS]:
        start = SeenInput(key, name_of(location), is_raw="read_cells" not in witness.needs.code)
        with checking(start.name):
            try:
                _observe(witness, start, location)
            except InputError:
                witness.seen.append(replace(start, kind="other"))


def _observe(witness: Witness, start: SeenInput, location: str) -> None:
    found = sources_of(location)
    size, text = sum(source.size for source in found), witness.texts.get(location)
    is_csv = all(source.is_delimited for source in found)
    if size > _AGAIN_BYTES and not is_csv and text is None:
        return
    shape = shape_of(found)
    if (is_csv or found[0].member.kind == "workbook") and _BY_PLACE.search(witness.needs.code):
        witness.seen.extend(_layout(start, _on_named_sheet(found, witness.needs)[0]))
    if shape == "table" and size:
        sources = _on_named_sheet(with_tables(found, start.name), witness.needs)
        table = open_table(sources, start.name)
        if table.is_plain or (is_csv and start.is_raw):
            witness.watch(table, start, sources, gets_text=is_csv)
        if not isinstance(table, Loaded):
            from functionz.files.queries import observe_alone

            observe_alone(table)
    elif shape == "text":
        witness.seen.append(_in_text(start, read_text(location) if text is None else text, witness.needs))
    elif shape == "json":
        document = found[0].document()
        keys = dict.fromkeys(islice(_keys(document), _NODES))
        named = [key for key in keys if fold(key) in witness.needs.names]
        seen = replace(start, kind="json", rows=1, names=tuple(named[:MOST_ITEMS]))
        columns = tuple(witness.needs.inside(document))
        witness.seen.append(replace(seen, columns=columns, next_page=next_page(document)))
    elif shape == "table":
        witness.seen.append(start)


def _on_named_sheet(sources: list[Source], needs: Needs) -> Sequence[Source]:
    named = [sheet for sheet in formats.sheet_names(sources[0].member) if fold(sheet) in needs.names]
    return [source.on_sheet(named[0]) for source in sources] if named else sources


def _layout(start: SeenInput, source: Source) -> Iterator[SeenInput]:
    """Where the headings are, for code that takes cells by their places."""
    sheet = Sheet.find([source.member], source.options.sheet, source.options)
    for number, row in enumerate(islice(sheet.rows(is_glimpse=True), _LINES), 1):
        cells = ["" if cell is None else str(cell).strip() for cell in row[:MOST_ITEMS]]
        if sum(map(bool, cells)) > 1:
            names = tuple(
                brief(cell) if cell and kind_of(cell) == "text" else "#" * bool(cell) for cell in cells
            )
            yield SeenInput(f"{start.key}, layout", start.name, "layout", number, names=names)
            return


def _in_text(start: SeenInput, text: str, needs: Needs) -> SeenInput:
    sample, rows = text[:_SAMPLE_CHARS], text.count("\n") + (text[-1:] not in ("", "\n"))
    flags = re.IGNORECASE if needs.seeking.ignores_case else 0

    def count(pattern: str, flags: int) -> int:
        """Past the sample, an estimate."""
        compiled = re.compile(pattern, flags | re.MULTILINE)
        found = sum(1 for _ in compiled.finditer(sample)) * len(text) // max(len(sample), 1)
        return found or int(len(text) > len(sample) and compiled.search(text) is not None)

    searches, spread = [], _spread(text)
    for test in needs.tests:
        found = sum(count(re.escape(own), flags) for own in test.texts[:MOST_ITEMS])
        words = [] if found else set(re.findall(r"\w+", sample))
        is_certain = bool(test.subjects) and test.is_words
        near = tuple(nearest(test.texts[0], words))
        searches.append(SeenSearch(test.texts, test.parameter, "", test.is_needed, is_certain, found, near))
    for pattern, own in needs.seeking.patterns():
        with suppress(re.error, ValueError):
            amounts = tuple(captured_amounts(list(re.finditer(pattern, spread, own | flags | re.MULTILINE))))
            found = count(pattern, own | flags)
            searches.append(SeenSearch((brief(pattern),), is_needed=True, found=found, amounts=amounts))
    lines = [line.split(None, 1)[0] for line in sample.split("\n")[:_LINES] if line[:1].strip()]
    [(opening, times)] = Counter(map(pattern_of, lines)).most_common(1) or [("", 0)]
    opening = brief(opening) if times * 5 >= len(lines) * 4 else ""
    return replace(
        start, kind="text", rows=rows if sample.strip() else 0, searches=tuple(searches), opening=opening
    )


def _spread(text: str) -> str:
    """Whole lines from all over a text, up to its end, since a log's format may change on any day."""
    if len(text) <= _SAMPLE_CHARS:
        return text
    length = _SAMPLE_CHARS // _PIECES
    starts = (n * (len(text) - length) // (_PIECES - 1) for n in range(_PIECES))
    return "\n".join(text[at : at + length].partition("\n")[2].rpartition("\n")[0] for at in starts)


def _keys(document: Any) -> Iterator[str]:
    if isinstance(document, dict):
        yield from document
    if isinstance(document, (dict, list)):
        for item in document.values() if isinstance(document, dict) else document:
            yield from _keys(item)
