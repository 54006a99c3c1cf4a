"""Runs as lines of a list, in words. The log's own summary of one is the JSON of its input."""

from __future__ import annotations

from dataclasses import replace

from functionz.core.events import Event
from functionz.core.schemas import json_or
from functionz.core.values import as_text
from functionz.dashboard.showing.troubles import Trouble
from functionz.dashboard.site import Site
from functionz.storage.runs import RunSummary


def in_words(site: Site, runs: list[RunSummary], calling: str | None = None) -> list[RunSummary]:
    """With a sentence as each `summary`, and as `error` the cause alone.

    A run in which the record `calling` failed has that as its error, even if the run went on.
    """
    roots = site.log.roots([run.id for run in runs if run.status == "failed" or _is_a_verdict(run)])
    inside = site.log.failures_inside(calling, [run.id for run in runs]) if calling else {}

    def worded(run: RunSummary) -> RunSummary:
        root, failed = roots.get(run.id), inside.get(run.id)
        error = (root and Trouble.of(root).cause) or run.error if run.status == "failed" else ""
        if failed is not None and calling:
            cause = site.host.masker(calling)(Trouble.of(failed).cause)
            error = f"{'In a trial' if failed.get('trial') else 'Inside it'}: {cause}"
        return replace(run, summary=_sentence(site, run, root), error=error)

    return list(map(worded, runs))


def _is_a_verdict(run: RunSummary) -> bool:
    return run.op in ("correct", "MarkRight")


def _sentence(site: Site, run: RunSummary, root: Event | None) -> str:
    if run.op == "admission" and isinstance(names := json_or(run.summary, None), list):
        return f"Examples, tried before saving {', '.join(map(str, names))}"
    if root is None or not _is_a_verdict(run):
        return run.summary
    about, said = root["input"] if run.op == "correct" else (root["input"], None)
    # It names its request only once it has taken that up.
    earlier = site.host.runs.recent(1, id=about, op="ask") if about and "request" not in root else []
    request = root.get("request") or next((item.summary for item in earlier), "")
    answer = f"the answer to “{request}”" if request else "an earlier answer"
    if run.op != "correct":
        return f"Mark {answer} right"
    return f"Adapt {answer} to changed data" if said == "" else f"Correct {answer}: {as_text(said)}"
