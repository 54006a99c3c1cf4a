"""A version's expectations: for each of its inputs, the forms that it is known to be right for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from functionz.core.errors import NotFound, StorageError
from functionz.core.records import EXPECTATIONS, Record
from functionz.files.observe.observations import MOST_INPUTS, SeenInput, as_data, observations_in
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
    _start(registry, new, expected(old) if old else {}, observations_in(observed), accepts)


def hand_down(
    registry: Registry,
    new: Record,
    before: Sequence[Record],
    observed: Mapping[str, object],
    *,
    accepts: bool,
) -> None:
    """`inherit`, for a new version and all that it calls. `before` is any old one with its callees.

    A repair may move the reading of a file into another helper, which then gets the forms of that file.
    """
    forms = [form for old in before for own in expected(old).values() for form in own]
    for record in registry.with_callees(new.ref):
        old = next((old for old in before if old.ref == record.ref), None)
        inputs, known = observations_in(observed.get(record.definition.hash, [])), expected(old or record)
        moved = {
            seen.key: [replace(form, key=seen.key) for form in forms if _is_of(form, seen)][:_FORMS]
            for seen in inputs
        }
        _start(
            registry, record, {**{key: own for key, own in moved.items() if own}, **known}, inputs, accepts
        )


def _start(
    registry: Registry, record: Record, forms: Forms, inputs: Iterable[SeenInput], accepts: bool
) -> None:
    if forms := (widened if accepts else learned)(forms, inputs):
        keep(registry, record, forms)


def _is_of(form: SeenInput, seen: SeenInput) -> bool:
    """Whether it is a form of that input. Another function may have another name for the parameter."""
    if form.kind == seen.kind == "table":
        return len({*map(fold, form.names)} & {*map(fold, seen.names)}) * 2 > len(form.names)
    return (form.kind, form.key) == (seen.kind, seen.key)


def learn(registry: Registry, record: Record, inputs: Iterable[SeenInput]) -> None:
    """A library that cannot be written to does not learn, and still answers."""
    forms = expected(record)
    if (more := learned(forms, inputs)) != forms and not registry.database.unwritable:
        with suppress(StorageError, NotFound):
            keep(registry, record, more)
