"""Linting 1,000 configs in one command, against loading them with PyYAML in one command.

python -m benchmarks.lint [DATA/configs]

Our own configs are copies of examples/agents, each with another name and prompt. With a folder of other
frameworks' files, 1,000 copies of those are timed too. Every time includes starting Python.
"""

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import ms, report, side_by_side

COUNT = 1000
LOAD = """
import sys, yaml
for name in sys.argv[2:]:
    with open(name, "rb") as file:
        yaml.load(file, getattr(yaml, sys.argv[1]))
"""


def compare(what: str, samples: list[Path], rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for number, sample in zip(range(COUNT), itertools.cycle(samples)):
            text = sample.read_text("utf-8").replace("agentId: ", f"agentId: n{number}_")
            text = text.replace("rompt: ", f"rompt: Case {number}. ").replace("> 20", f"> {number}")
            files.append(Path(folder, f"{number}{sample.suffix}"))
            files[-1].write_text(text, "utf-8")

        def run(*arguments: str) -> bytes:
            return subprocess.run(
                [sys.executable, *arguments, *files], check=True, capture_output=True
            ).stdout

        findings = json.loads(run("-m", "functionz", "lint", "--json"))
        assert sum(finding["rule"] == "L000" for finding in findings) == COUNT
        seconds = side_by_side(
            {
                "lint": lambda: run("-m", "functionz", "lint"),
                "safe_load": lambda: run("-c", LOAD, "SafeLoader"),
                "its C loader": lambda: run("-c", LOAD, "CSafeLoader"),
            },
            rounds=rounds,
        )
    for loader, target in (("safe_load", 3), ("its C loader", None)):
        note = f"{ms(seconds['lint'])} against {ms(seconds[loader])}"
        report(
            f"Lint {what} / PyYAML, {loader}", seconds["lint"] / seconds[loader], at_most=target, note=note
        )


def main() -> None:
    compare("1,000 of our configs", sorted((Path(__file__).parents[1] / "examples/agents").glob("*.yml")), 5)
    for folder in sys.argv[1:]:
        found = sorted(path for path in Path(folder).rglob("*") if path.suffix in (".yml", ".yaml", ".json"))
        compare("1,000 of other frameworks'", found, 1)


if __name__ == "__main__":
    main()
