"""Harmful and harmless changes to real tables: `python -m benchmarks.changes DATA [SEED]`.

Each CSV under DATA is parted in two. A function learns one part, and is then called on the other, changed.
A harmful change counts only where it alters the answer, and where the unchanged part raised no alarm.
"""

import csv
import json
import sys
import tempfile
import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import functionz
from benchmarks.edits import HARMFUL, HARMLESS, Case, Rows
from benchmarks.measure import report
from functionz.core.term import Args
from functionz.registry.agreement import agrees
from functionz.sandbox.allowances import Trial
from functionz.tables import read_table

ROWS, CHANGES = 600, 4
"""At most this many rows of a table, and this many changes of each sort for a function."""

UNJUDGED = "unjudged: a new value"
"""The other part has one in a column that the code filters on. Only a person could say whether that harms."""

READING = {
    "rows": "rows = [row for row in read_table(path) if row[{number!r}] is not None]",
    "frame": "frame = read_frame(path)",
    "pandas": "import pandas\n    frame = pandas.read_csv(path)",
}
BODIES = {
    "total": (
        "sum(row[{number!r}] for row in rows)",
        "float(frame[{number!r}].sum())",
        'select sum("{number}") from t',
    ),
    "groups": (
        "{{str(key): sum(row[{number!r}] for row in rows if row[{group!r}] == key)"
        " for key in {{row[{group!r}] for row in rows}}}}",
        "frame.groupby({group!r})[{number!r}].sum().to_dict()",
        'select "{group}", sum("{number}") from t group by 1 order by 1',
    ),
    "only": (
        "sum(row[{number!r}] for row in rows if row[{group!r}] == wanted)",
        "float(frame[frame[{group!r}] == wanted][{number!r}].sum())",
        """select sum("{number}") from t where "{group}" = '{{wanted}}'""",
    ),
    "without": (
        "sum(row[{number!r}] for row in rows if row[{group!r}] != {value!r})",
        "float(frame[frame[{group!r}] != {value!r}][{number!r}].sum())",
        """select sum("{number}") from t where "{group}" <> '{value}'""",
    ),
    "between": (
        "sum(row[{number!r}] for row in rows if first <= (row[{date!r}] or '') <= last)",
        "float(frame[(frame[{date!r}] >= first) & (frame[{date!r}] <= last)][{number!r}].sum())",
        """select sum("{number}") from t where "{date}" between '{{first}}' and '{{last}}'""",
    ),
}
PARAMETERS = {"only": ", wanted", "between": ", first, last"}


@dataclass
class Trying:
    """One function, and the part of its table that it has not seen."""

    library: functionz.Functionz
    name: str
    case: Case
    folder: Path

    def call(self, content: Rows | tuple[str, bytes]) -> tuple[Any, str]:
        """The answer, as it would be with no check, and the alarm if there is one."""
        name, data = content if isinstance(content, tuple) else ("next.csv", as_csv(content))
        (path := self.folder / name).write_bytes(data)
        arguments = (str(path), *self.case.arguments())
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                answer = self.library.execute_function(self.name, *arguments)
            except functionz.DataChanged as stop:
                return self._unchecked(arguments), stop.message
            except functionz.FunctionzError as error:
                return None, f"failed: {error.message}"
        return answer, " ".join(str(warning.message) for warning in caught)

    def _unchecked(self, arguments: tuple[str, ...]) -> Any:
        try:
            term = self.library.host.resolve(self.name)
            return term(Args(arguments), functionz.Context(self.library, environment=[Trial()]))
        except functionz.FunctionzError:
            return None


def as_csv(rows: Rows) -> bytes:
    return Case.written(rows).encode()


def cases(path: Path, chance: Random) -> list[tuple[Case, Rows]]:
    """Up to three chores that the table lends itself to, each with the rows to learn from."""
    try:
        with warnings.catch_warnings(action="ignore"):
            rows = [{name: row[name] for name in row} for row in read_table(path)]
    except (functionz.InputError, csv.Error):
        return []
    start = chance.randrange(max(len(rows) - ROWS, 0) + 1)
    rows = rows[start : start + chance.choice([ROWS, ROWS, 60, 12])]
    if len(rows) < 6:
        return []
    names = [name for name in rows[0] if not {*name} & {*"\"'{}\\"}]
    values = {name: [row[name] for row in rows if row[name] is not None] for name in names}
    full = [name for name in names if len(values[name]) * 5 >= len(rows) * 4]
    numbers = [name for name in full if Case.is_amount(name, values[name])]
    dates = [name for name in full if all(Case.is_day(value) for value in values[name])]
    groups = [name for name in full if name not in dates and Case.is_label(values[name])]
    chores = ["total"] + ["groups", "only", "without"] * bool(groups) + ["between"] * bool(dates)
    found = []
    for chore in chance.sample(chores, min(len(chores), 3)) if numbers else ():
        # As the rows come, a later part has drifted. Shuffled, it is only another sample.
        ordered = rows if chance.random() < 0.5 else chance.sample(rows, len(rows))
        before, after = ordered[: len(rows) // 2], ordered[len(rows) // 2 :]
        group = chance.choice(groups) if chore in ("groups", "only", "without") else ""
        shared = (
            sorted(({row[group] for row in before} & {row[group] for row in after}) - {None})
            if group
            else [""]
        )
        if shared:
            date = chance.choice(dates) if chore == "between" else ""
            style = chance.choice([*READING, "sql"])
            found.append(
                (
                    Case(chore, style, after, chance.choice(numbers), group, chance.choice(shared), date),
                    before,
                )
            )
    return found


def has_new_value(case: Case, before: Rows) -> bool:
    return not {row[case.group] for row in case.rows} <= {None, *(row[case.group] for row in before)}


def code_for(name: str, case: Case) -> str:
    rows, frame, sql = (body.format(**vars(case)) for body in BODIES[case.chore])
    if case.style == "sql":
        body = f"return query({'f' * ('{' in sql)}{sql!r}, t=path)"
    else:
        reading = READING[case.style].format(**vars(case))
        body = f"{reading}\n    return {rows if case.style == 'rows' else frame}"
    return f"def {name}(path{PARAMETERS.get(case.chore, '')}):\n    {body}\n"


def main(data: Path, seed: int) -> None:
    tried, alarmed, crashed = Counter[str](), Counter[str](), 0
    with (
        tempfile.TemporaryDirectory() as folder,
        functionz.Functionz(settings={"FUNCTIONZ_HOME": f"{folder}/home"}) as library,
    ):
        (lent := Path(folder, "lent")).mkdir()
        for number, path in enumerate(sorted(data.rglob("*.csv"))):
            chance = Random(f"{seed} {path.name}")
            for case, before in cases(path, chance):
                name = f"{case.chore}_{number}"
                library.add_function(name, code=code_for(name, case), grants=f"read:{lent}")
                trying = Trying(library, name, case, lent)
                trying.call(before)
                right, alarm = trying.call(case.rows)
                is_new = case.chore == "without" and has_new_value(case, before)
                outcomes = [(UNJUDGED if is_new else "other rows", alarm)]
                for edits in [HARMLESS] * (not is_new) + [HARMFUL] * (not alarm):
                    made = [(edit, own) for edit in edits if (own := edit(case, chance))]
                    for edit, content in chance.sample(made, min(CHANGES, len(made))):
                        answer, alarm = trying.call(content)
                        if edits is HARMLESS or not (agrees(answer, right) and agrees(right, answer)):
                            outcomes.append((edit.__name__.replace("_", " "), alarm))
                for kind, alarm in outcomes:
                    tried[kind] += 1
                    alarmed[kind] += bool(alarm)
                    crashed += alarm.startswith("failed")
                    if bool(alarm) != is_harmful(kind) and kind != UNJUDGED:
                        facts = [path.name, len(case.rows), case.chore, case.style, case.number, kind, alarm]
                        print(json.dumps(facts, ensure_ascii=False), file=sys.stderr)
    for kind in sorted(tried, key=lambda kind: (is_harmful(kind), kind)):
        print(f"{kind:<24} {alarmed[kind]:>4} alarms in {tried[kind]}")
    print(f"{crashed} of those alarms were the function's or a reader's own error.")
    for harmful, what in (
        (True, "Harmful changes that were missed"),
        (False, "Harmless changes that alarmed"),
    ):
        kinds = [kind for kind in tried if is_harmful(kind) == harmful and kind != UNJUDGED]
        total, alarms = (sum(counts[kind] for kind in kinds) for counts in (tried, alarmed))
        wrong = total - alarms if harmful else alarms
        report(f"{what}, in %", 100 * wrong / total, at_most=10 if harmful else 5, note=f"{wrong} of {total}")


def is_harmful(kind: str) -> bool:
    return kind.replace(" ", "_") in [edit.__name__ for edit in HARMFUL]


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0)
