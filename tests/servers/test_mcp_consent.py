"""What the client's user is asked, in both kinds of protocol, and what nobody on HTTP can allow."""

import httpx2
import pytest
from huggingface_hub import constants
from mcp import MCPError, types
from mcp.client.streamable_http import streamable_http_client

import functionz
from functionz.model import embedded
from functionz.servers.listener import Listener
from tests.builder.conftest import site  # noqa: F401
from tests.servers.assistants import MODES, Assistant, blocks, function, texts
from tests.wheels import declaring

GREETER = declaring("tiny-greeter") + "import greeter\n"
VERSION = {
    "name": "version",
    "code": GREETER + function("version", "return greeter.VERSION * x"),
    "examples": [{"arguments": {"x": 2}, "expected": "2.02.0"}],
}


@pytest.mark.parametrize("mode", MODES)
def test_a_file_outside_the_roots_needs_a_yes_each_time(fz, tmp_path, mode):
    (notes := tmp_path / "notes.txt").write_text("mine")
    script = {"code": "open('notes.txt').read()", "files": [str(notes)]}
    assistant = Assistant(fz, roots=[tmp_path / "elsewhere"], says="accept", mode=mode)
    assert assistant.reads("run_python", **script) == "mine"
    for assistant.says in ("decline", "cancel"):
        assert "The user did not allow it" in assistant.is_refused("run_python", **script)
    assert len(assistant.asked) == 3 and f"read {notes}?" in assistant.asked[0]


@pytest.mark.parametrize("mode", MODES)
def test_a_question_in_the_middle_of_a_run_is_asked_once_and_repeats_nothing(fz, tmp_path, mode):
    body = "open('count.txt', 'a').write('x'); return [read_file(x), read_file(x)]"
    fz.add_function("twice", code=function("twice", body), grants="write:count.txt")
    (tmp_path / "notes.txt").write_text("mine")
    assistant = Assistant(fz, says="accept", mode=mode)
    assert assistant.gets("run_function", name="twice", arguments={"x": "notes.txt"}) == ["mine", "mine"]
    assert (len(assistant.asked), (tmp_path / "count.txt").read_text()) == (1, "x")


@pytest.mark.usefixtures("package_index")
def test_a_package_is_asked_for_and_the_saved_function_keeps_it(fz):
    assert "--grant package:tiny-greeter" in Assistant(fz).is_refused("run_python", code=GREETER)
    assistant = Assistant(fz, says="accept")
    assert assistant.reads("run_python", code=GREETER + "greeter.VERSION") == "2.0"
    assistant.gets("save_function", **VERSION)
    assert ["tiny-greeter" in question for question in assistant.asked] == [True, True]
    assert Assistant(fz).reads("run_function", name="version", arguments={"x": 1}) == "2.0"


def test_a_host_is_asked_for_and_a_saved_function_does_not_keep_it(fz, site):  # noqa: F811
    assistant = Assistant(fz, says="accept")
    code = function("page", f"return http_get(f'http://{site}/{{x}}')")
    examples = [{"arguments": {"x": name}, "expected": f"/{name}"} for name in "ab"]
    assistant.gets("save_function", name="page", code=code, examples=examples)
    assert len(assistant.asked) == 1 and f"connect to {site}?" in assistant.asked[0]
    assert f"--grant host:{site}" in Assistant(fz).is_refused(
        "run_function", name="page", arguments={"x": "a"}
    )


def test_an_agents_tool_that_needs_approval_is_shown_with_its_arguments(fz, model, cli, tmp_path):
    fz.add_function("refund", code=function("refund", "return f'paid {x}'"))
    guard = "guard: {requireApproval: [refund], auditLog: audit.jsonl}"
    config = (
        f"agentId: clerk\ntype: react\nsystemPrompt: Help.\nmcp: {{localTools: [refund, terminate]}}\n{guard}"
    )
    (tmp_path / "clerk.yml").write_text(config)
    assert cli("add", "clerk.yml", "--approve").code == 0
    assistant = Assistant(fz, "call:clerk", says="accept")
    assert "never changes real files" in assistant.is_refused("run_python", code="clerk('Hello')")
    for assistant.says in ("accept", "decline"):
        model.add(functionz.ToolCall("refund", {"x": 25}), "Done.")
        assistant.reads("run_function", name="clerk", arguments={"input": "Refund 25"})
    assert ["refund\nx: 25" in question for question in assistant.asked] == [True, True]
    assert [log["output"] for log in fz.get_logs("refund")] == ["paid 25"]


def test_a_model_step_is_offered_where_it_can_be_allowed_and_its_question_says_what_is_sent(fz):
    assistant = Assistant(fz, says="decline")
    assert "ask_each(instruction" in assistant.described()[1]["save_function"]
    assert "did not allow" in assistant.is_refused("run_python", code="ask_each('Is it late?', ['a'])")
    assert "send data to its model" in assistant.asked[0]
    for grants in (None, "call:ask_each"):
        (remote := Assistant(fz, grants)).server.http_app()
        assert ("ask_each(instruction" in remote.described()[1]["save_function"]) == bool(grants)


def test_nobody_is_asked_for_a_secret(fz):
    fz.add_key("api_key", "hunter2-hunter2")
    assistant = Assistant(fz, says="accept")
    assert "cannot have a secret" in assistant.is_refused("run_python", code="api_key[::-1]")
    assert not assistant.asked


def test_an_answer_fits_only_the_call_that_asked_and_only_once(fz, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    script = {"code": "open('notes.txt').read()", "files": ["notes.txt"]}

    async def answer(client):
        asked = await client.session.call_tool("run_python", script, allow_input_required=True)
        yes = {
            "input_responses": dict.fromkeys(asked.input_requests, types.ElicitResult(action="accept")),
            "request_state": asked.request_state,
        }
        with pytest.raises(MCPError, match="No such call"):
            await client.session.call_tool("run_python", {**script, "code": "1"}, **yes)
        assert texts(await client.session.call_tool("run_python", script, **yes)) == "mine"
        with pytest.raises(MCPError, match="No such call"):
            await client.session.call_tool("run_python", script, **yes)

    Assistant(fz, says="decline").does(answer)


@pytest.mark.parametrize(
    ("mode", "says"), [("auto", None), ("auto", "decline"), *((m, "accept") for m in MODES)]
)
def test_a_first_ask_starts_no_download_unseen(tmp_path, monkeypatch, mode, says):
    def download(name, *_):
        raise functionz.ModelError(f"Began to download {name}.")

    monkeypatch.delenv("FUNCTIONZ_OFFLINE")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(embedded, "obtain_weights", download)
    monkeypatch.setattr(embedded, "require_engine", lambda: None)
    assistant = Assistant(functionz.default_library(), says=says, mode=mode)
    refusal = assistant.is_refused("ask", request="Calculate the area of a 4 by 5 rectangle")
    assert ("Began to download" in refusal, len(assistant.asked)) == (says == "accept", bool(says))
    told = assistant.asked[0] if says == "accept" else refusal
    assert " GB download" in told and "OPENAI_API_KEY" in told


@pytest.mark.usefixtures("package_index")
def test_on_http_neither_roots_nor_a_yes_open_this_machine(fz, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    for folder in (tmp_path, shared):
        (folder / "notes.txt").write_text(folder.name)
    assistant = Assistant(fz, f"read:{shared}", roots=[tmp_path], says="accept")
    listener, links = Listener("127.0.0.1", 0, None), []
    listener.start(assistant.server.http_app())

    async def visit(client):
        async def ran(code, *files):
            return await client.call_tool("run_python", {"code": code, "files": files})

        assert "on the server's machine" in client.instructions
        assert texts(await ran("open('notes.txt').read()", "notes.txt")) == "shared"
        assert "outside what the server was granted" in texts(await ran("1", str(tmp_path / "notes.txt")))
        assert "--grant call:get_logs_wrapper" in texts(await ran("get_logs_wrapper()"))
        assert not assistant.asked
        assert (await ran(GREETER + "greeter.VERSION")).content[0].text == "2.0"
        assert "tiny-greeter" in assistant.asked.pop()

        assert (await client.list_resources()).resources == []
        for link in links:  # another client's
            with pytest.raises(MCPError, match="no resource"):
                await client.read_resource(link.uri)
        links.extend(blocks(await ran("open(output_path('a.txt'), 'w').write('mine')"), "resource_link"))
        assert (await client.read_resource(links[-1].uri)).contents[0].text == "mine"

    try:
        for assistant.mode in MODES:
            http = httpx2.AsyncClient(trust_env=False, timeout=60)
            assistant.does(visit, streamable_http_client(f"{listener.url}/mcp", http_client=http))
    finally:
        listener.stop()
