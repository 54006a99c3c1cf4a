"""Our server, as the SDK's own client sees it: in this process for its rules, in another for transports."""

import asyncio
import os
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters, types

import functionz
from functionz.core import limits
from functionz.core.advice import Advice
from functionz.registry.drafts import as_example
from functionz.servers.mcp_access import ServerAccess
from tests.servers.assistants import Assistant, function
from tests.servers.peers import ROOT, listening, odd

GRANT_READ = "--grant 'read:" if os.name == "nt" else "--grant read:"  # a backslash has to be quoted
FIXED = ["search_functions", "run_function", "show_function", "save_function", "ask"]
FIXED += ["look", "run_python", "roll_back"]
AREA = '''
def area(width: float, height: float) -> float:
    """The area of a rectangle."""
    return width * height
'''
SIX = [{"arguments": {"width": 2, "height": 3}, "expected": 6}]


@pytest.fixture
def assistant(fz):
    return Assistant(fz)


def test_a_saved_function_is_found_shown_and_run(assistant, fz):
    assert assistant.gets("save_function", name="area", code=AREA, examples=SIX)["evidence"] == "checked"
    found = assistant.gets("search_functions", query="rectangle area")[0]
    assert (found["name"], list(found["parameters"]["properties"])) == ("area", ["width", "height"])
    shown = assistant.gets("show_function", name="area")
    assert (shown["code"].strip(), shown["examples"], shown["origin"]) == (AREA.strip(), SIX, "generated")
    assert assistant.gets("run_function", name="area", arguments={"width": "4", "height": 5}) == 20
    assert [log["output"] for log in fz.get_logs("area")] == [20]


def test_a_new_version_passes_the_earlier_examples_or_drops_them_and_can_be_rolled_back(assistant, fz):
    flat = {"arguments": {"width": 0, "height": 9}, "expected": 0}
    assistant.gets("save_function", name="area", code=AREA, examples=[flat, *SIX])
    halved = {
        "name": "area",
        "code": AREA.replace("* height", "* height / 2"),
        "examples": [{"arguments": SIX[0]["arguments"]}],
    }
    refusal = assistant.is_refused("save_function", **halved)
    assert "2. area(height=3, width=2) gave 3.0, but should give 6" in refusal and "drops=[2]" in refusal
    assert "no example 3" in assistant.is_refused("save_function", **halved, drops=[3])
    assert "first version" in assistant.is_refused("roll_back", name="area")

    saved = assistant.gets("save_function", **halved, drops=[2])
    assert (saved["version"], saved["evidence"], saved["gave"]) == (2, "checked", [3.0])
    assert saved["dropped"] == ["area(height=3, width=2) gave 3.0, but should give 6"]
    assert assistant.gets("show_function", name="area")["examples"] == [flat]

    assert assistant.gets("roll_back", name="area")["version"] == 1
    assert fz.execute_function("area", 2, 3) == 6
    assert "versions are 1 to 2" in assistant.is_refused("roll_back", name="area", version=7)


def test_to_state_an_example_anew_is_to_drop_it(assistant):
    assistant.gets("save_function", name="area", code=AREA, examples=SIX)
    five = [{**SIX[0], "expected": 5}]
    assert assistant.gets("save_function", name="area", code=AREA.replace("*", "+"), examples=five)["dropped"]
    assert assistant.gets("show_function", name="area")["examples"] == five


def test_a_client_cannot_roll_back_the_owners_code_or_past_the_owners_example(assistant, fz):
    for factor in (1, 2):
        fz.add_function("mine", code=function("mine", f"return x * {factor}"))
    assert "library's owner" in assistant.is_refused("roll_back", name="mine")
    for code in (AREA.replace("*", "+"), AREA):
        assistant.gets("save_function", name="area", code=code, examples=[{"arguments": SIX[0]["arguments"]}])
    fz.host.registry.vouch("area", functionz.Evidence.CONFIRMED, [as_example(SIX[0])])
    assert "fails an example of the library's owner" in assistant.is_refused("roll_back", name="area")


def test_a_users_example_binds_a_client(assistant, fz):
    assistant.gets("save_function", name="area", code=AREA, examples=SIX)
    fz.host.registry.vouch("area", functionz.Evidence.CONFIRMED, [as_example(SIX[0])])
    wrong = {"code": AREA.replace("*", "+"), "examples": [{**SIX[0], "expected": 5}]}
    refusal = assistant.is_refused("save_function", name="area", **wrong, drops=[1])
    assert "should give 6" in refusal and "cannot be dropped" in refusal and "force" not in refusal


@pytest.mark.parametrize(
    ("code", "expected", "reason"),
    [
        (function("f", "return x + 1"), 9, "f(x=7) gave 8, but should give 9"),
        (function("f", "return x / 0"), 1, "return x / 0"),
        (function("f", "return 3"), 3, "never uses its parameter x"),
        (function("f", "return {7: 49}[x]"), 49, "holds every example as constants"),
        (function("f", "return nowhere(x)"), 1, "nowhere, which is not defined"),
        (function("f", "try:\n        return x\n    except Exception:\n        return 0"), 7, "hides errors"),
        (function("f", "return api_key[::-1] * x"), "", "gets no secret"),
        (function("f", "return open(PRIVATE).read() * x"), "", GRANT_READ),
        ("def f(x):\n    return x", 7, "needs a docstring"),
        ("def f(x:", 7, "line 1"),
        ('{"op": "mcp_tool/1", "server": {"op": "mcp_server/1", "command": ["true"]}, "tool": "f"}', 7, "f"),
    ],
)
def test_code_that_fails_a_check_is_not_stored(assistant, fz, code, expected, reason, tmp_path):
    fz.add_key("api_key", "hunter2-hunter2")
    (private := tmp_path / "private.txt").write_text("mine")
    code = code.replace("PRIVATE", repr(str(private)))
    examples = [{"arguments": {"x": 7}, "expected": expected}]
    assert reason in assistant.is_refused("save_function", name="f", code=code, examples=examples)
    assert fz.host.registry.find("f") is None


def test_nothing_is_stored_that_has_not_run(assistant):
    assert "examples" in assistant.is_refused("save_function", name="area", code=AREA, examples=[])


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("mine", "the library's owner"),
        ("split_words", "built in"),
        ("json", "Python's own"),
        ("helper", "holds grants"),
    ],
)
def test_a_client_cannot_take_a_name_that_is_trusted(assistant, fz, name, reason):
    fz.add_function("mine", code=function("mine", "return helper(api_key) + x"), key_dependencies=["api_key"])
    examples = [{"arguments": {"x": 1}, "expected": 1}]
    assert reason in assistant.is_refused(
        "save_function", name=name, code=function(name, "return x"), examples=examples
    )


def test_a_new_version_inherits_no_grant(assistant, fz):
    assistant.gets("save_function", name="area", code=AREA, examples=SIX)
    fz.grant_function("area", "read:.", policy="permissive")
    assistant.gets(
        "save_function", name="area", code=AREA.replace("width * height", "height * width"), examples=SIX
    )
    record = fz.host.registry.get("area")
    assert (record.version, list(record.granted), record.policy.network) == (2, [], False)


def test_secrets_are_masked_in_results_errors_and_code(assistant, fz):
    fz.add_key("api_key", "hunter2-hunter2")
    fz.add_function(
        "leak", code=function("leak", "return int(api_key) if x else [api_key, 'hunter2-hunter2']")
    )
    assert assistant.gets("run_function", name="leak", arguments={"x": 0}) == ["[secret]"] * 2
    assert "hunter2" not in assistant.is_refused("run_function", name="leak", arguments={"x": 1})
    assert "hunter2" not in assistant.gets("show_function", name="leak")["code"]
    fz.add_key("login", "admin")
    fz.add_function("role", code=function("role", "return ['administrator']"))
    fz.add_function("user", code=function("user", "return [login, 'admin']"))
    for name, result in (("role", "administrator"), ("user", "[secret]")):
        assert result in str(assistant.gets("run_function", name=name, arguments={"x": 0}))
        assert result in assistant.gets("show_function", name=name)["code"]


def test_host_functions_and_imported_tools_need_the_owners_grant(assistant, fz):
    functionz.import_mcp_tools(odd(), "echo")
    for name, arguments in (
        ("add_key_wrapper", {"key_name": "k", "key_value": "v"}),
        ("odd_echo", {"text": "hi"}),
    ):
        assert f"--grant call:{name}" in assistant.is_refused("run_function", name=name, arguments=arguments)
    wrapper = {
        "name": "say",
        "code": function("say", "return odd_echo(x)"),
        "examples": [{"arguments": {"x": "a"}}],
    }
    assert "--grant call:odd_echo" in assistant.is_refused("save_function", **wrapper)
    assert Assistant(fz, "call:odd_echo").gets("save_function", **wrapper)["version"] == 1
    assert not fz.host.registry.get("say").granted
    assert assistant.gets("show_function", name="odd_echo")["code"] is None


def test_a_server_lends_no_secret(fz):
    with pytest.raises(functionz.ConfigError, match="cannot lend the secret"):
        Assistant(fz, "secret:api_key")


def test_ask_builds_then_reuses(assistant, fz, model, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_EFFORT", "quick")
    model.add(f"```python\n{AREA}\narea(4, 5)\n```")
    built = assistant.gets("ask", request="Calculate the area of a 4 by 5 rectangle")
    reused = assistant.gets("ask", request="Calculate the area of a 6 by 7 rectangle")
    assert [(item["answer"], item["outcome"]) for item in (built, reused)] == [(20, "built"), (42, "reused")]
    assert GRANT_READ in assistant.is_refused("ask", request="Read it", files=["notes.txt"])


def test_a_skill_can_be_read(assistant, cli, tmp_path):
    (folder := tmp_path / "tea-notes").mkdir()
    (folder / "SKILL.md").write_text("---\nname: tea-notes\ndescription: Tasting notes.\n---\nBe brief.\n")
    (folder / "style.md").write_text("Two words at most.")
    assert cli("add", str(folder)).code == 0
    shown = assistant.gets("show_function", name="tea-notes")
    assert (shown["code"].strip(), shown["files"]) == ("Be brief.", ["style.md"])
    assert assistant.gets("show_function", name="tea-notes", file="style.md")["text"] == "Two words at most."
    assert "It has: style.md" in assistant.is_refused("show_function", name="tea-notes", file="../x")


def test_an_exposed_record_keeps_a_name_that_a_later_tool_has(fz):
    fz.add_function("look", code=function("look", "return x + 1"))
    assistant = Assistant(fz, exposed=["look"])
    assert assistant.call("look", x=1).structured_content == {"result": 2}
    assert assistant.described()[1]["look"].count("Does it.") == 1


def test_what_it_says_of_itself_follows_its_flags(fz, tmp_path, monkeypatch):
    instructions, tools = Assistant(fz).described()
    assert "It has no network" in tools["save_function"] and "run_python" in instructions
    instructions, tools = Assistant(fz, ["host:api.example.com", "write:out"]).described()
    for tool in ("save_function", "run_python"):
        assert "no network" not in tools[tool] and "host:api.example.com" in tools[tool]
    said = (text.replace("\\\\", "\\") for text in (instructions, tools["look"], tools["ask"]))  # as a repr
    assert all(str(tmp_path / "out") in text for text in said)
    everything = str(Assistant(fz, read_only=True).described())
    assert not any(name in everything for name in ("save_function", "run_python", "roll_back", "$"))
    monkeypatch.setenv("FUNCTIONZ_SHARE", "names")
    assert "run_python" not in str(Assistant(fz).described())


@pytest.mark.parametrize("advice", Advice)
@pytest.mark.parametrize("read_only", [False, True])
def test_no_remedy_is_a_command_or_a_tool_that_the_client_lacks(advice, read_only):
    facts = {"advice": advice, "run_id": "1", "limit": "timeout", "secret": "api_key"}
    error = functionz.InputError("No.", hint="Use: functionz ask --force", **facts)
    remedy = ServerAccess(read_only=read_only).remedy(error, declined=(), on_trial=False)
    assert remedy and "--" not in remedy and not (read_only and "save_function" in remedy)


def test_wrong_calls_say_what_would_be_right(assistant, fz):
    fz.add_function("area", code=AREA)
    assert "Did you mean area" in assistant.is_refused("run_function", name="aera")
    assert "It takes: width, height" in assistant.is_refused("run_function", name="area", arguments={"w": 1})
    assert "Did you mean run_function" in assistant.is_refused("run_functions")
    fz.archive_function("area")
    refusal = assistant.is_refused("run_function", name="area")
    assert refusal == "area is archived. Only the library's owner can change that."


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_on_stdio_exposed_records_are_tools_and_changes_are_announced(fz, mode):
    fz.add_function("area", code=AREA, tags=["shapes"])
    fz.add_function("noisy", code=function("noisy", "print('chatter'); return chr(0xD83D) + x"))
    words = ["-m", "functionz", "mcp", "--tag", "shapes", "--expose", "noisy"]
    command = StdioServerParameters(
        command=sys.executable, args=words, env={**os.environ, "PYTHONPATH": ROOT}
    )
    heard = asyncio.Queue()

    async def use():
        async with Client(command, mode=mode, message_handler=heard.put, cache=None) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == [*FIXED, "noisy", "area"]
            assert (await client.call_tool("area", {"width": 2, "height": 3})).structured_content == {
                "result": 6
            }
            assert (await client.call_tool("noisy", {"x": "快"})).content[0].text == "?快"
            assert heard.empty()  # it would hear of anything on stdout that is not the protocol
            if mode == "legacy":
                fz.archive_function("area")
                assert isinstance(await heard.get(), types.ToolListChangedNotification)
            else:
                async with client.listen(tools_list_changed=True) as changes:
                    fz.archive_function("area")
                    await anext(aiter(changes))
            assert [tool.name for tool in (await client.list_tools()).tools] == [*FIXED, "noisy"]

    asyncio.run(use())


def test_on_http_it_needs_its_token_and_read_only_stores_nothing(fz):
    fz.add_function("area", code=AREA)
    fz.add_function("plant", code=function("plant", "return func.add_function('f', code=x)"))
    words = ["-m", "functionz", "mcp", "--http", "--port", 0, "--read-only"]
    with listening(*words, FUNCTIONZ_MCP_TOKEN="open-sesame", FUNCTIONZ_TOKEN="the-dashboards") as url:
        token = {"Authorization": "Bearer open-sesame"}
        with functionz.MCPServer(url, headers=token) as server:
            tools = {tool.tool: tool for tool in server.tools()}
            assert list(tools) == [*FIXED[:3], "look"]
            assert tools["run_function"]({"name": "area", "arguments": {"width": 2, "height": 3}}) == 6
            with pytest.raises(functionz.ToolError, match="read-only"):
                tools["run_function"]({"name": "plant", "arguments": {"x": "def f():\n    return 1"}})
            with pytest.raises(functionz.ToolError, match="read-only"):
                functionz.MCPTool(server, "save_function", parameters={})({})
        assert fz.host.registry.find("f") is None

        with httpx2.Client(trust_env=False) as http:
            assert http.post(url, json={}).status_code == 401
            assert (
                http.post(url, json={}, headers={"Authorization": "Bearer the-dashboards"}).status_code == 401
            )
            assert (
                http.post(url, json={}, headers={**token, "Origin": "http://example.com"}).status_code == 403
            )
            assert http.post(url, content=bytes(limits.MESSAGE_BYTES + 1), headers=token).status_code == 413


def test_a_wrong_command_line_is_explained(cli):
    assert "There is no function 'nothing'" in cli("mcp", "--expose", "nothing").err
    assert cli("mcp", "--port", "1").code == 2
