"""`Functionz`: putting functions in, and running them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ParamSpec, TypeVar, cast

from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.records import Draft, Record
from functionz.core.term import Args
from functionz.library.host import LibraryHost
from functionz.registry.admission import admit
from functionz.registry.drafts import code_draft

P = ParamSpec("P")
T = TypeVar("T")


class Registering:
    host: LibraryHost

    def register_function(self, **declared: Any) -> Callable[[Callable[P, T]], Callable[P, T]]:
        """Store the decorated function. Calling it then goes through the registry: sandboxed and logged."""

        def register(function: Callable[P, T]) -> Callable[P, T]:
            from functionz.source.extraction import extract

            found = extract(function, declared.get("key_dependencies") or ())
            options = {
                **declared,
                "dependencies": [*(declared.get("dependencies") or ()), *found.dependencies],
            }
            self.save(
                [replace(code_draft(self.host.registry, found.name, found.code, **options), declared=True)]
            )

            @functools.wraps(function)
            def call(*args: P.args, **kwargs: P.kwargs) -> T:
                return cast("T", self.execute_function(found.name, *args, **kwargs))

            return call

        return register

    def add_function(self, name: str, *, code: str, force: bool = False, **declared: Any) -> Record:
        """Store `code`, a module that defines the function `name`."""
        return self.save([code_draft(self.host.registry, name, code, **declared)], force=force)[0]

    def save(self, drafts: Sequence[Draft], *, force: bool = False) -> list[Record]:
        """Admit and store all of `drafts` or none."""
        return block(admit(Context(self, trace=False), self.host.executor, drafts, force=force))

    def execute_function(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        """Run the record `name`, or `name@3`."""
        term = self.host.resolve(name)
        return block(Context(self, trace=False).call(term, term.accept(Args(args, kwargs))))
