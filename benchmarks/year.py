"""A year of routines on a simulated clock: `python -m benchmarks.year [DAYS]`.

Half of the 50 routines have a daily schedule, in zones that change their clocks, and half watch a folder that
gets a file or two a day. One long-lived process ticks. Now and then another one ticks first, and is killed.
SIGTERM ends it after the day that it is in, with the figures so far.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import functionz
from benchmarks.measure import ms, report, side_by_side
from functionz.library.file_calls import StandingCall
from functionz.routines.editing import Routines
from functionz.routines.ticking import tick
from functionz.storage.routines import Routine

START = datetime(2041, 1, 1, 0, 1, tzinfo=UTC)
ZONES = ("Europe/Berlin", "America/New_York", "Australia/Sydney", "Asia/Kolkata", "UTC")
EACH_KIND, TICKS_A_DAY, KILL_EVERY_DAYS, CHANGED = 25, 2, 14, 0.2
DOOMED = "from tests.routines.killing import *; sys.exit(not was_killed(doomed_tick({}, {})))"


class Year:
    def __init__(self, library: functionz.Functionz, root: Path) -> None:
        self.library, self.root, self.chance = library, root, random.Random(0)
        self.contents = self.changes = self.kills = 0
        library.add_function("stamp", code="def stamp(): return 'ran'")
        library.add_function("copy", code="def copy(path): return open(path).read()")
        routines = Routines(library.host)
        for n in range(EACH_KIND):
            (folder := root / f"in{n}").mkdir()
            timed = {"cron": f"30 {n % 24} * * *", "zone": ZONES[n % len(ZONES)]}
            for routine in (
                Routine(f"timed{n}", "stamp", 1, vars(StandingCall()), str(root / f"timed{n}"), **timed),
                Routine(
                    f"files{n}",
                    "copy",
                    1,
                    vars(StandingCall(parameter="path")),
                    str(root / f"out{n}"),
                    watch=str(folder),
                    settle=0,
                ),
            ):
                routines.add(routine, now=START.timestamp())

    def live(self, day: int) -> None:
        for n in range(EACH_KIND):
            changed = [self.chance.randrange(day)] if day and self.chance.random() < CHANGED else []
            self.changes += len(changed)
            for name in (day, *changed):
                self.contents += 1
                (self.root / f"in{n}" / f"{name}.txt").write_text(str(self.contents))
        for part in range(1, TICKS_A_DAY + 1):
            now = (START + timedelta(day + part / TICKS_A_DAY)).timestamp()
            if part == 1 and day % KILL_EVERY_DAYS == 1:
                self.kills += not python(
                    "-c", DOOMED.format(self.chance.randrange(40, 900), now), check=False
                )
            tick(self.library.host.database, lambda: self.library, now)

    def faults(self, days: int) -> tuple[int, int, int]:
        """How many results there should be, are missing, and are too many. The calendar says, not cron."""
        wanted = Counter(map(str, range(1, self.contents + 1)))
        found = Counter(file.read_text().strip() for file in self.root.glob("out*/*"))
        for n in range(EACH_KIND):
            zone = ZoneInfo(ZONES[n % len(ZONES)])
            for day in range(-1, days + 2):
                at = (START + timedelta(day)).replace(hour=n % 24, minute=30, tzinfo=zone)
                if START.timestamp() < at.timestamp() <= (START + timedelta(days)).timestamp():
                    wanted[f"timed{n}-{at:%Y-%m-%d}"] += 1
        found.update("-".join(file.name.split("-")[:4]) for file in self.root.glob("timed*/*"))
        return wanted.total(), (wanted - found).total(), (found - wanted).total()


def python(*arguments: str, check: bool = True) -> int:
    return subprocess.run([sys.executable, *arguments], check=check).returncode


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def main(days: int = 365) -> None:
    enough = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: enough.set())
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FUNCTIONZ_HOME"] = f"{folder}/home"
        with functionz.Functionz() as library:
            year, memory, began = Year(library, Path(folder)), [], time.monotonic()
            for day in range(days):
                year.live(day)
                memory.append(resident_mb())
                if day % 30 == 0:
                    print(
                        f"day {day}: {memory[-1]:.0f} MB, {time.monotonic() - began:.0f} s", file=sys.stderr
                    )
                if enough.is_set():
                    break
            wanted, lost, doubled = year.faults(days := len(memory))
            runs = Counter(run.status for run in library.host.runs.recent(None))
            taken_over = sum(item.setbacks > 0 for item in Routines(library.host).occurrences.find())
        note = f"{year.changes:,} changed files, {year.kills} kills, {taken_over} runs taken over"
        report(f"Runs in {days} days", runs.total(), note=note)
        report("Results lost", lost, at_most=0, note=f"of {wanted:,}")
        report("Results doubled, or drafts left", doubled, at_most=0)
        report(
            "Runs in the log that are too many, too few or not ok",
            abs(runs["ok"] - wanted) + runs.total() - runs["ok"],
            at_most=0,
        )
        early, late = memory[days // 10], memory[-1]
        report(
            "Memory at the end / after a tenth",
            late / early,
            at_most=1.1,
            note=f"{late:.0f} MB against {early:.0f} MB",
        )
        # The real clock is years behind the simulated one, so no schedule is due. Every file is still there.
        times = side_by_side(
            {
                "sqlalchemy": lambda: python("-c", "import sqlalchemy"),
                "tick": lambda: python("-m", "functionz", "routine", "tick"),
            },
            rounds=9,
        )
    note = f"{ms(times['tick'])} against {ms(times['sqlalchemy'])}, with {days * EACH_KIND:,} files watched"
    report(
        "A tick with nothing due / import sqlalchemy",
        times["tick"] / times["sqlalchemy"],
        at_most=3,
        note=note,
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
