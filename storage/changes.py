"""Changing records. Everything done through one `Change` lands together or not at all."""

from __future__ import annotations

import hashlib
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, astuple, replace
from typing import Any

import sqlalchemy as sa

from functionz.core import values
from functionz.core.grants import Grants, SandboxPolicy
from functionz.core.records import EXPECTATIONS, Draft, Example, Record
from functionz.core.term import Args
from functionz.storage.database import Database
from functionz.storage.records import ACTIVE_VERSIONS, ALL_VERSIONS, load_records
from functionz.storage.tables import dependencies, example_files, examples, records, tags, triggers, versions


@contextmanager
def changing(database: Database) -> Iterator[Change]:
    with database.change() as (connection, generation):
        yield Change(connection, generation)


class Change:
    """An open transaction that holds the library's write lock, so what it reads stays true."""

    def __init__(self, connection: sa.Connection, generation: int) -> None:
        self.connection = connection
        self._generation = generation

    def current(self, ref: str) -> Record | None:
        return self._one(ACTIVE_VERSIONS.where(records.c.ref == ref))

    def save(self, draft: Draft, current: Record | None) -> Record:
        """Store `draft` over `current`. Content that the name has had before makes no new version."""
        ref, digest = draft.ref, draft.definition.hash
        same = current and (current if current.definition.hash == digest else self.with_hash(ref, digest))
        number = self._refresh(same, draft) if same else self.append(_next_version(draft, current))
        declared = sa.select(records.c.declared).where(records.c.ref == ref)
        if not (draft.declared and self.connection.scalar(declared) == digest):
            self.activate(ref, number, draft.definition.dependencies)
            self.mark(ref, archived=False, **({"declared": digest} if draft.declared else {}))
        self.mark(ref, **({} if draft.provisional is None else {"provisional": draft.provisional}))
        if draft.tags is not None:
            self.set_tags(ref, draft.tags)
        if draft.triggers is not None:
            self.set_triggers(ref, draft.triggers)
        self.add_examples(ref, draft.examples)
        saved = self.current(ref)
        assert saved is not None
        return saved

    def with_hash(self, ref: str, digest: str) -> Record | None:
        """The oldest version with this content."""
        query = ALL_VERSIONS.where(records.c.ref == ref, versions.c.hash == digest)
        return self._one(query.order_by(versions.c.number).limit(1))

    def append(self, record: Record) -> int:
        """Store `record` as the next version of its name, which is made if need be, and give its number."""
        ref, definition, provenance = record.ref, record.definition, record.provenance
        created = record.created.timestamp() if record.created else time.time()
        newest = self.connection.scalar(
            sa.select(sa.func.max(versions.c.number)).where(versions.c.ref == ref)
        )
        if newest is None:
            flags = {"active": 1, "archived": False, "provisional": False, "declared": ""}
            self._insert(records, ref=ref, changed=self._generation, created=created, **flags)
        number: int = (newest or 0) + 1
        self._insert(
            versions,
            ref=ref,
            number=number,
            hash=definition.hash,
            kind=definition.kind.value,
            body=definition.body,
            parameters=definition.parameters,
            dependencies=list(definition.dependencies),
            imports=[[item.name, item.lib] for item in definition.imports],
            secrets=list(definition.secrets),
            needs=list(definition.needs),
            pure=definition.pure,
            packages=astuple(definition.packages) if definition.packages else None,
            origin=provenance.origin.value,
            author=provenance.author,
            request=provenance.request,
            run_id=provenance.run_id,
            created=created,
            **_beside(record),
        )
        return number

    def activate(self, ref: str, number: int, needed: Iterable[str]) -> None:
        self.mark(ref, active=number)
        self._replace(dependencies.c.target, ref, needed)

    def mark(self, ref: str, **columns: Any) -> None:
        """Set columns of the name's row, and show caches and indexes that it changed."""
        self.connection.execute(
            records.update().where(records.c.ref == ref), {**columns, "changed": self._generation}
        )

    def amend(self, record: Record) -> None:
        """Store what sits beside a version's hash: its description, metadata, evidence and approval."""
        version = (versions.c.ref == record.ref) & (versions.c.number == record.version)
        self.connection.execute(versions.update().where(version), _beside(record))
        self.mark(record.ref)

    def set_tags(self, ref: str, names: Iterable[str]) -> None:
        self._replace(tags.c.tag, ref, names)
        self.mark(ref)

    def set_triggers(self, ref: str, sources: Iterable[str]) -> None:
        self._replace(triggers.c.source, ref, sources)
        self.mark(ref)

    def add_examples(self, ref: str, new: Iterable[Example]) -> None:
        """An example replaces an earlier one with the same arguments, unless only the earlier one binds."""
        for example in new:
            args, kwargs = list(example.call.args), dict(sorted(example.call.kwargs.items()))
            digest = _digest(example.call)
            for name, content in example.contents.items():
                if not self.connection.scalar(sa.select(sa.exists().where(example_files.c.digest == name))):
                    self._insert(example_files, digest=name, content=zlib.compress(content, 1))
            same = (examples.c.ref == ref) & (examples.c.digest == digest)
            result = {"expected": example.expected, "binding": example.binding}
            binding = self.connection.scalar(sa.select(examples.c.binding).where(same))
            if binding is None:
                self._insert(examples, ref=ref, digest=digest, args=args, kwargs=kwargs, **result)
            elif example.binding or not binding:
                self.connection.execute(examples.update().where(same), result)

    def drop_examples(self, ref: str, calls: Iterable[Args]) -> None:
        digests = [_digest(call) for call in calls]
        self.connection.execute(
            examples.delete().where(examples.c.ref == ref, examples.c.digest.in_(digests))
        )

    def drop_unused_files(self) -> None:
        used = sa.exists().where(sa.type_coerce(examples.c.kwargs, sa.Text).contains(example_files.c.digest))
        self.connection.execute(example_files.delete().where(~used))

    def _refresh(self, same: Record, draft: Draft) -> int:
        learned = {key: item for key, item in same.metadata.items() if key == EXPECTATIONS}
        self.amend(
            replace(
                same,
                description=same.description if draft.description is None else draft.description,
                metadata=same.metadata if draft.metadata is None else {**draft.metadata, **learned},
                evidence=max(same.evidence, draft.evidence, key=lambda evidence: evidence.rank),
                granted=same.granted | draft.granted,
                policy=draft.policy or same.policy,
            )
        )
        return same.version

    def _one(self, query: sa.Select[Any]) -> Record | None:
        return next(iter(load_records(self.connection, query)), None)

    def _insert(self, table: sa.Table, /, **row: Any) -> None:
        self.connection.execute(table.insert(), row)

    def _replace(self, column: sa.Column[str], ref: str, items: Iterable[str]) -> None:
        table = column.table
        self.connection.execute(table.delete().where(table.c.ref == ref))
        if rows := [{"ref": ref, column.name: item} for item in sorted(set(items))]:
            self.connection.execute(table.insert(), rows)


def _digest(call: Args) -> str:
    return hashlib.sha256(
        values.dumps([list(call.args), dict(sorted(call.kwargs.items()))]).encode()
    ).hexdigest()


def _next_version(draft: Draft, current: Record | None) -> Record:
    before = current or Record(draft.name, 0, draft.definition)
    return Record(
        draft.name,
        0,
        draft.definition,
        description=before.description if draft.description is None else draft.description,
        metadata=before.stated_metadata if draft.metadata is None else draft.metadata,
        evidence=draft.evidence,
        provenance=draft.provenance,
        granted=Grants.of(draft.granted),
        policy=draft.policy or limits_only(before.policy),
    )


def limits_only(policy: SandboxPolicy) -> SandboxPolicy:
    """What a new version inherits: the old one's limits, but none of the access that was approved for it."""
    return replace(policy, network=False, subprocess=False)


def _beside(record: Record) -> dict[str, Any]:
    return {
        "description": record.description,
        "metadata": dict(record.metadata),
        "evidence": record.evidence.value,
        "granted": list(record.granted),
        "policy": asdict(record.policy),
    }
