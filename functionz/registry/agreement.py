"""When a result counts as the expected one."""

from __future__ import annotations

import math
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

from functionz.core.values import plain


def agrees(actual: Any, expected: Any) -> bool:
    """Equal as data. An expected number stands for whatever rounds to it: 12.57 accepts 12.5664.

    That holds from two decimals on. 12.5 and 12 are taken as exact.
    """
    if _is_number(actual) and _is_number(expected):
        return _numbers_agree(actual, expected)
    if isinstance(actual, Mapping) and isinstance(expected, Mapping):
        got, wanted = ({str(plain(key)): item for key, item in side.items()} for side in (actual, expected))
        return got.keys() == wanted.keys() and all(agrees(got[key], wanted[key]) for key in wanted)
    if isinstance(actual, (set, frozenset)) and isinstance(expected, list):  # JSON has no sets
        return len(actual) == len(expected) and all(item in expected for item in plain(actual))
    if isinstance(actual, (list, tuple)) and isinstance(expected, (list, tuple)):
        return len(actual) == len(expected) and all(map(agrees, actual, expected))
    return isinstance(actual, bool) == isinstance(expected, bool) and bool(plain(actual) == plain(expected))


def _is_number(value: Any) -> bool:
    return isinstance(value, (Real, Decimal)) and not isinstance(value, bool)


def _numbers_agree(actual: Any, expected: Any) -> bool:
    if actual == expected or (isinstance(actual, int) and isinstance(expected, int)):
        return bool(actual == expected)
    try:
        got, wanted = float(actual), float(expected)
    except OverflowError:
        return False
    if not (math.isfinite(got) and math.isfinite(wanted)):
        return math.isnan(got) and math.isnan(wanted)
    decimals = -int(Decimal(repr(wanted)).as_tuple().exponent)
    # Only where enough digits are shown: 0.01 must not accept 0.014.
    rounded = decimals >= 2 and abs(wanted) * 10**decimals >= 100
    return math.isclose(got, wanted, rel_tol=1e-9, abs_tol=0.5000001 * 10**-decimals if rounded else 1e-12)
