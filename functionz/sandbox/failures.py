"""How a child failed, as the error that its caller gets: the cause, and what would allow it."""

from __future__ import annotations

import os
import re
import signal
import sys
from pathlib import Path
from shlex import quote
from typing import Any

from functionz.core import limits
from functionz.core.advice import Advice
from functionz.core.errors import (
    FunctionError,
    FunctionzError,
    InputError,
    InvalidArguments,
    SandboxViolation,
    TooLarge,
)
from functionz.core.packages import HOW_TO_DECLARE
from functionz.core.text import printable, shorten
from functionz.files.remarks import Offer
from functionz.sandbox import access, processes, reach
from functionz.sandbox.frames import Failed
from functionz.sandbox.isolation import too_restricted
from functionz.sandbox.program import Program

_ORIGIN = re.compile(r"[\w.:\[\]-]{1,256}:\d{1,5}")
_LIMITS = {
    "memory_mb": "needed more than its {} MB of memory",
    "open_files": "opened more than its {} files at once",
    "file_mb": "wrote a file larger than its {} MB",
    "processes": "had more than its {} processes at once, and was stopped",
    "timeout": "ran for more than its {:g} s, and was stopped",
}


class _RefusedInput(FunctionError, InputError):
    """The code failed because a reader would not take its input."""


def failed(program: Program, report: Failed) -> FunctionzError:
    """The error for a child's report, none of which is taken on trust to be well formed."""
    name, cause, subject = program.name, report.cause, report.subject
    if cause == "unconfined":
        return processes.unavailable(report.detail)
    if cause == "arguments":
        return InvalidArguments(f"{name} cannot take these arguments: {report.detail}.", function=name)
    if cause in ("result", "large result"):
        kind = InputError if cause == "result" else TooLarge
        return kind(f"{name} returned a value that cannot leave the sandbox. {report.detail}", function=name)
    error: FunctionzError | None = None
    if cause in _LIMITS:
        error = _over_limit(program, cause)
    elif cause in ("read", "write", "missing") and _is_path(subject):
        error = _path_refused(program, cause, subject)
    elif cause == "import":
        error = _import_failed(program, report)
    elif cause == "host" and _ORIGIN.fullmatch(subject):
        advice = "The permissive policy opens every host. Allow just this one with"
        error = _needs_grant(program, f"tried to reach {subject}", f"host:{subject}", advice)
    elif cause == "network" and not program.policy.network:
        hint = "A host: grant gives only connections by TCP. The rest needs the permissive policy."
        error = _violation(program, "tried to use the network", hint, policy="permissive")
    elif cause == "subprocess" and not program.policy.subprocess:
        hint = "Child processes need the permissive policy."
        error = _violation(program, "tried to start a process", hint, policy="permissive")
    elif cause == "restricted":
        error = too_restricted(name, report.detail)
    elif cause == "forbidden":
        error = _violation(program, f"tried what no sandbox allows ({report.detail})", "")
    error = error or (_refused_input if report.refusal else _raised)(name, report)
    error.context["traceback"] = report.traceback
    return error


def passed_on(error: Exception, report: Failed) -> Exception:
    """A nested call's error that the code did not catch, with the caller's lines added to its traceback."""
    if isinstance(error, FunctionError):
        head = report.traceback.rpartition(f"\n{report.type_name}")[0]
        error.context["traceback"] = f"{head}\n{error.traceback.partition(chr(10))[2]}"
    return error


def for_code(error: Exception) -> list[str]:
    """A nested call's error as its caller's code will see it: its name, its class, and its text."""
    if isinstance(error, FunctionError):
        base = error.context.get("base", error.type_name)
        return [error.type_name, str(base), str(error.context.get("detail", error.message))]
    known = next(
        kind for kind in type(error).__mro__ if kind.__module__ in ("builtins", "functionz.core.errors")
    )
    text = error.explain() if isinstance(error, FunctionzError) else str(error)
    return [type(error).__name__, known.__name__, text]


def out_of_time(program: Program) -> SandboxViolation:
    return _over_limit(program, "timeout")


def too_many_processes(program: Program) -> SandboxViolation:
    return _over_limit(program, "processes")


def died(program: Program, status: int | None) -> SandboxViolation:
    if status is None:
        return _violation(program, "lost its sandbox process before it finished", "")
    if status >= 0:
        return _violation(program, f"ended its process with status {status} instead of returning", "")
    name = next((item.name for item in signal.Signals if item == -status), f"signal {-status}")
    if name in ("SIGXCPU", "SIGALRM"):
        return out_of_time(program)
    hint = f"Native code crashed, or could not live within {program.policy.memory_mb} MB of memory."
    return _violation(program, f"was killed by {name}", hint, signal=name)


def broke_protocol(program: Program, what: str) -> SandboxViolation:
    return _violation(program, f"sent the host {what}, and was stopped", "")


def too_many_children(program: Program, limit: int) -> SandboxViolation:
    return _violation(
        program, f"would make more than {limit} sandboxes under one call", "Call fewer at once."
    )


def _violation(program: Program, what: str, hint: str, **facts: str) -> SandboxViolation:
    error = SandboxViolation(f"{program.name} {what}.", hint=hint, function=program.name)
    error.context.update(facts)
    return error


def _over_limit(program: Program, limit: str) -> SandboxViolation:
    what = _LIMITS[limit].format(getattr(program.policy, limit))
    hint = f"If it needs more, raise {limit} in its sandbox policy."
    return _violation(program, what, hint, limit=limit, **_if_stored(program, Advice.RAISE_LIMIT))


def _needs_grant(program: Program, what: str, grant: str, advice: str = "Allow it with") -> SandboxViolation:
    how = f"functionz grant {quote(program.name)} {quote(grant)}" if program.stored else f"grants=[{grant!r}]"
    facts = _if_stored(program, Advice.GRANT)
    return _violation(program, printable(what), printable(f"{advice}: {how}"), grant=grant, **facts)


def _if_stored(program: Program, advice: Advice) -> dict[str, str]:
    return {"advice": advice} if program.stored else {}


def _is_path(text: str) -> bool:
    try:
        return 0 < len(os.fsencode(text)) < 4096 and "\x00" not in text
    except UnicodeError:
        return False


def _path_refused(program: Program, cause: str, subject: str) -> SandboxViolation | None:
    path = os.path.realpath(Path(access.working_folder(), subject))
    if cause == "missing":  # it looked in its scratch folder for a file that is in the user's
        if not os.access(path, os.F_OK):
            return None
        cause = "read"
    if program.grants.covers(f"{cause}:{path}"):  # then it was the file's own permissions
        return None
    return _needs_grant(program, f"may not {cause} {path}", f"{cause}:{path}")


def _import_failed(program: Program, report: Failed) -> FunctionzError | None:
    module = report.subject
    if not module.isidentifier() or module in sys.stdlib_module_names:
        return None
    if (path := access.locate(module)) is not None:
        if any(map(path.is_relative_to, reach.always())) or program.grants.covers(f"read:{path}"):
            return None
        return _needs_grant(program, f"imports {module}, which is not an installed package", f"read:{path}")
    named = (item.lib for item in program.imports if item.lib and item.name.partition(".")[0] == module)
    error = _raised(program.name, report)
    error.message += "."
    error.context["module"] = module
    if package := next(named, ""):
        error.hint = f"Nothing is installed unasked. If you trust that package: pip install {quote(package)}"
        error.context["package"] = package
    else:
        error.hint = f"If it comes from a package, {HOW_TO_DECLARE}"
    return error


def _refused_input(name: str, report: Failed) -> FunctionError:
    said = {key: text for key, text in report.refusal.items() if isinstance(text, str)}
    facts: dict[str, Any] = _raised(name, report).context | {"base": "InputError", "of_input": True}
    if "column" in said:
        facts["column"] = said["column"]
    if offer := Offer.read(report.refusal.get("offer")):
        facts["offer"] = offer.facts
    return _RefusedInput(said.get("message", report.detail), hint=said.get("hint", ""), **facts)


def _raised(name: str, report: Failed) -> FunctionError:
    """An instance of the exception's nearest built-in class too, so that callers can catch it as that."""
    type_name = shorten(report.type_name, limits.NAME_CHARS)
    error = FunctionError.raised(name, type_name, report.detail, report.traceback)
    kind = type(FunctionError.raised(name, report.base, ""))
    return kind(error.message, base=report.base, **error.context)
