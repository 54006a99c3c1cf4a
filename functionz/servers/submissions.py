"""A function that a client sends. It is generated code: the same checks, the same lack of access."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from functionz.builder.check.checks import check_code, check_names, check_not_memorised, may_find_nothing
from functionz.builder.check.comparing import varies
from functionz.builder.check.registering import is_worth_keeping
from functionz.builder.request.attachments import Attachment, attach
from functionz.builder.write.drafting import facts_in
from functionz.builder.write.replies import Objection
from functionz.core import limits
from functionz.core.arguments import without_options
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import InputError, NotAdmitted
from functionz.core.records import KEPT_FILE, Draft, Evidence, Example, Origin, Provenance, Record
from functionz.core.term import Args
from functionz.core.text import shorten, texts
from functionz.core.values import as_text
from functionz.registry.admission import Unfit, Vetted, enter, vet
from functionz.registry.drafts import code_draft
from functionz.registry.example_files import with_files_kept
from functionz.registry.examples import Result, call_text, trying
from functionz.registry.expectations.keeping import expected, inherit
from functionz.registry.ports import Stores
from functionz.registry.supplying import with_lock
from functionz.servers.mcp_calls import ClientCall
from functionz.servers.mcp_lending import Loan
from functionz.servers.rehearsing import Rehearsal, rehearse
from functionz.servers.replacing import SOURCES, example_sources, replaced

_UNSTATED: Any = object()
_RESULT_CHARS, _SHOWN = 2000, 10


@dataclass(frozen=True)
class Submission:
    name: str
    code: str
    examples: Sequence[Mapping[str, Any]]
    description: str = ""
    drops: Sequence[int] = ()
    """The places, from 1, of the stored examples that it may fail."""


@dataclass(frozen=True)
class Saved:
    record: Record
    gave: Sequence[Any]
    """The result of each example that had no `expected`, for its author to judge."""
    dropped: Sequence[str]

    def summary(self) -> dict[str, list[Any]]:
        parts = {"gave": self.gave[:_SHOWN], "dropped": self.dropped}
        return {name: list(items) for name, items in parts.items() if items}


@dataclass(frozen=True)
class _Case:
    example: Example
    lasting: Example | None
    """With copies of its files in place of their paths. None where they cannot be kept."""
    sources: Mapping[str, str]

    @property
    def is_stated(self) -> bool:
        return self.example.expected is not _UNSTATED


async def submit(ctx: Context, call: ClientCall, sent: Submission, loan: Loan) -> Saved:
    """Check, run and store the code, or raise with the reason and store nothing."""
    host = call.library.host
    limits.check("The list of examples", len(sent.examples), limits.SUBMITTED_EXAMPLES, "items")
    cases = [await in_thread(_case, given, loan) for given in sent.examples]
    author = Provenance(Origin.GENERATED, ctx.caller.name if ctx.caller else "", run_id=ctx.run_id)
    draft, old = await in_thread(_checked_draft, host, sent, author, cases)
    sources = {digest: path for case in cases for digest, path in case.sources.items()}
    sources |= await example_sources(host, sent.name, call.lender, sources)
    draft = await with_lock(ctx, host.registry, draft, ask=True)

    trial = trying(ctx, host.executor, [draft])
    runs = [await _passed(trial, call, draft, case) for case in cases]
    kept = [_kept(host, call, draft, case, run) for case, run in zip(cases, runs, strict=True)]
    facts: dict[str, Any] = {SOURCES: sources, "rules": old and old.metadata.get("rules")}
    facts |= {**(draft.metadata or {}), **facts_in(sent.code, await _readable(ctx, loan))}
    metadata = {name: value for name, value in facts.items() if value}
    draft = replace(draft, examples=tuple(filter(None, kept)), evidence=Evidence.CHECKED, metadata=metadata)

    restated = [case.lasting.call for case in cases if case.lasting and case.is_stated]
    vetted = await _vetted(ctx, host, draft, sent.drops, restated)
    [record] = await enter(ctx, host.executor, vetted)
    await in_thread(_learn, host, record, None if vetted.outdated else old, runs)
    gave = [_whole_or_start(run.value) for case, run in zip(cases, runs, strict=True) if not case.is_stated]
    return Saved(record, gave, list(map(_failure, vetted.outdated)))


def _case(given: Mapping[str, Any], loan: Loan) -> _Case:
    if not isinstance(given.get("arguments"), dict) or not given.keys() <= {"arguments", "expected"}:
        raise InputError(
            "An example has its arguments by name, and what is expected.",
            hint='Write {"arguments": {"radius": 2}, "expected": 12.57}.',
        )
    if any(map(KEPT_FILE.fullmatch, texts(given["arguments"]))):
        raise InputError(
            "A client's example cannot use a file that the library keeps.",
            hint="Give the file's own path. Earlier examples are run anyway.",
        )
    arguments = loan.placed(given["arguments"])
    example = Example(Args(kwargs=arguments), given.get("expected", _UNSTATED), binding=False)
    paths = {without_options(location) for location in loan.locations}
    used = [text for text in texts(arguments) if without_options(text) in paths]
    lasting = with_files_kept(example, used) if used else example
    if lasting is None or len(lasting.files) < len(used):  # a file deep inside an argument would be lost
        return _Case(example, None, {})
    real = (os.path.realpath(without_options(location)) for location in used)
    return _Case(example, lasting, dict(zip(lasting.files, real, strict=True)))


def _checked_draft(
    host: Stores, sent: Submission, author: Provenance, cases: Sequence[_Case]
) -> tuple[Draft, Record | None]:
    """With the version that it replaces."""
    registry, name = host.registry, sent.name
    about = {"description": sent.description} if sent.description else None
    draft = code_draft(registry, name, sent.code, metadata=about, provenance=author)
    old = replaced(host, draft)
    try:
        check_names(draft, lambda other: registry.find(other) is not None, secrets=())
        check_code(draft)
    except Objection as objection:
        raise _refused(name, str(objection)) from None
    if secrets := draft.definition.secrets:
        raise _refused(name, f"it reads {secrets[0]}, but a client's code gets no secret")
    if not draft.description:
        raise _refused(name, "it needs a docstring or a description, by which search will find it")
    stated = [case.example for case in cases if case.is_stated]
    if stated and all(_is_recited(draft, example) for example in stated):
        raise _refused(name, "the code holds every example as constants. Add one that it has to work out")
    return replace(draft, parent=old.version if old else 0), old


def _is_recited(draft: Draft, example: Example) -> bool:
    """One such example proves nothing against the code: a boundary case looks the same."""
    try:
        check_not_memorised(draft, "", [example])
    except Objection:
        return True
    return False


async def _passed(trial: Context, call: ClientCall, draft: Draft, case: _Case) -> Rehearsal:
    name, shown = draft.name, call_text(draft.name, case.example.call)
    run = await rehearse(trial, name, dict(case.example.call.kwargs))
    call.report.add(run.report)
    if error := run.error:
        refusal = _refused(name, f"{shown} failed: {error.message}", error.hint)
        refusal.context = {**error.context, **refusal.context}
        raise refusal from error
    if case.is_stated and not (result := Result(name, case.example, run.value)).passed:
        raise _refused(name, str(result))
    may_be_none = case.is_stated or run.report.account.files or run.on_copies or may_find_nothing(draft)
    if run.value is None and not may_be_none:
        raise _refused(name, f"{shown} returned None")
    return run


def _kept(host: Stores, call: ClientCall, draft: Draft, case: _Case, run: Rehearsal) -> Example | None:
    """Nobody knows a file's answer beforehand, so its first answer is kept, as a built function's is."""
    if run.on_copies:
        reason = "it writes, and was tried on copies"
    elif case.lasting is None:
        reason = f"only files and folders are kept, up to {limits.EXAMPLE_FILE_BYTES // 2**20} MiB. "
        reason += "To test a new version on it, send it again with `expected`"
    elif case.is_stated or not case.sources:
        return case.lasting if case.is_stated else None
    elif varies(host.registry, [draft.definition]):
        reason = "its result may vary"
    elif not is_worth_keeping(case.example.call.kwargs, run.value, run.report.account):
        reason = "its result is large, or names a file that it wrote"
    else:
        return replace(case.lasting, expected=run.value)
    call.report.remark(
        "note", f"{call_text(draft.name, case.example.call)} is not kept as an example: {reason}."
    )
    return None


async def _readable(ctx: Context, loan: Loan) -> list[Attachment]:
    """Code may open a file that our readers cannot."""
    with suppress(InputError):
        return await attach(ctx, loan.locations)
    return []


async def _vetted(
    ctx: Context, host: Stores, draft: Draft, drops: Sequence[int], restated: Sequence[Args]
) -> Vetted:
    """It passes the earlier examples, but for those that it drops or states anew."""
    name, earlier = draft.name, [example.call for example in host.registry.store.examples(draft.ref)]
    if unknown := [number for number in drops if not 0 < number <= len(earlier)]:
        raise _refused(name, f"there is no example {unknown[0]} to drop, since it has {len(earlier)}")
    try:
        vetted = await vet(ctx, host.executor, [draft])
    except Unfit as unfit:
        result = unfit.result
        if result.name != name and result.example.files:  # which are not this client's to see
            raise _refused(name, f"it breaks an example of {result.name}, which calls it") from None
        whose = "the library's owner" if result.name == name else f"{result.name}, which calls it"
        raise _refused(
            name, _failure(result), f"That is an example of {whose}, and cannot be dropped."
        ) from None
    numbered = {earlier.index(result.example.call) + 1: result for result in vetted.outdated}
    broken = {
        n: result for n, result in numbered.items() if n not in drops and result.example.call not in restated
    }
    if broken:
        lines = "".join(f"\n{number}. {_failure(result)}" for number, result in list(broken.items())[:_SHOWN])
        hint = f"\nMend the code. If the change is meant, save with drops={sorted({*drops, *broken})}."
        raise _refused(name, f"it fails earlier examples:{lines}", hint)
    return vetted


def _learn(host: Stores, record: Record, same_answers: Record | None, runs: Sequence[Rehearsal]) -> None:
    """It is right for the form of each example's files, and for those of a version that answers alike."""
    known = same_answers
    for run in runs:
        observed = run.report.account.observed.get(record.definition.hash, [])
        inherit(host.registry, record, known, observed, accepts=bool(known and expected(known)))
        known = host.registry.get(record.ref)


def _failure(result: Result) -> str:
    """Without an error's hint, which was written for somebody at a terminal."""
    if result.error is None:
        return str(result)
    call, wanted = call_text(result.name, result.example.call), as_text(result.example.expected)
    return f"{call} should give {shorten(wanted, _RESULT_CHARS)}, but failed: {result.error.message}"


def _whole_or_start(value: Any) -> Any:
    return value if len(text := as_text(value)) <= _RESULT_CHARS else shorten(text, _RESULT_CHARS)


def _refused(name: str, reason: str, hint: str = "") -> NotAdmitted:
    return NotAdmitted(f"{name} was not saved: {reason.rstrip('.')}.", hint=hint, function=name)
