"""Which tools `functionz mcp` offers, and the way from a call to one of them."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from string import Template
from typing import Any

from functionz.core.errors import ConfigError, NotFound, did_you_mean
from functionz.core.messages import Schema, Signature, wire_name
from functionz.core.records import Record
from functionz.core.schemas import checked_arguments
from functionz.core.source.signatures import signature_of
from functionz.core.text import shorten
from functionz.library import Functionz
from functionz.servers.mcp_access import ServerAccess
from functionz.servers.mcp_browsing import masked, search_functions, show_function
from functionz.servers.mcp_calls import ClientCall
from functionz.servers.mcp_working import ask, look, roll_back, run_function, run_python, save_function

_Tool = Callable[..., Awaitable[Any]]

_ALWAYS: tuple[_Tool, ...] = (search_functions, run_function, show_function, save_function, ask)
_UNLESS_EXPOSED: tuple[_Tool, ...] = (look, run_python, roll_back)
"""An exposed record may have had one of these names first, and keeps it."""
_NOT_READ_ONLY = ("save_function", "ask", "run_python", "roll_back")

READING = ("search_functions", "show_function", "look")
TEXT_ONLY = ("look", "run_python")
TRYING = ("run_python", "save_function")
"""These run code that is not stored yet."""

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
            if (record := self.library.host.registry.get(name)).name in self._named(_ALWAYS):
                raise ConfigError(f"{record.name} cannot be exposed: a fixed tool has that name.")

    @property
    def offers_records(self) -> bool:
        return bool(self.exposed or self.tags)

    def offered(self, access: ServerAccess | None = None) -> list[Signature]:
        access = access or ServerAccess(read_only=self.read_only)
        own = [
            replace(record.signature(), name=tool, **masked(self.library, record, _described(record)))
            for tool, record in self.records().items()
        ]
        return [*(_signature(tool, access) for tool in self.fixed(access).values()), *own]

    def fixed(self, access: ServerAccess) -> dict[str, _Tool]:
        left_out = {*self.records(), *(() if access.shares_values else ["run_python"])}
        tools = self._named((*_ALWAYS, *_UNLESS_EXPOSED))
        return {name: tool for name, tool in tools.items() if name not in left_out}

    def records(self) -> dict[str, Record]:
        """The exposed records, by a name that every client accepts."""
        registry = self.library.host.registry

        def load() -> dict[str, Record]:
            tagged = [item for item in registry.all() if set(item.tags) & set(self.tags)] if self.tags else []
            found: dict[str, Record] = {}
            for record in (*filter(None, map(registry.find, self.exposed)), *tagged):
                others = (tool for tool, other in found.items() if other.ref != record.ref)
                found.setdefault(wire_name(record.name, {*self._named(_ALWAYS), *others}), record)
            return found

        return registry.cached((LibraryTools, id(self)), load) if self.offers_records else {}

    async def run(self, call: ClientCall, tool: str, arguments: Mapping[str, Any]) -> Any:
        if (record := self.records().get(tool)) is not None:
            return await run_function(call, f"{record.ref}@{record.version}", dict(arguments))
        if tool in (fixed := self.fixed(call.access)):
            signature = _signature(fixed[tool], call.access)
            return await fixed[tool](call, **checked_arguments(arguments, signature))
        hint = did_you_mean(tool[:80], [*fixed, *self.records()])
        hint = "This server is read-only." if self.read_only and tool in _NOT_READ_ONLY else hint
        raise NotFound(f"There is no tool {shorten(tool, 80)!r}.", hint=hint)

    def _named(self, tools: Sequence[_Tool]) -> dict[str, _Tool]:
        left_out = _NOT_READ_ONLY if self.read_only else ()
        return {tool.__name__: tool for tool in tools if tool.__name__ not in left_out}


@cache
def _signature(tool: _Tool, access: ServerAccess) -> Signature:
    def filled(text: str) -> str:
        return " ".join(Template(text).substitute(access.phrases()).split())

    found = signature_of(partial(tool, None), tool.__name__)
    properties = {
        name: {
            **schema,
            "description": filled(schema["description"]),
            **(_EXAMPLES if name == "examples" else {}),
        }
        for name, schema in found.parameters["properties"].items()
    }
    summary = filled((tool.__doc__ or "").split("\n\n")[0])
    return replace(found, description=summary, parameters={**found.parameters, "properties": properties})


def _described(record: Record) -> dict[str, Any]:
    return {"description": record.description, "parameters": record.definition.parameters}
