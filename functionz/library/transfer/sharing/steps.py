"""What adding a folder would make of one function, and what to say about it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from shlex import quote

from functionz.core.grants import Grants
from functionz.core.text import shorten
from functionz.library.transfer.adding import Choices
from functionz.library.transfer.histories import History
from functionz.library.transfer.sharing.facts import brought_up_to, facts_of, under
from functionz.library.transfer.sharing.forms import ACTIVE, SWITCHES, Standing, example_in
from functionz.library.transfer.sharing.holdings import Holding, shared_ids
from functionz.library.transfer.sharing.layout import Place, located
from functionz.library.transfer.sharing.ledger import Ledger, LedgerEntry, digest, kind_of
from functionz.library.transfer.sharing.reconciling import Comparison, Reconciler, Relation, Side, rivals
from functionz.registry.examples import call_text
from functionz.registry.registry import check_compiles
from functionz.storage.ledgers import StoredLedger

_COUNTED = ("example", "wording", "tag", "trigger", "expectation")


@dataclass(frozen=True)
class AddStep:
    """What is to become of one function."""

    holding: Holding
    found: Comparison
    ledger: Ledger
    after: History
    stored: StoredLedger
    notes: list[str]
    conflicts: list[str] = field(default_factory=list)

    @property
    def is_changed(self) -> bool:
        return repr(self.after) != repr(self.holding.history)  # a NaN does not equal itself

    @property
    def is_untried(self) -> bool:
        """Whether its code comes of a merge or of an edit in the folder, so that no library has vetted it."""
        return self.found.relation is Relation.MERGED or bool(self.found.loose)

    @property
    def has_new_code(self) -> bool:
        before, after = self.holding.history, self.after.active
        in_use = before.versions and not before.active.archived
        return not after.archived and not (in_use and before.active.version == after.version)


def plan_step(
    holding: Holding, place: Place, folder: Path, choices: Choices, is_record: Callable[[str], bool]
) -> AddStep:
    """Changes nothing."""
    name, ledger = holding.name, Ledger(holding.name, holding.ledger)
    found = Reconciler(ledger, place, is_record).compare(holding.loose_in(folder))
    side: Side | None = "ours" if name in choices.ours else "theirs" if name in choices.theirs else None
    ledger.update(place.ledger)
    found = found.decided(
        side or ("theirs" if choices.force and found.relation is Relation.CONFLICT else None)
    )
    ledger.set(ACTIVE, found.result.data())
    # Format 1 cannot say which of two words is the later, so they go with the code.
    usual: Side | None = ("theirs" if found.relation is Relation.BEHIND else "ours") if place.old else None
    remarks, conflicts = _settle_rivals(
        ledger, holding.ledger, place.ledger, side, usual, force=choices.force
    )
    if found.relation is Relation.CONFLICT:
        conflicts.insert(0, "was changed both here and in the folder, and the changes cannot be merged")

    with located(place.path):
        after = brought_up_to(ledger, holding.history, holding.mask, approve=choices.approve)
        after = _with_files(after, place, holding)
        if not after.active.archived:
            check_compiles(after.active)
    facts = facts_of(after, holding.mask)
    seen = {entry.id for entry in place.ledger} | found.loose
    made = {entry.id for entry in ledger if entry not in holding.ledger} | holding.unsent
    stored = holding.to_store(ledger, facts, folder, found.loose, made - seen)
    numbers = {key: number for number, key in enumerate(shared_ids(after, holding.mask), 1)}
    notes = [
        *(() if side == "ours" else _about_code(holding, found, place, folder, numbers)),
        *(_about_facts(holding.facts, facts) if holding.facts else ()),
        *remarks,
        *(place.old.notes if place.old else ()),
        *_about_access(ledger, after, found.result),
    ]
    return AddStep(holding, found, ledger, after, stored, notes, conflicts)


def _settle_rivals(
    ledger: Ledger, own: Ledger, folder: Ledger, side: Side | None, usual: Side | None, *, force: bool
) -> tuple[list[str], list[str]]:
    """Gives remarks and conflicts. With no side, the ledger picks, but never between binding examples."""
    remarks, conflicts = [], []
    for key, rival in rivals(own, folder).items():
        mine = own.value(key)
        binds = rival.kind == "example" and rival.value["binding"] and mine["binding"]
        if binds and not (side or force):
            conflicts.append(_clash(ledger.function, mine, rival))
            continue
        if winner := side or ("theirs" if binds else usual):
            ledger.set(key, mine if winner == "ours" else rival.value)
        if rival.kind in ("description", "metadata", "limits", "example"):
            lost = shorten(str(rival.value if ledger.value(key) == mine else mine), 200)
            remarks.append(f"its {rival.kind} was changed on both sides; not used: {lost}")
    return remarks, conflicts


def _clash(name: str, mine: object, rival: LedgerEntry) -> str:
    ours, theirs = example_in(mine), example_in(rival.value)
    here, there = (shorten(repr(example.expected), 80) for example in (ours, theirs))
    return f"has the example that {call_text(name, ours.call)} gives {here} here, and {there} in the folder"


def _with_files(after: History, place: Place, holding: Holding) -> History:
    held = {name for example in holding.history.examples for name in example.files}
    examples = [
        replace(item, contents={name: place.example_file(name) for name in item.files if name not in held})
        for item in after.examples
    ]
    return replace(after, examples=tuple(examples))


def _about_code(
    holding: Holding, found: Comparison, place: Place, folder: Path, numbers: Mapping[str, int]
) -> Iterator[str]:
    if found.ours is None:
        return
    ours, theirs = (f"version {numbers.get(side.version, '?')}" for side in (found.ours, found.theirs))
    exporting = f"functionz export {quote(str(folder))}"
    if found.relation is Relation.AHEAD and found.theirs.archived and not found.ours.archived:
        yield f"is archived in the folder, but was changed or restored here, so it stays in use: {exporting}"
    elif found.relation is Relation.AHEAD and {entry.id for entry in found.ahead_by} <= holding.unsent:
        yield f"was changed here and not in the folder; to share that: {exporting}"
    elif found.relation is Relation.AHEAD:
        yield f"the folder is stale: it has {theirs}. To go back to that, add --theirs {quote(holding.name)}"
    elif found.relation is Relation.MERGED:
        yield f"your {ours} was merged with the folder's {theirs}; to share that: {exporting}"
    elif found.relation is Relation.BEHIND:
        if place.source and found.loose - {*holding.loose_in(folder)}:
            yield f"{place.source.path.name} was edited, or merged by git"
        if found.ours.version != found.theirs.version:
            yield f"takes the place of {ours}"
        if found.ours.archived != found.theirs.archived:
            yield "is now archived" if found.theirs.archived else "is in use again"


def _about_facts(before: Mapping[str, object], after: Mapping[str, object]) -> Iterator[str]:
    changed = {key for key in before.keys() & after.keys() if digest(before[key]) != digest(after[key])}
    changes = {"gains": after.keys() - before, "loses": before.keys() - after, "changes": changed}
    for verb, keys in changes.items():
        counts = Counter(map(kind_of, keys))
        if parts := [f"{counts[it]} {it}{'s' * (counts[it] > 1)}" for it in _COUNTED if counts[it]]:
            yield f"{verb} {', '.join(parts)}"
    if before.get("description") != after.get("description"):
        yield "has another description"


def _about_access(ledger: Ledger, after: History, standing: Standing) -> Iterator[str]:
    """What it was granted elsewhere is only a request here."""
    active, had = after.active, under(ledger.state(), f"access:{standing.version}").values()
    asked = (
        Grants.of([item for item in had if item not in SWITCHES]) - active.definition.wanted - active.granted
    )
    switches = [name for name, part in SWITCHES.items() if name in had and not getattr(active.policy, part)]
    if words := " ".join([*map(quote, asked), *switches]):
        yield f"had more access where it came from: functionz grant {quote(active.name)} {words}"
