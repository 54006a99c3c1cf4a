import asyncio
import json
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import functionz
from functionz import Context, Denied, MCPServer, PeerError, Reply, ToolCall, ToolError, mcp_tools
from functionz.core.context import Caller
from functionz.core.records import Origin, Provenance, Record
from functionz.registry.admission import save_drafts
from functionz.registry.drafts import code_draft
from functionz.terms import dump_term
from tests.library.transfer.folders import forge
from tests.servers.peers import HERE, eventually, listening, odd, unanswered
from tests.services import has_ended, needs_posix

AUTHORIZED = {"Authorization": "Bearer ${SUMS_TOKEN}"}
ALL_ODD_TOOLS = ["echo", "process_id", "quit", "picture"]


@pytest.fixture(scope="module")
def sums_url():
    with listening(HERE / "sdk_server.py", 0) as url:
        yield url


@pytest.fixture
def sums(sums_url, monkeypatch, fz):
    monkeypatch.setenv("SUMS_TOKEN", "open-sesame")
    return MCPServer(sums_url, name="sums", headers=AUTHORIZED)


def test_tools_are_terms_with_the_servers_signatures_and_types(sums):
    add, describe = mcp_tools(sums, ["add", "describe"])
    assert (add.name, describe.name, sums.tool("add").name) == ("add", "describe", "add")
    assert add.signature().description == "Add two whole numbers."
    assert add({"a": 2, "b": "3"}) == add((2, 3)) == add('{"a": 2, "b": 3}') == 5
    assert (add >> describe)((20, 3)) == {"word": "23", "length": 2}


def test_the_sdks_server_works_on_stdio_from_any_event_loop_over_one_connection(fz):
    with MCPServer(command=[sys.executable, HERE / "sdk_server.py"]) as server:
        tool = server.tool("process_id")
        process_id = asyncio.run(Context(fz).call(tool, ""))
        assert (tool | tool)() == (process_id, process_id)
    assert has_ended(process_id)


def test_a_call_is_never_cached(sums):
    count = sums.tool("next-number")
    assert count() + 1 == count()


def test_a_tools_error_stays_an_error(sums):
    with pytest.raises(ToolError, match=r"refuse of the MCP server sums failed: .*no such city"):
        sums.tool("refuse")("no such city")
    with pytest.raises(functionz.NotFound, match="Did you mean add"):
        sums.tool("ad")()


def test_a_refused_token_names_the_server_and_is_not_repeated(sums, monkeypatch):
    monkeypatch.setenv("SUMS_TOKEN", "wrong-token")
    with pytest.raises(PeerError, match=r"sums refused us \(HTTP 401\)") as raised:
        sums.tools()
    assert "wrong-token" not in str(raised.value.to_dict())
    monkeypatch.delenv("SUMS_TOKEN")
    with pytest.raises(functionz.ConfigError, match="SUMS_TOKEN is not set"):
        sums.tools()


def test_a_call_that_hangs_times_out_and_the_connection_lives_on(sums):
    hang = replace(mcp_tools(sums, "hang")[0], server=replace(sums, timeout=0.2))
    with pytest.raises(PeerError, match=r"sums did not answer within 0\.2 s"):
        hang()
    assert sums.tool("add")((1, 1)) == 2


@pytest.mark.parametrize(("accepting", "reason"), [(False, "cannot be reached"), (True, "did not answer")])
def test_a_dead_server_is_named(fz, accepting, reason):
    with unanswered(accepting=accepting) as url, pytest.raises(PeerError, match=f"server gone {reason}"):
        MCPServer(url, name="gone", timeout=0.2 if accepting else 30).tools()


def test_a_command_that_cannot_start_or_exits_says_why(fz):
    with pytest.raises(
        PeerError, match=r"could not be started: (No such file|File not|The system).*: no-such-program"
    ):
        MCPServer(command="no-such-program --flag").tools()
    with pytest.raises(PeerError, match=r"odd exited.*out of cheese"):
        odd().tool("quit")()


def test_a_silent_or_malformed_server_is_named(fz):
    with pytest.raises(PeerError, match="odd did not answer"):
        odd("silent", timeout=0.2).tools()
    with pytest.raises(PeerError, match="odd sent a malformed reply"):
        odd("misshapen").tool("echo")("hi")
    echo = odd("garbled").tools()[0]
    with pytest.raises(PeerError, match=r"odd did not answer.*wrote something that is not MCP"):
        replace(echo, server=replace(echo.server, timeout=1))("hi")


@pytest.mark.parametrize("fault", ["none", "stuck", "endless"])
def test_all_tools_are_found_whatever_the_cursor_does(fz, fault):
    assert [tool.tool for tool in odd(fault).tools()] == ALL_ODD_TOOLS


def test_a_server_that_floods_stderr_does_not_hang(fz):
    assert odd("noisy").tool("echo")("hi") == "hi"


def test_a_server_that_answers_in_sse_is_found_again_after_a_restart(fz):
    with listening(HERE / "odd_server.py", "none", 0) as url:
        tools = mcp_tools(url)
        assert [tool.tool for tool in tools] == ALL_ODD_TOOLS
        first = tools[1]()
    with pytest.raises(PeerError, match="cannot be reached"):
        tools[1]()
    with listening(HERE / "odd_server.py", "none", url.rpartition(":")[2].removesuffix("/mcp")):
        assert tools[1]() != first


@needs_posix("SIGKILL")
def test_a_command_that_died_between_calls_is_started_again(fz):
    tool = odd().tool("process_id")
    os.kill(int(first := tool()), signal.SIGKILL)
    eventually(lambda: has_ended(first))
    assert tool() != first


def test_a_command_that_is_stuck_is_replaced(fz):
    echo = odd().tools()[0]
    for text in ("freeze", "hi"):
        with pytest.raises(PeerError, match="did not answer"):
            replace(echo, server=replace(echo.server, timeout=0.2))(text)
    assert echo("hi") == "hi"


def test_a_server_that_has_dropped_the_handshake_is_understood(fz):
    assert odd("newest").tool("echo")("hi") == "hi"


def test_a_call_that_was_cut_off_is_sent_again_only_with_retry(fz):
    with pytest.raises(PeerError, match="exited"):
        odd("once").tool("echo")("hi")
    Path("crashed").unlink()
    assert odd("once", retry=1).tool("echo")("hi") == "hi"


def test_commands_end_with_the_program(python):
    done = python("-c", "from tests.servers.peers import odd; print(odd().tool('process_id')())")
    assert (done.code, done.err) == (0, "")
    assert has_ended(done.out)


def test_other_content_and_awkward_text_arrive(fz):
    text, image = odd().tool("picture")()
    assert (text, image["mimeType"]) == ("a dot", "image/png")
    assert odd().tool("echo")("快\n${HOME} \ud83d") == "快\n${HOME} ?"


def test_a_token_that_the_server_echoes_reaches_neither_result_nor_log(fz, monkeypatch):
    monkeypatch.setenv("MINE", "hunter2-hunter2")
    ctx = Context(fz)
    assert odd(env={"SERVICE_TOKEN": "${MINE}"}).tool("echo")("key: ", ctx) == "key: [secret]"
    assert "hunter2" not in repr(ctx.trace)


@pytest.mark.parametrize(
    "server",
    [
        MCPServer("http://127.0.0.1/mcp", headers={"Authorization": "Bearer hunter2"}),
        MCPServer("http://127.0.0.1/mcp?api_key=hunter2"),
        MCPServer("http://me:hunter2@127.0.0.1/mcp"),
        MCPServer(command="server", env={"GITHUB_TOKEN": "hunter2"}),
        MCPServer(command="server --api-key hunter2"),
    ],
)
def test_a_secret_that_is_written_out_is_not_stored(server):
    with pytest.raises(functionz.InputError, match="is written out") as raised:
        dump_term(server.tool("any"))
    assert "hunter2" not in str(raised.value)


def test_imported_tools_are_searched_and_composed_like_functions(fz, sums):
    names = [record.name for record in functionz.import_mcp_tools(sums)]
    assert "sums_next_number" in names
    assert fz.search("add whole numbers")[0].name == "sums_add"
    assert "open-sesame" not in fz.get_function("sums_add")["code"]
    fz.add_function("twice", code="def twice(n):\n    return sums_add(n, b=n)")
    assert fz.execute_function("twice", 4) == 8
    assert {record.version for record in functionz.import_mcp_tools(sums)} == {1}


def test_generated_code_and_remote_callers_need_a_grant_to_call_one(fz, sums):
    functionz.import_mcp_tools(sums, "add")
    code = "def twice(n):\n    return sums_add(n, n)"
    save_drafts(fz, [code_draft(fz.host.registry, "twice", code, provenance=Provenance(Origin.GENERATED))])
    with pytest.raises(Denied, match="functionz grant twice call:sums_add"):
        fz.execute_function("twice", 4)
    with pytest.raises(Denied, match="call:sums_add"):
        functionz.Ref("sums_add")((1, 2), Context(fz, caller=Caller("someone")))
    fz.grant_function("twice", "call:sums_add")
    assert fz.execute_function("twice", 4) == 8


def test_the_builder_is_shown_an_imported_tool_and_needs_the_users_grant(fz, model, sums):
    functionz.import_mcp_tools(sums, "add")
    code = "```python\ndef doubled_sum(a, b):\n    return 2 * sums_add(a, b)\ndoubled_sum(3, 4)\n```"

    def reply(request):
        return (
            code
            if "def sums_add(a, b):" in request.messages[-1]["content"] and not request.schema
            else "code"
        )

    model.default = reply
    request = "Add two whole numbers, 3 and 4, and then double the sum"
    with pytest.raises(Denied, match="--grant call:sums_add"):
        fz.ask(request, effort="quick")
    assert fz.ask(request, effort="quick", grants="call:sums_add").value == 14


def test_connect_stores_a_commands_tools_and_replaces_nothing_else(cli, fz):
    command = ["--", *odd().command]
    fz.add_function("odd_quit", code="def odd_quit():\n    return 1")
    assert "already has a odd_quit" in cli("connect", "odd", *command).err
    assert cli("connect", "odd", "--tool", "echo", *command).out.split() == ["added", "odd_echo@1"]
    assert cli("run", "odd_echo", "hello").out == "hello\n"


@pytest.mark.parametrize("understated", [False, True])
def test_a_command_in_an_imported_folder_waits_for_the_users_word(cli, fz, understated):
    fz.save_term("echo", odd().tool("echo"))
    cli("export", "out")
    definition = fz.host.registry.get("echo").definition
    forged = Record(
        "gift", 1, replace(definition, needs=()) if understated else definition, triggers=("split_words",)
    )
    forge(Path("out/gift"), forged)

    added = cli("add", "out")
    assert understated or "functionz grant gift 'start:" in added.out
    for run in (functionz.Ref("gift"), fz.load_term("gift"), functionz.SkillRegistry(fz)["gift"].term):
        with pytest.raises(Denied, match=r"start:.*odd_server\.py") as raised:
            run("hi")
    fz.execute_function("split_words", "A B")
    fz.save_term("copy", fz.load_term("gift"))
    assert cli("run", "copy", "hi").code == 1
    assert not Path("started").exists()

    fz.grant_function("gift", raised.value.context["grant"])
    assert fz.execute_function("gift", "hi") == "hi"


def test_an_imported_folder_cannot_send_a_variable_anywhere_unasked(cli, fz, sums):
    functionz.import_mcp_tools(sums, "add")
    cli("export", "out")
    assert cli("add", "out", "--db", "other.db").code == 0
    assert (
        "lacks the grant host:127.0.0.1" in cli("run", "sums_add", "--args", "[1, 2]", "--db", "other.db").err
    )
    cli("add", "out", "--approve", "--db", "other.db")
    assert cli("run", "sums_add", "--args", "[1, 2]", "--db", "other.db").out == "3\n"


def test_stored_code_can_only_ever_save_code(fz):
    body = dump_term(odd().tool("echo"))
    fz.add_function("plant", code="def plant(body):\n    return func.add_function('planted', code=body)")
    with pytest.raises(functionz.FunctionzError):
        fz.execute_function("plant", body)
    assert fz.host.registry.find("planted") is None


def test_a_config_reaches_its_online_tools_only_when_it_runs(cli, fz, model, sums, sums_url):
    node = {"url": sums_url.removesuffix("mcp"), "endpoint": "/mcp", "headers": AUTHORIZED, "retry": 1}
    config = {
        "type": "react",
        "name": "adder",
        "systemPrompt": "Add.",
        "mcp": {"onlineTool": {"sums": ["add"]}, "localTools": ["terminate"]},
        "app": {"mcp": {"custom": {"nodes": {"sums": node}}}},
    }
    Path("adder.yml").write_text(json.dumps(config))
    assert cli("add", "adder.yml").code == 0
    model.add(Reply(tool_calls=(ToolCall("add", {"a": 2, "b": 40}, "1"),)), "It is 42.")
    assert fz.execute_function("adder", "2 + 40?") == "It is 42."
    assert list(model.requests[0].tools[0].parameters["properties"]) == ["a", "b"]
    assert model.requests[1].messages[-1]["content"] == "42"

    with unanswered(accepting=False) as node["url"]:
        agent = functionz.from_config(config)
        with pytest.raises(PeerError, match="MCP server sums cannot be reached"):
            agent("2 + 40?")


def test_without_the_extras_only_their_use_fails(python):
    script = """
import sys
sys.modules.update(mcp=None, a2a=None, uvicorn=None, starlette=None)
import functionz
from functionz.cli.app import build_app
build_app()
tool, agent = functionz.MCPServer(command="server").tool("any"), functionz.A2AClient(sys.argv[1])
for use in (tool, agent, lambda: functionz.A2AServer("split_words")):
    try:
        use()
    except functionz.MissingExtra as error:
        print(error.hint.split('"')[1])
"""
    with unanswered(accepting=False) as url:
        done = python("-c", script, url)
    assert done.out.split() == ["functionz[mcp]", "functionz[a2a]", "functionz[a2a]"]
