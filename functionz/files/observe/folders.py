"""Observing which files a call was given, where one parameter has several."""

from __future__ import annotations

import filecmp
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice

from functionz.core.errors import InputError
from functionz.files.observe.observations import MOST_ITEMS, SeenInput
from functionz.files.observe.witness import Witness
from functionz.files.options import split_options
from functionz.files.sources import Source, name_of, sources_of

_COMPARISONS, _UNREAD = 2000, 20
_HEAD_BYTES = 2**16


def folders_of(witness: Witness, *, has_finished: bool) -> Iterator[SeenInput]:
    """One for each parameter that got a folder, a glob, a zip or a list. Code that failed skipped no file."""
    for key, locations in witness.files.items():
        if len(locations) == 1 and _is_one_file(locations[0]):
            continue
        with suppress(InputError, OSError):  # which is for the reader to say
            found = sources_of(locations)
            formats = {source.suffix for source in found if source.member.path in witness.read}
            unread = (s.name for s in found if s.suffix in formats and s.member.path not in witness.read)
            yield SeenInput(
                f"{key}, files",
                name_of(locations[0] if len(locations) == 1 else locations),
                "folder",
                len(found),
                names=tuple(source.name for source in found[:MOST_ITEMS]),
                twins=_twins(found),
                unread=tuple(islice(unread, _UNREAD)) if has_finished else (),
            )


def _is_one_file(location: str) -> bool:
    path = os.fspath(split_options(location)[0])
    return os.path.isfile(path) and not path.lower().endswith(".zip")  # noqa: PTH113


def _twins(found: Sequence[Source]) -> tuple[str, ...]:
    by_size: dict[int, list[Source]] = {}
    for source in found:
        by_size.setdefault(source.size, []).append(source)
    pairs = (pair for alike in by_size.values() for pair in combinations(alike, 2))
    for one, other in islice(pairs, _COMPARISONS):
        if filecmp.cmp(one.member.path, other.member.path, shallow=False) and _has_content(one):
            return one.name, other.name
    return ()


def _has_content(source: Source) -> bool:
    """The exports of two idle days are alike, with only a header, and do no harm."""
    with source.member.path.open("rb") as file:
        return source.member.kind != "text" or len(file.read(_HEAD_BYTES).strip().splitlines()) > 1
