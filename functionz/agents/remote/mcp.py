"""An MCP server, and its tools as terms."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Self

from functionz.agents.remote import addresses
from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.errors import ConfigError, InvalidArguments, NotFound, did_you_mean
from functionz.core.grants import Grants, host_of, reach_of
from functionz.core.messages import Schema, Signature
from functionz.core.schemas import conform, json_or
from functionz.core.term import Args, Term
from functionz.core.variables import expand
from functionz.runtime.terms.fields import assign, check_count, check_seconds, check_type
from functionz.runtime.turn.results import Leavings

if TYPE_CHECKING:
    from functionz.agents.remote.mcp_connections import Connection

_ANY_ARGUMENTS: Schema = {"type": "object", "properties": {}, "additionalProperties": True}


@dataclass(frozen=True, init=False)
class MCPServer:
    """How to reach an MCP server: a `url` for streamable HTTP, or a `command` that serves on stdio.

    Any text may hold `${VAR}`, filled in when it is used. Equal servers share one connection, which opens at
    first use, opens again after a drop, and closes at exit or with `close`.

    Args:
        command: A list of words, or a line to split as a shell would. No shell runs it.
        name: What errors call it. By default, its host or its program.
        env: For the command, which inherits only the likes of PATH and HOME.
        timeout: Seconds for one try of a request, connecting included.
        retry: Further tries after a timeout or a broken connection, though the tool may already have run.
    """

    url: str = ""
    command: tuple[str, ...] = ()
    name: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str = ""
    timeout: float = 30
    retry: int = 0

    def __init__(
        self,
        url: str = "",
        *,
        command: str | Sequence[str | os.PathLike[str]] = (),
        name: str = "",
        headers: Mapping[str, str] | None = None,
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] = "",
        timeout: float = 30,
        retry: int = 0,
    ) -> None:
        try:
            words = tuple(_words_of(command) if isinstance(command, str) else map(str, command))
        except ValueError as error:
            raise ConfigError(f"The command of an MCP server cannot be read: {error}.") from None
        if bool(url) == bool(words) or (headers and words) or (url and (env or cwd)):
            raise ConfigError(
                "An MCP server takes either a url and headers, or a command with its env and cwd.",
                hint='Write MCPServer("https://HOST/mcp") or MCPServer(command="PROGRAM ARGUMENTS").',
            )
        if url:
            addresses.check_url(url, f"the MCP server {name}".strip())
        name = name or (PurePath(words[0]).name if words else host_of(url) or url)
        assign(self, url=url, command=words, name=name, cwd=os.fspath(cwd), timeout=timeout, retry=retry)
        assign(self, headers=addresses.text_pairs(headers, "headers"), env=addresses.text_pairs(env, "env"))
        check_seconds(self, "timeout")
        check_count(self, "retry", 0)

    def tools(self, ctx: Context | None = None) -> list[MCPTool]:
        """Ask the server what it offers. Blocks."""

        async def listed() -> list[MCPTool]:
            async with (ctx or Context(log=False, trace=False)).span(self.name, op="mcp") as step:
                return await self.offered(step, fresh=True)

        return block(listed())

    def tool(self, name: str) -> MCPTool:
        """One tool, without asking the server yet."""
        return MCPTool(self, name)

    def close(self) -> None:
        """Disconnect, and end the command. The next call connects again."""
        if connections := sys.modules.get("functionz.agents.remote.mcp_connections"):
            block(connections.close(self))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def offered(self, ctx: Context, *, fresh: bool = False) -> list[MCPTool]:
        """`tools`, inside a run. Unless it has to be `fresh`, a list that is still current is reused."""
        found = await self.connection(ctx).tools(fresh)
        return [
            MCPTool(self, item.name, description=item.description, parameters=item.parameters)
            for item in found
        ]

    def connection(self, ctx: Context) -> Connection:
        addresses.require_extra("mcp", f"The MCP server {self.name}")
        from functionz.agents.remote.mcp_connections import Connection, ServerAddress, note_use

        peer = f"the MCP server {self.name}"
        address = ServerAddress(
            addresses.filled_url(ctx, self.url, peer) if self.url else "",
            tuple(addresses.filled_headers(ctx, self.headers, peer).items()),
            tuple(expand(ctx, word) for word in self.command),
            tuple((name, expand(ctx, value)) for name, value in self.env.items()),
            expand(ctx, self.cwd),
        )
        note_use(self, address)
        return Connection(self.name, self.timeout, self.retry, address)

    def reaches(self) -> Grants:
        variables = [*self.headers.values(), *self.env.values(), *self.command, self.cwd]
        # The variables and the folder decide what a command does, so whoever approves it sees them too.
        words = [*(f"{name}={value}" for name, value in self.env.items()), *self.command]
        line = (f"cd {shlex.quote(self.cwd)} && " if self.cwd else "") + shlex.join(words)
        return reach_of(self.url, variables) | Grants.of({"start": [line] if line else []})

    def check_storable(self) -> None:
        flags = [
            (word.partition("=")[0], word.partition("=")[2] or after)
            for word, after in zip(self.command, (*self.command[1:], ""), strict=False)
            if word.startswith("--")
            and word.partition("=")[0].endswith(("key", "password", "secret", "token"))
        ]
        named = [*self.headers.items(), *self.env.items(), *flags]
        addresses.refuse_literal_secrets(f"The MCP server {self.name}", self.url, named)


@dataclass(frozen=True)
class MCPTool(Term):
    """One tool of an MCP server. It takes a mapping of arguments, or else its first argument.

    It gives the tool's structured result, or else its text. What the tool reports as an error is a
    `ToolError`, and a failure of the server a `PeerError`.

    Args:
        tool: Its name on the server.
        name: Its name here. By default, the same.
        parameters: Its JSON Schema. Without one, the server is asked when the tool is first used.
    """

    server: MCPServer
    tool: str
    name: str = ""
    description: str = ""
    parameters: Schema | None = None

    def __post_init__(self) -> None:
        check_type(self, "server", MCPServer, "an MCPServer")
        check_type(self, "tool", str, "text")
        assign(self, name=self.name or self.tool)

    def signature(self) -> Signature:
        return Signature(self.label, self.description, self.parameters or _ANY_ARGUMENTS)

    def accept(self, call: Args) -> Any:
        return call

    def reaches(self) -> Grants:
        return self.server.reaches()

    def span_data(self, x: Any) -> dict[str, Any]:
        shown = x.named(self.signature().parameters) if isinstance(x, Args) else x
        return {"op": "MCPTool", "input": shown, "server": self.server.name}

    async def as_tool(self, ctx: Context) -> MCPTool:
        if self.parameters is not None:
            return self

        async def look_up() -> list[Any]:
            found = _named(self.tool, await self.server.offered(ctx), self.server)
            return [found.description, found.parameters]

        description, parameters = await ctx.effect(look_up, [self.server.name, self.tool], repeatable=True)
        return replace(self, description=self.description or description, parameters=parameters)

    async def apply(self, x: Any, ctx: Context) -> Any:
        mask = addresses.credentials_mask(ctx, {**self.server.headers, **self.server.env})
        arguments = addresses.sendable((await self.as_tool(ctx))._arguments(x))

        left = ctx.find(Leavings) or Leavings()

        async def call() -> Any:
            return mask(await self.server.connection(ctx).call(self.tool, arguments, left.pictures))

        return await ctx.effect(call, [self.server.name, self.tool, arguments])

    def _arguments(self, x: Any) -> Any:
        """Only slips of spelling are mended here. Whether they are right is for the server to say."""
        schema = self.signature().parameters
        if isinstance(x, str) and len(schema.get("required", ())) > 1:
            x = json_or(x, x)  # as a model before it in a pipeline writes them
        names = schema.get("properties", {})
        spread = isinstance(x, Mapping) and (len(names) != 1 or x.keys() <= names.keys())
        named = dict(x) if spread else Args.of(x, schema).named(schema)
        if named.pop("*args", ("",)) != ("",):
            hint = f"It takes: {', '.join(names) or 'nothing'}."
            raise InvalidArguments(f"{self.label} was given too many arguments.", hint=hint, tool=self.label)
        return conform(named, schema)


def mcp_tools(
    server: MCPServer | str, names: Iterable[str] | None = None, ctx: Context | None = None
) -> list[MCPTool]:
    """The tools of a server, or of the one at this URL: all of them, or those in `names`. Blocks."""
    server = MCPServer(server) if isinstance(server, str) else server
    offered = server.tools(ctx)
    wanted = [names] if isinstance(names, str) else names
    return offered if wanted is None else [_named(name, offered, server) for name in wanted]


def _named(name: str, offered: Sequence[MCPTool], server: MCPServer) -> MCPTool:
    known = {item.tool: item for item in offered}
    if name not in known:
        hint = did_you_mean(name, known) or f"It has: {', '.join(list(known)[:20]) or 'none'}."
        raise NotFound(f"The MCP server {server.name} has no tool {name!r}.", hint=hint, server=server.name)
    return known[name]


def _words_of(command: str) -> list[str]:
    """As a shell splits them. On Windows, and in a command for it, a backslash is part of a path."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32" or re.match(r"""\s*["']?[A-Za-z]:\\""", command):
        words.escape = ""
    return list(words)
