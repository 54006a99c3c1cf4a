"""What happens to a table between one month and the next. An edit gives None where it does not apply."""

import csv
import datetime as dt
import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

Rows = list[dict[str, Any]]
Edited = Rows | tuple[str, bytes] | None
"""Rows, or a file's name and content."""


@dataclass(frozen=True)
class Case:
    """A chore, the columns that it uses, and next month's rows."""

    chore: str
    style: str
    rows: Rows
    number: str
    group: str
    value: str
    date: str

    def arguments(self) -> list[str]:
        days = sorted(row[self.date] for row in self.rows if row[self.date]) if self.date else []
        return [days[0], days[len(days) // 2]] if days else [self.value] * (self.chore == "only")

    def having(
        self, column: str, change: Callable[[Any], Any], chance: Random, share: float = 1
    ) -> Rows | None:
        """The rows, with that share of a column's cells changed."""
        places = set(chance.sample(range(len(self.rows)), max(round(share * len(self.rows)), 1)))
        return [
            {**row, column: change(row[column])} if at in places and row[column] is not None else row
            for at, row in enumerate(self.rows)
        ] if column else None  # fmt: skip

    @staticmethod
    def written(rows: Rows, delimiter: str = ",") -> str:
        writer = csv.DictWriter(
            text := io.StringIO(), list(rows[0]), delimiter=delimiter, lineterminator="\n"
        )
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()

    @staticmethod
    def is_amount(name: str, values: list[Any]) -> bool:
        is_label = re.search(r"(?i)id$|year|season|^no\b|rank|^#|column_|unnamed|^pos", name)
        return all(type(value) in (int, float) for value in values) and len(set(values)) > 3 and not is_label

    @staticmethod
    def is_day(value: Any) -> bool:
        return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)))

    @staticmethod
    def is_label(values: list[Any]) -> bool:
        are_words = all(
            re.fullmatch(r"[^\W\d][\w .&/-]*", value) if type(value) is str else False for value in values
        )
        return are_words and 2 <= len(set(values)) <= min(20, len(values) / 2)


def _times(case: Case, chance: Random, factor: float, share: float = 1) -> Edited:
    return case.having(case.number, lambda value: round(value * factor, 8), chance, share)


def _respelled(value: str, chance: Random) -> str:
    accented = value.translate(str.maketrans("aeou", "äéöü"))
    return chance.choice(
        [own for own in (value.upper(), value.lower(), accented, f"{value}s") if own != value]
    )


def in_cents(case: Case, chance: Random) -> Edited:
    return _times(case, chance, chance.choice([100, 1000]))


def in_thousands(case: Case, chance: Random) -> Edited:
    return _times(case, chance, chance.choice([0.01, 0.001]))


def partly_scaled(case: Case, chance: Random) -> Edited:
    return _times(case, chance, chance.choice([100, 1000]), share=0.2)


def sign_flipped(case: Case, chance: Random) -> Edited:
    return _times(case, chance, -1)


def mixed_units(case: Case, chance: Random) -> Edited:
    return case.having(case.number, lambda v: chance.choice([f"{v} kg", f"{v * 1000:.0f} g"]), chance)


def currency_added(case: Case, chance: Random) -> Edited:
    name, rates = chance.choice(["currency", "Ccy", "paid in"]), [("EUR", 1), ("USD", 1.1), ("JPY", 150)]
    paid = [(row, *rates[at % chance.choice([2, 3])]) for at, row in enumerate(case.rows)]
    return [
        {**row, case.number: row[case.number] and row[case.number] * rate, name: own}
        for row, own, rate in paid
    ]


def sentinels(case: Case, chance: Random) -> Edited:
    code = chance.choice([-999, -9999, 99999, -1])
    return case.having(case.number, lambda _: code, chance, 0.1)


def blanked(case: Case, chance: Random) -> Edited:
    return case.having(case.number, lambda _: None, chance, chance.choice([0.2, 0.5, 1]))


def zeroed(case: Case, chance: Random) -> Edited:
    return case.having(case.number, lambda _: 0, chance, chance.choice([0.5, 1]))


def rows_repeated(case: Case, chance: Random) -> Edited:
    return case.rows + case.rows[: max(round(len(case.rows) * chance.choice([0.05, 0.3, 1])), 1)]


def cut_short(case: Case, chance: Random) -> Edited:
    lines = Case.written(case.rows).splitlines()
    *whole, last = lines[: chance.randint(len(lines) // 2 + 1, len(lines))]
    return "next.csv", "\n".join([*whole, last[: chance.randrange(1, max(len(last), 2))]]).encode()


def no_rows(case: Case, chance: Random) -> Edited:
    return "next.csv", Case.written(case.rows).partition("\n")[0].encode()


def column_renamed(case: Case, chance: Random) -> Edited:
    return [{f"{name} net" if name == case.number else name: row[name] for name in row} for row in case.rows]


def total_row_added(case: Case, chance: Random) -> Edited:
    total = sum(row[case.number] or 0 for row in case.rows)
    return [*case.rows, {next(iter(case.rows[0])): "Total", case.number: total}]


def value_respelled(case: Case, chance: Random) -> Edited:
    other = _respelled(case.value, chance) if case.group else ""
    return case.having(case.group, lambda v: other if v == case.value else v, chance, chance.choice([0.5, 1]))


def value_recoded(case: Case, chance: Random) -> Edited:
    column = case.group if case.chore in ("only", "without") else ""
    return case.having(column, lambda value: "K7" if value == case.value else value, chance)


def new_status(case: Case, chance: Random) -> Edited:
    column = case.group if case.chore == "without" else ""
    return case.having(column, lambda value: "chargeback" if value == case.value else value, chance, 0.5)


def times_added(case: Case, chance: Random) -> Edited:
    return case.having(case.date, lambda day: f"{day} {chance.randrange(8, 20):02}:30:00", chance)


def day_and_month_swapped(case: Case, chance: Random) -> Edited:
    """As a spreadsheet of another country does: only where it can."""
    return case.having(case.date, lambda d: f"{d[:4]}-{d[8:]}-{d[5:7]}" if d[8:] <= "12" else d, chance)


def fewer_rows(case: Case, chance: Random) -> Edited:
    needed = [row for row in case.rows if case.group and row[case.group] == case.value][:1]
    others = [row for row in case.rows if not any(row is own for own in needed)]
    return needed + chance.sample(others, min(len(others), max(len(others) // chance.choice([2, 10]), 3)))


def more_rows(case: Case, chance: Random) -> Edited:
    """Each new one has a new amount, and a new id wherever the table has one."""
    ids = [name for name in case.rows[0] if re.search("(?i)id$", name)]

    def like(row: dict[str, Any], at: int) -> dict[str, Any]:
        fresh = {name: 10**7 + at if type(row[name]) is int else f"N{at}" for name in ids}
        return {**row, **fresh, case.number: round((row[case.number] or 0) * chance.uniform(0.8, 1.2), 4)}

    return case.rows + [like(row, at) for at, row in enumerate(case.rows * 2) if row[case.number]]


def new_group(case: Case, chance: Random) -> Edited:
    column, new = (
        case.group if case.chore in ("groups", "only") else "",
        chance.choice(["Lisbon", "Other", "Z"]),
    )
    return case.having(column, lambda value: value if value == case.value else new, chance, 0.2)


def drifted(case: Case, chance: Random) -> Edited:
    factor = chance.choice([0.6, 1.1, 1.8])
    return case.having(case.number, lambda value: round(value * factor * chance.uniform(0.9, 1.1), 6), chance)


def reordered(case: Case, chance: Random) -> Edited:
    names = chance.sample(list(case.rows[0]), len(case.rows[0]))
    return [{name: row[name] for name in names} for row in chance.sample(case.rows, len(case.rows))]


def column_added(case: Case, chance: Random) -> Edited:
    return [{**row, "clerk": chance.choice(["Ann", "Bo"]), "score": chance.random()} for row in case.rows]


def unused_column_dropped(case: Case, chance: Random) -> Edited:
    spare = [name for name in case.rows[0] if name not in (case.number, case.group, case.date)]
    gone = chance.choice(spare) if len(spare) > 2 else None
    return [{name: row[name] for name in row if name != gone} for row in case.rows] if gone else None


def later_dates(case: Case, chance: Random) -> Edited:
    return case.having(case.date, lambda day: str(dt.date.fromisoformat(day) + dt.timedelta(31)), chance)


def saved_otherwise(case: Case, chance: Random) -> Edited:
    text = Case.written(case.rows)
    ways = [
        ("next.csv", text.replace("\n", "\r\n").encode("utf-8-sig")),
        ("next.csv", text.rstrip().encode()),
    ]
    if case.style != "pandas":
        ways += [("next.tsv", Case.written(case.rows, "\t").encode("utf-16"))]
        ways += [("next.json", json.dumps(case.rows).encode())]
    return chance.choice(ways)


HARMFUL = (
    *(in_cents, in_thousands, partly_scaled, sign_flipped, mixed_units, currency_added, sentinels, blanked),
    *(zeroed, rows_repeated, cut_short, no_rows, column_renamed, total_row_added, value_respelled),
    *(value_recoded, new_status, times_added, day_and_month_swapped),
)
HARMLESS = (
    *(fewer_rows, more_rows, new_group, drifted, reordered, column_added, unused_column_dropped),
    *(later_dates, saved_otherwise),
)
