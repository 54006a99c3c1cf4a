"""How time and memory grow with a job, and how quickly input past a limit is refused.

    python -m benchmarks.scaling [WORD]

Each job is done at a usual size and at ten times that. Ten is linear growth, and a hundred is quadratic.
Figures are the host's: processor time, and the peak of what Python allocates. WORD picks jobs by name.
"""

from __future__ import annotations

import contextlib
import gc
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import functionz
from benchmarks.measure import ms, report
from functionz.agents.config.commands.rules import assess
from functionz.builder.request.grounding import Grounding
from functionz.builder.request.literals import read_request
from functionz.builder.write.replies import read_reply
from functionz.core import limits, values
from functionz.core.errors import TooLarge
from functionz.core.source.analysis import analyse
from functionz.registry.files import file_drafts
from functionz.tables import read_table
from functionz.terms import Compose, Identity, Par, dump_term, load_term

Work = Callable[[], object]
_MOST_GROWTH = 20  # leaves room for sorting, caches and noise
_SHORTEST_SAMPLE = 0.05


@dataclass(frozen=True)
class Job:
    name: str
    usual: int
    prepare: Callable[[int], Work]
    """Makes the input of a size, which is not measured."""


def jobs(fz: functionz.Functionz, folder: Path) -> list[Job]:
    def request(unit: str) -> Callable[[int], Work]:
        return lambda size: partial(read_request, unit * (size // len(unit)))

    def grounding(items: Callable[[int], list[object]]) -> Callable[[int], Work]:
        def prepare(size: int) -> Work:
            reading = read_request("Sort " + " ".join(map(str, items(size))))
            return partial(Grounding.of, {"items": items(size)}, reading)

        return prepare

    def module(size: int) -> str:
        return "".join(f"def step_{n}(x: int) -> int:\n    return x + {n}\n\n\n" for n in range(size))

    def saved(suffix: str, text: str) -> Path:
        path = folder / f"{next(numbers)}{suffix}"
        path.write_text(text)
        return path

    def rows(size: int) -> list[dict[str, object]]:
        return [{"id": n, "name": f"item {n}", "price": n / 4} for n in range(size)]

    def csv(size: int) -> Path:
        return saved(".csv", "id,name,price\n" + "".join(f"{n},item {n},{n / 4}\n" for n in range(size)))

    def config(size: int) -> Path:
        steps = "".join(f"    - {{name: step{n}, prompt: Improve it.}}\n" for n in range(size))
        return saved(".yml", f"name: long\ntype: chain\nchain:\n  steps:\n{steps}")

    def wide(size: int) -> Par:
        return Par(*(Identity() for _ in range(size)))

    def deep(size: int) -> functionz.Term:
        term: functionz.Term = Identity()
        for _ in range(size):
            term = Compose(Identity(), Par(term))
        return term

    def passed(value: object) -> Work:
        return partial(fz.execute_function, "same", value)

    def stored(term: functionz.Term) -> Work:
        return lambda: load_term(dump_term(term))

    numbers = count()
    return [
        Job("request: prose, characters", 10_000, request("Take 15% of 1,200 and call it 'net'. ")),
        Job("request: open brackets", 10_000, request("[1 ")),
        Job("request: open quotes", 10_000, request(" 'a ‘b “c")),
        Job("request: digits and commas", 10_000, request("11,1")),
        Job("request: tracing numbers to it", 1000, grounding(lambda size: list(range(size)))),
        Job("request: tracing words to it", 1000, grounding(lambda size: [f"w{n}" for n in range(size)])),
        Job("reply: functions", 100, lambda size: partial(read_reply, module(size) + "step_0(1)\n" * size)),
        Job("source: one module, functions", 100, lambda size: partial(analyse, "step_0", module(size))),
        Job(
            "source: a file to add, functions",
            30,
            lambda size: partial(file_drafts, fz.host.registry, saved(".py", module(size))),
        ),
        Job("value: numbers through a call", 100_000, lambda size: passed(list(range(size)))),
        Job("value: rows through a call", 3000, lambda size: passed(rows(size))),
        Job("value: text through a call", 1_000_000, lambda size: passed("x" * size)),
        Job("term: running branches", 100, lambda size: partial(wide(size), "x")),
        Job("term: running steps", 100, lambda size: partial(Compose(*wide(size).branches), "x")),
        Job("term: running levels", 2, lambda size: partial(deep(size), "x")),
        Job("term: storing branches", 1000, lambda size: stored(wide(size))),
        Job("file: CSV rows", 3000, lambda size: partial(read_table, csv(size))),
        Job("file: config steps", 50, lambda size: partial(functionz.from_config, config(size))),
        Job("command: characters", 2000, lambda size: partial(assess, "ls -l | wc; " * (size // 12))),
    ]


def refusals(fz: functionz.Functionz, folder: Path) -> dict[str, Work]:
    huge = folder / "huge.csv"
    with huge.open("wb") as file:
        file.truncate(limits.DATA_FILE_BYTES + 1)
    aliases = folder / "aliases.yml"
    aliases.write_text(
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    )
    doubled: list[object] = ["x" * 1000]
    for _ in range(60):
        doubled = [doubled, doubled]
    return {
        "a request": partial(fz.ask, "x" * (limits.REQUEST_CHARS + 1)),
        "source": partial(fz.add_function, "f", code="#" * (limits.SOURCE_CHARS + 1)),
        "a text value": partial(fz.execute_function, "same", "x" * (limits.VALUE_BYTES + 1)),
        "a value that holds each part twice": partial(fz.execute_function, "same", doubled),
        "nested JSON": partial(values.loads, "[" * 1_000_000),
        "a data file": partial(read_table, huge),
        "a config of doubling aliases": partial(functionz.from_config, aliases),
    }


def seconds(work: Work) -> float:
    """The least processor time that `work` takes, in a few samples."""
    samples = []
    for _ in range(2):
        gc.collect()
        began, times = time.process_time(), 0
        while (spent := time.process_time() - began) < _SHORTEST_SAMPLE:
            work()
            times += 1
        samples.append(spent / times)
    return min(samples)


def peak_bytes(work: Work) -> int:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def refused(work: Work) -> None:
    with contextlib.suppress(TooLarge):
        work()
        raise AssertionError("It was not refused.")


def main(word: str = "") -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings = {"FUNCTIONZ_HOME": name, "FUNCTIONZ_EMBEDDER": "none"}
        with functionz.Functionz(folder / "library.db", functionz.ScriptedModel(), settings=settings) as fz:
            functionz.set_default_library(fz)
            fz.add_function("same", code="def same(x):\n    return x\n")
            for job in (job for job in jobs(fz, folder) if word in job.name):
                small, large = job.prepare(job.usual), job.prepare(10 * job.usual)
                small()
                quick, slow, little, much = *map(seconds, (small, large)), *map(peak_bytes, (small, large))
                what = f"{job.name}, {10 * job.usual:,} / {job.usual:,}"
                report(f"{what}: time", slow / quick, at_most=_MOST_GROWTH, note=ms(slow))
                report(f"{what}: memory", much / little, at_most=_MOST_GROWTH, note=f"{much / 2**20:.1f} MiB")
            for what, work in refusals(fz, folder).items():
                if word in (what := f"refusing {what}"):
                    report(f"{what}: seconds", seconds(partial(refused, work)), at_most=2)
                    report(f"{what}: MiB", peak_bytes(partial(refused, work)) / 2**20, at_most=256)


if __name__ == "__main__":
    main(*sys.argv[1:2])
