"""Agent Skills folders as records. A folder is read once, and nothing outside it is read."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from functionz.agents.skills.instructions import SkillInstructions, is_inside
from functionz.agents.skills.scripts import packages_of
from functionz.core import limits
from functionz.core.errors import Conflict, FunctionzError, InputError
from functionz.core.grants import Grants
from functionz.core.records import Draft, Provenance
from functionz.core.text import read_text, shorten
from functionz.library import Functionz
from functionz.library.transfer.adding import Additions, Choices, add_drafts, skill_files
from functionz.registry.supplying import inheriting
from functionz.registry.term_drafts import term_drafts

TAG = "agent-skill"
ABOUT = "skill"
"""The key in a record's metadata for the rest of the front matter."""
NAME_CHARS, DESCRIPTION_CHARS = 64, 1024

_FRONT = re.compile(r"\s*---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|\Z)", re.DOTALL)
_PROSE = re.compile(r"^(description|compatibility):[ \t]+([^\s'\"|>].*)$", re.MULTILINE)
_KEPT = ("license", "compatibility", "allowed-tools", "metadata")
_CLUTTER = {"__pycache__", "__MACOSX", "node_modules", "Thumbs.db"}
_OTHER_SCRIPTS = (".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1")
_FRONT_CHARS = 20_000


def add_skills(library: Functionz, path: Path, choices: Choices) -> Additions:
    """Add a SKILL.md, its folder, or a folder of such folders."""
    drafts: list[Draft] = []
    notes: list[str] = []
    for file in skill_files(path):
        try:
            _check_inside(file, path if path.is_dir() else path.parent)
            drafts.append(_draft(library, file, notes, choices.approve))
        except FunctionzError as error:
            error.message = error.message if str(file.parent) in error.message else f"{file}: {error.message}"
            raise
    for name, times in Counter(draft.name for draft in drafts).items():
        if times > 1:
            raise InputError(f"{path} holds {times} skills named {name}.", hint="Rename all but one.")
    return add_drafts(library, drafts, choices, notes)


def _draft(library: Functionz, file: Path, notes: list[str], approve: bool) -> Draft:
    _check_inside(file, file.parent)
    front, text = _split(read_text(file, limits.SOURCE_CHARS))
    folder = file.absolute().parent.resolve().name
    name, description = front.get("name") or folder, front.get("description")
    if not (isinstance(name, str) and isinstance(description, str) and description.strip()):
        raise InputError("Its front matter needs a name and a description, both as text.")
    if not text:
        raise InputError("It has no instructions after its front matter.")
    if name != folder:
        notes.append(f"{name} is in a folder named {folder}. Other programs need the two to be the same.")
    registry, description = library.host.registry, " ".join(description.split())
    if (old := registry.store.get(name)) and not old.archived and TAG not in old.tags:
        raise Conflict(
            f"The library already has a {name}, which is not an imported skill.", hint="Rename one of them."
        )
    files = dict(_files(file, name, limits.SOURCE_CHARS // 2 - len(text), notes))
    if others := [path for path in files if path.startswith("scripts/") and path.endswith(_OTHER_SCRIPTS)]:
        notes.append(f"{name} runs only Python scripts, so not {shorten(', '.join(others), 300)}")
    if "allowed-tools" in front:
        notes.append(f"{name} gets none of its allowed-tools.")
    packages, unread = packages_of(files)
    notes += [f"{name}: {remark}" for remark in unread]
    about = {key: front[key] for key in _KEPT if key in front}
    draft = term_drafts(
        registry,
        name,
        SkillInstructions(name, text, description, files),
        tags=sorted({TAG, *(old.tags if old else ())}),
        metadata={ABOUT: about},
        provenance=Provenance(author=f"{folder}/{file.name}"),
    )[-1]
    definition = replace(draft.definition, packages=packages)
    granted = packages.grants if approve else Grants()
    return inheriting(registry, replace(draft, definition=definition, granted=granted))


def _split(document: str) -> tuple[dict[str, Any], str]:
    if not (found := _FRONT.match(document)):
        raise InputError(
            "It does not begin with front matter.",
            hint="Put name: and description: between two lines of ---.",
        )
    written = found[1] or ""
    limits.check("Its front matter", len(written), _FRONT_CHARS, "characters")
    try:
        front = _load(written)
    except yaml.YAMLError as error:
        try:  # `description: Use when: ...` is not YAML, but it is common and other programs accept it
            front = _load(_PROSE.sub(r"\1: >-\n  \2", written))
        except yaml.YAMLError:
            raise InputError(
                f"Its front matter is not YAML: {shorten(' '.join(str(error).split()), 200)}"
            ) from None
    return front if isinstance(front, dict) else {}, document[found.end() :].strip()


def _load(text: str) -> Any:
    """Every value stays text, as the format has it: `version: 1.10` is no number."""
    if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.BaseLoader)):
        raise yaml.YAMLError("it uses an alias")
    try:
        return yaml.load(text, yaml.BaseLoader)
    except RecursionError:
        raise yaml.YAMLError("it is nested too deeply") from None


def _files(main: Path, name: str, room: int, notes: list[str]) -> Iterator[tuple[str, str]]:
    root, left_out = main.parent, []
    paths = [path for path in _walk(root) if path != main]
    limits.check(str(root), len(paths), limits.SKILL_FILES, "files or more")
    for path in paths:
        relative = path.relative_to(root).as_posix()
        try:
            if not (path.is_file() and is_inside(relative)):
                raise InputError("not a file")
            text = read_text(path, max(room, 0))
        except InputError:
            left_out.append(relative)
            continue
        room -= len(text)
        yield relative, text
    if left_out:
        notes.append(f"{name}: left out, as not text or too large: {shorten(', '.join(left_out), 300)}")


def _walk(root: Path) -> Iterator[Path]:
    seen = 0
    for folder, folders, files in os.walk(root):
        for names in (folders, files):
            names[:] = sorted(name for name in names if not name.startswith(".") and name not in _CLUTTER)
            for name in names:
                _check_inside(Path(folder, name), root)
        yield from (Path(folder, name) for name in files)
        if (seen := seen + len(files)) > limits.SKILL_FILES + 1:
            return


def _check_inside(path: Path, root: Path) -> None:
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root)):
        raise InputError(
            f"{path} is a link that leads out of {root}. Nothing was added.",
            hint="Remove it, or put a copy in its place.",
        )
