"""What a new process pays: `python -m benchmarks.startup`."""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import functionz
from benchmarks.measure import ms, report, side_by_side

REPLY = '''```python
def celsius_to_fahrenheit(celsius: float) -> float:
    """Convert Celsius to Fahrenheit."""
    return celsius * 9 / 5 + 32
```'''


def main() -> None:
    package = Path(functionz.__file__).parent
    for folder in (package, *(package / name for name in ("storage", "packs"))):
        compileall.compile_dir(folder, quiet=1)
    with tempfile.TemporaryDirectory() as home:
        os.environ["FUNCTIONZ_HOME"] = home
        with functionz.Functionz(model=functionz.ScriptedModel(REPLY)) as library:
            library.ask("Convert 37.5 degrees Celsius to Fahrenheit", effort="quick")

        def python(*arguments: str) -> str:
            return subprocess.run(
                [sys.executable, *arguments], check=True, capture_output=True, text=True
            ).stdout

        def ask() -> None:
            assert python("-m", "functionz", "ask", "Convert 100 degrees Celsius to Fahrenheit") == "212.0\n"

        times = side_by_side(
            {
                "sqlalchemy": lambda: python("-c", "import sqlalchemy"),
                "functionz": lambda: python("-c", "import functionz"),
                "ask": ask,
            }
        )
    base = times["sqlalchemy"]
    for what, name, target in (("import functionz", "functionz", 0.5), ("A same-wording ask", "ask", 2.5)):
        note = f"{ms(times[name])} against {ms(base)}"
        report(f"{what} / import sqlalchemy, whole processes", times[name] / base, at_most=target, note=note)


if __name__ == "__main__":
    main()
