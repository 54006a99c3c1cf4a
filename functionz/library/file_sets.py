"""Files that belong to one run, such as a workbook from each branch, or a bank export and the invoices.

A watched folder works one file at a time. So a set arrives there as one small file, which lists its members
by parameter. They lie in subfolders that are named by content, so the list changes whenever a member does.
"""

from __future__ import annotations

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from functionz.core.errors import InputError
from functionz.files.formats.member import reading
from functionz.files.placing import place_files

SUFFIX = ".set"

FileSet = Mapping[str, Sequence[str]]
"""The locations of the files for each parameter."""


def place_set(folder: Path, stem: str, files: FileSet) -> Path:
    """Copy the members, and only then write their list, whose path this gives."""
    listed = {name: [_place_member(folder, file) for file in members] for name, members in files.items()}
    (placed,) = place_files(folder, [(stem + SUFFIX, lambda path: path.write_text(json.dumps(listed)))])
    return placed


def read_set(path: Path, parameters: Sequence[str]) -> FileSet:
    """Whoever can write in the folder can write a list, so it may name no file outside."""
    refusal = InputError(
        f"{path.name} came alone, but each run needs its files for {' and '.join(parameters)} together.",
        hint="Attach them on the routine's page in the dashboard.",
    )
    if path.suffix != SUFFIX:
        raise refusal
    with reading(path.name):
        content = path.read_bytes()
    try:
        listed = TypeAdapter(dict[str, list[str]]).validate_json(content)
    except ValidationError as error:
        raise refusal from error
    files = {name: [str(path.parent / file) for file in listed.get(name, ())] for name in parameters}
    members = [Path(file.partition("::")[0]).resolve() for found in files.values() for file in found]
    if not all(files.values()) or any(member.parent.parent != path.parent.resolve() for member in members):
        raise refusal
    return files


def _place_member(folder: Path, location: str) -> str:
    path, mark, options = location.partition("::")
    file = Path(path)
    with reading(file.name), file.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()[:24]
    (placed,) = place_files(folder / digest, [(file.name, partial(shutil.copyfile, file))])
    return f"{digest}/{placed.name}{mark}{options}"
