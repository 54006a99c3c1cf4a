"""A name with all its versions, and merging into a library those of another program, which have no ledger."""

from __future__ import annotations

import io
import tokenize
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.masking import Masker
from functionz.core.records import EXPECTATIONS, BodyKind, Draft, Example, Record
from functionz.library import Functionz
from functionz.library.transfer.adding import Added, outcome
from functionz.registry.admission import vet
from functionz.storage.changes import Change, changing
from functionz.storage.wordings import Wording


@dataclass(frozen=True)
class History:
    versions: tuple[Record, ...]
    """Oldest first. Exactly one is active, and that one carries the name's tags, triggers and flags."""
    examples: tuple[Example, ...] = ()
    wordings: tuple[Wording, ...] = ()
    declared: str = ""
    notes: tuple[str, ...] = ()

    @property
    def active(self) -> Record:
        return next(record for record in self.versions if record.active)


def history_of(library: Functionz, name: str) -> History:
    """Without the content of the examples' files. It has no versions if the library lacks the name."""
    store = library.host.registry.store
    return History(
        tuple(store.versions(name)),
        tuple(store.examples(name)),
        tuple(library.host.wordings.of(name)),
        store.declared(name),
    )


def without_secrets(history: History, mask: Masker) -> History:
    """`history` with secret values masked. An example or a wording with one would be wrong, so it goes."""

    def clean(record: Record) -> Record:
        definition = record.definition
        body = _masked_code(definition.body, mask) if record.kind is BodyKind.CODE else mask(definition.body)
        if body != definition.body:  # a default value or a docstring is in the schema too
            definition = replace(definition, body=body, parameters=mask(definition.parameters))
        return replace(
            record,
            definition=definition,
            description=mask(record.description),
            metadata=mask(record.metadata),
            provenance=replace(record.provenance, request=mask(record.provenance.request)),
        )

    return replace(
        history,
        versions=tuple(map(clean, history.versions)),
        examples=tuple(item for item in history.examples if mask(item) is item),
        wordings=tuple(item for item in history.wordings if mask(item) is item),
    )


def _masked_code(code: str, mask: Masker) -> str:
    """Only in strings and comments, since a weak secret such as "password" may well be a variable's name."""
    if mask(code) == code:
        return code
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(code).readline))
    except (SyntaxError, tokenize.TokenError):
        return str(mask(code))
    for token in tokens:
        if token.type not in (tokenize.NAME, tokenize.NUMBER) and token.string:
            code = code.replace(token.string, mask(token.string))
    return code


def merge(library: Functionz, histories: Sequence[History], *, force: bool = False) -> list[Added]:
    """Add the versions that the library lacks, and activate each history's active one: all, or nothing.

    No version of the library's is lost. Where one is replaced, the library's examples must still pass.
    """
    store = library.host.registry.store
    before = [store.get(history.active.name) for history in histories]
    if not force:
        _check_replacements(library, histories, before)
    with changing(library.host.database) as change:
        for history in histories:
            _merge(change, history, store.versions(history.active.name))
    return [
        outcome(library, old, library.host.registry.get(history.active.name, archived=True), history.notes)
        for old, history in zip(before, histories, strict=True)
    ]


def _check_replacements(
    library: Functionz, histories: Sequence[History], before: Sequence[Record | None]
) -> None:
    pairs = [
        (old, history) for old, history in zip(before, histories, strict=True) if not history.active.archived
    ]
    if any(old and old.definition.hash != history.active.definition.hash for old, history in pairs):
        drafts = [
            Draft(
                record.name,
                record.definition,
                provenance=record.provenance,
                granted=record.granted,
                policy=record.policy,
            )
            for _, history in pairs
            for record in [history.active]
        ]
        block(vet(Context(library, trace=False), library.host.executor, drafts))


def _merge(change: Change, history: History, present: Sequence[Record]) -> None:
    active, seen, number = history.active, Counter[str](), 0
    for record in history.versions:
        # BabyAGI stored the same code many times over, so the nth copy here is the nth copy there.
        digest = record.definition.hash
        same = [old for old in present if old.definition.hash == digest][seen[digest] : seen[digest] + 1]
        seen[digest] += 1
        stored = _amend(change, same[0], record) if same else change.append(record)
        number = stored if record.active else number
    change.activate(active.ref, number, active.definition.dependencies)
    change.mark(active.ref, archived=active.archived, provisional=active.provisional)
    change.set_tags(active.ref, (*active.tags, *(present[0].tags if present else ())))
    change.set_triggers(active.ref, (*active.triggers, *(present[0].triggers if present else ())))


def _amend(change: Change, old: Record, new: Record) -> int:
    """What the user has already approved or restricted for this very content stays so."""
    kept = {key: True for key in ("network", "subprocess", "restricted") if getattr(old.policy, key)}
    change.amend(
        replace(
            old,
            description=new.description,
            metadata={**new.metadata, **{key: old.metadata[key] for key in {EXPECTATIONS} & {*old.metadata}}},
            evidence=max(old.evidence, new.evidence, key=lambda evidence: evidence.rank),
            granted=old.granted | new.granted,
            policy=replace(new.policy, **kept),
        )
    )
    return old.version
