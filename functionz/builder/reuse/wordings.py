"""The cheapest reuse: a request worded like a solved one, with other values. No model is involved.

Matching is exact on everything but the values. An extra word, a negation, another unit or a swapped
direction is another shape, and so finds nothing here.
"""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from functionz.builder.request.arguments import options_of, suits
from functionz.builder.request.attachments import columns_of
from functionz.builder.request.grounding import Grounding, fill
from functionz.builder.request.literals import Reading
from functionz.builder.reuse import binding
from functionz.core import values
from functionz.core.messages import Schema
from functionz.core.records import Origin, Record
from functionz.files.observe.observations import SeenInput
from functionz.files.rows import fold
from functionz.registry.ports import Stores
from functionz.storage.wordings import Wording


@dataclass(frozen=True)
class Match:
    """A stored function, and the arguments that a request gives it."""

    record: Record
    arguments: Mapping[str, Any]
    by: str
    vetted: frozenset[Any] = frozenset()
    """Arguments that the request does not give, but that running the function showed to be right."""
    learned_on: str = ""
    """The hash of the version that the wording was learned on, where someone has rewritten it since."""
    derived: frozenset[str] = frozenset()
    """Parameters whose value a model took from the request's words or files, rather than its literals."""
    notes: Sequence[str] = ()


def learn(match: Match, reading: Reading) -> Wording:
    """What a solved request teaches. A literal that no argument clearly came from must stay as it is.

    An argument that neither the request nor the function gave, such as one that was typed in, is not kept.
    """
    record, arguments = match.record, match.arguments
    grounding = Grounding.of(arguments, reading, options_of(record.definition) | match.vetted)
    unsourced = set(grounding.invented) - match.derived
    templates = {name: part for name, part in grounding.templates.items() if name not in unsourced}
    # A derived value may rest on any literal, so then only the files may change.
    open_slots = {slot for slot in grounding.open_slots if not match.derived}
    open_slots |= {slot for slot, item in enumerate(reading.literals) if item.is_file}
    fixed = {slot: item.text for slot, item in enumerate(reading.literals) if slot not in open_slots}
    # The same words over a file with other columns may need another function.
    identity = values.dumps([reading.shape, fixed, sorted(columns_of(reading.files))])
    types = {name: type(value).__name__ for name, value in arguments.items()}
    pattern: dict[str, Any] = {
        "arguments": templates,
        "fixed": fixed,
        "types": types,
        "hash": record.definition.hash,
    }
    pattern |= {"files": binding.as_remembered(reading.files)} if reading.files else {}
    key = hashlib.sha256(identity.encode()).hexdigest()[:32]
    return Wording(key, reading.shape, record.ref, reading.text, pattern)


def recall(shop: Stores, reading: Reading) -> Match | None:
    """The function that solved this wording before, if it can take the new values."""
    orders = defaultdict(list)
    for files in binding.orders(reading.files):
        orders[reading.with_files(files).shape].append(files)
    known = [wording for shape in orders for wording in shop.wordings.with_shape(shape)]
    # The most specific first, and of those the newest.
    for wording in sorted(known, key=lambda wording: len(wording.pattern["fixed"]))[::-1]:
        files = binding.likest(orders[wording.shape], wording.pattern.get("files"))
        arguments = arguments_from(wording, reading.with_files(files))
        if arguments is None or (record := shop.registry.find(wording.ref)) is None:
            continue
        if suits_files(record, reading) and _accepts(record.definition.parameters, arguments, wording):
            rewritten = is_outdated(wording, record) and not _only_repaired(shop, wording, record)
            return Match(
                record, arguments, "wording", learned_on=wording.pattern["hash"] if rewritten else ""
            )
    return None


def is_outdated(wording: Wording, record: Record) -> bool:
    """Whether it was learned on another version, whose parameters may have meant something else."""
    return wording.pattern.get("hash") not in (None, record.definition.hash)


def _only_repaired(shop: Stores, wording: Wording, record: Record) -> bool:
    """Whether the builder wrote both versions. Its repairs keep what each parameter means."""
    hashes = (wording.pattern["hash"], record.definition.hash)
    made = [old.provenance for old in shop.registry.versions(record.ref) if old.definition.hash in hashes]
    return len(made) > 1 and all(item.origin is Origin.GENERATED and item.request for item in made)


def arguments_from(wording: Wording, reading: Reading) -> dict[str, Any] | None:
    if any(reading.literals[slot].text != text for slot, text in wording.pattern["fixed"].items()):
        return None
    # A shape ignores capitals and spacing, which count in unquoted text that became an argument.
    for text in _texts(list(wording.pattern["arguments"].values())):
        if any(map(str.isalpha, text)) and reading.text.count(text) < wording.request.count(text):
            return None
    try:
        return {name: fill(part, reading.literals) for name, part in wording.pattern["arguments"].items()}
    except (ValueError, ArithmeticError):  # such as 2025-02-30
        return None


def _texts(template: Any) -> Iterator[str]:
    if isinstance(template, list):
        for part in template:
            yield from _texts(part)
    elif isinstance(template, dict):
        constant = template.get("constant")
        yield from [constant] if isinstance(constant, str) else _texts(list(template.values()))


def suits_files(record: Record, reading: Reading) -> bool:
    """Whether the attached files have the columns that the function was written for, in any of its forms."""
    present = columns_of(reading.files)
    written_for = [record.metadata.get("columns", ()), *record.metadata.get("earlier_columns", ())]
    if any(set(map(fold, columns)) <= present for columns in written_for):
        return True
    from functionz.registry.expectations.keeping import expected

    tables = [forms for forms in expected(record).values() if any(form.kind == "table" for form in forms)]
    inputs = [[_used(form) for form in forms] for forms in tables]
    return bool(inputs) and all(any(used and used <= present for used in forms) for forms in inputs)


def _used(form: SeenInput) -> set[str]:
    """Without those inside a column of JSON objects, which no profile lists."""
    return {fold(own.name) for own in form.columns if own.role == "used" and own.name in form.names}


def _accepts(parameters: Schema, arguments: Mapping[str, Any], wording: Wording) -> bool:
    schemas = parameters.get("properties", {})
    if not set(parameters.get("required", ())) <= arguments.keys() <= schemas.keys():
        return False
    return all(
        # A type that solved the request counts, whatever the annotation says.
        (type(value).__name__ == wording.pattern["types"][name] or suits(value, schemas[name]))
        and value in schemas[name].get("enum", [value])
        for name, value in arguments.items()
    )
