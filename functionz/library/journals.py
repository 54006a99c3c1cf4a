"""A library's journals: which runs get a stored one, and what is needed to start such a run again."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

from functionz.core import values
from functionz.core.blocking import in_thread
from functionz.core.briefing import ConversationId
from functionz.core.context import Caller, Context
from functionz.core.errors import InputError, NotFound, SecretError
from functionz.core.grants import Grants
from functionz.core.journal import CannotResume, Entry, Journal, Keep
from functionz.core.masking import Masker
from functionz.core.ports import Callee
from functionz.core.records import BodyKind
from functionz.core.term import Args, Ref, Term
from functionz.registry.execution import RecordTerm
from functionz.registry.vault import Vault
from functionz.storage.database import Database
from functionz.storage.journal import JournalStore, StoredJournal
from functionz.storage.runs import RunStore

_SEALED = "sealed:"


@dataclass(frozen=True)
class Launch:
    """What a run was started with."""

    record: str | None
    """`name@3`. A term that has no name is in `term`, as `dump_term` writes it."""
    term: str | None
    input: Any
    grants: Grants
    caller: Caller | None
    model: str | None
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Sent along for a run that may go on on another machine, by the path that `input` has for each."""
    conversation: str | None = None

    def to_text(self) -> str:
        call = self.input if isinstance(self.input, Args) else None
        caller = self.caller and {**vars(self.caller), "grants": list(self.caller.grants)}
        given = {"args": call.args, "kwargs": call.kwargs} if call else {"input": self.input}
        about = {"record": self.record, "term": self.term, "model": self.model, "files": self.files}
        about["conversation"] = self.conversation
        return values.dumps({**about, **given, "grants": list(self.grants), "caller": caller})

    @classmethod
    def from_text(cls, text: str) -> Launch:
        data = values.loads(text)
        caller = data["caller"] and Caller(
            **{**data["caller"], "grants": Grants.of(data["caller"]["grants"])}
        )
        x = data["input"] if "input" in data else Args(data["args"], data["kwargs"])
        grants, conversation = Grants.of(data["grants"]), data.get("conversation")
        return cls(
            data["record"], data["term"], x, grants, caller, data["model"], data["files"], conversation
        )


class LibraryJournals:
    """Blocking, apart from `begin`. Whatever holds one of the library's secrets is stored encrypted."""

    def __init__(self, database: Database, vault: Vault) -> None:
        self._store, self._runs, self._vault = JournalStore(database), RunStore(database), vault
        self._unwritable = database.unwritable

    def version_of(self, term: Callee) -> str | None:
        record = term.record if isinstance(term, RecordTerm) else None
        return f"{record.ref}@{record.version}" if record and record.version else None

    async def begin(self, ctx: Context, term: Callee, x: Any, *, required: bool) -> Journal | None:
        """A stored journal for the run that is starting, if `term` is a stored term or one is `required`."""
        record = self.version_of(term)
        if not (required or (not self._unwritable and _is_stored_term(term, ctx))):
            return None
        from functionz.runtime.terms import dump_term

        model = ctx.chosen_model if isinstance(ctx.chosen_model, str) else None
        conversation = str(chosen.id) if (chosen := ctx.find(ConversationId)) else None
        try:
            body = None if record else dump_term(cast("Term", term))
            launch = Launch(record, body, x, ctx.grants, ctx.caller, model, {}, conversation).to_text()
        except InputError:
            if required:
                raise
            return None
        keep = await in_thread(lambda: self._store.begin(ctx.run_id, self.sealed([launch])[0]))
        return Journal(keep=partial(self._keep, keep))

    def has(self, run_id: str) -> bool:
        return run_id.isprintable() and self._store.read(run_id) is not None

    def read(self, run_id: str) -> tuple[Launch, Journal]:
        """A copy of a run's journal. Nothing that is added to it is stored."""
        if not (stored := self._store.read(run_id) if run_id.isprintable() else None):
            raise self._missing(run_id)
        return self._opened(stored)

    def claim(
        self, run_id: str, check: Callable[[Journal], object], *, rerun: bool
    ) -> tuple[Launch, Journal]:
        """Take a run's journal over, unless `check` raises. If the run is still alive, it then stops."""
        if not (claimed := self._store.claim(run_id, lambda stored: check(self._opened(stored)[1]))):
            raise self._missing(run_id)
        return self._opened(claimed[0], keep=partial(self._keep, claimed[1]), rerun=rerun)

    def sealed(self, texts: Sequence[str]) -> list[str]:
        """Each tagged JSON text, encrypted if it holds a secret. A mask would spoil the resume."""
        if not (secrets := self._vault.readable()):
            return list(texts)
        mask = Masker(secrets)
        return [
            text if mask(value := values.loads(text)) is value else _SEALED + self._vault.seal(text)
            for text in texts
        ]

    def sealed_entries(self, entries: Sequence[Entry]) -> list[Entry]:
        outcomes = self.sealed([entry.outcome for entry in entries])
        return [replace(entry, outcome=text) for entry, text in zip(entries, outcomes, strict=True)]

    def opened_entries(self, entries: Iterable[Entry]) -> list[Entry]:
        return [replace(entry, outcome=self._unsealed(entry.outcome)) for entry in entries]

    def rekey(self) -> None:
        """Encrypt what was sealed with the vault's first key, as far as any key opens it."""

        def resealed(text: str) -> str:
            try:
                return _SEALED + self._vault.seal(self._unsealed(text))
            except SecretError:
                return text

        self._store.rewrite(_SEALED, resealed)

    def _unsealed(self, text: str) -> str:
        return self._vault.unseal(text.removeprefix(_SEALED)) if text.startswith(_SEALED) else text

    def _opened(self, stored: StoredJournal, **options: Any) -> tuple[Launch, Journal]:
        journal = Journal(self.opened_entries(stored.entries), stored.versions, **options)
        return Launch.from_text(self._unsealed(stored.launch)), journal

    def _keep(self, keep: Keep, entries: Sequence[Entry], versions: Mapping[str, str]) -> None:
        keep(self.sealed_entries(entries), versions)

    def _missing(self, run_id: str) -> CannotResume:
        name = self._runs.get(run_id).name
        return CannotResume(
            f"The run {run_id} of {name} has no journal.",
            hint="Runs of stored terms have one, and any other that is started with Context(journal=True).",
        )


def _is_stored_term(term: Callee, ctx: Context) -> bool:
    if isinstance(term, Ref):
        try:
            term = ctx.host.resolve(term.name)
        except NotFound:  # for the run itself to report, unless the context has a stand-in of that name
            return False
    return isinstance(term, RecordTerm) and bool(term.record.version) and term.record.kind is BodyKind.TERM
