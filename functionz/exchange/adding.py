"""`functionz add PATH`: which kinds of path there are, and what adding one reports."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from shlex import quote
from typing import Literal

from functionz.config import is_config_path
from functionz.core.records import Draft, Record
from functionz.errors import InputError, did_you_mean
from functionz.library import Functionz
from functionz.registry.admission import save_drafts

# What it is called -> how to recognise it, and the `module:function` that adds it. The first match wins.
# Each function takes the library, the path and `Choices`, and gives a `Report`: see `add_drafts`.
KINDS: dict[str, tuple[Callable[[Path], bool], str]] = {
    "a .py file": (lambda path: path.suffix.lower() == ".py", "functionz.exchange.adding:add_python"),
    "an agent config": (is_config_path, "functionz.exchange.adding:add_config"),
    "an exported library": (
        lambda path: (path / "functionz.json").is_file(),
        "functionz.exchange.folder:add_folder",
    ),
    "a skill folder": (lambda path: bool(skill_files(path)), "functionz.exchange.skill_import:add_skills"),
}


@dataclass(frozen=True)
class Choices:
    approve: bool = False
    """Grant what the added records ask for. Otherwise that stays a request."""
    force: bool = False
    """Save them even if an example fails."""


@dataclass(frozen=True)
class Added:
    name: str
    version: int
    """The active one, afterwards."""
    outcome: Literal["added", "updated", "unchanged"]
    notes: tuple[str, ...] = ()
    """What was repaired, and what the user still has to do."""


@dataclass(frozen=True)
class Report:
    functions: list[Added]
    notes: list[str] = field(default_factory=list)


def add_path(library: Functionz, path: Path, choices: Choices = Choices()) -> Report:
    """Add whatever `path` is: all of it, or nothing."""
    try:
        if not path.exists():
            beside = [item.name for item in path.parent.iterdir()] if path.parent.is_dir() else []
            raise InputError(f"There is no file or folder {path}.", hint=did_you_mean(path.name, beside))
        place = next((place for matches, place in KINDS.values() if matches(path)), None)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if place is None:
        hint = f"For a BabyAGI database: functionz import {quote(str(path))}" if path.suffix == ".db" else ""
        raise InputError(f"{path} is not one of: {', '.join(KINDS)}.", hint=hint)
    module, _, function = place.partition(":")
    report: Report = getattr(import_module(module), function)(library, path, choices)
    return report


def add_python(library: Functionz, path: Path, choices: Choices) -> Report:
    from functionz.registry.files import file_drafts

    found = file_drafts(library.host.registry, path, approve=choices.approve)
    return add_drafts(library, found.drafts, choices, found.remarks)


def add_config(library: Functionz, path: Path, choices: Choices) -> Report:
    from functionz.config.agents import config_drafts

    drafts, remarks = config_drafts(library.host.registry, path)
    return add_drafts(library, drafts, choices, remarks)


def skill_files(path: Path) -> list[Path]:
    """The SKILL.md that `path` is or holds, or else those of the folders in it."""
    for found in ([path], path.glob("*"), path.glob("*/*")):
        if files := sorted(item for item in found if item.name.lower() == "skill.md" and item.is_file()):
            return files
    return []


def add_drafts(
    library: Functionz, drafts: Sequence[Draft], choices: Choices, notes: Iterable[str] = ()
) -> Report:
    """Admit and save `drafts`, and say what became of each."""
    before = [library.host.registry.store.get(draft.ref) for draft in drafts]
    saved = save_drafts(library, drafts, force=choices.force)
    return Report([outcome(library, old, new) for old, new in zip(before, saved, strict=True)], list(notes))


def outcome(library: Functionz, old: Record | None, new: Record, notes: Iterable[str] = ()) -> Added:
    said = tuple(dict.fromkeys([*notes, *(() if new.archived else still_needed(library, new))]))
    if old is None:
        return Added(new.name, new.version, "added", said)
    return Added(new.name, new.version, "unchanged" if old == new else "updated", said)


def still_needed(library: Functionz, record: Record) -> list[str]:
    """What stands between `record` and a successful call, each with its remedy."""
    host, definition = library.host, record.definition
    needed = [f"calls {name}, which is not in the library yet" for name in host.registry.missing(record)]
    needed += [
        f"needs a package: pip install {quote(item.lib or item.name.partition('.')[0])}"
        for item in definition.imports
        if not _installed(item.name.partition(".")[0])
    ]
    needed += [
        f"reads {name}; if that is a secret: functionz secret set {quote(name)}"
        for name in definition.secrets
        if name not in host.vault.names()
    ]
    if asked := definition.wanted - record.granted:
        needed.append(f"asks for access: functionz grant {quote(record.name)} {' '.join(map(quote, asked))}")
    return needed


def _installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except (ImportError, ValueError):
        return False
