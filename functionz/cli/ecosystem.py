"""`functionz mcp`, `a2a`, `connect` and `export-skill`."""

import asyncio
import secrets
import signal
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from functionz.cli import console
from functionz.core.errors import InputError
from functionz.core.grants import Grants

Host = Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")]
Lent = Annotated[
    list[str] | None,
    typer.Option(
        "--grant", metavar="GRANT", help="Grant this to every request, such as read:data or call:NAME."
    ),
]


def mcp(
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Search, show and run. Store nothing.")
    ] = False,
    expose: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Also offer this function as a tool of its own.")
    ] = None,
    tag: Annotated[
        list[str] | None, typer.Option("--tag", help="The same for all functions with this tag.")
    ] = None,
    grants: Lent = None,
    http: Annotated[bool, typer.Option("--http", help="Serve on HTTP, with FUNCTIONZ_MCP_TOKEN.")] = False,
    host: Host = "127.0.0.1",
    port: Port = 8765,
) -> None:
    """Serve the library to an assistant as an MCP server, on stdio or HTTP.

    functionz mcp

    functionz mcp --http --read-only --expose area
    """
    from functionz.agents.remote.addresses import require_extra

    if not http and (host, port) != ("127.0.0.1", 8765):
        raise typer.BadParameter("--host and --port need --http.")
    require_extra("mcp", "functionz mcp")
    from functionz.servers.clients import Clients
    from functionz.servers.mcp_server import PATH, LibraryServer
    from functionz.servers.mcp_tools import LibraryTools

    library = console.library()
    library.host.database.read_only = read_only
    tools = LibraryTools(library, read_only, expose or (), tag or ())
    server = LibraryServer(tools, Clients(library, "an MCP client", Grants.of(grants)))
    if not http:
        if console.interactive():
            console.say("Waiting for an MCP client on stdin. Put this command in your assistant's settings.")
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # the SDK's read of stdin cannot be interrupted
        asyncio.run(server.serve_stdio())
        return
    from functionz.servers.listener import Listener

    chosen = library.host.settings.get("FUNCTIONZ_MCP_TOKEN")
    token = chosen or secrets.token_urlsafe(32)
    listener = Listener(host, port, token)
    console.say(f"Serving MCP at {listener.url}{PATH}")
    if not chosen:
        console.say(
            f"Clients must send: Authorization: Bearer {token}\nTo keep one token, set FUNCTIONZ_MCP_TOKEN."
        )
    listener.serve(server.http_app())


def a2a(
    names: Annotated[
        list[str] | None, typer.Argument(help="The functions to publish, each as a skill.")
    ] = None,
    tag: Annotated[
        list[str] | None, typer.Option("--tag", help="Also those with this tag, such as a skill pack's name.")
    ] = None,
    name: Annotated[str, typer.Option(help="The agent's name on its card.")] = "",
    description: Annotated[str, typer.Option(help="What its card says of it.")] = "",
    grants: Lent = None,
    host: Host = "127.0.0.1",
    port: Port = 8766,
    url: Annotated[str, typer.Option(help="The address on its card, behind a proxy.")] = "",
) -> None:
    """Publish functions as an A2A agent. Anywhere but on loopback, it needs FUNCTIONZ_A2A_TOKEN.

    functionz a2a researcher

    functionz a2a --tag geometry --port 9000
    """
    from functionz.servers.a2a_server import A2AServer

    server = A2AServer(
        names or (),
        console.library(),
        tags=tag or (),
        name=name,
        description=description,
        host=host,
        port=port,
        url=url,
        grants=grants,
    )
    card = server.card
    console.say(f"Serving {card.name}, with {console.counted(len(card.skills), 'skill')}, at {server.url}")
    server.serve()


def connect(
    name: Annotated[str, typer.Argument(help="Your name for it. Each tool is stored as NAME_TOOL.")],
    target: Annotated[list[str], typer.Argument(help="Its URL, or after -- the command that starts it.")],
    agent: Annotated[bool, typer.Option("--a2a", help="It is an A2A agent, to store as NAME.")] = False,
    tool: Annotated[
        list[str] | None, typer.Option("--tool", help="Take only this tool, or this skill.")
    ] = None,
    header: Annotated[
        list[str] | None, typer.Option(metavar="'NAME: VALUE'", help="Write a secret as ${VARIABLE}.")
    ] = None,
    env: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="For the command. Likewise.")
    ] = None,
    timeout: Annotated[float | None, typer.Option(metavar="S", min=0.001, help="For each call.")] = None,
    retry: Annotated[int, typer.Option(min=0, help="Further tries when an MCP server fails.")] = 0,
    as_json: console.AsJson = False,
) -> None:
    """Store the tools of an MCP server, or an A2A agent, so that they can be found and called like functions.

    functionz connect docs https://example.com/mcp --header 'Authorization: Bearer ${DOCS_TOKEN}'

    functionz connect notes -- python notes_server.py
    """
    from functionz.agents.remote import A2AClient, MCPServer
    from functionz.cli.moving import print_added
    from functionz.library.transfer import connecting
    from functionz.library.transfer.adding import Choices, add_drafts

    library, headers = console.library(), _pairs(header, ":", "--header")
    is_url = len(target) == 1 and ("://" in target[0] or target[0].startswith("${"))
    limit: dict[str, Any] = {"timeout": timeout} if timeout else {}
    if agent:
        if not is_url or env or retry or len(tool or ()) > 1:
            raise typer.BadParameter("--a2a takes a URL, at most one --tool, and neither --env nor --retry.")
        client = A2AClient(target[0], name, skill=tool[0] if tool else "", headers=headers, **limit)
        drafts, notes = [connecting.agent_draft(library, client)], []
    else:
        # A command may name files by relative paths, and later runs start anywhere.
        place: dict[str, Any] = {"url": target[0]} if is_url else {"command": target, "cwd": Path.cwd()}
        env_pairs = _pairs(env, "=", "--env")
        with MCPServer(name=name, headers=headers, env=env_pairs, retry=retry, **place, **limit) as server:
            drafts = connecting.tool_drafts(library, server, tool)
        gone = [] if tool else connecting.no_longer_offered(library, server, drafts)
        notes = [f"{name} no longer offers {item}: functionz archive {item}" for item in gone]
        notes += [] if drafts else [f"{name} offers no tools."]
    report = add_drafts(library, drafts, Choices(), notes)
    if as_json:
        console.result_json(report)
    else:
        print_added(report.functions, report.notes)


def export_skill(
    name: Annotated[str, typer.Argument(help="A stored function or an imported skill, or NAME@3.")],
    folder: Annotated[Path, typer.Argument(help="Where to make the skill's folder.")] = Path(),
    force: Annotated[bool, typer.Option("--force", help="Replace a skill of that name there.")] = False,
    as_json: console.AsJson = False,
) -> None:
    """Write a function and all that it calls as an Agent Skill, whose script runs without functionz.

    functionz export-skill area skills/
    """
    from functionz.library.transfer import skill_export

    done = skill_export.export_skill(name, folder, console.library(), force=force)
    console.outcome(done, "\n".join([f"Wrote {done.folder}.", *done.notes]), as_json)


def _pairs(items: Iterable[str] | None, separator: str, flag: str) -> dict[str, str]:
    pairs = [item.partition(separator) for item in items or ()]
    if not all(name.strip() and found for name, found, _ in pairs):
        raise InputError(f"Write {flag} as 'NAME{separator}VALUE'.")  # not repeated: it may be a secret
    return {name.strip(): value.strip() for name, _, value in pairs}
