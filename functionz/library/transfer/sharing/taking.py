"""`add` of a folder: plan every function, check the plans together, and store all of them or none."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from shlex import quote

from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.errors import Conflict, InputError, NotAdmitted, did_you_mean
from functionz.core.records import BUILTIN, Draft
from functionz.core.term import Args
from functionz.core.text import shorten
from functionz.library import Functionz
from functionz.library.transfer.adding import Added, Additions, Choices, outcome
from functionz.library.transfer.histories import History, history_of
from functionz.library.transfer.sharing.facts import ids_of, version_in
from functionz.library.transfer.sharing.forms import ACTIVE
from functionz.library.transfer.sharing.holdings import check_unchanged, folder_key, holding_of, shared_ids
from functionz.library.transfer.sharing.layout import read_folder
from functionz.library.transfer.sharing.reconciling import Relation, record_test
from functionz.library.transfer.sharing.steps import AddStep, plan_step
from functionz.registry.admission import Unfit, vet
from functionz.registry.examples import try_examples, trying
from functionz.registry.execution import Executor
from functionz.registry.registry import split_reference
from functionz.storage.changes import Change, changing
from functionz.storage.ledgers import keep_ledger, shared_with
from functionz.storage.wordings import drop_wording, keep_wording

Steps = dict[str, AddStep]


class Unmerged(Conflict):
    """Both sides changed a function. `report` is the whole plan, of which nothing was carried out."""

    def __init__(self, folder: Path, report: Additions, conflicts: dict[str, list[str]]) -> None:
        said = "; ".join(f"{name} {reason}" for name, reasons in conflicts.items() for reason in reasons)
        first = quote(next(iter(conflicts)))
        super().__init__(
            f"Nothing was added: {shorten(said, 1500)}.",
            hint=f"Keep yours with: functionz add {quote(str(folder))} --ours {first}\n"
            f"Take the folder's with --theirs {first}; for parts of both, edit its active file first.\n"
            "Either way, both versions stay in the library.",
            functions=list(conflicts),
        )
        self.report = report


def add_folder(library: Functionz, folder: Path, choices: Choices) -> Additions:
    """Merge an exported folder into the library. What it was granted elsewhere is only a request here."""
    places = read_folder(folder)
    for name in (*choices.ours, *choices.theirs):
        if name not in places:
            raise InputError(f"{folder} does not hold {name}.", hint=did_you_mean(name, places))
        if name in choices.ours and name in choices.theirs:
            raise InputError(f"{name} was given to both --ours and --theirs.")
    is_record = record_test(library.host.registry, places)
    steps = {
        name: plan_step(holding_of(library, name), place, folder, choices, is_record)
        for name, place in places.items()
    }
    _share_out_wordings(library, steps)
    if not choices.force:
        _check_archiving(library, steps, choices)
    if not choices.force and not any(step.conflicts for step in steps.values()):
        _check_pins(library, steps)
        _check_examples(library, steps)
    report = Additions(
        [_report(library, step, steps) for step in steps.values()], [*_gone(library, folder, steps)]
    )
    if conflicts := {name: step.conflicts for name, step in steps.items() if step.conflicts}:
        raise Unmerged(folder, report, conflicts)
    news = [step for step in steps.values() if step.is_changed or step.stored != step.holding.stored]
    if news and not choices.dry_run:
        with changing(library.host.database) as change:
            for step in news:
                check_unchanged(library, step.holding)
            for step in news:
                _store(change, step)
            change.drop_unused_files()
    return report


def _share_out_wordings(library: Functionz, steps: Steps) -> None:
    """A wording leads to one function. Where two people's differ, every library picks the first by name.

    The other does not count as removed, or each side would take the other's away.
    """
    taken: set[str] = set()
    for name, step in steps.items():
        wordings = step.after.wordings
        held = (old for new in wordings for old in library.host.wordings.with_shape(new.shape))
        taken |= {old.key for old in held if old.ref not in steps}
        if lost := {f"wording:{item.key}" for item in wordings if item.key in taken}:
            after = replace(step.after, wordings=tuple(item for item in wordings if item.key not in taken))
            base = {key: value for key, value in step.stored.base.items() if key not in lost}
            steps[name] = replace(step, after=after, stored=replace(step.stored, base=base))
        taken |= {item.key for item in wordings}


def _check_archiving(library: Functionz, steps: Steps, choices: Choices) -> None:
    store = library.host.registry.store
    for name, step in steps.items():
        before = step.holding.history
        if not (before.versions and step.after.active.archived) or before.active.archived:
            continue
        callers = [caller for caller in store.dependents(name) if caller not in steps]
        callers = [caller for caller in callers if not caller.startswith(BUILTIN)]
        if callers and name not in choices.theirs and not store.get(BUILTIN + name):
            step.conflicts.append(f"is archived in the folder, but is called here by {', '.join(callers)}")


def _check_pins(library: Functionz, steps: Steps) -> None:
    """Libraries number their versions as they get them, so `area@2` may be other code here."""
    for name, step in steps.items():
        version = version_in(step.ledger, step.ledger.value(ACTIVE)["version"]) if step.has_new_code else None
        for reference, meant in version.pins.items() if version else ():
            callee, number = split_reference(reference)
            history = steps[callee].after if callee in steps else history_of(library, callee)
            ids = zip(ids_of(history.versions), shared_ids(history, library.host.masker(callee)), strict=True)
            here = next((at for at, names in enumerate(ids, 1) if meant in names), None)
            if history.versions and here != number:
                where = f"is {callee}@{here} here" if here else "is not in this library"
                raise NotAdmitted(
                    f"Nothing was added: {name} calls {reference}, and the version that it means {where}.",
                    hint=f"Have it call {callee} without a pin, or use --force and then correct the pin.",
                    function=name,
                )


def _check_examples(library: Functionz, steps: Steps) -> None:
    """Code that replaces the library's has to pass the examples that stay; untried code, new ones too."""
    if not any(step.has_new_code and step.holding.history.versions for step in steps.values()):
        return
    drafts, dropped = [], list[Args]()
    for step in steps.values():
        record, before, after = step.after.active, step.holding.history.examples, step.after.examples
        had, stay = [item.call for item in before], [item.call for item in after]
        if step.has_new_code or (not record.archived and any(item not in after for item in before)):
            examples = tuple(item for item in after if item.call in had or step.is_untried)
            kept = {key: getattr(record, key) for key in ("provenance", "granted", "policy")}
            drafts.append(Draft(record.name, record.definition, examples=examples, **kept))
            dropped += [call for call in had if call not in stay]
    try:
        block(_vet(Context(library, trace=False), library.host.executor, drafts, dropped))
    except Unfit as error:
        failed = steps.get(error.result.name)
        if failed and failed.found.relation is Relation.MERGED:
            failed.conflicts.append(f"was changed on both sides, and merged, {str(error.result).rstrip('.')}")
            return
        error.hint = (
            "Fix the code in the folder, or keep yours with --ours NAME.\n"
            "--approve grants the access that it asks for, and --force adds it whatever its examples say."
        )
        raise


async def _vet(ctx: Context, executor: Executor, drafts: list[Draft], dropped: list[Args]) -> None:
    await vet(ctx, executor, drafts, dropped)
    # That overrules a call for every function, though another may keep an example with the same arguments.
    for draft in drafts:
        spared = [item for item in draft.examples if item.binding and item.call in dropped]
        for result in await try_examples(trying(ctx, executor, drafts), draft.name, spared) if spared else ():
            if not result.passed:
                raise Unfit([draft.name], result)


def _report(library: Functionz, step: AddStep, steps: Steps) -> Added:
    before = step.holding.history
    if step.conflicts:
        return Added(step.holding.name, before.active.version, "conflict", tuple(step.conflicts))
    coming = [name for name, other in steps.items() if not other.after.active.archived]
    added = outcome(
        library, before.active if before.versions else None, step.after.active, step.notes, coming
    )
    match step.found.relation:
        case Relation.MERGED:
            return replace(added, outcome="merged")
        case Relation.AHEAD:
            return replace(added, outcome="kept")
    return replace(added, outcome="updated") if before.versions and step.is_changed else added


def _gone(library: Functionz, folder: Path, steps: Steps) -> Iterator[str]:
    if gone := [name for name in shared_with(library.host.database, folder_key(folder)) if name not in steps]:
        yield (
            f"No longer in the folder, and kept here: {', '.join(gone)}. "
            "To retire a function for everyone, archive it and export."
        )


def _store(change: Change, step: AddStep) -> None:
    if step.is_changed:
        _store_history(change, step.holding.history, step.after)
    keep_ledger(change.connection, step.holding.name, step.stored)


def _store_history(change: Change, before: History, after: History) -> None:
    active = after.active
    for record in after.versions[len(before.versions) :]:
        change.append(record)
    for record in after.versions[: len(before.versions)]:
        change.amend(record)
    change.activate(active.ref, active.version, active.definition.dependencies)
    change.mark(active.ref, archived=active.archived, provisional=active.provisional, declared=after.declared)
    change.set_tags(active.ref, active.tags)
    change.set_triggers(active.ref, active.triggers)
    stay = {repr(example) for example in after.examples}
    change.drop_examples(
        active.ref, [example.call for example in before.examples if repr(example) not in stay]
    )
    change.add_examples(active.ref, after.examples)
    for wording in before.wordings:
        if wording not in after.wordings:
            drop_wording(change, wording)
    for wording in after.wordings:
        if wording not in before.wordings:
            keep_wording(change, wording)
