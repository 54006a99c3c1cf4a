"""Functions for test_typed_arguments. Those named `plain_...` were written for release 0.1's plain data."""

import json
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import TypedDict

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

RATES = {"a": 1, "b": 2}


class C(Enum):
    A = "a"
    B = "b"


@dataclass
class Point:
    x: int
    y: int = 7


class Order(BaseModel):
    unit_price: Decimal = Field(alias="unitPrice")
    places: list[Point] = []
    kind: C = C.B


@dataclass
class Sample:
    values: np.ndarray
    size: int = field(init=False, default=0)


class Event(TypedDict):
    day: date
    count: int


def _x_of(point):
    return point["x"]


def plain_subscript(p: Point):
    return p["x"]


def plain_helper(points: list[Point]):
    return [_x_of(p) for p in points]


def plain_sorted(points: dict[str, Point]):
    return sorted(points.values(), key=lambda p: p.get("x"))


def plain_by_hand(p: Point):
    if isinstance(p, dict):
        p = Point(**p)
    return p.y


def plain_json(orders: list[Order]):
    return json.dumps({"orders": orders})


def plain_equal(c: C):
    return c == "a"


def plain_value(c: C):
    return c == C.A.value


def plain_lookup(c: C):
    return RATES[c]


def plain_text(c: C):
    return f"kind {c}"


def plain_filter(rows: list[dict], c: C):
    return [row for row in rows if row["kind"] == c]


def plain_sum(prices: list[Decimal]):
    total = 0.0
    for price in prices:
        total += price
    return total


def plain_rate(price: Decimal, other: Decimal, rate: float):
    return price * rate + other


def plain_append(t: tuple, s: set):
    t.append(s[0])
    return t


def plain_dates(days: list[dict[str, date]]):
    return [item["on"].split("/") for item in days]


def plain_parsed(event: Event, c: C):
    return date.fromisoformat(event["day"]).month, C[c].value


def plain_rows(df: pd.DataFrame):
    return sum(row["n"] for row in df)


def plain_empty(a: np.ndarray):
    return a[0] if a else None


def plain_caller():
    return [row["n"] for row in load(1)] + load(2)


def lax(a: int, b: float, c: list[int], d: tuple[int, ...], e: date | int):
    return repr((a, b, c, d, e))


def is_a(c: C):
    return [c == C.A, f"{c}"]


def double(a: np.ndarray):
    return a * 2


def add(a: Decimal, b: Decimal):
    return a + b


def shown(
    p: Point = None,
    nested: dict[str, list[Point | None]] | None = None,
    order: Order | None = None,
    day: date | None = None,
    pairs: set[tuple[C, Path]] | None = None,
    event: Event | None = None,
    sample: Sample | None = None,
    *more: Decimal,
):
    return " ".join(repr(item) for item in (p, nested, order, day, pairs, event, sample, *more) if item)


def load(least: int) -> pd.DataFrame:
    frame = pd.DataFrame({"n": [1, 2], "day": pd.to_datetime(["2026-01-31", "2026-02-01"])})
    return frame[frame["n"] >= least]


def months(df: pd.DataFrame, weights: pd.Series):
    return [df["day"].dt.month.tolist() if len(df) else list(df.columns), weights.idxmax()]


def report():
    frame = load(1)
    return [months(part, frame.set_index("n")["day"]) for part in (frame[frame["n"] > 1], load(3))]
