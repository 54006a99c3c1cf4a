"""The tools that `functionz mcp` offers. A client's model reads these docstrings."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Annotated, Any

from pydantic import Field

from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import ConfigError, NotFound, did_you_mean
from functionz.core.messages import Schema, Signature, wire_name
from functionz.core.records import PART, BodyKind, Record
from functionz.core.schemas import checked_arguments
from functionz.core.source.signatures import signature_of
from functionz.core.text import shorten
from functionz.library import Functionz
from functionz.registry.search.entries import Searchable
from functionz.servers.clients import checked_call

READING = ("search_functions", "show_function")
STORING = ("save_function", "ask")

_DESCRIPTION_CHARS = 500
_EXAMPLES_SHOWN = 10
_EXAMPLES: Schema = {
    "type": "array",
    "minItems": 1,
    "items": {
        "type": "object",
        "properties": {"arguments": {"type": "object"}, "expected": {"description": "Any JSON value."}},
        "required": ["arguments"],
    },
}


@dataclass(frozen=True)
class LibraryTools:
    """A few fixed tools, and the records named in `exposed` or tagged with one of `tags`."""

    library: Functionz
    read_only: bool = False
    exposed: Sequence[str] = ()
    tags: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in self.exposed:
            if (record := self.library.host.registry.get(name)).name in self._fixed:
                raise ConfigError(f"{record.name} cannot be exposed: a fixed tool has that name.")

    def offered(self) -> list[Signature]:
        own = [
            replace(record.signature(), name=tool, **self._masked(record, _described(record)))
            for tool, record in self.records().items()
        ]
        return [*self._fixed.values(), *own]

    def records(self) -> dict[str, Record]:
        """The exposed records, by a name that every client accepts."""
        registry = self.library.host.registry

        def load() -> dict[str, Record]:
            tagged = [item for item in registry.all() if set(item.tags) & set(self.tags)] if self.tags else []
            found: dict[str, Record] = {}
            for record in (*filter(None, map(registry.find, self.exposed)), *tagged):
                others = (tool for tool, other in found.items() if other.ref != record.ref)
                found.setdefault(wire_name(record.name, {*self._fixed, *others}), record)
            return found

        return registry.cached((LibraryTools, id(self)), load) if self.exposed or self.tags else {}

    async def call(self, ctx: Context, tool: str, arguments: Mapping[str, Any]) -> Any:
        if tool in self._fixed:
            method: Callable[..., Any] = getattr(self, tool)
            return await method(ctx, **checked_arguments(arguments, self._fixed[tool]))
        if (record := self.records().get(tool)) is None:
            hint = did_you_mean(tool[:80], [*self._fixed, *self.records()])
            hint = "This server is read-only." if tool in STORING else hint
            raise NotFound(f"There is no tool {shorten(tool, 80)!r}.", hint=hint)
        return await self.run_function(ctx, f"{record.ref}@{record.version}", dict(arguments))

    async def search_functions(
        self, ctx: Context, query: str, limit: Annotated[int, Field(ge=1, le=25)] = 5
    ) -> list[dict[str, Any]]:
        """Find stored functions by what they do, best first. Search before you write or save one.

        Args:
            query: What you need, in plain words.
            limit: How many to return.
        """

        def usable(entry: Searchable) -> bool:
            return entry.kind is not BodyKind.NATIVE and PART not in entry.tags

        host = self.library.host
        hits = await in_thread(host.index.search, query, limit, where=usable)
        return [
            self._masked(record, _summary(record)) for hit in hits if (record := host.registry.find(hit.ref))
        ]

    async def run_function(self, ctx: Context, name: str, arguments: dict[str, Any] | None = None) -> Any:
        """Run a stored function and return its result. Code runs in a sandbox.

        Args:
            name: Its name, or name@3 for one version.
            arguments: Its arguments, by parameter name.
        """
        term = self.library.host.resolve(name)
        return await ctx.call(term, term.accept(checked_call(term, arguments or {})))

    async def show_function(self, ctx: Context, name: str) -> dict[str, Any]:
        """Show a stored function's code, parameters, examples and evidence.

        Args:
            name: Its name, or name@3 for one version.
        """
        registry = self.library.host.registry
        record = registry.get(name)
        definition = record.definition
        examples = registry.store.examples(record.ref)[:_EXAMPLES_SHOWN]
        shown = {
            **_summary(record),
            "description": record.description,
            "kind": record.kind,
            "origin": record.provenance.origin,
            "dependencies": definition.dependencies,
            "examples": [
                {"arguments": item.call.named(definition.parameters), "expected": item.expected}
                for item in examples
            ],
            # A term's body is the owner's configuration: prompts, addresses and commands.
            "code": definition.body if record.kind is BodyKind.CODE else None,
        }
        return self._masked(record, shown)

    async def save_function(
        self, ctx: Context, name: str, code: str, examples: list[dict[str, Any]], description: str = ""
    ) -> dict[str, Any]:
        """Test a Python function and keep it for good. If it fails, nothing is stored and you are told why.

        Args:
            name: The function that the code defines. To change one that you saved, use its name again.
            code: Its source, with imports, type hints and a docstring. Take every value as a parameter,
                return the result, and let errors be raised. It may call stored functions by name. It gets no
                network, files or secrets.
            examples: Calls that it must pass, each with `arguments` by name and the `expected` result.
            description: What it does, for search. By default, its docstring.
        """
        from functionz.servers.submissions import submit

        async with ctx.span("save_function", op="save", input=name) as step:
            record = await submit(step, self.library, name, code, examples, description)
            step.note(function=record.name)
        return _summary(record)

    async def ask(self, ctx: Context, request: str) -> dict[str, Any]:
        """Answer a request with a stored function. If none fits, the library's own model writes one,
        which can take minutes.

        Args:
            request: What you want, in plain words, with its values.
        """
        from functionz.builder.ask import Ask
        from functionz.builder.question import Answer, Question

        answer: Answer = await ctx.call(Ask(), Question(request))
        return answer.to_dict()

    def _masked(self, record: Record, about: dict[str, Any]) -> dict[str, Any]:
        mask = self.library.host.masker(record.ref)
        return {key: value if key == "name" else mask(value) for key, value in about.items()}

    @cached_property
    def _fixed(self) -> dict[str, Signature]:
        names = ("search_functions", "run_function", "show_function", *(() if self.read_only else STORING))
        return {name: _signature(getattr(self, name)) for name in names}


def _signature(method: Callable[..., Any]) -> Signature:
    found = signature_of(partial(method, None), method.__name__)
    properties = dict(found.parameters["properties"])
    if "examples" in properties:
        properties["examples"] = {**properties["examples"], **_EXAMPLES}
    summary = " ".join((method.__doc__ or "").split("\n\n")[0].split())
    return replace(found, description=summary, parameters={**found.parameters, "properties": properties})


def _described(record: Record) -> dict[str, Any]:
    return {"description": record.description, "parameters": record.definition.parameters}


def _summary(record: Record) -> dict[str, Any]:
    return {
        "name": record.name,
        "version": record.version,
        "description": shorten(record.description, _DESCRIPTION_CHARS),
        "parameters": record.definition.parameters,
        "evidence": record.evidence,
    }
