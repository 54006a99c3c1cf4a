"""Does the sandbox run ordinary Python? Each HumanEval solution is stored, then run against its own tests.

python -m benchmarks.programs DATA/programs
"""

from __future__ import annotations

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.measure import report
from functionz import FunctionError, Functionz, FunctionzError
from functionz.core.text import read_text


def passes(fz: Functionz, task: dict[str, str], policy: str, body: str) -> bool:
    """The tests are a function of their own, so that every call and result crosses the host."""
    entry = task["entry_point"]
    tests = f"{task['test']}\ndef judge():\n    check(func.{entry})\n    return True"
    # Some tests call the prompt's helpers, or the solution itself for what they expect.
    tests = f"{task['prompt']}{task['canonical_solution']}\n{tests}"
    fz.add_function(entry, code=task["prompt"] + body, policy=policy)
    fz.add_function("judge", code=tests, policy=policy)
    return fz.execute_function("judge") is True


def count(tasks: list[dict[str, str]], policy: str, level: str) -> int:
    passed = 0
    with tempfile.TemporaryDirectory() as home:
        fz = Functionz(Path(home, "library.db"), settings={"FUNCTIONZ_ISOLATION": level})
        with fz:
            try:
                passes(fz, tasks[0], policy, "    return None")
                raise SystemExit("A wrong solution passed its tests.")
            except FunctionError:
                pass
            for task in tasks:
                try:
                    passed += passes(fz, task, policy, task["canonical_solution"])
                except FunctionzError as error:
                    print(f"  {task['task_id']}: {error.explain()}")
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    lines = read_text(parser.parse_args().data / "humaneval.jsonl").splitlines()
    tasks = [json.loads(line) for line in lines if line.strip()]
    report(
        "Programs that pass under the default policy", count(tasks, "default", "auto"), at_least=len(tasks)
    )
    report("Under the strict policy", count(tasks, "strict", "auto"))
    report("Where the kernel does not confine", count(tasks, "default", "process"))


if __name__ == "__main__":
    main()
