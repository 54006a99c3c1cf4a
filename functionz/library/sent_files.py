"""Files that travel with a queued run, since the machine that runs it may not have their paths."""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from functionz.core import limits
from functionz.core.errors import InputError, TooLarge
from functionz.core.grants import Grants
from functionz.core.journal import CannotResume
from functionz.core.text import read_bytes
from functionz.library.journals import Launch

_SHARED_DISK = "Put it on a disk that the workers share, and grant a function that path."


def read_for_sending(paths: Iterable[str | os.PathLike[str]], x: Any) -> dict[str, bytes]:
    """Each file's content, for `Launch.files`. The input `x` has to name it, or nothing could find it."""
    from functionz.files import split_options

    files = {}
    try:
        for path in paths:
            name = os.path.normpath(split_options(path)[0])
            _check_is_one_file(name)
            files[name] = read_bytes(Path(name).expanduser(), limits.QUEUED_FILE_BYTES)
            limits.check("What is sent", sum(map(len, files.values())), limits.QUEUED_FILE_BYTES, "bytes")
    except TooLarge as error:
        error.hint = f"That is the most that a queued run takes along. {_SHARED_DISK}"
        raise
    named: set[str] = set()
    if files:
        _relocated(x, lambda name: named.add(name))
    if lost := sorted(files.keys() - named):
        raise InputError(
            f"No argument is the path {lost[0]}, so a worker could not be told where its copy is.",
            hint=f"Pass that path as an argument of its own. Or: {_SHARED_DISK}",
        )
    return files


def _check_is_one_file(name: str) -> None:
    from functionz.files.formats import lent_paths

    path = Path(name).expanduser()
    if path.is_dir() or lent_paths(path) != [path.absolute()]:
        raise InputError(
            f"{name} is a folder, a glob or a database in use. A queued run takes along only single files.",
            hint=f"Send it as a zip. Or: {_SHARED_DISK}",
        )


@contextmanager
def files_in_place(launch: Launch, run_id: str) -> Iterator[Launch]:
    """`launch` with its input and its grants pointing at copies on this machine, for as long as it runs."""
    if not launch.files:
        yield launch
        return
    # The same place in every process, or the journal would take each step that reads a file for a new one.
    folder = Path(tempfile.gettempdir(), _folder_name(run_id))
    places = {name: folder / str(n) / Path(name).name for n, name in enumerate(launch.files)}
    try:
        _make_private(folder)
        for name, place in places.items():
            place.parent.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=place.parent, delete=False) as file:
                file.write(launch.files[name])
            Path(file.name).replace(place)
    except OSError as error:
        raise InputError(f"Cannot put the run's files in {folder}: {error.strerror or error}.") from error
    lent = launch.grants | Grants.of({"read": list(places.values())})
    overtaken = False
    try:
        yield replace(launch, input=_relocated(launch.input, places.get), grants=lent)
    except CannotResume as error:
        overtaken = "overtaken" in error.context  # perhaps on this machine, by a process that needs them
        raise
    finally:
        if not overtaken:
            shutil.rmtree(folder, ignore_errors=True)


def with_originals(value: Any, run_id: str, launch: Callable[[], Launch]) -> Any:
    """Undoes `files_in_place`, whose copies are gone once the run is over. `launch` is read if need be."""
    names = cache(lambda: {str(number): name for number, name in enumerate(launch().files)})

    def original(path: str) -> Path | None:
        match Path(path).parts[-3:]:
            case (folder, number, _) if folder == _folder_name(run_id) and number in names():
                return Path(names()[number])
        return None

    return _relocated(value, original)


def _folder_name(run_id: str) -> str:
    return f"functionz-{run_id}"


def _make_private(folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or (hasattr(os, "geteuid") and found.st_uid != os.geteuid()):
        raise PermissionError("it belongs to another user")


def _relocated(value: Any, place_of: Callable[[str], Path | None]) -> Any:
    """`value` with each path that has a new place replaced, keeping any `::option=value` after it."""
    if isinstance(value, (str, Path)):
        name, mark, options = str(value).partition("::")
        place = place_of(os.path.normpath(name))
        return value if place is None else type(value)(f"{place}{mark}{options}")
    if type(value) in (list, tuple):
        return type(value)(_relocated(item, place_of) for item in value)
    if isinstance(value, Mapping):
        return {key: _relocated(item, place_of) for key, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        given = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
        return replace(value, **_relocated(given, place_of))
    return value
