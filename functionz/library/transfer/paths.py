"""`functionz add PATH`: which kinds of path there are."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from shlex import quote

from functionz.agents.config import is_config_path
from functionz.core.errors import InputError, did_you_mean
from functionz.core.text import trying_to
from functionz.library import Functionz
from functionz.library.transfer.adding import Additions, Choices, add_drafts, skill_files
from functionz.library.transfer.folder import add_folder
from functionz.library.transfer.sharing.layout import is_export
from functionz.library.transfer.skill_import import add_skills

_USUAL = Choices()


def add_path(library: Functionz, path: Path, choices: Choices = _USUAL) -> Additions:
    """Add whatever `path` is: all of it, or nothing."""
    with trying_to(f"read {path}"):
        if not path.exists():
            beside = [item.name for item in path.parent.iterdir()] if path.parent.is_dir() else []
            raise InputError(f"There is no file or folder {path}.", hint=did_you_mean(path.name, beside))
        add = next((add for matches, add in _KINDS.values() if matches(path)), None)
    if add is None:
        hint = f"For a BabyAGI database: functionz import {quote(str(path))}" if path.suffix == ".db" else ""
        raise InputError(f"{path} is not one of: {', '.join(_KINDS)}.", hint=hint)
    if (choices.ours or choices.theirs) and add is not add_folder:
        raise InputError(f"--ours and --theirs are for an exported library, and {path} is not one.")
    return add(library, path, choices)


def _add_python(library: Functionz, path: Path, choices: Choices) -> Additions:
    from functionz.registry.files import file_drafts

    found = file_drafts(library.host.registry, path, approve=choices.approve)
    return add_drafts(library, found.drafts, choices, found.remarks)


def _add_config(library: Functionz, path: Path, choices: Choices) -> Additions:
    from functionz.agents.config.agents import config_drafts

    drafts, remarks = config_drafts(library.host.registry, path)
    return add_drafts(library, drafts, choices, remarks)


# What it is called -> how to recognise it, and what adds it. The first match wins.
_KINDS: dict[str, tuple[Callable[[Path], bool], Callable[[Functionz, Path, Choices], Additions]]] = {
    "a .py file": (lambda path: path.suffix.lower() == ".py", _add_python),
    "an agent config": (is_config_path, _add_config),
    "an exported library": (is_export, add_folder),
    "a skill folder": (lambda path: bool(skill_files(path)), add_skills),
}
