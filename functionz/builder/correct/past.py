"""An earlier request and what came of it, read back from the log, for a correction or a follow-up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from functionz.builder.question import Question
from functionz.core.advice import Advice
from functionz.core.errors import InputError
from functionz.core.events import END, Event
from functionz.core.masking import MASK
from functionz.core.values import dumps
from functionz.registry.ports import Stores

_OPS = ("ask", "correct")
_LOOKED_BACK = 50


@dataclass(frozen=True)
class Past:
    run_id: str
    question: Question
    function: str | None
    version: int
    arguments: Mapping[str, Any]
    value: Any
    has_answer: bool
    """False where its function was stopped, or failed."""
    troubles: Sequence[str]
    """Its warnings, or its error."""
    wrote_files: bool
    """Whether its value names a file that it wrote, which another run would not give again."""


def past_request(shop: Stores, run_id: str | None, *, by_function: bool = True) -> Past:
    """The run of this id. By default the latest answer, corrected or not, or a function's failure since."""
    if run_id is None:
        runs = [run for op in _OPS for run in shop.runs.recent(_LOOKED_BACK, op=op)]
        ended = [run for run in runs if run.status == "ok" or (run.status == "failed" and run.op == "ask")]
        fit = [run for run in ended if run.record or (run.status == "ok" and not by_function)]
        if not fit:
            raise InputError(
                "No request has been answered by a function yet.",
                hint="Use: functionz ask",
                advice=Advice.ASK_AGAIN,
            )
        run_id = max(fit, key=lambda run: run.started).id
    root = next((event for event in shop.runs.events(shop.runs.get(run_id).id) if not event.path), None)
    if root and root.get("op") == "correct" and "request" not in root:  # as release 0.1 logged one
        return past_request(shop, root["input"][0] or _before(shop, root.time), by_function=by_function)
    if root and root.get("op") in _OPS:
        facts = root["result"] if root.kind == END else root.data
        if facts.get("function") or not by_function:
            files, arguments = shop.as_sent(run_id, (root.get("files", ()), facts.get("arguments", {})))
            return Past(
                run_id,
                Question(root.get("request", root["input"]), files),
                facts.get("function"),
                facts.get("version") or 0,
                arguments,
                facts.get("value"),
                root.kind == END,
                facts.get("warnings", ()) if root.kind == END else _why_it_failed(root),
                root.kind == END and any(path in str(facts["value"]) for path in facts.get("files", ())),
            )
    raise InputError(
        f"Run {run_id} is not a request that a function answered.",
        hint='To get a function for it, ask again with --example "VALUES => ANSWER".',
        advice=Advice.ASK_AGAIN,
    )


def past_change(shop: Stores, run_id: str | None) -> Past:
    """The run of this id, which may be a plain call. By default, the latest that was troubled."""
    if run_id is None and (changed := shop.runs.latest_with("changed")):
        later = [run for op in _OPS for run in shop.runs.recent(1, op=op)]
        run_id = changed if all(run.started <= shop.runs.get(changed).started for run in later) else None
    events = shop.runs.events(shop.runs.get(run_id).id) if run_id else []
    change = next((event for event in events if event.kind == "changed"), None)
    where = change.path if change else ""
    call = next((event for event in events if event.is_span and event.path == where), None)
    is_troubled = change or (call and "record" in call and call.get("failed_on"))
    if not (run_id and call and is_troubled) or events[0].get("op") in _OPS:
        return past_request(shop, run_id)
    record = shop.registry.get(change["record"] if change else call["record"])
    read = change["files"] if change else call["failed_on"]
    files, called_with = shop.as_sent(run_id, (read, call["input"]))
    arguments = with_paths_in_full(called_with, files)
    request = record.provenance.request or record.description or record.name
    question = Question(request, [file for own in files.values() for file in own])
    has_answer, version = call.kind == END, call.get("version", 0)
    return Past(
        run_id,
        question,
        record.name,
        version,
        arguments,
        call.get("result"),
        has_answer,
        change["messages"] if change else _why_it_failed(call),
        False,
    )


def check_unmasked(arguments: Any) -> None:
    if MASK in dumps(arguments, lenient=True):
        raise InputError(f"The log has {MASK} among that run's arguments, so it cannot be run again.")


def with_paths_in_full(arguments: Mapping[str, Any], files: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """`files` are those of a `changed` event. The call itself may have named them from another folder."""
    return {
        name: given if name not in files else files[name] if isinstance(given, list) else files[name][0]
        for name, given in arguments.items()
    }


def _why_it_failed(root: Event) -> list[str]:
    """For a change in the data, without the commands that the user was told of."""
    changes = root.get("details", {}).get("changes", ())
    return [change["message"] for change in changes] or [root.get("error", "")]


def _before(shop: Stores, moment: float) -> str:
    asked = shop.runs.recent(_LOOKED_BACK, op="ask", status="ok")
    return next((run.id for run in asked if run.record and run.started < moment), "")
