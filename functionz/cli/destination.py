"""`--out`: where a command puts its files or its value. Nothing of the user's is replaced unasked."""

from __future__ import annotations

import glob
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from functionz.cli import console
from functionz.core.errors import InputError

if TYPE_CHECKING:
    from functionz.files.placing import NewFile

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
        """Save a run's files or its value. `name` is for tables that go into a folder."""
        from functionz.files.placing import copies, only_names, value_files
        from functionz.files.reports import tables_in, without_paths
        from functionz.files.saving import as_rows, save_value

        made = copies(files)
        fitting = [write for file, write in made if Path(file).suffix.lower() == self.path.suffix.lower()]
        own = without_paths(value, files)
        tables = value_files(value, files, name) if as_rows(own) or tables_in(own) else []
        if self.is_folder and (made or tables):
            self._add(self.path, [*made, *tables])
        elif self.is_folder:
            console.say(f"Nothing was saved in {self.path}: there is no file, and the result is not a table.")
        elif len(fitting) == 1:
            self._save(fitting[0])
        elif fitting or only_names(value, files):
            raise InputError(
                f"The run made {', '.join(dict(made))}, which cannot be saved as the one file"
                f" {self.path.name}.",
                hint="Give --out a folder, ending in /.",
            )
        else:
            self._save(partial(save_value, own))

    def gather(self, column: str, runs: Mapping[Any, tuple[Any, Sequence[str]]], name: str) -> None:
        """Save many runs' values as one table, in which `column` says whose each row is.

        A folder also gets the files that each run wrote, named after it.
        """
        from functionz.files.placing import copies, only_names
        from functionz.files.saving import gathered

        values = {label: value for label, (value, files) in runs.items() if not only_names(value, files)}
        made = [new for label, (_, files) in runs.items() for new in copies(files, Path(str(label)).stem)]
        if values:
            self.receive(gathered(column, values), (), name)
        if made and self.is_folder:
            self._add(self.path, made)
        elif made and not values:
            raise InputError("The runs made files, and no table.", hint="Give --out a folder, ending in /.")

    def _add(self, folder: Path, files: Sequence[NewFile]) -> None:
        from functionz.files.placing import place_files

        for path in place_files(folder, files):
            console.say(f"Saved {path}")

    def _save(self, write: Callable[[Path], object]) -> None:
        """Written beside its place first, so that a file is never half replaced."""
        if not self.may_replace:
            return self._add(self.path.parent, [(self.path.name, write)])
        try:
            real = self.path.resolve()
            real.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".functionz-", dir=real.parent) as folder:
                write(draft := Path(folder, self.path.name))
                if real.exists():
                    shutil.copymode(real, draft)
                draft.replace(real)
        except OSError as error:
            raise InputError(f"Cannot save {self.path}: {error.strerror or error}.") from error
        console.say(f"Saved {self.path}")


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
