"""What one run changes about its sandboxes: room for the files that it was lent, and the user's timeout."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import lru_cache

from functionz.core.context import Context
from functionz.core.errors import Denied, FunctionzError
from functionz.core.grants import Grants, SandboxPolicy

_READERS_MB = 256  # for the packages that open files, however small the policy or the file
# For each megabyte that is lent. The slowest and largest way to hold a table is as rows of Python objects.
_SECONDS, _MEMORY_MB, _FILE_MB = 2, 40, 4
_SHARE_OF_MACHINE = 0.75


@dataclass(frozen=True)
class Trial:
    """In the environment while code is being tried out: nothing is triggered, counted as a use, or kept."""

    keeps_files: bool = False
    """For code that acts on the world, and so cannot be run again for its files."""
    observes: bool = False
    """For a run whose value may become the answer: it says what it read."""


@dataclass(frozen=True)
class DryTrials:
    """In the environment when code on trial must leave real files alone, whatever has been granted."""

    scratch: Grants = Grants()
    """What it may write all the same."""


@dataclass(frozen=True)
class Strict:
    """In the environment when every change in a function's data is a stop, and none a mere warning."""


@dataclass(frozen=True)
class Allowance:
    """In the environment when one run sets the sandbox's time limit, whatever its files and policies."""

    timeout: float | None = None


def usable(grants: Grants, ctx: Context) -> Grants:
    """`grants` as they stand here: in a dry trial, leave to write is only leave to read."""
    if (dry := _dry_trial(ctx)) is None:
        return grants
    real = [path for path in grants.targets("write") if not dry.scratch.covers(f"write:{path}")]
    return (grants - Grants.of({"write": real})) | Grants.of({"read": real})


def refuse_if_dry(ctx: Context, grant: str) -> None:
    """For what runs in the host, and could change real files with `grant`."""
    if (dry := _dry_trial(ctx)) and not dry.scratch.covers(grant):
        raise Denied(f"Code that is being tried cannot use {grant}.", grant=grant, dry=True)


def _dry_trial(ctx: Context) -> DryTrials | None:
    return ctx.find(DryTrials) if ctx.find(Trial) else None


def allowed(policy: SandboxPolicy, ctx: Context) -> SandboxPolicy:
    """`policy` as it stands in this run."""
    if (lent := ctx.grants.targets("read")) and (size := _total_size(lent, ctx.run_id)):
        megabytes = size // 2**20
        wanted = policy.memory_mb + _READERS_MB + _MEMORY_MB * size // 2**20
        policy = replace(
            policy,
            timeout=min(policy.timeout + _SECONDS * megabytes, 2**31 - 1),
            memory_mb=max(policy.memory_mb, min(wanted, _most_memory_mb())),
            file_mb=min(policy.file_mb + _FILE_MB * megabytes, 2**31 - 1),
        )
    allowance = ctx.find(Allowance)
    return replace(policy, timeout=allowance.timeout) if allowance and allowance.timeout else policy


@lru_cache(maxsize=256)
def _total_size(paths: tuple[str, ...], run_id: str) -> int:
    """Measured once a run: functions share a child only while their limits are the same."""
    return sum(map(_size, paths))


def _size(path: str) -> int:
    from functionz.files.formats import size_of

    try:
        return size_of(path)
    except FunctionzError:  # the reader will say what is wrong with it
        return 0


def _most_memory_mb() -> int:
    if not hasattr(os, "sysconf"):  # Windows, where memory is not limited
        return 2**31 - 1
    return int(_SHARE_OF_MACHINE * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")) // 2**20
