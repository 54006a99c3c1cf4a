"""`Functionz`: putting functions in, and running them."""

from __future__ import annotations

import functools
import inspect
import os
import warnings
from collections.abc import Callable, Coroutine, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypedDict, TypeVar, Unpack, cast

from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.grants import GrantsLike, PolicyLike
from functionz.core.records import Record
from functionz.core.term import Args
from functionz.errors import InputError, InvalidArguments, did_you_mean
from functionz.library.host import LibraryHost
from functionz.registry.admission import save_drafts
from functionz.registry.drafts import ExampleLike, code_draft, revised_draft

if TYPE_CHECKING:
    from functionz.source.analysis import ImportLike

P = ParamSpec("P")
T = TypeVar("T")


class Options(TypedDict, total=False):
    """What can be said of a function beyond what BabyAGI could."""

    examples: Iterable[ExampleLike]
    """`(arguments, expected)` pairs, which this version and every later one must pass."""
    grants: GrantsLike
    """The files and hosts that it may reach, such as `["read:data", "host:example.com"]`."""
    policy: PolicyLike
    tags: Iterable[str]
    pure: bool
    """Equal arguments give an equal result and change nothing."""
    force: bool
    """Save it even if an example fails."""


class Registering:
    host: LibraryHost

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
        force, declared = _split(options)

        def register(function: Callable[P, T]) -> Callable[P, T]:
            from functionz.registry.files import with_siblings
            from functionz.source.analysis import several
            from functionz.source.extraction import extract

            found = extract(function, several(key_dependencies))
            draft = code_draft(
                self.host.registry,
                found.name,
                found.code,
                metadata=metadata,
                imports=imports,
                dependencies=with_siblings(found, dependencies),
                triggers=triggers,
                key_dependencies=key_dependencies,
                **declared,
            )
            save_drafts(self, [replace(draft, declared=True)], force=force)
            return self._stand_in(found.name, function)

        return register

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
        force, declared = _split(options)
        draft = revised_draft(
            self.host.registry,
            name,
            code,
            metadata=metadata,
            imports=imports,
            dependencies=dependencies,
            triggers=triggers,
            key_dependencies=key_dependencies,
            **declared,
        )
        return save_drafts(self, [draft], force=force)[0]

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

    def execute_function(self, name: str | None = None, /, *args: Any, **kwargs: Any) -> Any:
        """Run the record `name`, or `name@3`. With no positional argument, `function_name=` names it."""
        name = kwargs.pop("function_name", None) if name is None else name
        if name is None:
            raise InvalidArguments("execute_function needs a function's name as its first argument.")
        return block(self._call(name, Args(args, kwargs)))

    def _call(self, name: str, call: Args) -> Coroutine[Any, Any, Any]:
        term = self.host.resolve(name)
        return Context(self, trace=False).call(term, term.accept(call))

    def _stand_in(self, name: str, function: Callable[P, T]) -> Callable[P, T]:
        def call(*args: Any, **kwargs: Any) -> Any:
            return self.execute_function(name, *args, **kwargs)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            return await self._call(name, Args(args, kwargs))

        chosen = awaited if inspect.iscoroutinefunction(function) else call
        return cast("Callable[P, T]", functools.wraps(function)(chosen))


def _split(options: Options) -> tuple[bool, dict[str, Any]]:
    """`force`, and the rest. BabyAGI's hand-written parameter lists are dropped: the code says it better."""
    given = {
        key: value for key, value in options.items() if key not in ("input_parameters", "output_parameters")
    }
    if unknown := sorted(given.keys() - Options.__optional_keys__):
        known = [
            *Options.__optional_keys__,
            "metadata",
            "imports",
            "dependencies",
            "triggers",
            "key_dependencies",
        ]
        hint = (
            'Write metadata={"description": ...}.'
            if unknown[0] == "description"
            else did_you_mean(unknown[0], known)
        )
        raise InputError(f"A function has no option {unknown[0]!r}.", hint=hint)
    return bool(given.pop("force", False)), given
