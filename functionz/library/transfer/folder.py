"""A library as a folder that people share through git, and back. `sharing` has the parts."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote

from functionz.core.errors import Conflict, InputError
from functionz.core.masking import MASK
from functionz.core.records import BodyKind
from functionz.core.text import shorten, trying_to, write_whole
from functionz.library import Functionz
from functionz.library.transfer.histories import without_secrets
from functionz.library.transfer.sharing import layout
from functionz.library.transfer.sharing.giving import Delivery, plan_delivery, plan_upgrade
from functionz.library.transfer.sharing.holdings import Holding, holding_of
from functionz.library.transfer.sharing.reconciling import record_test
from functionz.library.transfer.sharing.taking import add_folder as add_folder
from functionz.storage.changes import changing
from functionz.storage.ledgers import keep_ledger, load_ledger


@dataclass(frozen=True)
class Exported:
    functions: list[str]
    notes: list[str]
    changed: list[str] = field(default_factory=list)
    """The functions of which any file is written."""
    written: list[str] = field(default_factory=list)
    """Paths within the folder."""
    removed: list[str] = field(default_factory=list)


def export_folder(
    library: Functionz, folder: Path, *, force: bool = False, with_files: bool = False, dry_run: bool = False
) -> Exported:
    """Write all of the user's records to a new folder or an earlier export. No secret's value is written.

    Without `force`, a version in the folder that the library has not taken is never replaced.
    """
    places, (holdings, notes) = _places_in(folder), _holdings(library)
    is_record = record_test(library.host.registry, places)
    taken = {place.path.name.casefold() for place in places.values()}
    deliveries = {name: plan_upgrade(place) for name, place in places.items() if name not in holdings}
    if deliveries:
        notes.append(f"Not in this library, and left as they are: {', '.join(deliveries)}.")
    for name, holding in holdings.items():
        place = places.get(name) or layout.new_place(folder, name, taken)
        deliveries[name] = plan_delivery(
            library, holding, place, is_record, force=force, with_files=with_files
        )

    adding = f"functionz add {quote(str(folder))}"
    if untaken := [name for name, delivery in deliveries.items() if delivery.untaken]:
        raise Conflict(
            f"{folder} has changes to {shorten(', '.join(untaken), 500)} that this library has not taken. "
            "Nothing was written.",
            hint=f"Overwrite them with --force, or first run: {adding}",
            functions=untaken,
        )
    if news := [name for name, delivery in deliveries.items() if delivery.has_news]:
        notes.append(f"The folder has more on {shorten(', '.join(news), 500)}. To take it: {adding}")
    with trying_to(f"read {folder}"):
        files = layout.marker_file(folder)
    files |= {path: text for delivery in deliveries.values() for path, text in delivery.files.items()}
    removals = [path for delivery in deliveries.values() for path in delivery.removals]
    if not dry_run:
        _write(files, removals)
        _remember(library, holdings, deliveries)
    changed = sorted(name for name, delivery in deliveries.items() if delivery.files)
    written, removed = (
        [path.relative_to(folder).as_posix() for path in sorted(it)] for it in (files, removals)
    )
    return Exported(list(holdings), notes, changed, written, removed)


def _holdings(library: Functionz) -> tuple[dict[str, Holding], list[str]]:
    store, holdings, notes = library.host.registry.store, {}, []
    own = (record for archived in (False, True) for record in store.active(builtin=False, archived=archived))
    for name in sorted(record.name for record in own):
        history = (holding := holding_of(library, name)).history
        if any(record.kind is BodyKind.NATIVE for record in history.versions):
            notes.append(f"{name} runs in a host program, so it was left out.")
            continue
        holdings[name] = holding
        if without_secrets(history, holding.mask) != history:
            notes.append(f"{name} holds a secret's value: it became {MASK}, or its example was left out.")
    return holdings, notes


def _places_in(folder: Path) -> dict[str, layout.Place]:
    if layout.is_export(folder):
        return layout.read_folder(folder)
    with trying_to(f"write {folder}"):
        names = sorted(path.name for path in folder.iterdir()) if folder.exists() else []
    if others := [name for name in names if not name.startswith((".", "README", "LICENSE"))]:
        hint = "Name a new or empty folder."
        raise InputError(f"{folder} holds other files, such as {others[0]}.", hint=hint)
    return {}


def _write(files: dict[Path, str], removals: list[Path]) -> None:
    for path, text in files.items():
        with trying_to(f"write {path}"):
            write_whole(path, text.encode(errors="backslashreplace"))  # half a surrogate pair, as in JSON
    for path in removals:
        with trying_to(f"remove {path}"):
            path.unlink()
        with suppress(OSError):  # it has more in it
            path.parent.rmdir()


def _remember(library: Functionz, holdings: dict[str, Holding], deliveries: dict[str, Delivery]) -> None:
    """A library that cannot be written to, or that misses this, makes the same entries again next time."""
    database = library.host.database
    news = {
        name: it.stored for name, it in deliveries.items() if it.stored and it.stored != holdings[name].stored
    }
    if news and not (database.unwritable or database.read_only):
        with changing(database) as change:
            fresh = [name for name in news if load_ledger(database, name) == holdings[name].stored]
            for name in fresh:
                keep_ledger(change.connection, name, news[name])
