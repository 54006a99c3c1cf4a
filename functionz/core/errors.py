"""Every error that functionz raises. Each says what failed and, where there is one, the remedy."""

from __future__ import annotations

import builtins
from collections.abc import Iterable
from enum import IntEnum
from functools import cache
from typing import Any


class ErrorCode(IntEnum):
    """Stable across releases: programs may branch on these."""

    INVALID_CONFIG = 1001
    MISSING_MODEL_CONFIG = 1002
    MISSING_API_KEY = 1003
    MISSING_ENVIRONMENT = 1004
    INVALID_GROUP = 1005
    MISSING_EXTRA = 1006
    INVALID_INPUT = 1101
    TOO_LARGE = 1102
    DATA_CHANGED = 1103
    INVALID_INSTRUCTIONS = 2001
    UNKNOWN_TOOL = 3001
    INVALID_TOOL_ARGUMENTS = 3002
    TOOL_FAILED = 3003
    TOOL_DENIED = 3004
    MODEL_REQUEST_FAILED = 4001
    TOO_MANY_ROUNDS = 4002
    UNUSABLE_REPLY = 4003
    NOT_FOUND = 5001
    CONFLICT = 5002
    NOT_ADMITTED = 5003
    STORAGE_FAILED = 5004
    SECRET_UNAVAILABLE = 5005
    FUNCTION_RAISED = 6001
    SANDBOX_VIOLATION = 6002
    SANDBOX_UNAVAILABLE = 6003
    PACKAGES_UNAVAILABLE = 6004
    BUILD_FAILED = 7001
    MISSING_ARGUMENT = 7002
    STEP_FAILED = 8001
    BUDGET_SPENT = 8002
    TIMED_OUT = 8003
    CANNOT_RESUME = 8004
    CANCELLED = 8005
    PEER_FAILED = 9001


class FunctionzError(Exception):
    """The root. `message` is what failed, `hint` what to do next, `context` the facts as data."""

    code: ErrorCode = ErrorCode.STEP_FAILED

    def __init__(
        self, message: str, *, hint: str = "", code: ErrorCode | None = None, **context: Any
    ) -> None:
        Exception.__init__(self, message)
        self.message = message
        self.hint = hint
        self.context = context
        if code is not None:
            self.code = code

    def __str__(self) -> str:
        return f"[FZ-{self.code.value}] {self.explain()}"

    def explain(self) -> str:
        """The cause and the remedy, in words fit for a person or a model."""
        return f"{self.message} {self.hint}".strip()

    def to_dict(self) -> dict[str, Any]:
        cause = self.__cause__
        return {
            "code": self.code.value,
            "name": self.code.name,
            "explanation": self.explain(),
            "context": self.context,
            "cause": None if cause is None else f"{type(cause).__name__}: {cause}",
        }


class ConfigError(FunctionzError):
    """A setting, a config file or the way that a construct was put together is wrong."""

    code = ErrorCode.INVALID_CONFIG


class MissingExtra(ConfigError, ImportError):
    code = ErrorCode.MISSING_EXTRA


class InputError(FunctionzError, ValueError):
    """A request, a file or a value cannot be used as it is."""

    code = ErrorCode.INVALID_INPUT


class TooLarge(InputError):
    """Input past one of the limits in `functionz.core.limits`."""

    code = ErrorCode.TOO_LARGE


class DataChanged(InputError):
    """A file is not what its function expects. `context["changes"]` has each `message` and `column`."""

    code = ErrorCode.DATA_CHANGED


class ResolveError(FunctionzError):
    """A session's instructions or profile could not be worked out."""

    code = ErrorCode.INVALID_INSTRUCTIONS


class ToolError(FunctionzError):
    code = ErrorCode.TOOL_FAILED


class InvalidArguments(ToolError, TypeError):
    code = ErrorCode.INVALID_TOOL_ARGUMENTS


class Denied(ToolError):
    """The gate refused. `context["grant"]`, when present, is the grant that would allow it."""

    code = ErrorCode.TOOL_DENIED


class ModelError(FunctionzError):
    code = ErrorCode.MODEL_REQUEST_FAILED


class UnusableReply(ModelError):
    """The server works, but what the model wrote could not be used, even after being told why."""

    code = ErrorCode.UNUSABLE_REPLY


class NotFound(FunctionzError, LookupError):
    code = ErrorCode.NOT_FOUND


class Conflict(FunctionzError):
    """A save was based on a version that is no longer the active one, or wants a name that is taken."""

    code = ErrorCode.CONFLICT


class NotAdmitted(FunctionzError):
    """Code was refused a place in the library: it does not compile, or it fails an example."""

    code = ErrorCode.NOT_ADMITTED


class StorageError(FunctionzError):
    code = ErrorCode.STORAGE_FAILED


class SecretError(FunctionzError):
    code = ErrorCode.SECRET_UNAVAILABLE


class FunctionError(FunctionzError):
    """Sandboxed code raised. Where it raised a built-in exception, this is an instance of that one too."""

    code = ErrorCode.FUNCTION_RAISED

    @staticmethod
    def raised(function: str, type_name: str, detail: str, traceback: str = "") -> FunctionError:
        message = f"{function} raised {type_name}: {detail}" if detail else f"{function} raised {type_name}"
        return _also_a(type_name if hasattr(builtins, type_name) else "")(
            message, function=function, type=type_name, detail=detail, traceback=traceback
        )

    @property
    def type_name(self) -> str:
        return str(self.context.get("type", ""))

    @property
    def traceback(self) -> str:
        """The traceback inside the sandbox, with the record's own lines."""
        return str(self.context.get("traceback", ""))


class SandboxViolation(FunctionzError):
    """Sandboxed code hit a limit, or reached for something that it was not granted."""

    code = ErrorCode.SANDBOX_VIOLATION


class BuildError(FunctionzError):
    code = ErrorCode.BUILD_FAILED


class MissingArgument(BuildError):
    """The request does not give a value that the function needs. `context["missing"]` names them."""

    code = ErrorCode.MISSING_ARGUMENT


class BudgetSpent(FunctionzError):
    code = ErrorCode.BUDGET_SPENT


class TimedOut(FunctionzError, TimeoutError):
    code = ErrorCode.TIMED_OUT


class PeerError(FunctionzError):
    """An MCP server, a remote agent or another service failed. The message names it."""

    code = ErrorCode.PEER_FAILED


@cache
def _also_a(type_name: str) -> type[FunctionError]:
    original = getattr(builtins, type_name, None)
    if not (isinstance(original, type) and issubclass(original, Exception)):
        return FunctionError
    if issubclass(original, UnicodeError):  # their constructors take five fixed arguments
        return _blend(UnicodeError)
    # Python and asyncio would take these for signals of their own.
    special = (StopIteration, StopAsyncIteration, TimeoutError, ExceptionGroup, SyntaxError, MemoryError)
    return FunctionError if original is Exception or issubclass(original, special) else _blend(original)


def _blend(original: type[Exception]) -> type[FunctionError]:
    return type("FunctionError", (FunctionError, original), {"__module__": __name__})


def missing_extra(extra: str, purpose: str) -> MissingExtra:
    return MissingExtra(
        f"{purpose} needs the '{extra}' extra.",
        hint=f'Install it with: pip install "functionz[{extra}]" (in a clone: pip install ".[{extra}]").',
        extra=extra,
    )


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A hint that names the nearest of `known`, or "" when none is near."""
    import difflib

    near = difflib.get_close_matches(name, list(known), n=3, cutoff=0.6)
    return f"Did you mean {' or '.join(near)}?" if near else ""


def explain(error: BaseException) -> str:
    """Any exception as one readable sentence."""
    if isinstance(error, FunctionzError):
        return error.explain()
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
