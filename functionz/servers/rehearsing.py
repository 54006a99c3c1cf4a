"""Running a client's example on code that is not stored yet, without a change to any real file."""

from __future__ import annotations

import os
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from functionz.core import limits
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import BudgetSpent, Denied, FunctionzError
from functionz.core.grants import Grants
from functionz.core.term import Args
from functionz.core.text import texts, trying_to
from functionz.files.formats import size_of
from functionz.sandbox.allowances import DryTrials, Trial
from functionz.servers.mcp_lending import PATH_CHARS, Loan
from functionz.servers.mcp_replies import CallReport


@dataclass(frozen=True)
class Rehearsal:
    report: CallReport
    value: Any = None
    error: FunctionzError | None = None
    on_copies: bool = False


async def rehearse(trial: Context, name: str, arguments: dict[str, Any]) -> Rehearsal:
    """One that fails, and names paths that it may write once it is stored, is tried on copies of those."""
    first = await _run(trial, name, arguments)
    paths = [text for text in dict.fromkeys(texts(arguments)) if _is_writable(text, trial.grants)]
    if not (first.error and paths) or (
        isinstance(first.error, Denied) and not first.error.context.get("dry")
    ):
        return first
    with tempfile.TemporaryDirectory(prefix="functionz-") as folder:
        copies = {path: await in_thread(_copy, path, Path(folder, str(n))) for n, path in enumerate(paths)}
        scratch = Grants.of({"read": folder, "write": folder})
        trial = trial.lending(scratch).providing(DryTrials(scratch))
        second = await _run(trial, name, Loan(places=copies).placed(arguments))
    originals = Loan(places={copy: path for path, copy in copies.items()})
    return replace(second, value=originals.placed(second.value), on_copies=True)


async def _run(trial: Context, name: str, arguments: dict[str, Any]) -> Rehearsal:
    report = CallReport()
    ctx = trial.providing(Trial(keeps_files=True, observes=True)).watched_by(report.account, report.hear)
    try:
        return Rehearsal(report, await ctx.invoke(ctx.resolve(name), Args(kwargs=arguments)))
    except BudgetSpent:
        raise
    except FunctionzError as error:
        return Rehearsal(report, error=error)


def _is_writable(text: str, grants: Grants) -> bool:
    if not (grants.targets("write") and text.isprintable() and 0 < len(text) < PATH_CHARS):
        return False
    is_path = os.sep in text or Path(text).suffix or os.path.exists(text)  # noqa: PTH110 - never raises
    return bool(is_path) and grants.covers(f"write:{text}")


def _copy(path: str, folder: Path) -> str:
    real = Path(os.path.realpath(path))
    with trying_to(f"copy {path} to test on"):
        folder.mkdir()
        limits.check(f"{path}, which a test would copy,", size_of(real), limits.DATA_FILE_BYTES, "bytes")
        if real.is_dir():
            shutil.copytree(real, folder / real.name, symlinks=True)
        elif real.is_file():
            shutil.copyfile(real, folder / real.name)
        elif not real.suffix:  # as the sandbox does for a path that it is granted
            (folder / real.name).mkdir()
    return str(folder / real.name)
