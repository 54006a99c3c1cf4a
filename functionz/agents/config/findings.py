"""What lint finds: every rule with its level, and the checks that all frameworks share."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from functionz.core.errors import ConfigError


class Severity(StrEnum):
    ERROR = "ERROR"
    WARN = "WARN"
    INFO = "INFO"


_RULES = {
    Severity.ERROR: "S000 S001 S002 S003 S004 S005 S006 S007 S008 S010 S012 "
    "L001 L002 L003 L004a L005 L006 L021 L023",
    Severity.WARN: "S009 S011 S013 S014 S015 L004b L007 L008 L009 L010 L011 L012 L013 "
    "L017 L018 L020 L022 L024 L025",
    Severity.INFO: "L000 L004c L004d L014 L015 L016 L019 L026",
}
LEVELS = {rule: level for level, rules in _RULES.items() for rule in rules.split()}

_HOT = 1.5
_COSTLY_STEPS, _ENDLESS_STEPS = 50, 100
_MANY_RETRIES = 5


@dataclass(frozen=True)
class Finding:
    """One thing that a rule has to say about one line."""

    rule: str
    level: Severity
    message: str
    file: str
    line: int
    fix: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.level} {self.rule} {self.message} {self.fix}"

    def to_dict(self) -> dict[str, str | int]:
        return {**vars(self), "level": self.level.value}


class SchemaError(ConfigError):
    """A config cannot be compiled. `findings` holds every reason."""

    def __init__(self, findings: list[Finding]) -> None:
        first, *others = findings
        more = f" `functionz lint` shows {len(others)} more." if others else ""
        super().__init__(
            f"{first.file}:{first.line}: {first.rule} {first.message}",
            hint=first.fix + more,
            findings=[finding.to_dict() for finding in findings],
        )
        self.findings = findings


@dataclass
class Report:
    """One file's findings, as they are made."""

    file: str
    _found: dict[Finding, None] = field(default_factory=dict)  # an aliased block is reported once

    def add(self, rule: str, line: int, message: str, fix: str, level: Severity | None = None) -> None:
        """`level` is for a framework in which the fault is less grave than the rule says."""
        self._found[Finding(rule, level or LEVELS[rule], message, self.file, line, fix)] = None

    def findings(self) -> list[Finding]:
        """In the order of the file."""
        return sorted(self._found, key=lambda found: (found.rule != "L000", found.line))

    def temperature(self, value: float, line: int) -> None:
        if value > _HOT:
            self.add("L007", line, f"A temperature of {value:g} makes replies erratic.", "Use 1 or less.")
        elif value == 0:
            message = "At temperature 0 the same input gives much the same reply."
            self.add("L014", line, message, "Raise it if you want variety.")

    def step_bound(self, key: str, steps: float, line: int) -> None:
        if steps == 0:
            self.add("L003", line, f"With {key} at 0 the agent can take no step.", "Set it to 1 or more.")
        fix = f"Lower it to {_COSTLY_STEPS} or less, or split the task."
        if steps > _COSTLY_STEPS:
            self.add("L010", line, f"{key} allows {steps:,.0f} steps a run, which can be costly.", fix)
        if steps > _ENDLESS_STEPS:
            self.add("L018", line, f"{key} is above {_ENDLESS_STEPS}, which is hardly a bound.", fix)

    def retries(self, key: str, count: float, line: int) -> None:
        if count > _MANY_RETRIES:
            message = f"{key} allows {count:,.0f} retries, each a whole new run."
            self.add("L012", line, message, f"Lower it to {_MANY_RETRIES} or less, and sharpen the prompt.")

    def remote(self, what: str, line: int) -> None:
        self.add("L026", line, f"It depends on {what}.", "Make sure that it can be reached where this runs.")
