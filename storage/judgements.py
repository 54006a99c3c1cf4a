"""What a model said of each item that stored code asked it about, so that none is paid for twice."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from functionz.storage.database import Database
from functionz.storage.tables import judgements, model_steps

_AT_ONCE = 500


@dataclass(frozen=True)
class ModelStep:
    """One question, as one model answers it."""

    id: str
    instruction: str
    returns: Any
    model: str


@dataclass(frozen=True)
class KeptStep(ModelStep):
    items: int
    latest: float


@dataclass(frozen=True)
class Judgement:
    item: str
    """Its beginning, for a person to know it by."""
    answer: Any


class JudgementStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def known(self, step: ModelStep, digests: Sequence[str]) -> dict[str, Any]:
        """The answers for those of the items that have one."""
        query = sa.select(judgements.c.digest, judgements.c.answer).where(judgements.c.step == step.id)
        parts = (digests[start : start + _AT_ONCE] for start in range(0, len(digests), _AT_ONCE))
        with self._database.read() as connection:
            return {
                row.digest: row.answer
                for part in parts
                for row in connection.execute(query.where(judgements.c.digest.in_(part)))
            }

    def keep(self, step: ModelStep, found: Mapping[str, Judgement]) -> None:
        """Of two runs that ask at once, the first one's answer stays. A read-only library keeps none."""
        if not found or self._database.unwritable:
            return
        rows = [
            {"step": step.id, "digest": digest, "created": time.time(), **vars(found[digest])}
            for digest in sorted(found)  # in one order, so that two writers cannot deadlock
        ]
        with self._database.write() as connection:
            connection.execute(self._database.insert(model_steps).on_conflict_do_nothing(), vars(step))
            connection.execute(self._database.insert(judgements).on_conflict_do_nothing(), rows)

    def steps(self) -> list[KeptStep]:
        """Latest first."""
        latest = sa.func.max(judgements.c.created)
        query = (
            sa.select(model_steps, sa.func.count(), latest)
            .join(judgements, judgements.c.step == model_steps.c.id)
            .group_by(*model_steps.c)
            .order_by(latest.desc())
        )
        with self._database.read() as connection:
            return [KeptStep(*row) for row in connection.execute(query)]

    def of(self, step: ModelStep) -> list[Judgement]:
        query = sa.select(judgements.c.item, judgements.c.answer).where(judgements.c.step == step.id)
        with self._database.read() as connection:
            return [Judgement(*row) for row in connection.execute(query.order_by(judgements.c.created))]

    def forget(self, steps: Sequence[ModelStep]) -> None:
        with self._database.write() as connection:
            for step in steps:
                connection.execute(judgements.delete().where(judgements.c.step == step.id))
                connection.execute(model_steps.delete().where(model_steps.c.id == step.id))
