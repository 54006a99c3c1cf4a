"""The user's word that a change in the data is fine."""

from __future__ import annotations

from typing import TYPE_CHECKING

from functionz.core.advice import Advice
from functionz.core.errors import InputError
from functionz.core.events import Event
from functionz.core.records import Record
from functionz.files.observe.observations import observations_in
from functionz.registry.expectations.keeping import Forms, expected, keep, widened
from functionz.registry.registry import Registry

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
        for record, forms in _widenings(host.registry, event) if event.kind == "changed" else ():
            accepted[record.ref, record.version] = keep(host.registry, record, forms)
    if not accepted:
        raise InputError(
            f"Run {run_id} found no change in its data.",
            hint="Name another with --run.",
            advice=Advice.SEE_RUNS,
        )
    return list(accepted.values())


def is_accepted(registry: Registry, change: Event) -> bool:
    """Whether what this `changed` event found is by now one of the forms that its version allows."""
    return all(forms == expected(record) for record, forms in _widenings(registry, change))


def _widenings(registry: Registry, change: Event) -> list[tuple[Record, Forms]]:
    return [
        (record, widened(expected(record), observations_in(change["inputs"])))
        for record in registry.store.versions(change["record"])
        if record.definition.hash == change["hash"]
    ]
