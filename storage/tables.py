"""The schema. A change here needs a migration, and `REVISION` moved to it.

`ref` is a record's full name (`builtin.slugify`). Times are seconds since the epoch.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

from functionz.storage.columns import AnyText, Serial, Value

REVISION = "0009"

metadata = MetaData()


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _record(**options: Any) -> Column[Any]:
    return Column("ref", AnyText, ForeignKey("records.ref"), nullable=False, **options)


def _partial(name: str, *columns: str, rows: str) -> Index:
    """An index that other rows, which are nearly all of the log, do not pay for."""
    return Index(name, *columns, sqlite_where=text(rows), postgresql_where=text(rows))


# A query has to say these as they are written here, or it cannot use their indexes.
SPENDING = "model_calls > 0"
INNER_CALL = "record IS NOT NULL AND path <> ''"

# One row. Every change to a record or a secret first raises `generation`, which both serialises writers
# and tells readers that their caches are stale.
library = Table(
    "library",
    metadata,
    _required("id", Integer, primary_key=True, autoincrement=False),
    _required("generation", BigInteger),
    _required("builtins", Text),  # a digest of the packs that were last installed
)

records = Table(
    "records",
    metadata,
    _required("ref", AnyText, primary_key=True),
    _required("active", Integer),  # one column, so there can never be two active versions
    _required("archived", Boolean),
    _required("provisional", Boolean),
    _required("declared", Text),  # the hash that a script last registered
    _required("changed", BigInteger, index=True),  # the generation of its last change
    _required("created", Double, index=True),
)

versions = Table(
    "versions",
    metadata,
    _record(primary_key=True),
    _required("number", Integer, primary_key=True, autoincrement=False),
    _required("hash", Text),
    _required("kind", Text),
    _required("evidence", Text),
    _required("origin", Text),
    _required("created", Double),
    _required("description", AnyText),
    _required("author", AnyText),
    _required("request", AnyText),
    _required("run_id", Text),
    _required("granted", Value),
    _required("policy", Value),
    _required("metadata", Value),
    _required("parameters", Value),
    _required("dependencies", Value),
    _required("imports", Value),
    _required("secrets", Value),
    _required("needs", Value),
    _required("pure", Boolean),
    _required("body", AnyText),
    Column("packages", Value),
)

# The active version's dependencies, for finding dependents. A target need not exist yet.
dependencies = Table(
    "dependencies",
    metadata,
    _record(primary_key=True),
    _required("target", AnyText, primary_key=True, index=True),
)

# `ref` runs after `source` succeeds.
triggers = Table(
    "triggers",
    metadata,
    _record(primary_key=True),
    _required("source", AnyText, primary_key=True, index=True),
)

tags = Table(
    "tags",
    metadata,
    _record(primary_key=True),
    _required("tag", AnyText, primary_key=True, index=True),
)

examples = Table(
    "examples",
    metadata,
    _required("id", Serial, primary_key=True),
    _record(),
    _required("digest", Text),  # of the arguments
    _required("args", Value),
    _required("kwargs", Value),
    _required("expected", Value),
    _required("binding", Boolean),
    UniqueConstraint("ref", "digest", name="uq_examples_call"),
)

# Compressed, and kept for as long as an example's arguments name the digest.
example_files = Table(
    "example_files",
    metadata,
    _required("digest", Text, primary_key=True),
    _required("content", LargeBinary),
)

# Solved requests, and how to read arguments from another one of the same shape.
wordings = Table(
    "wordings",
    metadata,
    _required("key", Text, primary_key=True),
    _required("shape", Text, index=True),
    _record(index=True),
    _required("request", AnyText),
    _required("pattern", Value),
    _required("created", Double),
)

# What a function has exchanged with exported folders, as JSON. The columns are in `StoredLedger`'s order.
ledgers = Table(
    "ledgers",
    metadata,
    _record(primary_key=True),
    _required("entries", Text),
    _required("base", Text),
    _required("unsent", Text),
    _required("loose", Text),
)

embeddings = Table(
    "embeddings",
    metadata,
    _required("embedder", AnyText, primary_key=True),
    _record(primary_key=True),
    _required("digest", Text),  # of the texts that were embedded
    _required("vectors", LargeBinary),
)

secrets = Table(
    "secrets",
    metadata,
    _required("name", AnyText, primary_key=True),
    _required("token", Text),
    _required("updated", Double),
)

# A run-only token has a name and the records that it may run. A sign-in to the dashboard has neither.
credentials = Table(
    "credentials",
    metadata,
    _required("digest", Text, primary_key=True),
    Column("name", AnyText),
    _required("records", Value),
    _required("created", Double),
    UniqueConstraint("name", name="uq_credentials_name"),
)

# The token that began a run. A row goes when its run is pruned.
token_runs = Table(
    "token_runs", metadata, _required("run_id", Text, primary_key=True), _required("digest", Text)
)

model_steps = Table(
    "model_steps",
    metadata,
    _required("id", Text, primary_key=True),  # a digest of the other three
    _required("instruction", AnyText),
    _required("returns", Value),
    _required("model", AnyText),
)

judgements = Table(
    "judgements",
    metadata,
    _required("step", Text, primary_key=True),
    _required("digest", Text, primary_key=True),  # of the whole item
    _required("item", AnyText),
    _required("answer", Value),
    _required("created", Double),
)

# Saved sessions. `revision` counts saves, so that one process cannot overwrite another's unseen.
conversations = Table(
    "conversations",
    metadata,
    _required("name", AnyText, primary_key=True),
    _required("revision", Integer),
    _required("updated", Double),
    _required("history", Value),
    _required("state", Value),
)

# A summary of each run's root span, for lists and totals.
runs = Table(
    "runs",
    metadata,
    _required("id", Text, primary_key=True),
    _required("op", Text),
    _required("name", AnyText),
    _required("status", Text),
    _required("started", Double, index=True),
    Column("seconds", Double),
    _required("summary", AnyText),
    _required("error", AnyText),
    _required("model_calls", Integer),
    _required("tokens", BigInteger),
    Column("outcome", Text),  # of a request: built, reused or answered
    Column("record", AnyText),
    _required("process", Text, server_default=""),  # once that is gone, `running` reads as `interrupted`
    Column("chat", Text),  # of any message but a chat's first: the run of that first one
    Index("ix_runs_name", "name", "started"),
    Index("ix_runs_status", "status", "started"),
    _partial("ix_runs_chat", "chat", "started", rows="chat IS NOT NULL"),
    _partial("ix_runs_spending", "started", "op", "model_calls", "tokens", rows=SPENDING),
)

# On a server: when each process that has a run was last heard from.
heartbeats = Table(
    "heartbeats",
    metadata,
    _required("process", Text, primary_key=True),
    _required("time", Double),
)

events = Table(
    "events",
    metadata,
    _required("id", Serial, primary_key=True),
    _required("run_id", Text),
    Column("span", Text),  # set for spans only: a span's closing event replaces its opening one
    _required("path", AnyText),
    _required("kind", Text),
    _required("name", AnyText),
    Column("record", AnyText),
    _required("time", Double),
    _required("data", Text),  # tagged JSON
    UniqueConstraint("run_id", "span", name="uq_events_span"),
    Index("ix_events_record", "record", "id"),
    _partial("ix_events_inner", "record", "kind", "run_id", rows=INNER_CALL),
)

# What is needed to start a run again. `owner` is the one process that may add to its entries.
journals = Table(
    "journals",
    metadata,
    _required("run_id", Text, primary_key=True),
    _required("owner", Text),
    _required("started", Double, index=True),
    _required("launch", Text),
    _required("versions", Value),
)

journal_entries = Table(
    "journal_entries",
    metadata,
    _required("id", Serial, primary_key=True),
    Column("run_id", Text, ForeignKey("journals.run_id", ondelete="CASCADE"), nullable=False),
    _required("key", Text),  # a digest of the path
    _required("path", AnyText),
    _required("name", AnyText),
    _required("status", Text),
    _required("repeatable", Boolean),
    _required("nested", Boolean),
    _required("request", Text),  # tagged JSON, masked
    _required("outcome", Text),  # tagged JSON, encrypted if it holds a secret
    UniqueConstraint("run_id", "key", name="uq_journal_entries_key"),
)

# Long stretches of the JSON in events and journals, which hold the digest in their place.
large_values = Table(
    "large_values",
    metadata,
    _required("digest", Text, primary_key=True),
    _required("size", BigInteger),
    _required("content", Text),
)

large_value_uses = Table(
    "large_value_uses",
    metadata,
    _required("run_id", Text, primary_key=True),
    _required("digest", Text, primary_key=True, index=True),
)

# The search indexes that machines keep in files. A database that was replaced or restored does not know the
# token of one that was made from another history.
search_snapshots = Table("search_snapshots", metadata, _required("token", Text, primary_key=True))

# Running totals, so that a page never counts log rows and pruning the log forgets no use.
tallies = Table(
    "tallies",
    metadata,
    _required("ref", AnyText, primary_key=True),
    _required("calls", BigInteger),
    _required("failures", BigInteger),
    _required("seconds", Double),
    _required("last_used", Double),
)

routines = Table(
    "routines",
    metadata,
    _required("name", AnyText, primary_key=True),
    _required("function", AnyText),
    _required("version", Integer),
    _required("call", Value),
    Column("out", AnyText),
    Column("format", Text),
    Column("timeout", Double),
    Column("cron", Text),
    _required("zone", Text),
    Column("due", Double),
    Column("watch", AnyText),
    _required("pattern", AnyText),
    _required("settle", Double),
    _required("notify", Value),
    _required("notify_on", Value),
    _required("paused", Boolean),
)

# Each scheduled time or content that a routine has taken on. The columns are in `Occurrence`'s order.
occurrences = Table(
    "occurrences",
    metadata,
    _required("id", Serial, primary_key=True),
    Column("routine", AnyText, ForeignKey("routines.name", ondelete="CASCADE"), nullable=False),
    _required("key", Text),
    Column("file", AnyText),
    _required("stamp", Text),
    _required("moment", Double),
    _required("status", Text),
    _required("run_id", Text, index=True),
    _required("owner", Text),
    _required("setbacks", Integer),
    _required("asked", Boolean),
    _required("reason", AnyText),
    _required("made", Value),
    _required("results", Value),
    Column("ended", Double),
    Column("tell_at", Double, index=True),
    UniqueConstraint("routine", "key", name="uq_occurrences_key"),
    Index("ix_occurrences_status", "status", "routine"),
)

# The files in a watched folder, so that one is hashed again only when its size or times change.
sightings = Table(
    "sightings",
    metadata,
    Column("routine", AnyText, ForeignKey("routines.name", ondelete="CASCADE"), primary_key=True),
    _required("name", AnyText, primary_key=True),
    _required("stamp", Text),
    _required("digest", Text),
)
