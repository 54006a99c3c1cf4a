"""`functionz lint`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from functionz.agents.config import linting
from functionz.agents.config.findings import Severity
from functionz.agents.config.schema import json_schema
from functionz.cli import console
from functionz.core.text import printable


def lint(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Configs, or folders to search for .yml and .yaml files.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on a warning too.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Leave out the INFO findings.")] = False,
    schema: Annotated[bool, typer.Option("--schema", help="Print the JSON Schema for editors.")] = False,
    as_json: console.AsJson = False,
) -> None:
    """Check agent configs without running them: ours, CrewAI's, AutoGen's, Dify's and LangChain's.

    functionz lint agent.yml

    functionz lint --schema > agent.schema.json
    """
    if schema:
        return console.result_json(json_schema())
    if not files:
        raise typer.BadParameter("Name at least one file or folder.")
    paths = [path for given in files for path in _configs(given)]
    findings = linting.lint(*paths)
    counts = Counter(finding.level for finding in findings)
    shown = [finding for finding in findings if not (quiet and finding.level is Severity.INFO)]
    if as_json:
        console.result_json([finding.to_dict() for finding in shown])
    else:
        print(
            "".join(printable(str(finding).replace("\n", " ")) + "\n" for finding in shown),
            end="",
            flush=True,
        )
        totals = {"file": len(paths), "error": counts[Severity.ERROR], "warning": counts[Severity.WARN]}
        console.say(", ".join(f"{count:,} {what}{'s' * (count != 1)}" for what, count in totals.items()))
    if counts[Severity.ERROR] or (strict and counts[Severity.WARN]):
        raise typer.Exit(1)


def _configs(path: Path) -> list[Path]:
    """A folder without any stands for itself, so that it is reported rather than passed."""
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if file.suffix.lower() in (".yml", ".yaml"))
    visible = (file for file in found if not any(part[0] == "." for part in file.relative_to(path).parts))
    return sorted(visible) or [path]
