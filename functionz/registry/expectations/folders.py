"""What can go wrong with the files of a folder: one is there twice, is missing, or is passed over."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from statistics import mode

from functionz.files.observe.observations import SeenInput
from functionz.registry.expectations.columns import listed

_COPY = re.compile(r"(?i)(?:^|(?<=/))copy of |(?: ?\(\d{1,2}\)|(?: -)? copy(?: \d+)?)(?=\.\w+$)")


def changes(forms: Sequence[SeenInput], now: SeenInput) -> Iterator[str]:
    if now.twins and not any(form.is_accepted and form.twins == now.twins for form in forms):
        yield f"{listed(now.twins)} have the same content, which may be counted twice"
    elif forms and (pair := _copy(now)) and not _copy(forms[0]) and pair not in map(_copy, forms):
        yield f"{pair[0]!r} looks like a second copy of {pair[1]!r}, and both may be counted"
    if forms and all(gone := [_missing(form, now) for form in forms]):
        yield f"it has no file like {listed(gone[0])} this time"
    if forms and now.unread and not any(form.unread for form in forms):
        yield f"the code passes over {listed(now.unread)}, where it read every such file"


def roster(folder: SeenInput) -> dict[str, frozenset[str]]:
    """The words that tell each file from the others, such as its branch. None, unless each has its own."""
    suffixes = {
        name: PurePosixPath(name).suffix.lower() for name in folder.names if not _is_copy(name, folder)
    }
    usual = mode(suffixes.values()) if suffixes else ""  # a note that lay beside them need not recur
    words = {name: _words(name) for name, suffix in suffixes.items() if suffix == usual}
    common = frozenset.intersection(*words.values()) if words else frozenset()
    own = {name: found - common for name, found in words.items()}
    return own if len(set(own.values())) == len(own) > 1 and all(own.values()) else {}


def _missing(was: SeenInput, now: SeenInput) -> list[str]:
    """Where most of the names are new, they were never meant to recur."""
    present, expected = list(map(_words, now.names)), roster(was)
    gone = [name for name, own in expected.items() if not any(own <= words for words in present)]
    return gone if len(gone) * 2 <= len(expected) and len(now.names) == now.rows else []


def _words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W\d_]+", name.removesuffix(PurePosixPath(name).suffix).casefold()))


def _copy(folder: SeenInput) -> tuple[str, str] | None:
    return next(((name, _COPY.sub("", name)) for name in folder.names if _is_copy(name, folder)), None)


def _is_copy(name: str, folder: SeenInput) -> bool:
    """Whether it lies beside its original, named as a browser or a file manager names a copy."""
    return (original := _COPY.sub("", name)) != name and original in folder.names
