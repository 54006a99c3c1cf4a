"""Adding drafts to a library, and reporting what became of each."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from shlex import quote
from typing import Literal

from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.masking import MASK
from functionz.core.records import Draft, Record
from functionz.core.source.analysis import misspelt_in
from functionz.library import Functionz
from functionz.registry.admission import Vetted, save_drafts, vet
from functionz.sandbox.environments import host_suffices
from functionz.storage.changes import changing

_MODEL_STEP = "call:ask_each"


@dataclass(frozen=True)
class Choices:
    approve: bool = False
    """Grant what the added records ask for. Otherwise that stays a request."""
    force: bool = False
    """Save them even if an example fails. In a conflict, take the folder's."""
    dry_run: bool = False
    """Check and report all the same, and store nothing."""
    ours: tuple[str, ...] = ()
    """The functions that keep the library's version, whatever a folder has."""
    theirs: tuple[str, ...] = ()
    """Those that take the folder's."""


@dataclass(frozen=True)
class Added:
    name: str
    version: int
    """The active one, afterwards."""
    outcome: Literal["added", "updated", "unchanged", "merged", "kept", "conflict"]
    """Only a folder gives the last three. `kept`: the library's version is newer than the folder's."""
    notes: tuple[str, ...] = ()
    """What was repaired, and what the user still has to do."""


@dataclass(frozen=True)
class Additions:
    functions: list[Added]
    notes: list[str] = field(default_factory=list)


def skill_files(path: Path) -> list[Path]:
    """The SKILL.md that `path` is or holds, or else those of the folders in it."""
    for found in ([path], path.glob("*"), path.glob("*/*")):
        if files := sorted(item for item in found if item.name.lower() == "skill.md" and item.is_file()):
            return files
    return []


def add_drafts(
    library: Functionz, drafts: Sequence[Draft], choices: Choices, notes: Iterable[str] = ()
) -> Additions:
    """Admit and save `drafts`, and say what became of each."""
    before = [library.host.registry.store.get(draft.ref) for draft in drafts]
    saved = (_rehearse if choices.dry_run else save_drafts)(library, drafts, force=choices.force)
    names = [draft.name for draft in drafts]
    added = [outcome(library, old, new, coming=names) for old, new in zip(before, saved, strict=True)]
    return Additions(added, list(notes))


def _rehearse(library: Functionz, drafts: Sequence[Draft], *, force: bool) -> list[Record]:
    """The checks and the saving of `save_drafts`, in a transaction that is undone. No package is locked."""
    ctx, executor = Context(library, trace=False), library.host.executor
    vetted = Vetted(tuple(drafts)) if force else block(vet(ctx, executor, drafts))
    with changing(library.host.database) as change:
        saved = vetted.save(change)
        change.connection.rollback()
    return saved


def outcome(
    library: Functionz,
    old: Record | None,
    new: Record,
    notes: Iterable[str] = (),
    coming: Collection[str] = (),
) -> Added:
    """`coming` names what is added along with it, and may not be stored yet."""
    held = sorted(set(new.granted.targets("secret")).intersection(library.host.vault.names()))
    notes = [*notes, *(f"gets the secret {name}" for name in held)]
    said = tuple(dict.fromkeys([*notes, *(() if new.archived else still_needed(library, new, coming))]))
    if old is None:
        return Added(new.name, new.version, "added", said)
    return Added(new.name, new.version, "unchanged" if old == new else "updated", said)


def still_needed(library: Functionz, record: Record, coming: Collection[str] = ()) -> list[str]:
    """What stands between `record` and a successful call, each with its remedy."""
    host, definition = library.host, record.definition
    missing = [name for name in host.registry.missing(record) if name.partition("@")[0] not in coming]
    needed = [f"calls {name}, which is not in the library yet" for name in missing]
    needed += [
        f"needs a package: pip install {quote(item.lib)}"
        if item.lib
        else f"imports {module}, which is not installed; declare its package in a `# /// script` block"
        for item in definition.imports
        if not (definition.packages or _installed(module := item.name.partition(".")[0]))
    ]
    stored, misspelt = host.vault.names(), misspelt_in(definition)
    needed += [
        f"uses {name}, which is not defined. Did you mean {misspelt[name]}?"
        if name in misspelt
        else f"reads {name}, which is not defined; if that is a secret: functionz secret set {quote(name)}"
        for name in sorted({*definition.secrets, *misspelt}.difference(stored))
    ]
    if MASK in definition.body:
        needed.append(f"holds {MASK}; if that stands for a secret's value, use the secret's name there")
    if "ask_each" in definition.dependencies and not (record.granted | definition.wanted).covers(_MODEL_STEP):
        needed.append(f"has a model step, to allow with: functionz grant {quote(record.name)} {_MODEL_STEP}")
    wanted = definition.wanted.access if host_suffices(definition.packages) else definition.wanted
    if asked := wanted - record.granted:
        needed.append(f"asks for access: functionz grant {quote(record.name)} {' '.join(map(quote, asked))}")
    return needed


def _installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except (ImportError, ValueError):
        return False
