"""Ticks that are killed: `python -m tests.routines.killing SEED KILLS`.

Each is forked from this process, which has done the importing. It dies just before a random one of its
statements, commits and steps in the file system.
"""

import os
import random
import signal
import sys
from itertools import count

import sqlalchemy as sa

import functionz.routines.working
from functionz.routines.ticking import tick

_FILE_STEPS = ("os.link", "os.mkdir", "os.rmdir", "shutil.copyfile", "os.rename")


def doomed_tick(steps, now=None):
    """Starts a tick that is killed at that step, unless it ends first. Gives its process."""
    if pid := os.fork():
        return pid
    try:
        library, taken = functionz.Functionz(), count()

        def step(*_):
            if next(taken) == steps:
                os.kill(os.getpid(), signal.SIGKILL)

        for event in ("before_cursor_execute", "commit"):
            sa.event.listen(library.host.database.engine, event, step)
        sys.addaudithook(lambda event, _: event in _FILE_STEPS and step())
        tick(library.host.database, lambda: library, now)
        os._exit(0)
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(1)


def was_killed(pid):
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code in (0, -signal.SIGKILL), code
    return code != 0


if __name__ == "__main__":
    chance, killed = random.Random(sys.argv[1]), 0
    for _ in range(int(sys.argv[2]) // 2):
        killed += sum(map(was_killed, [doomed_tick(chance.randrange(10, 250)) for _ in range(2)]))
    # A tick that waits for a takeover is short, and most draws fall past its end.
    for most in (100, 60, 40, 20, 20, 15):
        if killed < 3:
            killed += was_killed(doomed_tick(chance.randrange(5, most)))
    print(killed)
