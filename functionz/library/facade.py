"""`Functionz`: every call that a program can make on a library. The work is done in the layers below."""

from __future__ import annotations

import functools
import os
import warnings
from collections.abc import Callable, Coroutine, Generator, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar, Unpack, cast

from functionz.core.blocking import block
from functionz.core.errors import InvalidArguments, NotFound, did_you_mean
from functionz.core.grants import Grants, GrantsLike, PolicyLike, SandboxPolicy
from functionz.core.ports import ModelLike
from functionz.core.records import Record
from functionz.core.settings import Settings
from functionz.core.term import Args, Term
from functionz.library.asking import Asking
from functionz.library.host import LibraryHost
from functionz.library.registering import Options, call_stored, declarations, register
from functionz.library.resuming import Replay, replay_run, resume_run
from functionz.packs import catalog
from functionz.registry import shapes
from functionz.registry.admission import save_drafts, settled
from functionz.registry.drafts import revised_draft
from functionz.registry.shapes import Moment

if TYPE_CHECKING:
    from functionz.core.source.analysis import ImportLike
    from functionz.library.mapping import Mapped
    from functionz.library.queue.client import Queue
    from functionz.registry.search.index import Hit
    from functionz.runtime.terms import TermLike

P = ParamSpec("P")
T = TypeVar("T")


class NoSuchAttribute(NotFound, AttributeError):
    """Both, so that `hasattr` works and so does `except FunctionzError`."""


class Functionz(Asking):
    """A library of functions, skills and agents. Safe to share between threads.

    Args:
        url: A SQLAlchemy URL or a SQLite file. By default FUNCTIONZ_DB, or else a file in FUNCTIONZ_HOME.
        model: `provider/name`, a `ModelConfig`, or a model object such as a `ScriptedModel`.
        settings: Values that beat the environment and `.env`, by their variable's name.
    """

    def __init__(
        self,
        url: str | os.PathLike[str] | None = None,
        model: ModelLike = None,
        *,
        settings: dict[str, str] | None = None,
    ) -> None:
        given = {**(settings or {}), **({"FUNCTIONZ_DB": os.fspath(url)} if url else {})}
        self.host = LibraryHost(Settings.load(**given), model)

    def close(self) -> None:
        """Finish writing the log and release the database. Optional: nothing is lost without it."""
        self.host.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Functionz({self.host.database.location!r})"

    # Putting functions in

    def register_function(
        self,
        metadata: Mapping[str, Any] | None = None,
        imports: Iterable[ImportLike] | None = None,
        dependencies: Iterable[str] | None = None,
        triggers: Iterable[str] | None = None,
        key_dependencies: Iterable[str] | None = None,
        **options: Unpack[Options],
    ) -> Callable[[Callable[P, T]], Callable[P, T]]:
        """Store the decorated function. Calling it then goes through the registry: sandboxed and logged.

        Imports, dependencies and secrets are worked out from the code; what is declared adds to that.
        Running the same script again makes no version, and does not undo a rollback.
        """
        if callable(metadata):  # `@register_function`, with no brackets
            return cast("Any", self.register_function()(metadata))
        force, declared = declarations(options, metadata, imports, dependencies, triggers, key_dependencies)
        return lambda function: register(self, function, declared, force=force)

    def add_function(
        self,
        name: str,
        metadata: Mapping[str, Any] | None = None,
        code: str | None = None,
        imports: Iterable[ImportLike] | None = None,
        dependencies: Iterable[str] | None = None,
        triggers: Iterable[str] | None = None,
        key_dependencies: Iterable[str] | None = None,
        **options: Unpack[Options],
    ) -> Record:
        """Store `code`, a module that defines the function `name`, and give the version that is now active.

        Where the name exists, whatever is not given stays as it was.
        """
        force, declared = declarations(options, metadata, imports, dependencies, triggers, key_dependencies)
        return save_drafts(self, [revised_draft(self.host.registry, name, code, **declared)], force=force)[0]

    def update_function(
        self,
        name: str,
        code: str | None = None,
        imports: Iterable[ImportLike] | None = None,
        metadata: Mapping[str, Any] | None = None,
        dependencies: Iterable[str] | None = None,
        triggers: Iterable[str] | None = None,
        key_dependencies: Iterable[str] | None = None,
        **options: Unpack[Options],
    ) -> Record:
        """`add_function` for a name that exists. A description or triggers alone make no version."""
        self.host.registry.get(name, archived=True)
        return self.add_function(
            name, metadata, code, imports, dependencies, triggers, key_dependencies, **options
        )

    def load_functions(
        self, pack_name_or_path: str | os.PathLike[str], *, approve: bool = False
    ) -> list[Record]:
        """Load a Python file, or a pack by name. Raises if it cannot, and then stores nothing."""
        given = os.fspath(pack_name_or_path)
        if given.endswith(".py") or os.path.isfile(given):  # noqa: PTH113 - never raises, unlike Path.is_file
            return self.load_functions_from_file(given, approve=approve)
        return self.load_function_pack(given)

    def load_functions_from_file(
        self, file_path: str | os.PathLike[str], *, approve: bool = False, force: bool = False
    ) -> list[Record]:
        """Store all the functions of a Python file, or none. The file is read, never run.

        `approve` gives them the files, hosts and policy that their decorators ask for.
        """
        from functionz.registry.files import file_drafts

        found = file_drafts(self.host.registry, Path(file_path), approve=approve)
        for remark in found.remarks:
            warnings.warn(remark, stacklevel=2)
        return save_drafts(self, [replace(draft, declared=True) for draft in found.drafts], force=force)

    def load_function_pack(self, pack_name: str) -> list[Record]:
        """Accept the name of a pack whose functions are built in, and so always there."""
        catalog.check_built_in(pack_name)
        return []

    def save_term(self, name: str, term: TermLike, *, force: bool = False, **declared: Any) -> Record:
        """Store a term as the next version of `name`. Each plain function in it becomes a code record.

        `declared` may hold `description`, `tags`, `examples`, `metadata` and `triggers`, and `grants` and
        `policy` for those functions. A closure or a hook is refused, with the node that holds it.
        """
        from functionz.registry.stored_terms import store_term

        return store_term(self, name, term, force, declared)

    # Running them

    def execute_function(self, name: str | None = None, /, *args: Any, **kwargs: Any) -> Any:
        """Run the record `name`, or `name@3`. With no positional argument, `function_name=` names it."""
        return block(self.execute_function_async(name, *args, **kwargs))

    def execute_function_async(
        self, name: str | None = None, /, *args: Any, **kwargs: Any
    ) -> Coroutine[Any, Any, Any]:
        """`execute_function`, to await."""
        name = kwargs.pop("function_name", None) if name is None else name
        if name is None:
            raise InvalidArguments("execute_function needs a function's name as its first argument.")
        return call_stored(self, name, Args(args, kwargs))

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """`fz.area(2)` is `fz.execute_function("area", 2)`, so each new method hides a stored name."""
        if name.startswith("_") or name == "host":
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        try:
            record = self.host.registry.get(name)
        except NotFound as error:
            raise NoSuchAttribute(error.message, hint=error.hint or did_you_mean(name, dir(self))) from None
        call = functools.partial(self.execute_function, name)
        vars(call).update(__name__=name, __doc__=record.description)
        return call

    def map(
        self,
        name: str,
        inputs: Iterable[Any],
        *,
        queue: bool = False,
        concurrency: int = 4,
        timeout: float | None = None,
    ) -> Generator[Mapped]:
        """Run a record on each input, here or with `queue` on workers. Gives a `Mapped` each, in order.

        An input is a dict of arguments by name, a list of them in order, or else the one argument. One that
        fails stops no other. `timeout` is for each. Closing the generator cancels what is left.
        """
        from functionz.library.mapping import map_record

        opened = (lambda: self.queue) if queue else None
        return map_record(self, name, inputs, queue=opened, concurrency=concurrency, timeout=timeout)

    @functools.cached_property
    def queue(self) -> Queue:
        """Hands runs to workers: `fz.queue.ask(text).result()`. The library has to be in PostgreSQL."""
        from functionz.library.queue.client import Queue

        return Queue(self.host)

    def resume(
        self, run_id: str, *, rerun: bool = False, results: Mapping[str, Any] | None = None, **options: Any
    ) -> Any:
        """Go on with a journalled run, from any process, and give its result. No finished step runs again.

        A step with side effects that was in flight raises `CannotResume`, which lists it in
        `context["steps"]`, unless `rerun` allows it or `results` says what it gave. `options` are
        `Context`'s.
        """
        return block(resume_run(self, run_id, rerun=rerun, results=results, **options))

    def replay(self, run_id: str, *, as_recorded: bool = False) -> Replay:
        """Run a term again with every model and tool call answered from the journal, and say what differs.

        Names mean today's active versions, or with `as_recorded` those that the run used.
        """
        return block(replay_run(self, run_id, as_recorded=as_recorded))

    # Looking at them

    def search(
        self, query: str, k: int = 5, *, tags: Iterable[str] | None = None, rerank: bool = True
    ) -> list[Hit]:
        """The records that best match `query`, best first. Each has `.name` and `.score`.

        Only records that have all of `tags` count. `rerank=False` is quicker and a little less exact.
        """
        return self.host.index.search(query, k, tags=tags, rerank=rerank)

    def get_function(self, name: str) -> dict[str, Any] | None:
        """The active version, or `None` when there is no such function."""
        return shapes.function_named(self.host, name)

    def get_all_functions(self) -> list[dict[str, Any]]:
        """Yours, then the built-in ones."""
        return shapes.all_functions(self.host)

    def get_function_versions(self, name: str) -> list[dict[str, Any]]:
        """Oldest first, and empty when there is no such function."""
        return shapes.versions_of(self.host, name)

    def get_logs(
        self, function_name: str | None = None, start_date: Moment = None, end_date: Moment = None
    ) -> list[dict[str, Any]]:
        """Calls, oldest first. A time with no zone is local, and a bare end date includes that day."""
        return shapes.logs_of(self.host, function_name, start_date, end_date)

    def display(self) -> str:
        """Your functions as text: each one's version, description, links and code."""
        return shapes.displayed(self.host)

    def load_term(self, name: str) -> Term:
        """What is stored as `name` or `name@3`, to inspect, print, compose or change.

        A function comes back as a `Tool`, and so does a term whose access is not approved yet. Called with
        no context, the term runs in this library.
        """
        from functionz.registry.stored_terms import stored_term

        return stored_term(self, name)

    # Versions, access, secrets and triggers

    def activate_function_version(self, name: str, version: int) -> Record:
        """Roll back or forward. A version that does not exist raises `NotFound` and changes nothing."""
        return self.host.registry.activate(name, version)

    def diff_function(self, name: str, old: int | None = None, new: int | None = None) -> str:
        """A unified diff of two versions: by default, the one before the active one, and the active one."""
        return self.host.registry.diff(name, old, new)

    def archive_function(self, name: str, *, force: bool = False) -> None:
        """Put a function out of use, keeping its history. One that others call needs `force`."""
        self.host.registry.set_archived(name, True, force=force)

    def restore_function(self, name: str) -> None:
        """Undo `archive_function`."""
        self.host.registry.set_archived(name, False)

    def grant_function(self, name: str, grants: GrantsLike = None, policy: PolicyLike = None) -> Record:
        """Approve access for the active version, or for `name@3`. No later version inherits it."""
        chosen = None if policy is None else SandboxPolicy.of(policy)
        return settled(self, self.host.registry.grant(name, Grants.of(grants), chosen))

    def revoke_function(self, name: str, grants: GrantsLike) -> Record:
        """Undo `grant_function`."""
        return self.host.registry.revoke(name, Grants.of(grants))

    def add_key(self, key_name: str, key_value: str) -> None:
        """Store a secret, encrypted. Only a function that asks for it, and is granted it, receives it."""
        self.host.vault.set(key_name, key_value)

    def add_trigger(self, triggered_function_name: str, triggering_function_name: str) -> None:
        """Run the first function after each success of the second, which need not exist yet."""
        self.host.registry.add_trigger(triggered_function_name, triggering_function_name)

    # BabyAGI's names for the library

    @property
    def func(self) -> Self:
        """The library itself, for `from functionz import func`."""
        return self

    def get_func_instance(self) -> Self:
        """The library itself. At module level, that is the default one."""
        return self
