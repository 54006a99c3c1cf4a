"""`functionz run` and `functionz add` on configs."""

import io
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from functionz import ModelError, Reply, ToolCall
from functionz.agents.config import stored_config
from tests.model_server import ModelServer, Stream, chunk

SIMPLE = "agentId: helper\ndescription: Helps out.\ntype: simple\nsystemPrompt: Help.\n"


def test_the_answer_is_printed_while_it_is_written(write, python):
    seen = threading.Event()
    waited = []
    events = [
        chunk(content="First words"),
        lambda: waited.append(seen.wait(60)),
        chunk("stop", content=" last."),
    ]
    with ModelServer(Stream(events)) as server:
        write(SIMPLE + "model: {name: in-the-file}")
        flags = ["--model", "flagged", "--base-url", server.url]
        command = [sys.executable, "-m", "functionz", "run", "agent.yml", "hi", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
            assert child.stdout.read(5) == "First"
            seen.set()
            assert child.stdout.read() == " words last.\n"
    assert (waited, child.returncode, server.requests[0]["model"]) == ([True], 0, "flagged")


@pytest.mark.parametrize(
    ("config", "replies"),
    [
        ("type: chain\nchain: {steps: [{name: f, prompt: a}, {name: f, prompt: b}]}", ["draft"]),
        ("type: router\nrouter: {classifier: {prompt: a}, routes: {a: {prompt: b}}}", ["a"]),
        (SIMPLE + "guard: {validator: len(x) > 5, retry: 1}", ["no"]),
        ("type: react\nprompt: a\nmcp: {localTools: terminate}", [Reply("Hm.", (ToolCall("absent", {}),))]),
    ],
    ids=["chain", "router", "guard", "react"],
)
def test_stdout_holds_the_answer_and_nothing_else(cli, model, write, config, replies):
    model.add(*replies, "The answer.")
    assert cli("run", write(config), "task").out == "The answer.\n"


def test_a_reply_cannot_drive_the_terminal(cli, model, write):
    model.add("a\x1b[2Jb")
    assert cli("run", write(SIMPLE), "task").out == "a\\x1b[2Jb\n"


def test_json_gives_the_result_and_warnings_go_to_stderr(cli, model, write):
    model.add("ok")
    done = cli("run", write(SIMPLE + "modle: x"), "task", "--json")
    assert json.loads(done.out)["result"] == "ok"
    assert "Did you mean model?" in done.err


def test_a_broken_config_fails_in_two_lines(cli, write):
    done = cli("run", write("type: reakt"), "task")
    assert (done.code, done.err) == (
        1,
        "Error: agent.yml:1: S002 type cannot be 'reakt'.\nDid you mean react?\n",
    )


def test_with_no_task_it_chats_remembers_and_outlives_a_failure(cli, model, write, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("one\n\nbad\ntwo\n/exit\nnever\n"))
    model.add("1", ModelError("The server is down."), "2")
    done = cli("run", write(SIMPLE))
    assert (done.code, done.out, done.err) == (1, "1\n2\n", "Error: The server is down.\n")
    assert [message["content"] for message in model.requests[2].messages] == ["Help.", "one", "1", "two"]


def test_a_stored_agent_chats_in_a_named_conversation(cli, model, write, monkeypatch):
    cli("add", write(SIMPLE + "memory: {enabled: true, strategy: sqlite}"))
    model.default = "ok"
    cli("run", "helper", "mine", "--conversation", "alice")
    cli("run", "helper", "other", "--conversation", "bob")
    monkeypatch.setattr("sys.stdin", io.StringIO("a\nb\n"))
    done = cli("run", "helper", "--conversation", "alice", "--json")
    assert [json.loads(line)["result"] for line in done.out.splitlines()] == ["ok", "ok"]
    assert [message["content"] for message in model.requests[-1].messages[1::2]] == ["mine", "a", "b"]


def test_an_added_agent_is_versioned_and_can_be_another_agents_tool(cli, fz, model, write):
    for text in (SIMPLE, SIMPLE, SIMPLE.replace("Help.", "Help more.")):
        assert cli("add", write(text)).code == 0
    assert [version["version"] for version in fz.get_function_versions("helper")] == [1, 2]
    cli(
        "add",
        write("type: react\nsystemPrompt: Lead.\nmcp: {localTools: [helper, terminate]}", "the boss.yml"),
    )
    assert fz.host.registry.get("the_boss").definition.dependencies == ("helper",)
    model.add(ToolCall("helper", {"input": "a part"}), "its result", "all done")
    assert cli("run", "the_boss", "task").out == "all done\n"
    assert model.requests[0].tools[0].description == "Helps out."
    assert [message["content"] for message in model.requests[1].messages] == ["Help more.", "a part"]


def test_a_variables_value_is_neither_stored_nor_logged(cli, fz, home, write, monkeypatch):
    text = SIMPLE + "model: {name: m, baseUrl: '${URL}', apiKey: '${KEY}'}\nguard: {auditLog: '${AUDIT}'}\n"
    with ModelServer("ok") as server:
        values = {"URL": server.url, "KEY": "key-98765", "AUDIT": "private-trail.jsonl"}
        for name, value in values.items():
            monkeypatch.setenv(name, value)
        cli("add", write(text))
        assert cli("run", "helper", "task").out == "ok\n"
    assert stored_config(fz.host.registry.get("helper")) == text
    assert Path("private-trail.jsonl").exists()
    kept = b"".join(file.read_bytes() for file in home.glob("library.db*"))
    assert [value for value in values.values() if value.encode() in kept] == []


def test_a_config_with_a_secret_in_the_clear_is_not_stored(cli, fz, write):
    done = cli("add", write(SIMPLE + "model: {apiKey: sk-12345}"))
    assert (done.code, fz.host.registry.find("helper")) == (1, None)
    assert "agent.yml:5: S014" in done.err
