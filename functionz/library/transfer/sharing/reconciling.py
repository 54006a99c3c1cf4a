"""Which version is in use, once a library's ledger and a folder's are put together."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Literal

from functionz.core.errors import FunctionzError, InputError
from functionz.core.masking import MASK
from functionz.core.records import BodyKind, Origin, Provenance, Record
from functionz.library.transfer.sharing.facts import under, version_in
from functionz.library.transfer.sharing.forms import ACTIVE, Standing, VersionForm, version_id
from functionz.library.transfer.sharing.layout import Place, SourceFile, check_resolved, located
from functionz.library.transfer.sharing.ledger import Ledger, LedgerEntry
from functionz.library.transfer.sharing.sources import as_file, definition_of, merged_lines
from functionz.registry.registry import Registry

Side = Literal["ours", "theirs"]


class Relation(Enum):
    SAME = auto()
    AHEAD = auto()
    """The library has all that the folder has, and more."""
    BEHIND = auto()
    MERGED = auto()
    """Both changed, and the changes fit together."""
    CONFLICT = auto()


@dataclass(frozen=True)
class Comparison:
    relation: Relation
    ours: Standing | None
    theirs: Standing
    result: Standing
    """In a conflict, ours."""
    ahead_by: frozenset[LedgerEntry]
    loose: frozenset[str]
    """The entries that only the folder's source file implies: it was edited, or git merged it."""

    def decided(self, side: Side | None) -> Comparison:
        """With the version of the side that the user chose."""
        if side is None or self.ours in (None, self.theirs):
            return self
        if side == "ours" and self.ours:
            return replace(self, relation=Relation.AHEAD, result=self.ours)
        return replace(self, relation=Relation.BEHIND, result=self.theirs)


class Reconciler:
    """Adds to `ledger`, which starts as the library's, the folder's versions and any that it makes."""

    def __init__(self, ledger: Ledger, place: Place, is_record: Callable[[str], bool]) -> None:
        self._ledger, self._place, self._is_record = ledger, place, is_record

    def compare(self, loose: Collection[str]) -> Comparison:
        """`loose` is what an earlier comparison with the same folder gave."""
        ledger, folder = self._ledger, self._place.ledger
        our_tips = ledger.heads(ACTIVE)
        outdated = self._place.old and _versions(folder) < _versions(ledger)
        ledger.update(entry for entry in folder if entry.kind in (ACTIVE, "version"))
        known = {*ledger}
        with located(self._place.source.path if self._place.source else self._place.path):
            their_tips = self._folder_tips(loose)
        implied = {entry.id for entry in ledger if entry not in known}
        loose = implied.union(loose) - {entry.id for entry in folder}
        theirs = Standing(**their_tips[0].value)
        if not our_tips:
            return Comparison(Relation.BEHIND, None, theirs, theirs, frozenset(), frozenset(loose))
        ours = Standing(**our_tips[0].value)
        # Format 1 cannot say whether its rollback came before the library's later versions.
        result = ours if outdated and not implied else self._joined(our_tips, their_tips)
        ahead_by = ledger.ancestry(our_tips) - ledger.ancestry(their_tips)
        relation = _relation(ours, theirs, result)
        return Comparison(relation, ours, theirs, result or ours, ahead_by, frozenset(loose))

    def _folder_tips(self, loose: Collection[str]) -> list[LedgerEntry]:
        """The entries that say what the folder has in use. The source file has the last word."""
        ledger, source = self._ledger, self._place.source
        heads = self._place.ledger.heads(ACTIVE)
        agreed = all(head.value == heads[0].value for head in heads)
        if source is None and not agreed:
            raise InputError("Two versions were merged, and the active file is gone.", hint="Restore it.")
        if source is None or (heads and agreed and self._reads(heads[0], source.text)):
            return heads
        line, standing = ledger.line(ACTIVE), self._standing_of(source, heads)
        for entry in reversed(line):  # it has been added before, or the library came to the same
            if entry.value == standing.data() and ledger.ancestry([entry]).issuperset(heads):
                return [entry]
        parents = ledger.latest([*heads, *(entry for entry in line if entry.id in loose)])
        entry = LedgerEntry(ledger.function, ACTIVE, standing.data(), tuple(parent.id for parent in parents))
        ledger.update([entry])
        return [entry]

    def _standing_of(self, source: SourceFile, heads: Sequence[LedgerEntry]) -> Standing:
        text, standings = source.text, [Standing(**head.value) for head in heads]
        names = list(dict.fromkeys(standing.version for standing in standings))
        older = [entry for entry in self._place.ledger.line(ACTIVE) if self._reads(entry, text)]
        if older and len(names) == 1:  # a copy of an older version is a rollback
            version = names[0] if self._reads(heads[0], text) else older[-1].value["version"]
        else:
            check_resolved(source.path, "" if older else text)
            bases = self._bases(heads[:1], heads[1:]) if len(names) > 1 else []
            version = self._version_of(source.kind, text, names, bases[0].version if bases else None)
        return Standing(version=version, archived=version in names and all(it.archived for it in standings))

    def _joined(self, our_tips: Sequence[LedgerEntry], their_tips: Sequence[LedgerEntry]) -> Standing | None:
        """What two lines come to together. Where they parted in several places, all have to agree."""
        ours, theirs = Standing(**our_tips[0].value), Standing(**their_tips[0].value)
        if ours == theirs:
            return ours
        outcomes = [self._merge(base, ours, theirs) for base in self._bases(our_tips, their_tips)]
        if outcomes and outcomes.count(outcomes[0]) == len(outcomes):
            return outcomes[0]
        return Standing(version=ours.version) if ours.version == theirs.version else None

    def _bases(self, ours: Sequence[LedgerEntry], theirs: Sequence[LedgerEntry]) -> list[Standing]:
        """Where the two lines last agreed. They may have reached the same standing by different entries."""
        ledger, ends = self._ledger, (ours[0].value, theirs[0].value)
        left, right = ledger.ancestry(ours), ledger.ancestry(theirs)
        common = ledger.latest(left & right)
        base = Standing(**common[0].value) if len(common) == 1 else None
        if len(common) == 2:  # each side has merged the same two, so their merge is the base, as in git
            aside = Reconciler(Ledger(ledger.function, ledger), self._place, self._is_record)
            base = aside._joined(common[:1], common[1:])
        if base and base.data() in ends:
            return [base]
        agreed = dict.fromkeys([*self._agreed(left, right), *self._agreed(right, left)])
        return [Standing(**entry.value) for entry in agreed]

    def _agreed(self, line: frozenset[LedgerEntry], other: frozenset[LedgerEntry]) -> list[LedgerEntry]:
        reached = [entry.value for entry in other - line]
        return self._ledger.latest(entry for entry in line if entry in other or entry.value in reached)

    def _merge(self, base: Standing, ours: Standing, theirs: Standing) -> Standing | None:
        """None where the edits overlap. An edit outweighs archiving."""
        if base in (ours, theirs):
            return theirs if base == ours else ours
        changed = {ours.version, theirs.version} - {base.version}
        version = (
            min(changed, default=base.version) if len(changed) < 2 else self._merge_code(base, ours, theirs)
        )
        return Standing(version=version, archived=ours.archived and theirs.archived) if version else None

    def _merge_code(self, *standings: Standing) -> str | None:
        base, ours, theirs = names = [standing.version for standing in standings]
        records = list(self._records(names))
        bodies = [record.definition.body for record in records]
        if len(records) < 3 or len({record.kind for record in records}) > 1 or MASK in bodies[1]:
            return None
        try:
            text = merged_lines(*bodies)
            return text and self._version_of(records[0].kind, text, [ours, theirs], base)
        except FunctionzError:  # the lines fit together, and the result does not compile
            return None

    def _version_of(self, kind: BodyKind, text: str, parents: Sequence[str], base: str | None) -> str:
        """It is the same in every library that makes it, and has no evidence and no approval."""
        ledger, parents = self._ledger, sorted(parents)
        records, forked = list(self._records(parents)), next(self._records([base] if base else []), None)
        definition = definition_of(ledger.function, kind, text, records, forked, self._is_record)
        if ledger.knows(f"version:{(name := version_id(definition))}"):
            return name
        origins = [record.provenance.origin for record in records] if len(records) > 1 else []
        origin = next((origin for origin in origins if origin is not Origin.USER), Origin.USER)
        record = replace(records[0], created=None) if records else Record(ledger.function, 0, definition)
        record = replace(record, definition=definition, provenance=Provenance(origin))
        had = [version.pins for parent in parents if (version := version_in(ledger, parent))]
        pins = {key: pin for own in had for key, pin in own.items() if key in definition.dependencies}
        ledger.set(f"version:{name}", VersionForm.of(record, pins).data())
        # A merge asks for what its parents had, or it could never pass their examples.
        state = Ledger(ledger.function, [*ledger, *self._place.ledger]).state()
        for beside in ("metadata", "access") if len(records) > 1 else ("metadata",):
            for parent in parents:
                for key, value in under(state, f"{beside}:{parent}").items():
                    ledger.set(key.replace(parent, name, 1), value)
        return name

    def _records(self, names: Sequence[str]) -> Iterator[Record]:
        versions = (version_in(self._ledger, name) for name in names)
        return (version.record(self._ledger.function) for version in versions if version)

    def _reads(self, entry: LedgerEntry, text: str) -> bool:
        version = self._ledger.value(f"version:{entry.value['version']}")
        return version is not None and as_file("\n".join(version["lines"])) == as_file(text)


def record_test(registry: Registry, coming: Collection[str]) -> Callable[[str], bool]:
    """Whether a name that edited code reads is a function of the library's, or of the folder's."""
    return lambda name: name in coming or registry.store.get(name) is not None


def _versions(ledger: Ledger) -> set[str]:
    return {entry.key for entry in ledger if entry.kind == "version"}


def _relation(ours: Standing, theirs: Standing, result: Standing | None) -> Relation:
    if result is None:
        return Relation.CONFLICT
    if result == ours:
        return Relation.SAME if ours == theirs else Relation.AHEAD
    return Relation.BEHIND if result == theirs else Relation.MERGED


def rivals(own: Ledger, folder: Ledger) -> dict[str, LedgerEntry]:
    """For each fact that the two sides have changed in different ways, the folder's word."""
    both, found = Ledger(own.function, [*own, *folder]), {}
    for entry in folder:
        if entry.kind not in (ACTIVE, "version") and entry not in own and entry.value is not None:
            heads, mine = both.heads(entry.key), own.value(entry.key)
            if entry in heads and mine not in (None, entry.value) and mine in [head.value for head in heads]:
                found[entry.key] = entry
    return found
