"""The library's side of one function: what it has, and what it remembers of folders."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from functionz.core.errors import Conflict
from functionz.core.masking import Masker
from functionz.core.records import Record
from functionz.library import Functionz
from functionz.library.transfer.histories import History, history_of, without_secrets
from functionz.library.transfer.sharing.facts import Facts, digests, facts_of, ids_of, note_changes
from functionz.library.transfer.sharing.ledger import Ledger, LedgerEntry, digest
from functionz.registry.registry import split_reference
from functionz.storage.ledgers import StoredLedger, load_ledger


@dataclass(frozen=True)
class Holding:
    history: History
    """It has no versions where the library lacks the function."""
    mask: Masker
    facts: Facts
    ledger: Ledger
    """The stored one, with what has changed in the library since."""
    stored: StoredLedger

    @property
    def name(self) -> str:
        return self.ledger.function

    @property
    def unsent(self) -> set[str]:
        """The entries that were made here, and that no folder has had."""
        return {entry.id for entry in self.ledger} - self.stored.entries.keys() | {*self.stored.unsent}

    def loose_in(self, folder: Path) -> list[str]:
        return self.stored.loose.get(folder_key(folder), [])

    def to_store(
        self, ledger: Ledger, facts: Facts, folder: Path, loose: Iterable[str], unsent: Iterable[str]
    ) -> StoredLedger:
        rows = {entry.id: [entry.key, entry.value, list(entry.parents)] for entry in ledger}
        folders = {**self.stored.loose, folder_key(folder): sorted(loose)}
        return StoredLedger(rows, digests(facts), sorted(unsent), folders)


def folder_key(folder: Path) -> str:
    return digest(str(folder.resolve()))


def holding_of(library: Functionz, name: str) -> Holding:
    history, mask = history_of(library, name), library.host.masker(name)
    facts = facts_of(history, mask, lambda record: _pins(library, record))
    stored = load_ledger(library.host.database, name)
    rows = stored.entries.values()
    ledger = Ledger(name, (LedgerEntry(name, key, value, tuple(parents)) for key, value, parents in rows))
    note_changes(ledger, facts, stored.base)
    return Holding(history, mask, facts, ledger, stored)


def check_unchanged(library: Functionz, holding: Holding) -> None:
    """For a plan that is about to be stored, under the library's write lock."""
    now = history_of(library, holding.name), load_ledger(library.host.database, holding.name)
    if repr(now) != repr((holding.history, holding.stored)):  # a NaN does not equal itself
        raise Conflict(f"{holding.name} was changed meanwhile. Nothing was saved.", hint="Try again.")


def shared_ids(history: History, mask: Masker) -> list[str]:
    """What a folder calls each version."""
    return ids_of(without_secrets(history, mask).versions)


def _pins(library: Functionz, record: Record) -> dict[str, str]:
    pins = {}
    for reference in record.definition.dependencies:
        name, number = split_reference(reference)
        if number and (versions := library.host.registry.store.versions(name))[number - 1 :]:
            pins[reference] = shared_ids(History(tuple(versions)), library.host.masker(name))[number - 1]
    return pins
