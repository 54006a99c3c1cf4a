"""Whether the library pays: its growth, how often it is reused, and the tokens that saves."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from flask import Blueprint, Response

from functionz.dashboard.inputs import queries
from functionz.dashboard.showing.rendering import render
from functionz.dashboard.site import Site
from functionz.storage.savings import Use, savings

routes = Blueprint("overview", __name__)

_TOP = 4
_SPENDERS = {"ask": "Requests", "correct": "Corrections", "self_build": "Personas", "chat": "Chats"}


@dataclass(frozen=True)
class Chart:
    values: list[float | None]
    """One a day. `None` is a day with nothing to measure."""
    top: float
    """Of the axis: a round number, as is its half."""

    @classmethod
    def of(cls, values: list[float | None]) -> Chart:
        most = max([2, *filter(None, values)])
        unit = 10 ** math.floor(math.log10(most / 2))
        return cls(values, next(2 * step * unit for step in (1, 2, 3, 4, 5, 10) if 2 * step * unit >= most))


@routes.get("/overview")
def show() -> Response:
    site, length = Site.current(), queries.number("days", 30, 2, 365)
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    days = [today - timedelta(back) for back in reversed(range(length))]
    saved, births = savings(site.host.database), site.shelves.birth_times()
    uses = [saved.by_day.get(day.date().isoformat(), Use()) for day in days]
    spent = Counter[str]()
    for day in days:
        for op, tokens in saved.spent.get(day.date().isoformat(), {}).items():
            spent[_SPENDERS.get(op, "Functions and agents")] += tokens
    return render(
        "overview",
        days=days,
        period=sum(uses, Use()),
        spent=(+spent).most_common(),
        ever=saved.total,
        spending=Chart.of([use.tokens for use in uses]),
        size=len(births),
        added=len(births) - bisect_left(births, days[0].timestamp()),
        growth=Chart.of([bisect_left(births, (day + timedelta(1)).timestamp()) for day in days]),
        reuse=Chart([100 * use.reuse_rate if use.built + use.reused else None for use in uses], 100),
        tokens=Chart.of([use.tokens_saved for use in uses]),
        evidence=site.shelves.evidence(),
        most_reused=[item for item in saved.by_function.items() if item[1].reused][:_TOP],
    )
