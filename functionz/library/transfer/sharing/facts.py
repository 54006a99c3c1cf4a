"""A function as separate facts, so that two people's changes to it seldom meet, and back.

active, description, limits, provisional, declared, tag:TAG, trigger:NAME, example:CALL, wording:KEY
version:V, and beside it evidence:V, metadata:V:ITEM, access:V:GRANT, expectation:V:FORM
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from functionz.core import values
from functionz.core.errors import NotAdmitted
from functionz.core.grants import Grants, SandboxPolicy
from functionz.core.masking import Masker
from functionz.core.records import EXPECTATIONS, BodyKind, Evidence, Example, Record
from functionz.core.source.schema import summary
from functionz.core.source.syntax import entry, parse
from functionz.files.observe.observations import as_data, observations_in
from functionz.library.transfer.histories import History, without_secrets
from functionz.library.transfer.sharing.forms import (
    ACTIVE,
    SWITCHES,
    ExampleForm,
    Standing,
    VersionForm,
    WordingForm,
    example_in,
    limits_of,
    version_id,
)
from functionz.library.transfer.sharing.ledger import Ledger, digest
from functionz.registry.expectations.keeping import expected

Facts = dict[str, Any]
Pins = Callable[[Record], dict[str, str]]


def ids_of(versions: Sequence[Record]) -> list[str]:
    """BabyAGI stored the same code many times over, so a later copy gets a number too."""
    seen, ids = Counter[str](), []
    for name in (version_id(record.definition) for record in versions):
        seen[name] += 1
        ids.append(name if seen[name] == 1 else f"{name}-{seen[name]}")
    return ids


def facts_of(history: History, mask: Masker, pins: Pins = lambda _: {}) -> Facts:
    """Versions come oldest first. No secret's value is in any of it."""
    if not history.versions:
        return {}
    shown = without_secrets(history, mask)
    active, facts = shown.active, Facts()
    for name, record, real in zip(ids_of(shown.versions), shown.versions, history.versions, strict=True):
        facts[f"version:{name}"] = VersionForm.of(record, pins(record)).data()
        facts |= _beside(name, record)
        facts |= {f"expectation:{name}:{digest(form)}": form for form in mask(_forms(real))}
        if record.active:
            facts[ACTIVE] = Standing(version=name, archived=record.archived).data()
    facts |= {
        # One that the docstring gives follows the code, through edits and merges.
        "description": None if active.description == _docstring(active) else active.description,
        "limits": limits_of(active.policy) or None,
        "provisional": active.provisional or None,
        "declared": shown.declared or None,
        **{f"tag:{tag}": tag for tag in active.tags},
        **{f"trigger:{source}": source for source in active.triggers},
        **{_example_key(item): ExampleForm.of(item).data() for item in shown.examples},
        **{f"wording:{item.key}": WordingForm.of(item).data() for item in shown.wordings},
    }
    return {key: value for key, value in facts.items() if value is not None}


def note_changes(ledger: Ledger, facts: Facts, base: Mapping[str, str]) -> None:
    """Enter what has changed since the facts had the digests `base`."""
    for key, value in facts.items():
        if key.startswith("version:") and not ledger.knows(key):
            ledger.set(key, value)
            ledger.set(ACTIVE, Standing(version=key.removeprefix("version:")).data())  # saving activated it
    for key in [*facts, *sorted(base.keys() - facts.keys())]:
        if key == ACTIVE or (not key.startswith("version:") and base.get(key) != digest(facts.get(key))):
            ledger.set(key, facts.get(key))


def digests(facts: Facts) -> dict[str, str]:
    return {key: digest(value) for key, value in facts.items() if not key.startswith("version:")}


def version_in(ledger: Ledger, name: str) -> VersionForm | None:
    value = ledger.value(f"version:{name}")
    return None if value is None else VersionForm.model_validate(value)


def under(facts: Facts, prefix: str) -> Facts:
    return {key: value for key, value in facts.items() if key.startswith(f"{prefix}:")}


def brought_up_to(ledger: Ledger, own: History, mask: Masker, *, approve: bool) -> History:
    """`own` with what the ledger says. Where that is only its own word, masked, the real one stays."""
    name, state, mine = ledger.function, ledger.state(), facts_of(own, mask)
    standing = Standing.model_validate(state[ACTIVE])
    records = dict(zip(ids_of(without_secrets(own, mask).versions), own.versions, strict=True))
    unmasked = dict(zip(ids_of(own.versions), records, strict=True))
    for key in dict.fromkeys(item.value["version"] for item in ledger.line(ACTIVE)):
        if key not in records and key not in unmasked and (version := version_in(ledger, key)):
            records[key] = replace(version.record(name), version=len(records) + 1)
    chosen, versions = standing.version if standing.version in records else unmasked[standing.version], []
    for key, record in records.items():
        record = _with_beside(record, key, state, mine, approve=approve)
        if key == chosen:
            record = _as_active(record, state, mask)
        versions.append(
            replace(
                record,
                active=key == chosen,
                archived=standing.archived,
                provisional="provisional" in state,
                tags=tuple(sorted(under(state, "tag").values())),
                triggers=tuple(sorted(under(state, "trigger").values())),
            )
        )
    examples = {_example_key(item): item for item in own.examples}
    wordings = {f"wording:{item.key}": item for item in own.wordings}
    return History(
        tuple(versions),
        tuple(_revised(examples, "example", state, mine, example_in)),
        tuple(_revised(wordings, "wording", state, mine, lambda data: WordingForm(**data).wording(name))),
        own.declared if own.versions else state.get("declared", ""),
    )


def _beside(name: str, record: Record) -> Facts:
    switched = [switch for switch, field in SWITCHES.items() if getattr(record.policy, field)]
    return {
        f"evidence:{name}": None if record.evidence is Evidence.UNTESTED else record.evidence.value,
        **{f"metadata:{name}:{key}": values.encode({key: it}) for key, it in record.stated_metadata.items()},
        **{f"access:{name}:{grant}": grant for grant in (*record.granted, *switched)},
    }


def _with_beside(record: Record, name: str, state: Facts, mine: Facts, *, approve: bool) -> Record:
    """Access is the user's own word: it is never taken away, and is only given with `approve`."""
    metadata = {key: item for key, item in record.metadata.items() if f"metadata:{name}:{key}" not in mine}
    for key, value in under(state, f"metadata:{name}").items():
        stated = values.decode(value)
        same = digest(mine.get(key)) == digest(value)
        metadata |= {item: record.metadata[item] for item in stated} if same else stated
    forms = under(state, f"expectation:{name}")
    if forms.keys() != under(mine, f"expectation:{name}").keys():
        inputs: dict[str, list[Any]] = {}
        seen_forms = [observations_in([form])[0] for form in forms.values()]
        for seen in sorted(seen_forms, key=lambda seen: seen.is_accepted):
            inputs.setdefault(seen.key, []).append(as_data(seen))
        metadata[EXPECTATIONS] = {"hash": record.definition.hash, "inputs": inputs}
    access = [*under(state, f"access:{name}").values()] if approve else []
    switched: dict[str, Any] = {field: True for switch, field in SWITCHES.items() if switch in access}
    return replace(
        record,
        metadata=metadata,
        evidence=Evidence(state.get(f"evidence:{name}", Evidence.UNTESTED)),
        granted=record.granted | Grants.of([grant for grant in access if grant not in SWITCHES]),
        policy=replace(record.policy, **switched),
    )


def _as_active(record: Record, state: Facts, mask: Masker) -> Record:
    """What the user has approved or restricted for this very content stays so."""
    description = state.get("description", _docstring(record))
    limits = SandboxPolicy.of(state.get("limits", {}))
    own = {field: getattr(record.policy, field) for field in SWITCHES.values()}
    return replace(
        record,
        description=record.description if description == mask(record.description) else description,
        policy=replace(limits, restricted=limits.restricted or record.policy.restricted, **own),
    )


def _revised(
    own: Mapping[str, Any], kind: str, state: Facts, mine: Facts, read: Callable[[Any], Any]
) -> Iterator[Any]:
    """One of `own` that is no fact holds a secret, and stays."""
    for key in {**own, **under(state, kind)}:
        if key in own and (key not in mine or digest(mine[key]) == digest(state.get(key))):
            yield own[key]
        elif key in state:
            yield read(state[key])


def _example_key(example: Example) -> str:
    form = ExampleForm.of(example)
    return f"example:{digest([form.args, form.kwargs])}"


def _forms(record: Record) -> list[Any]:
    return [as_data(replace(seen, key=key)) for key, forms in expected(record).items() for seen in forms]


def _docstring(record: Record) -> str:
    if record.kind is not BodyKind.CODE:
        return ""
    try:
        return summary(
            ast.get_docstring(entry(parse(record.definition.body, record.name), record.name)) or ""
        )
    except NotAdmitted:  # it was imported as it was, broken
        return ""
