"""What a page shows of a stored agent."""

from __future__ import annotations

from dataclasses import dataclass, field

from functionz.agents.config import stored_config
from functionz.agents.config.findings import Finding
from functionz.agents.config.linting import lint_text
from functionz.agents.config.outline import outline as outline_text
from functionz.core.errors import FunctionzError
from functionz.core.records import Record
from functionz.runtime.terms import lambda_text, load_term


@dataclass(frozen=True)
class Branch:
    text: str
    parts: list[Branch] = field(default_factory=list)


@dataclass(frozen=True)
class Outline:
    config: str | None
    """The file that it was made from, if any. Only that can be linted."""
    findings: list[Finding]
    tree: list[Branch] = field(default_factory=list)
    expression: str = ""
    problem: str = ""
    """Why it cannot be loaded."""


def outline(record: Record) -> Outline:
    config = stored_config(record)
    findings = [found for found in lint_text(config, record.name) if found.rule != "L000"] if config else []
    try:
        term = load_term(record.definition.body)
        return Outline(config, findings, _tree(outline_text(term)), lambda_text(term))
    except FunctionzError as error:
        return Outline(config, findings, problem=error.explain())


def _tree(indented: str) -> list[Branch]:
    levels: list[list[Branch]] = [[]]
    for line in indented.splitlines():
        if not line.startswith("# "):
            del levels[(len(line) - len(line.lstrip())) // 2 + 1 :]
            levels[-1].append(branch := Branch(line.strip()))
            levels.append(branch.parts)
    return levels[0]
