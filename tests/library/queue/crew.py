"""Real worker processes, and waiting for what they do."""

import os
import subprocess
import sys
import time
from pathlib import Path


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


class Crew:
    """Starts workers in a folder of their own, where the caller's relative paths mean nothing."""

    def __init__(self, folder, environment):
        self._folder, self.processes = Path(folder), []
        self._environment = {"PYTHONPATH": str(Path(__file__).parents[3]), **environment}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()

    def start(self, *flags, count=1, **environment):
        """Gives the first of them, once all are taking runs."""
        command = [sys.executable, "-m", "functionz", "worker", *map(str, flags)]
        settings = {**os.environ, **self._environment, **environment}
        for _ in range(count):
            with self._log(len(self.processes)).open("wb") as log:
                self.processes.append(subprocess.Popen(command, env=settings, cwd=self._folder, stderr=log))
        new = self.processes[-count:]
        until(lambda: all("Taking runs" in self.said(item) or item.poll() is not None for item in new))
        return new[0]

    def said(self, process=None):
        numbers = [self.processes.index(process)] if process else range(len(self.processes))
        return "".join(self._log(number).read_text() for number in numbers)

    def _log(self, number):
        return self._folder / f"worker-{number}.log"
