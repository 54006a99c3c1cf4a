"""`functionz eval`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from functionz.cli import console
from functionz.cli.ask import EffortFlag
from functionz.cli.progress import ProgressView
from functionz.core.text import shorten
from functionz.core.values import as_text
from functionz.library import Functionz
from functionz.library.evaluation import LIBRARY, Mark, evaluate, read_items

_FIGURES = (
    "requests",
    "right",
    "reused",
    "right_by_reuse",
    "no_model_call",
    "wrong_reuse",
    "tested",
    "tested_wrong",
    "model_calls",
    "tokens",
)


def run_evaluation(
    file: Annotated[Path, typer.Argument(help='JSON Lines, each with "request" and "expected".')],
    effort: EffortFlag = None,
    baselines: Annotated[bool, typer.Option(help="Also answer directly, and with throwaway code.")] = True,
    jobs: Annotated[
        int,
        typer.Option("--jobs", "-j", metavar="N", min=1, max=64, help="Run this many families side by side."),
    ] = 1,
    persona: Annotated[
        str | None, typer.Option(metavar="TEXT", help="First grow the library for this user, as build does.")
    ] = None,
    n: Annotated[int, typer.Option("-n", metavar="N", help="How many requests to imagine for them.")] = 10,
    as_json: console.AsJson = False,
) -> None:
    """Run a set of requests on a fresh library, and report accuracy, reuse and cost. Yours is not touched.

    functionz eval requests.jsonl --effort careful
    """
    items, library = read_items(file), console.library()
    with ProgressView(stages=False) as view:

        def grow(fresh: Functionz) -> None:
            for attempt in fresh.self_build(persona, n, effort=effort, on_event=view) if persona else ():
                console.say(f"{attempt['outcome']}  {shorten(attempt['query'], 100)}")

        marks = evaluate(
            library,
            items,
            effort=effort,
            baselines=baselines,
            jobs=jobs,
            prepare=grow,
            on_mark=_say,
            sinks=[view],
        )
    groups: dict[tuple[str, str], list[Mark]] = {}
    for mark in marks:
        for role in filter(None, (mark.item.role, "all")):
            groups.setdefault((mark.method, role), []).append(mark)
    methods = list(dict.fromkeys(mark.method for mark in marks))
    order = sorted(groups, key=lambda key: (methods.index(key[0]), key[1] == "all"))
    rows = [{"method": method, "role": role, **_totals(groups[method, role])} for method, role in order]
    if as_json:
        model = library.host.model().name
        console.result_json({"model": model, "summary": rows, "requests": list(map(_detail, marks))})
        return
    for method in methods:  # a table each, with the figures down the side, so that it fits a terminal
        own = [row for row in rows if row["method"] == method]
        figures = [name for name in _FIGURES if name in own[0]]
        console.result("")
        console.table(
            [method, *(str(row["role"]) for row in own)],
            [[name.replace("_", " "), *(row[name] for row in own)] for name in figures],
        )


def _totals(marks: Sequence[Mark]) -> dict[str, int]:
    totals = {
        "requests": len(marks),
        "right": sum(mark.right for mark in marks),
        "model_calls": sum(mark.model_calls for mark in marks),
        "tokens": sum(mark.tokens for mark in marks),
    }
    if marks[0].method != LIBRARY:
        return totals
    reused = [mark for mark in marks if mark.answer and mark.answer.outcome == "reused"]
    tested = [mark for mark in marks if mark.answer and mark.answer.evidence == "tested"]
    return totals | {
        "reused": len(reused),
        "right_by_reuse": sum(mark.right for mark in reused),
        "no_model_call": sum(not mark.model_calls for mark in reused),
        "wrong_reuse": sum(mark.wrong_reuse for mark in marks),
        "tested": len(tested),
        "tested_wrong": sum(not mark.right for mark in tested),
    }


def _detail(mark: Mark) -> dict[str, Any]:
    how = mark.answer.to_dict() if mark.answer else {"answer": mark.value}
    cost = {"model_calls": mark.model_calls, "tokens": mark.tokens, "seconds": round(mark.seconds, 2)}
    verdict = {"right": mark.right, "wrong_reuse": mark.wrong_reuse, "error": mark.error or None}
    return {"method": mark.method, **vars(mark.item), **how, **verdict, **cost}


def _say(mark: Mark) -> None:
    how = f"{mark.answer.outcome} {mark.answer.function or ''}".strip() if mark.answer else mark.method
    got = mark.error or as_text(mark.value)
    line = f"{shorten(mark.item.request, 60)} → {shorten(got, 80)} ({how})"
    console.say(f"{'right' if mark.right else 'WRONG'}  {' '.join(line.split())}")
