"""The user's word that a change in the data is fine."""

from __future__ import annotations

from typing import TYPE_CHECKING

from functionz.core.advice import Advice
from functionz.core.errors import InputError
from functionz.core.records import Record
from functionz.files.observations import observations_in
from functionz.registry.expectations.keeping import expected, keep, widened

if TYPE_CHECKING:
    from functionz.registry.ports import Stores


def accept_run(host: Stores, run_id: str | None = None) -> list[Record]:
    """Take what a run found changed as one more form of its input, and give the versions that now allow it.

    By default, the run is the latest that found a change. Blocks.
    """
    if not (run_id := run_id or host.runs.latest_with("changed")):
        raise InputError("No run has found a change in its data, so there is nothing to accept.")
    accepted = {}
    for event in host.runs.remarks(host.runs.get(run_id).id).values():
        for record in host.registry.store.versions(event["record"]) if event.kind == "changed" else ():
            if record.definition.hash == event["hash"]:
                forms = widened(expected(record), observations_in(event["inputs"]))
                accepted[record.ref, record.version] = keep(host.registry, record, forms)
    if not accepted:
        raise InputError(
            f"Run {run_id} found no change in its data.",
            hint="Name another with --run.",
            advice=Advice.SEE_RUNS,
        )
    return list(accepted.values())
