"""What pandas and NumPy objects arrive as."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

from functionz.core import values

DAY, NOON = dt.date(2024, 1, 31), dt.datetime(2024, 1, 31, 12)
SALES = pd.DataFrame({"city": ["Oslo", "Rome", "Oslo"], "year": [2023, 2023, 2024], "sold": [1, 20, 3]})
BY_CITY = SALES.groupby("city")

CASES = {
    "a filter's index": (SALES[SALES.sold > 5], [{"city": "Rome", "year": 2023, "sold": 20}]),
    "a group's index": (BY_CITY[["sold"]].sum(), [{"city": "Oslo", "sold": 4}, {"city": "Rome", "sold": 20}]),
    "named integers": (SALES.groupby("year").sold.sum(), {2023: 21, 2024: 3}),
    "unnamed labels": (SALES[["sold"]].agg(["max"]), [{"index": "max", "sold": 20}]),
    "an index that is a column": (SALES[["city"]][:1].set_index("city", drop=False), [{"city": "Oslo"}]),
    "two levels of columns": (
        BY_CITY.agg({"sold": ["min", "max"]}).reset_index()[:1],
        [{"city": "Oslo", "sold_min": 1, "sold_max": 3}],
    ),
    "a pivot": (
        SALES.pivot(index="city", columns="year", values="sold")[1:],
        [{"city": "Rome", "2023": 20.0, "2024": None}],
    ),
    "names that repeat": (
        pd.DataFrame([[1, 2, 3]], columns=["a", "a", "a_2"]),
        [{"a": 1, "a_3": 2, "a_2": 3}],
    ),
    "no rows": (SALES[:0], []),
    "a sorted column": (SALES.sold.sort_values(), [1, 3, 20]),
    "two levels of labels": (SALES[:1].groupby(["city", "year"]).sold.sum(), {("Oslo", 2023): 1}),
    "row numbers under labels": (BY_CITY.sold.nlargest(1), {"Oslo": 3, "Rome": 20}),
    "labels that repeat": (
        SALES.set_index("city").sold[::2],
        [{"city": "Oslo", "sold": 1}, {"city": "Oslo", "sold": 3}],
    ),
    "midnights": (pd.Series(pd.to_datetime([DAY, None])), [DAY, None]),
    "times": (pd.Series([NOON, pd.Timestamp(DAY), pd.NaT]), [NOON, dt.datetime(2024, 1, 31), None]),
    "a zone": (pd.Series([NOON]).dt.tz_localize("UTC"), [NOON.replace(tzinfo=dt.UTC)]),
    "days as labels": (pd.Series([1], pd.to_datetime([DAY])), {DAY: 1}),
    "missing cells": (
        [pd.Series([1, None], dtype=kind) for kind in ("Int64", "float64", "category", "object")],
        [[1, None], [1.0, None], [1, None], [1, None]],
    ),
    "bins": (pd.cut(SALES.sold, [0, 5, 50]).value_counts(), {"(0, 5]": 2, "(5, 50]": 1}),
    "arrays": (
        [SALES.city.unique(), SALES.columns[:1], pd.Categorical(["a"])],
        [["Oslo", "Rome"], ["city"], ["a"]],
    ),
    "scalars": (
        (
            pd.NA,
            pd.NaT,
            pd.Timestamp(NOON),
            pd.Timedelta(hours=1),
            np.datetime64(NOON, "ns"),
            np.longdouble(2),
        ),
        (None, None, NOON, dt.timedelta(hours=1), NOON, 2.0),
    ),
    "keys": (
        {pd.Period("2024-01"): {np.int64(1): np.True_}, pd.NaT: 0, pd.Timestamp(NOON): np.float32(0.5)},
        {"2024-01": {1: True}, None: 0, NOON: 0.5},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_it_arrives_as_plain_data(case):
    given, expected = CASES[case]
    arrived = values.loads(values.dumps(given))
    assert arrived == expected
    assert values.plain(arrived) == values.plain(expected)
    assert "pandas" not in repr(arrived) and "np." not in repr(arrived)
