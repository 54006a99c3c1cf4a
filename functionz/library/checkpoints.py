"""Checkpoints: a run's id and its journal, in a file."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from functionz.core import limits, values
from functionz.core.context import Context
from functionz.core.errors import ConfigError, FunctionzError, InputError, NotFound, StorageError
from functionz.core.events import Event
from functionz.core.journal import Entry, Journal, Status
from functionz.core.text import read_text, trying_to, write_whole
from functionz.library.resuming import settle_steps

if TYPE_CHECKING:
    from functionz.library.host import LibraryHost

_FORMAT = "functionz-checkpoint/1"
_FILE_NAME = re.compile(r"checkpoint-(\d+)\.json")


@dataclass(frozen=True)
class Checkpoint:
    """A context's latest run as it stood at one moment, whether it was going, had failed or had finished."""

    run_id: str
    description: str
    created: float
    call: str
    versions: Mapping[str, str]
    entries: tuple[Entry, ...]
    trace: tuple[Event, ...]

    @classmethod
    def of(cls, ctx: Context, description: str = "") -> Checkpoint:
        if ctx.journal is None and ctx.run_id:
            raise ConfigError(
                "This context kept no record of its run.", hint="Run the term with a Context() of your own."
            )
        journal = ctx.journal or Journal()
        entries = _host(ctx).journals.sealed_entries(list(journal.entries.values()))
        versions = dict(journal.versions)
        return cls(
            ctx.run_id, description, time.time(), journal.call, versions, tuple(entries), tuple(ctx.trace)
        )

    def context(
        self, *, rerun: bool = False, results: Mapping[str, Any] | None = None, **options: Any
    ) -> Context:
        """A context with this trace, in which making the same call again goes on from this point.

        `rerun` and `results` are as in `Functionz.resume`, and `options` are `Context`'s.
        """
        ctx = Context(**options)
        entries = _host(ctx).journals.opened_entries(self.entries)
        journal = Journal(entries, self.versions, call=self.call, rerun=rerun)
        settle_steps(journal, True, results or {})  # a step with no word stops the run that reaches it
        ctx.restore(self.run_id, journal, self.trace)
        return ctx

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it whole or not at all, for its owner's eyes only."""
        trace = [
            {
                **{name: getattr(event, name) for name in Event.__slots__},
                "data": values.dumps(event.data, lenient=True),
            }
            for event in self.trace
        ]
        data = {"format": _FORMAT, **vars(self), "entries": list(map(vars, self.entries)), "trace": trace}
        text = json.dumps(data, indent=1)
        limits.check("The checkpoint", len(text), limits.DATA_FILE_BYTES, "bytes")
        with trying_to(f"write the checkpoint {path}", StorageError):
            write_whole(Path(path), text.encode(), private=True)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Checkpoint:
        text = read_text(path, limits.DATA_FILE_BYTES)
        try:
            data = json.loads(text)
            if data.pop("format") != _FORMAT:
                raise ValueError
            entries = (Entry(**{**entry, "status": Status(entry["status"])}) for entry in data.pop("entries"))
            trace = (Event(**{**event, "data": _data(event["data"])}) for event in data.pop("trace"))
            return cls(**data, entries=tuple(entries), trace=tuple(trace))
        except (AttributeError, FunctionzError, LookupError, RecursionError, TypeError, ValueError) as error:
            raise InputError(
                f"{path} is not a checkpoint that this release of functionz can read.",
                hint="Give a file that save_context wrote.",
            ) from error


def save_context(ctx: Context, path: str | os.PathLike[str], description: str = "") -> Checkpoint:
    """Write the trace of `ctx`, and the journal of its latest run, to a file."""
    checkpoint = Checkpoint.of(ctx, description)
    checkpoint.save(path)
    return checkpoint


def load_context(path: str | os.PathLike[str], **options: Any) -> Context:
    """The context that `save_context` wrote. See `Checkpoint.context`."""
    return Checkpoint.load(path).context(**options)


class CheckpointManager:
    """Numbered checkpoints in a folder, of which the newest `max_checkpoints` are kept."""

    def __init__(self, directory: str | os.PathLike[str], max_checkpoints: int = 10) -> None:
        if max_checkpoints < 1:
            raise ConfigError(f"max_checkpoints is {max_checkpoints}, but must be 1 or more.")
        self.directory = Path(directory)
        self.max_checkpoints = max_checkpoints

    def save(self, ctx: Context, description: str = "") -> Checkpoint:
        files = self._files()
        number = max(files, default=0) + 1
        checkpoint = save_context(ctx, self.directory / f"checkpoint-{number:06}.json", description)
        for old in sorted(files, reverse=True)[self.max_checkpoints - 1 :]:
            files[old].unlink(missing_ok=True)
        return checkpoint

    def list(self) -> list[Checkpoint]:
        """Oldest first."""
        return [Checkpoint.load(path) for _, path in sorted(self._files().items())]

    def latest(self, **options: Any) -> Context:
        """The newest checkpoint's context. `options` are as in `Checkpoint.context`."""
        return self.rollback(0, **options)

    def rollback(self, steps: int = 1, **options: Any) -> Context:
        """The context of the checkpoint `steps` before the newest. No checkpoint is deleted."""
        files = self._files()
        if not 0 <= steps < len(files):
            raise NotFound(
                f"{self.directory} has {len(files)} checkpoints, so none is {steps} before the newest."
            )
        return load_context(files[sorted(files, reverse=True)[steps]], **options)

    def _files(self) -> dict[int, Path]:
        named = ((_FILE_NAME.fullmatch(path.name), path) for path in self.directory.glob("checkpoint-*.json"))
        return {int(found[1]): path for found, path in named if found}


def _host(ctx: Context) -> LibraryHost:
    return cast("LibraryHost", ctx.host)


def _data(text: str) -> Mapping[str, Any]:
    data = values.loads(text)
    return data if isinstance(data, dict) else {}  # a value too large to keep leaves only a remark
