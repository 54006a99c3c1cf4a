"""`--out`: where a command puts its files or its value. Nothing of the user's is replaced unasked."""

from __future__ import annotations

import filecmp
import glob
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from functionz.cli import console
from functionz.core.errors import InputError

OutFlag = Annotated[
    str | None,
    typer.Option("--out", "-o", metavar="PATH", help="Save the result: in a folder/, or as x.csv, x.xlsx..."),
]
ForceFlag = Annotated[bool, typer.Option("--force", "--overwrite", help="Let --out replace a file.")]


@dataclass(frozen=True)
class Destination:
    path: Path
    is_folder: bool
    may_replace: bool = False

    @classmethod
    def of(cls, out: str, inputs: Iterable[str], *, force: bool) -> Destination:
        """Refuses at once what would be refused after the work. `inputs` are files, folders or globs."""
        path = Path(os.path.expanduser(out))  # noqa: PTH111 - Path raises on ~nobody
        is_folder = out.endswith(("/", os.sep)) or path.is_dir()
        if not is_folder and path.exists():
            _check_replacing(path, inputs, force)
            force = True
        real = path.resolve()
        nearest = next(place for place in (*[real] * is_folder, *real.parents) if place.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(f"Cannot save to {out}: {nearest} is not a folder that you may write in.")
        return cls(path, is_folder, force and not is_folder)

    def receive(self, value: Any, files: Sequence[str], name: str) -> None:
        """Save a run's files or its value. `name` is for a table that goes into a folder."""
        from functionz.files.saving import as_rows, save_value

        if absent := [file for file in files if not Path(file).is_file()]:
            raise InputError(f"{absent[0]} is not on this machine.", hint="Fetch it from the worker's.")
        fitting = [file for file in files if Path(file).suffix.lower() == self.path.suffix.lower()]
        if self.is_folder and files:
            for file in files:
                self._save(self.path / Path(file).name, partial(shutil.copyfile, file))
        elif self.is_folder and as_rows(value):
            self._save(self.path / f"{name}.csv", partial(save_value, value))
        elif self.is_folder:
            console.say(f"Nothing was saved in {self.path}: there is no file, and the result is not a table.")
        elif len(fitting) == 1:
            self._save(self.path, partial(shutil.copyfile, fitting[0]))
        elif fitting or _only_names(value, files):
            made = ", ".join(Path(file).name for file in files)
            raise InputError(
                f"The run made {made}, which cannot be saved as the one file {self.path.name}.",
                hint="Give --out a folder, ending in /.",
            )
        else:
            self._save(self.path, partial(save_value, value))

    def _save(self, path: Path, write: Callable[[Path], object]) -> None:
        """Written beside its place first, so that a file is never half replaced."""
        try:
            real = path.resolve() if self.may_replace else path
            real.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".functionz-", dir=real.parent) as folder:
                write(draft := Path(folder, path.name))
                if self.may_replace:
                    if real.exists():
                        shutil.copymode(real, draft)
                    draft.replace(real)
                else:
                    path = next(place for place in _numbered(path) if _placed(draft, place))
        except OSError as error:
            raise InputError(f"Cannot save {path}: {error.strerror or error}.") from error
        console.say(f"Saved {path}")


def _check_replacing(path: Path, inputs: Iterable[str], force: bool) -> None:
    if not path.is_file():
        raise InputError(f"{path} is not a regular file.", hint="To pipe the result, leave out --out.")
    for given in inputs:
        found = [given] if Path(given).exists() else glob.iglob(given, recursive=True)  # noqa: PTH207
        if any(place.exists() and _holds(place, path) for place in map(Path, found)):
            raise InputError(f"{path} is an input, so it is never replaced.", hint="Give --out another name.")
    if not (force or console.agrees(f"{path} exists. Replace it?")):
        raise InputError(f"{path} exists.", hint="Give --out another name, or add --force to replace it.")


def _holds(place: Path, file: Path) -> bool:
    return any(map(place.samefile, (file, *file.resolve().parents)))


def _only_names(value: Any, files: Sequence[str]) -> bool:
    """Whether the value is nothing but the paths of the files."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    return bool(files) and all(item is None or str(item) in files for item in items)


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def _placed(draft: Path, place: Path) -> bool:
    """Whether `place` now has the draft's content: it was free, or it had that already."""
    try:
        place.touch(exist_ok=False)  # claimed in one step, against another command
    except FileExistsError:
        return place.is_file() and filecmp.cmp(draft, place, shallow=False)
    draft.replace(place)
    return True
