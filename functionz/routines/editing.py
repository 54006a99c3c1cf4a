"""What a person does to a routine. Whatever could be refused later, with nobody there, is refused now."""

from __future__ import annotations

import os
import re
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from functionz.core import limits
from functionz.core.advice import Advice
from functionz.core.errors import Conflict, InputError, NotFound
from functionz.core.text import trying_to
from functionz.files.formats.member import reading
from functionz.files.options import TableOptions, with_options
from functionz.files.placing import place_files
from functionz.library.file_calls import StandingCall, check_fit
from functionz.library.file_sets import FileSet, place_set, read_set
from functionz.library.host import LibraryHost
from functionz.registry.expectations.accepting import accept_run
from functionz.routines.finding import Finder
from functionz.routines.folder import sighting
from functionz.routines.notifying import notifier, urls_in
from functionz.routines.schedule import Schedule, local
from functionz.storage.occurrences import HELD, SKIPPED, Occurrence, OccurrenceStore
from functionz.storage.routines import Routine, RoutineStore

_NAME = re.compile(r"\w[\w.-]*")


class Routines:
    """A library's routines. Work that a method calls for is only claimed: `ticking` does it."""

    def __init__(self, host: LibraryHost) -> None:
        self._host = host
        self.store, self.occurrences = RoutineStore(host.database), OccurrenceStore(host.database)

    def add(
        self,
        routine: Routine,
        *,
        replacing: bool = False,
        makes_watched: bool = False,
        now: float | None = None,
    ) -> Routine:
        """In `routine.notify`, a URL may stand where a secret's name does. It is stored as one.

        Unless this `makes_watched`, that folder has to be there: a new one is most likely a typo.
        """
        now = time.time() if now is None else now
        others = {other.name: other for other in self.store.all()}
        old = others.pop(routine.name, None) if replacing else None
        _check_name(routine.name)
        routine = replace(
            routine, watch=_full(routine.watch), out=_full(routine.out), due=_first(routine, now)
        )
        _check_no_circle(routine, list(others.values()))
        urls, names = self._secrets_for(routine)
        routine = replace(routine, notify=names, notify_on=routine.notify_on if names else [])
        _make_folders(routine, makes_watched)
        if old:
            routine = self.store.update(routine.name, **vars(replace(routine, paused=old.paused)))
        else:
            self.store.add(routine)
        for name, url in urls.items():
            self._host.vault.set(name, url)
        self._drop_secrets(routine.name, but=names)
        return routine

    def remove(self, name: str) -> None:
        """Its results and its runs in the log stay."""
        self.store.remove(self.store.get(name).name)
        self._drop_secrets(name)

    def pause(self, name: str) -> Routine:
        return self.store.update(name, paused=True)

    def resume(self, name: str) -> Routine:
        """Times that passed meanwhile are not made up. Files that came are worked."""
        if not (routine := self.store.get(name)).paused:
            return routine
        return self.store.update(name, paused=False, due=_first(routine, time.time()))

    def move(self, name: str, reference: str | None) -> Routine:
        """To another version, by default the active one, which gets the files that the last could not do."""
        routine = self.store.get(name)
        is_number = reference is not None and reference.isdecimal()
        record = self._host.registry.get(
            f"{routine.function}@{reference}" if is_number else reference or routine.function
        )
        check_fit(StandingCall(**routine.call), record)
        moved = self.store.update(name, function=record.ref, version=record.version)
        if moved != routine:
            held = [item for item in self.held(name) if item.file]
            for item in (*held, *self.occurrences.failed_files(name)):
                self.occurrences.retry(item, asked=False)
        return moved

    def held(self, name: str) -> list[Occurrence]:
        return self.occurrences.find(routine=[name], status=[HELD])

    def accept(self, name: str, file: str | None) -> bool:
        """Take what was held, or this file of it, as what the data now looks like, and claim it again.

        False if the log has lost what some run saw. That one can be accepted once it has been held anew.
        """
        self.store.get(name)
        held = [item for item in self.held(name) if file is None or _is_named(item, file)]
        if not held:
            what = "Nothing" if file is None else f"No file {file}"
            raise NotFound(
                f"{what} is held in {name}.",
                hint=f"See it with: functionz routine show {name}",
                advice=Advice.SEE_ROUTINES,
            )
        times, complete = [item for item in held if item.file is None], True
        for item in held:
            if item in times[:-1]:  # they would all give what the newest gives
                self.occurrences.change(item, status=SKIPPED)
                continue
            try:
                accept_run(self._host, item.run_id)
            except (NotFound, InputError):
                complete = False
            self.occurrences.retry(item)
        return complete

    def set_aside(self, name: str, file: str) -> None:
        """Give up on a file that is held or has failed. It stays where it is, and `run` can still work it."""
        for item in (*self.held(name), *self.occurrences.failed_files(name)):
            if _is_named(item, file):
                self.occurrences.change(item, status=SKIPPED)

    def run(self, name: str, file: str | None) -> list[int]:
        """Claim a run now: of this file, or of all that are new or have failed. Gives the troubles found."""
        routine, finder = self.store.get(name), Finder(self._host.database)
        if routine.watch is None:
            if file is not None:
                raise InputError(f"{name} watches no folder, so it takes no file.")
            self.occurrences.claim_asked(name, None)
            self.occurrences.ask_for(name)
        elif file is None:
            finder.claim_files([routine])
            self.occurrences.ask_for(name)
            for item in self.occurrences.failed_files(name):
                self.occurrences.retry(item)
        else:
            inside = Path(routine.watch, file)
            with reading(file):
                seen = sighting(inside if os.path.isfile(inside) else Path(file).absolute())  # noqa: PTH113
            if seen is None:
                raise Conflict(f"{file} is still being written.", hint="Try again when it is whole.")
            self.occurrences.claim_asked(name, seen)
        return finder.troubles

    def receive(self, name: str, file: Path) -> None:
        """Put a copy in the watched folder, never in the place of another file, and claim a run of it."""
        (placed,) = place_files(self._inbox(name), [(file.name, partial(shutil.copyfile, file))])
        self._run_placed(name, placed)

    def receive_set(self, name: str, files: FileSet) -> None:
        """`receive`, for a routine that takes several files in one run."""
        today = local(time.time(), self.store.get(name).zone)
        self._run_placed(name, place_set(self._inbox(name), f"{name}-{today:%Y-%m-%d}", files))

    def call_with(self, name: str, arguments: Mapping[str, Any]) -> None:
        """Have every run from now on get these arguments, in place of all that it had."""
        routine = self.store.get(name)
        call = replace(StandingCall(**routine.call), arguments=arguments)
        check_fit(call, self._host.registry.get(routine.reference))
        self.store.update(name, call=vars(call))

    def read_with(self, name: str, options: Sequence[str]) -> None:
        """Have every file from now on read with these too, such as `dayfirst=true`."""
        TableOptions.parse(options)
        call = self.store.get(name).call
        self.store.update(name, call={**call, "options": with_options(call["options"], options)})

    def read_member_with(self, name: str, listing: str, member: str, option: str) -> None:
        """`read_with`, for the files that stand where `member` does in this set, and not for its others."""
        TableOptions.parse([option])
        call = StandingCall(**self.store.get(name).call)
        files = read_set(self._inbox(name) / Path(listing).name, call.together)
        names = {Path(file.partition("::")[0]).name: key for key, own in files.items() for file in own}
        if (meant := max(filter(member.startswith, names), key=len, default=None)) is None:
            raise InputError(f"{member} is not one of the files that are new each time.")
        call = call.reading(names[meant], [*call.options_of(names[meant]), option])
        self.store.update(name, call=vars(call))

    def read_without(self, name: str, option: str, parameter: str | None = None) -> None:
        call = StandingCall(**self.store.get(name).call)
        if parameter is not None and parameter in call.together:
            call = call.reading(parameter, [old for old in call.options_of(parameter) if old != option])
        else:
            call = replace(call, options="::".join(old for old in call.options.split("::") if old != option))
        self.store.update(name, call=vars(call))

    def _inbox(self, name: str) -> Path:
        if (folder := self.store.get(name).watch) is None:
            raise InputError(f"{name} watches no folder, so it takes no file.")
        return Path(folder)

    def _run_placed(self, name: str, placed: Path) -> None:
        with reading(placed.name):
            self.occurrences.claim_files(name, list(filter(None, [sighting(placed)])))
        self.run(name, placed.name)

    def _secrets_for(self, routine: Routine) -> tuple[dict[str, str], list[str]]:
        """The URLs to store, by name, and the names of all."""
        given = [item for item in routine.notify if "://" in item]
        names = [item for item in routine.notify if item not in given]
        if routine.notify:
            notifier([*given, *urls_in(self._host, names)])
        urls = {f"routine.{routine.name}.{number}": url for number, url in enumerate(given, 1)}
        return urls, [*urls, *names]

    def _drop_secrets(self, name: str, but: Sequence[str] = ()) -> None:
        used = {*but, *(secret for routine in self.store.all() for secret in routine.notify)}
        for secret in self._host.vault.names():
            if re.fullmatch(rf"routine\.{re.escape(name)}\.\d+", secret) and secret not in used:
                self._host.vault.delete(secret)


def _check_name(name: str) -> None:
    limits.check("The routine's name", len(name.encode(errors="replace")), limits.ROUTINE_NAME_BYTES, "bytes")
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a routine.", hint="Use letters, digits, _ and -, as in sales."
        )


def _first(routine: Routine, now: float) -> float | None:
    if routine.cron is None:
        return None
    if (due := Schedule(routine.cron, routine.zone).after(now)) is None:
        raise InputError(f"{routine.cron!r} never comes.")
    return now if routine.watch else due  # the files that are there already do not wait


def _full(folder: str | None) -> str | None:
    return folder and os.path.abspath(os.path.expanduser(folder))  # noqa: PTH100, PTH111


def _check_no_circle(routine: Routine, others: Sequence[Routine]) -> None:
    """Only the top of a folder is watched, so a subfolder for the results feeds nothing."""
    reached = [routine]
    for feeder in reached:
        fed = [item for item in (routine, *others) if _same_folder(feeder.out, item.watch)]
        if routine in fed:
            through = "" if feeder is routine else f", through {feeder.name}"
            raise InputError(
                f"{routine.name} would be given its own results{through}.",
                hint=f"Give --out another folder, such as {Path(routine.watch or '', 'results')}.",
                advice=Advice.MOVE_RESULTS,
            )
        reached += [item for item in fed if item not in reached]


def _same_folder(one: str | None, other: str | None) -> bool:
    try:
        return bool(one and other and Path(one).samefile(other))
    except OSError:
        return one == other


def _make_folders(routine: Routine, makes_watched: bool) -> None:
    if routine.watch and makes_watched:
        _make(routine.watch)
    if routine.watch and not (os.path.isdir(routine.watch) and os.access(routine.watch, os.R_OK)):  # noqa: PTH112
        raise InputError(f"{routine.watch} is not a folder that can be watched.", hint="Make it first.")
    if routine.out:
        _make(routine.out)


def _make(folder: str) -> None:
    with trying_to(f"make the folder {folder}"):
        Path(folder).mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder} is not a folder that you may write in.")


def _is_named(item: Occurrence, file: str) -> bool:
    return item.file is not None and (file == Path(item.file).name or _full(file) == item.file)
