"""A record as search sees it, and as search returns it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any

from functionz.core.records import BUILTIN, BodyKind
from functionz.registry.search.packed import Packed, packed
from functionz.registry.search.snapshots import Arrays
from functionz.registry.search.words import spaced
from functionz.storage.listings import Listing

_TEXT_CHARS = 8_000
_REQUEST_CHARS = 500
_REQUESTS = 8
_CHOICES = 30
_NESTING = 3


@dataclass(frozen=True, slots=True)
class Searchable:
    """The active version of one name."""

    name: str
    description: str
    kind: BodyKind
    builtin: bool
    tags: tuple[str, ...]
    provisional: bool
    text: str
    """Its name, description, tags and parameters, as prose."""
    requests: tuple[str, ...]
    """The last few requests that it solved."""

    @classmethod
    def of(cls, listing: Listing) -> Searchable:
        name = listing.ref.removeprefix(BUILTIN)
        parts = [f"{spaced(name)}: {listing.description[:_TEXT_CHARS]}", ", ".join(listing.tags)]
        requests = dict.fromkeys(request[:_REQUEST_CHARS] for request in listing.requests if request.strip())
        return cls(
            name=name,
            description=listing.description,
            kind=listing.kind,
            builtin=name != listing.ref,
            tags=listing.tags,
            provisional=listing.provisional,
            text=" ".join(filter(None, [*parts, *_parameters(listing.parameters)]))[:_TEXT_CHARS],
            requests=tuple(requests)[-_REQUESTS:],
        )

    @property
    def ref(self) -> str:
        return BUILTIN + self.name if self.builtin else self.name

    @property
    def passages(self) -> tuple[str, ...]:
        """What is embedded, a vector each. A query need only be near one of them."""
        return (self.text, *self.requests)


class Entries:
    """A list with gaps. What came from a snapshot is decoded when it is first asked for."""

    def __init__(self, saved: Arrays) -> None:
        self._saved = Packed(saved, "entries")
        self._known: dict[int, Searchable | None] = {}
        self._count = len(self._saved)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, number: int) -> Searchable | None:
        if number not in self._known:  # a search reads this with no lock, and must not undo a change
            self._known.setdefault(number, _decoded(self._saved[number]))
        return self._known[number]

    def __setitem__(self, number: int, entry: Searchable | None) -> None:
        self._known[number] = entry
        self._count = max(self._count, number + 1)

    def arrays(self) -> Arrays:
        items = [*self._saved, *[b""] * (self._count - len(self._saved))]
        for number, entry in self._known.copy().items():
            items[number] = json.dumps(_FIELDS(entry)).encode() if entry else b""
        return packed("entries", items)


_FIELDS = attrgetter(*(field.name for field in fields(Searchable)))


def _decoded(saved: bytes) -> Searchable | None:
    if not saved:
        return None
    name, description, kind, builtin, tags, provisional, text, requests = json.loads(saved)
    return Searchable(
        name, description, BodyKind(kind), builtin, tuple(tags), provisional, text, tuple(requests)
    )


@dataclass(frozen=True, slots=True)
class Hit:
    """One result of a search."""

    name: str
    ref: str
    score: float
    """Orders the hits of one search. It does not compare across searches."""
    description: str
    kind: BodyKind
    builtin: bool
    tags: tuple[str, ...]
    similarity: float | None
    """The cosine of the query and the record's nearest passage, or None when keywords alone served."""

    @classmethod
    def of(cls, entry: Searchable, score: float, similarity: float | None) -> Hit:
        return cls(
            entry.name, entry.ref, score, entry.description, entry.kind, entry.builtin, entry.tags, similarity
        )


def _parameters(schema: Any, depth: int = 0) -> Iterator[str]:
    """`name: description choice, choice` for each parameter. A schema may come from anywhere."""
    properties = schema.get("properties") if isinstance(schema, dict) else None
    if not isinstance(properties, dict) or depth > _NESTING:
        return
    for name, given in properties.items():
        field = given if isinstance(given, dict) else {}
        items = field["items"] if isinstance(field.get("items"), dict) else {}
        choices = field.get("enum") or items.get("enum")
        yield spaced(str(name)) + (f": {field['description']}" if field.get("description") else "")
        if isinstance(choices, list | tuple):
            yield ", ".join(map(str, choices[:_CHOICES]))
        yield from _parameters(items or field, depth + 1)
