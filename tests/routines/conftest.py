import json
from pathlib import Path

import pytest

from functionz.routines.ticking import tick as tick_at

TOTAL = """
def total(path: str, factor: int = 1) -> list:
    if 7 in (numbers := [int(line) for line in open(path).read().split()[1:]]):
        raise ValueError("unlucky")
    return [{"total": factor * sum(numbers)}]
"""


@pytest.fixture
def routine(cli):
    """`routine("show", "sums")` is that command's JSON."""

    def run(*arguments, code=0):
        done = cli("routine", *arguments, "--json")
        assert done.code == code, done.err
        return json.loads(done.out)

    return run


@pytest.fixture
def inbox(fz):
    """A folder, and the function `total` for its files."""
    fz.add_function("total", code=TOTAL)
    Path("inbox").mkdir()
    return Path("inbox").absolute()


@pytest.fixture
def sums(routine, inbox):
    """Adds the routine `sums`, which takes a file as whole at once."""
    return lambda *flags: routine(
        "add", "sums", "total", "--watch", "inbox", "-o", "out", "--settle", 0, *flags
    )


@pytest.fixture
def tick(fz):
    """Ticks, now or at another time, and gives the status of each file or time."""

    def run(now=None):
        worked = tick_at(fz.host.database, lambda: fz, now and now.timestamp())
        return {Path(item.file).name if item.file else item.moment: item.status for item in worked}

    return run


@pytest.fixture
def saved():
    """The words in each file of a folder."""
    return lambda folder="out": {
        file.name: file.read_text("utf-8-sig").split() for file in Path(folder).iterdir()
    }
