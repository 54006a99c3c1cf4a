"""`export`: the files that a folder lacks. Apart from a function's source, none is ever rewritten."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from functionz.core.errors import FunctionzError
from functionz.library import Functionz
from functionz.library.transfer.sharing import layout
from functionz.library.transfer.sharing.facts import version_in
from functionz.library.transfer.sharing.forms import ACTIVE, example_in
from functionz.library.transfer.sharing.holdings import Holding
from functionz.library.transfer.sharing.layout import Place
from functionz.library.transfer.sharing.ledger import Ledger, LedgerEntry, digest
from functionz.library.transfer.sharing.reconciling import Comparison, Reconciler, Relation, rivals
from functionz.library.transfer.sharing.sources import as_file
from functionz.storage.ledgers import StoredLedger


@dataclass(frozen=True)
class Delivery:
    """What is to become of one function's place."""

    files: dict[Path, str] = field(default_factory=dict)
    removals: list[Path] = field(default_factory=list)
    stored: StoredLedger | None = None
    untaken: bool = False
    """Whether the folder has a version in use that the library has not taken."""
    has_news: bool = False
    """Whether it has anything else that the library has not."""


def plan_delivery(
    library: Functionz,
    holding: Holding,
    place: Place,
    is_record: Callable[[str], bool],
    *,
    force: bool,
    with_files: bool,
) -> Delivery:
    """Changes nothing."""
    folder, ledger = place.path.parent, Ledger(holding.name, holding.ledger)
    found = _compare(ledger, place, is_record, holding.loose_in(folder), force=force)
    if found and found.relation not in (Relation.SAME, Relation.AHEAD) and not force:
        return Delivery(untaken=True)
    ledger.set(ACTIVE, holding.facts[ACTIVE])
    for key, rival in rivals(holding.ledger, place.ledger).items() if place.old else ():
        ledger.update([rival])  # format 1 cannot say which is the later
        ledger.set(key, holding.ledger.value(key))

    for entry in [entry for entry in ledger if entry.kind == "version" and entry.key in holding.facts]:
        if _holds_secret(entry, holding):  # beside the code, which the folder cannot do without
            ledger.update([LedgerEntry(holding.name, entry.key, holding.facts[entry.key])])

    loose = found.loose if found else frozenset()
    missing = [
        entry
        for entry in ledger
        if entry not in place.ledger and _is_given(entry, ledger, place, holding, with_files)
    ]
    upgrade, source = plan_upgrade(place), dict(_source(ledger, place))
    news = [entry for entry in missing if entry.id not in loose and _is_news(entry, ledger, place.ledger)]
    if found and found.relation is Relation.SAME and not (news or source or place.old):
        missing = []  # entries that only repeat what the folder says wait for the next real change
    else:
        loose = frozenset()
    missing.sort(key=lambda entry: entry.kind == ACTIVE)  # cut short, it never names a version that it lacks
    files = {**source, **dict(_example_files(library, holding, missing, place)), **upgrade.files}
    files |= dict(layout.entry_file(place.path, entry) for entry in missing)
    replaced = [place.source.path] if place.source and source and place.source.path not in source else []
    unsent = holding.unsent - {entry.id for entry in (*missing, *place.ledger)}
    return Delivery(
        files,
        [*replaced, *upgrade.removals],
        holding.to_store(ledger, holding.facts, folder, loose, unsent),
        has_news=any(entry not in ledger and _is_news(entry, place.ledger, ledger) for entry in place.ledger),
    )


def plan_upgrade(place: Place) -> Delivery:
    """What a place in format 1 holds, in today's."""
    if place.old is None:
        return Delivery()
    files = dict(layout.example_file(place.path, name, place.example_file(name)) for name in place.old.files)
    entries = sorted(place.ledger, key=lambda entry: entry.kind == ACTIVE)
    files |= dict(layout.entry_file(place.path, entry) for entry in entries if entry not in place.written)
    return Delivery(files, place.old.paths)


def _compare(
    ledger: Ledger, place: Place, is_record: Callable[[str], bool], loose: list[str], *, force: bool
) -> Comparison | None:
    """None where the folder has nothing to compare with, or nothing readable and we may overwrite it."""
    if not (place.source or place.ledger.knows(ACTIVE)):
        return None
    try:
        return Reconciler(ledger, place, is_record).compare(loose)
    except FunctionzError:
        if force:
            return None
        raise


def _is_given(entry: LedgerEntry, ledger: Ledger, place: Place, holding: Holding, with_files: bool) -> bool:
    """The user's data leaves only if asked, and nothing that was removed before the folder had it."""
    if _holds_secret(entry, holding) or (entry.kind == "expectation" and not with_files):
        return False
    if place.ledger.knows(entry.key):
        return entry.kind != "version"
    value = ledger.value(entry.key)
    return value is not None and (with_files or entry.kind != "example" or not example_in(value).files)


def _holds_secret(entry: LedgerEntry, holding: Holding) -> bool:
    """Facts are masked, but an entry may be older than the secret."""
    whole = [entry.value, "\n".join(entry.value["lines"]) if entry.kind == "version" else ""]
    return holding.mask(whole) is not whole and digest(entry.value) != digest(holding.facts.get(entry.key))


def _is_news(entry: LedgerEntry, own: Ledger, other: Ledger) -> bool:
    if entry.kind in (ACTIVE, "version"):
        return entry.kind == "version" and not other.knows(entry.key)
    return digest(own.value(entry.key)) != digest(other.value(entry.key))


def _source(ledger: Ledger, place: Place) -> Iterator[tuple[Path, str]]:
    version = version_in(ledger, ledger.value(ACTIVE)["version"])
    assert version is not None
    path, text = place.path / layout.SOURCES[version.kind], as_file("\n".join(version.lines))
    if not (place.source and (place.source.path, as_file(place.source.text)) == (path, text)):
        yield path, text


def _example_files(
    library: Functionz, holding: Holding, entries: list[LedgerEntry], place: Place
) -> Iterator[tuple[Path, str]]:
    for key in {entry.key for entry in entries if entry.kind == "example"} & holding.facts.keys():
        for name in example_in(holding.facts[key]).files:
            path, text = layout.example_file(place.path, name, library.host.registry.store.example_file(name))
            if not path.exists():
                yield path, text
