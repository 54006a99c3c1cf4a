"""`Functionz`: the calls and shapes that BabyAGI's users rely on."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from datetime import date, datetime, time
from pathlib import Path
from typing import Any, Self

from functionz.core.records import Record
from functionz.errors import InputError, NotFound, did_you_mean
from functionz.library.keeping import Keeping
from functionz.packs import catalog
from functionz.registry.shapes import function_shape, log_shape, version_shape

# What these hold is built in here, so loading one has nothing left to do.
_BABYAGI_PACKS = (
    *("default/default_functions", "default/ai_functions", "default/function_calling_chat"),
    *("drafts/code_writing_functions", "drafts/self_build"),
)


class NoSuchAttribute(NotFound, AttributeError):
    """Both, so that `hasattr` works and so does `except FunctionzError`."""


class BabyAGICalls(Keeping):
    def __getattr__(self, name: str) -> Callable[..., Any]:
        """Any other attribute is the stored function of that name."""
        if name.startswith("_") or name == "host":
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        try:
            record = self.host.registry.get(name)
        except NotFound as error:
            raise NoSuchAttribute(error.message, hint=error.hint or did_you_mean(name, dir(self))) from None
        call = functools.partial(self.execute_function, name)
        vars(call).update(__name__=name, __doc__=record.description)
        return call

    @property
    def func(self) -> Self:
        """The library itself, for `from functionz import func`."""
        return self

    def get_func_instance(self) -> Self:
        """The library itself. At module level, that is the default one."""
        return self

    def get_function(self, name: str) -> dict[str, Any] | None:
        """The active version, or `None` when there is no such function."""
        record = self.host.registry.find(name)
        return None if record is None else function_shape(record)

    def get_all_functions(self) -> list[dict[str, Any]]:
        """Yours, then the built-in ones."""
        return [function_shape(record) for record in self.host.registry.all()]

    def get_function_versions(self, name: str) -> list[dict[str, Any]]:
        """Oldest first, and empty when there is no such function."""
        try:
            return [version_shape(record) for record in self.host.registry.versions(name)]
        except NotFound:
            return []

    def get_logs(
        self,
        function_name: str | None = None,
        start_date: datetime | date | str | None = None,
        end_date: datetime | date | str | None = None,
    ) -> list[dict[str, Any]]:
        """Calls, oldest first. A time with no zone is local, and a bare end date includes that day."""
        ref = function_name
        if function_name and self.host.registry.store.get(function_name) is None:
            record = self.host.registry.find(function_name)
            ref = record.ref if record else function_name
        self.host.log.drain()
        calls = self.host.runs.calls(
            ref or None, since=_moment(start_date), until=_moment(end_date, time.max)
        )
        return [log_shape(call) for call in reversed(calls) if not call.event.get("trial")]

    def load_functions(
        self, pack_name_or_path: str | os.PathLike[str], *, approve: bool = False
    ) -> list[Record]:
        """Load a Python file, or a pack by name. Raises if it cannot, and then stores nothing."""
        given = os.fspath(pack_name_or_path)
        if given.endswith(".py") or os.path.isfile(given):  # noqa: PTH113 - never raises, unlike Path.is_file
            return self.load_functions_from_file(given, approve=approve)
        return self.load_function_pack(given)

    def load_function_pack(self, pack_name: str) -> list[Record]:
        """Accept the name of a pack whose functions are built in, and so always there."""
        known = (*_BABYAGI_PACKS, *catalog.CODE_PACKS, *catalog.NATIVE_PACKS)
        if pack_name not in known:
            raise NotFound(
                f"There is no pack {pack_name!r}.",
                hint=f"{did_you_mean(pack_name, known)} To load a file, BabyAGI's own included, "
                f"give its path: {Path(pack_name).name}.py".strip(),
            )
        return []

    def display(self) -> str:
        """Your functions as text: each one's version, description, links and code."""
        return "\n\n".join(map(_displayed, self.host.registry.all(builtin=False)))


def _displayed(record: Record) -> str:
    facts = {
        "Version": record.version,
        "Description": record.description,
        "Dependencies": ", ".join(record.definition.dependencies),
        "Triggers": ", ".join(record.triggers),
    }
    lines = [f"  {label}: {fact}" for label, fact in facts.items() if fact]
    return "\n".join([f"Function: {record.name}", *lines, record.definition.body.rstrip()])


def _moment(given: datetime | date | str | None, time_of_day: time = time.min) -> float | None:
    if not given:
        return None
    try:
        if isinstance(given, str):
            given = date.fromisoformat(given) if len(given) <= 10 else datetime.fromisoformat(given)
        return (given if isinstance(given, datetime) else datetime.combine(given, time_of_day)).timestamp()
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{given!r} is not a date.", hint="Write it as 2026-01-31 or 2026-01-31T09:30."
        ) from error
