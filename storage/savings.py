"""What was spent and what reuse has saved, counted from the log."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime

import sqlalchemy as sa

from functionz.storage.database import Database
from functionz.storage.tables import SPENDING, runs

_DAY = 86400


@dataclass(frozen=True)
class Use:
    """Requests, by how they ended, and what was spent."""

    built: int = 0
    reused: int = 0
    answered: int = 0
    failed: int = 0
    reused_free: int = 0
    """Of the reused, those that made no model call."""
    model_calls: int = 0
    tokens: int = 0
    """For a function, by the requests that it answered. For a day or in total, by runs of every kind."""
    tokens_saved: int = 0
    """For each reuse, what building its function cost, less what the reuse cost. A function whose build is
    not in the log, such as a person's own, saves nothing here."""

    @property
    def requests(self) -> int:
        return self.built + self.reused + self.answered + self.failed

    @property
    def reuse_rate(self) -> float:
        """Of the requests that a function answered."""
        return self.reused / (self.built + self.reused) if self.reused else 0.0

    def __add__(self, other: Use) -> Use:
        return Use(*(getattr(self, item.name) + getattr(other, item.name) for item in fields(self)))


@dataclass(frozen=True)
class Savings:
    total: Use = Use()
    by_function: dict[str, Use] = field(default_factory=dict)
    """Most reused first."""
    by_day: dict[str, Use] = field(default_factory=dict)
    """By ISO date in UTC, oldest first."""
    spent: dict[str, Counter[str]] = field(default_factory=dict)
    """Each day's tokens, by the `op` of the run that spent them."""


def savings(database: Database) -> Savings:
    day = sa.cast(runs.c.started - 0.5 * (not database.is_sqlite), sa.BigInteger) // _DAY  # PostgreSQL rounds
    finished = (runs.c.name == "ask") & (runs.c.op == "ask") & runs.c.status.in_(("ok", "failed"))
    rows = (
        sa.select(day.label("day"), runs.c.record, runs.c.outcome, runs.c.model_calls, runs.c.tokens)
        .where(finished)
        .subquery()
    )
    keys = (rows.c.day, rows.c.record, rows.c.outcome)
    free = sa.func.sum(sa.case((rows.c.model_calls == 0, 1), else_=0))
    totals = (sa.func.count(), free, sa.func.sum(rows.c.model_calls), sa.func.sum(rows.c.tokens))
    paid = (
        sa.select(day.label("day"), *runs.c["op", "model_calls", "tokens"])
        .where(sa.text(SPENDING))
        .subquery()
    )
    spending = sa.select(paid.c.day, paid.c.op, sa.func.sum(paid.c.model_calls), sa.func.sum(paid.c.tokens))
    with database.read() as connection:
        bills = connection.execute(spending.group_by(paid.c.day, paid.c.op)).all()
        groups = connection.execute(sa.select(*keys, *totals).group_by(*keys).order_by(rows.c.day)).all()
    cost = {
        name: int(tokens) // count for _, name, outcome, count, _, _, tokens in groups if outcome == "built"
    }
    by_function: dict[str, Use] = defaultdict(Use)
    by_day: dict[str, Use] = defaultdict(Use)
    for number, name, outcome, count, without_model, calls, tokens in groups:
        use = Use(**{outcome or "failed": count}, model_calls=int(calls), tokens=int(tokens))
        if outcome == "reused":
            saved = cost[name] * count - use.tokens if name in cost else 0
            use += Use(reused_free=int(without_model), tokens_saved=saved)
        by_day[_date(number)] += replace(use, model_calls=0, tokens=0)  # which the bills count
        if name is not None:
            by_function[name] += use
    spent: dict[str, Counter[str]] = defaultdict(Counter)
    for number, op, calls, tokens in bills:
        by_day[_date(number)] += Use(model_calls=int(calls), tokens=int(tokens))
        spent[_date(number)][op] = int(tokens)
    ranked = sorted(by_function.items(), key=lambda item: (-item[1].reused, item[0]))
    return Savings(sum(by_day.values(), Use()), dict(ranked), dict(sorted(by_day.items())), dict(spent))


def _date(day: int) -> str:
    return datetime.fromtimestamp(int(day) * _DAY, UTC).date().isoformat()
