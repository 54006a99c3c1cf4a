"""A version's expectations: for each of its inputs, the forms that it is known to be right for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from functionz.core.errors import NotFound, StorageError
from functionz.core.records import EXPECTATIONS, Record
from functionz.files.observations import MOST_INPUTS, SeenInput, as_data, observations_in
from functionz.files.rows import fold
from functionz.registry.registry import Registry

Forms = Mapping[str, Sequence[SeenInput]]
"""By `SeenInput.key`."""

_FORMS = 12


def expected(record: Record) -> Forms:
    """None are those of other code, from which an edit copied its metadata."""
    kept = record.metadata.get(EXPECTATIONS)
    if isinstance(kept, dict) and kept.get("hash") == record.definition.hash:
        with suppress(ValueError, KeyError, AttributeError):
            return {key: observations_in(forms) for key, forms in kept["inputs"].items()}
    return {}


def learned(forms: Forms, inputs: Iterable[SeenInput]) -> Forms:
    """With the inputs and columns that are seen for the first time, but not with their faults."""
    forms = dict(forms)
    for seen in inputs:
        if not seen.rows:
            continue
        columns = tuple(column for column in seen.columns if column.filled or seen.is_blind)
        if seen.key not in forms:
            searches = tuple(search for search in seen.searches if search.found)
            forms[seen.key] = [replace(seen, cut="", columns=columns, searches=searches)]
        elif not seen.is_blind:  # as when an argument names another column
            first, *others = forms[seen.key]
            known = {fold(own.name) for form in forms[seen.key] for own in form.columns}
            new = [own for own in columns if own.role == "used" and fold(own.name) not in known]
            forms[seen.key] = [replace(first, columns=(*first.columns, *new)), *others]
    return dict(list(forms.items())[:MOST_INPUTS])


def widened(forms: Forms, inputs: Iterable[SeenInput]) -> Forms:
    """With these as forms too. Past the limit, the first and the latest stay."""
    forms = dict(forms)
    for seen in inputs:
        first, *others = dict.fromkeys([*forms.get(seen.key, ()), replace(seen, is_accepted=True)])
        forms[seen.key] = [first, *others[1 - _FORMS :]]
    return forms


def keep(registry: Registry, record: Record, forms: Forms) -> Record:
    inputs = {key: as_data(own) for key, own in forms.items()}
    kept = {"hash": record.definition.hash, "inputs": inputs}
    return registry.annotate(f"{record.ref}@{record.version}", EXPECTATIONS, kept)


def inherit(registry: Registry, new: Record, old: Record | None, observed: object, *, accepts: bool) -> None:
    """Start a version off with what its trial `observed`, and with the forms of the one that it repairs.

    Unless it `accepts` them, whatever has changed since the old one is still a change.
    """
    forms = (widened if accepts else learned)(expected(old) if old else {}, observations_in(observed))
    if forms:
        keep(registry, new, forms)


def learn(registry: Registry, record: Record, inputs: Iterable[SeenInput]) -> None:
    """A library that cannot be written to does not learn, and still answers."""
    forms = expected(record)
    if (more := learned(forms, inputs)) != forms and not registry.database.unwritable:
        with suppress(StorageError, NotFound):
            keep(registry, record, more)
