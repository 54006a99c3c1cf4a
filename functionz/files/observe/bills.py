"""Observing whether a result has the largest amount of each document, as a list of invoices' totals does.

A supplier's new layout seldom breaks the code. More often it puts the net where the total was.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from functionz.core.values import dumps
from functionz.files.observe.observations import MOST_ITEMS, SeenInput
from functionz.files.observe.witness import Witness
from functionz.files.sources import name_of

# With two decimals, and no part of a date, a percentage or a longer number.
_AMOUNT = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:[.,'\u00a0\u202f]\d{3}){1,4}|\d{1,12})[.,]\d\d(?![.,]?\d| ?%)")
_NUMBER = re.compile(r"(?<![\d.])\d{1,15}(?:\.\d+)?")


def bills_of(witness: Witness, result: Any) -> Iterator[SeenInput]:
    """One for each parameter from which documents with amounts were read."""
    for key, documents in witness.documents.items():
        found = {name: _AMOUNT.findall(text) for name, text in documents.items()}
        if largest := {name: max(amounts, key=_cents) for name, amounts in found.items() if amounts}:
            text = dumps(result, lenient=True)
            given = {round(Decimal(number) * 100) for number in _NUMBER.findall(text)}
            given.update(map(_cents, _AMOUNT.findall(text)))
            lost = [
                f"{amount} in {name!r}" for name, amount in largest.items() if _cents(amount) not in given
            ]
            name = name_of(witness.files[key][0])
            yield SeenInput(f"{key}, amounts", name, "bills", len(largest), names=tuple(lost[:MOST_ITEMS]))


def _cents(amount: str) -> int:
    return int(re.sub(r"\D", "", amount))
