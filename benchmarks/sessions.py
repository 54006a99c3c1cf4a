"""A turn with one tool call, here and in yaoagent 0.1.0, against an instant server on loopback.

    python -m venv YAO && YAO/bin/pip install yaoagent==0.1.0
    python -m benchmarks.sessions YAO/bin/python

Both run the same program but for its import line, each in a process of its own, and take turns. Ours also
stores every run before it returns, which is checked at the end. Our requests are always streamed;
yaoagent's only in `stream_response`.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.measure import ms, report, side_by_side
from functionz import Functionz, ToolCall
from tests.model_server import ModelServer

TURNS, ROUNDS = 20, 21
ANSWER = "It is 4 degrees in Oslo."
PROGRAM = """
import asyncio, sys, time
from typing import Annotated
from {package} import *

class Weather(Tool):
    name: str = "weather"
    description: str = "Look up the weather."
    def call(self, city: Annotated[str, "The city's name."]) -> str:
        return "4 degrees in " + city

class Forecaster(DynamicInstructions):
    def body(self, session):
        yield Instructions("You forecast the weather.")
        yield Weather()

async def respond(session, prompt):
    return await session.respond(prompt)

async def stream_response(session, prompt):
    return "".join([piece async for piece in session.stream_response(prompt)])

async def main(url, expected, method):
    config = LLMConfig(api_base_url=url, model_name="instant", api_key_env_name="INSTANT_KEY")
    for line in sys.stdin:
        began = time.process_time()
        for _ in range(int(line)):
            session = LanguageModelSession(Forecaster(), llm_config=config)
            answer = await globals()[method](session, "How warm is Oslo?")
            assert answer == expected and len(session.history) == 4
        print(time.process_time() - began, flush=True)

asyncio.run(main(*sys.argv[1:]))
"""


class Contender:
    """A process that takes `TURNS` turns each time it is called."""

    def __init__(self, python: str, package: str, url: str, home: str, method: str) -> None:
        self.package = package
        self.cpu: list[float] = []
        environment = {name: value for name, value in os.environ.items() if not name.startswith("FUNCTIONZ_")}
        self.process = subprocess.Popen(
            [python, "-c", PROGRAM.format(package=package), url, ANSWER, method],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**environment, "FUNCTIONZ_HOME": home, "INSTANT_KEY": "none", "NO_PROXY": "127.0.0.1"},
        )

    def __call__(self) -> None:
        print(TURNS, file=self.process.stdin, flush=True)
        if not (seconds := self.process.stdout.readline()):
            raise SystemExit(f"The {self.package} process stopped.")
        self.cpu.append(float(seconds) / TURNS)


def instant(body: dict) -> str | ToolCall:
    return ANSWER if body["messages"][-1]["role"] == "tool" else ToolCall("weather", {"city": "Oslo"})


def compare(baseline: str, method: str) -> None:
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        url = stack.enter_context(ModelServer(default=instant)).url
        ours = Contender(sys.executable, "functionz.sessions", url, home, method)
        stack.enter_context(ours.process)
        theirs = Contender(baseline, "yaoagent", url, home, method)
        stack.enter_context(theirs.process)
        seconds = side_by_side({"ours": ours, "theirs": theirs}, rounds=ROUNDS)
        with Functionz(Path(home, "library.db")) as library:
            logged = len(library.host.runs.recent(None, status="ok"))
    mine, other = seconds["ours"] / TURNS, seconds["theirs"] / TURNS
    report(f"{method}, one tool call / yaoagent", mine / other, at_most=1.2, note=f"{ms(mine)}, {ms(other)}")
    mine, other = (sorted(side.cpu)[len(side.cpu) // 2] for side in (ours, theirs))
    report("  its CPU time / yaoagent", mine / other, note=f"{ms(mine)}, {ms(other)}")
    report("  share of our turns that are in the log", logged / (TURNS * len(ours.cpu)), at_least=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python", help="the interpreter of an environment that has yaoagent==0.1.0")
    baseline = parser.parse_args().python
    for method in ("respond", "stream_response"):
        compare(baseline, method)


if __name__ == "__main__":
    main()
