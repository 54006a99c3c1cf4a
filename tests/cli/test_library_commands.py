import io
import json
import shlex
from pathlib import Path

import pytest

GEOMETRY = '''
import math

def area(radius: float) -> float:
    """Area of a circle."""
    print("measuring")
    return round(math.pi * radius**2, 2)

def volume(radius: float, height: float):
    return area(radius) * height
'''
COMMANDS = "add import export list search show logs diff activate archive restore test grant".split()  # noqa: SIM905


@pytest.fixture
def data(cli):
    def run(*arguments):
        done = cli(*arguments, "--json")
        assert done.code == 0, done.err
        return json.loads(done.out)

    return run


@pytest.fixture
def geometry(cli):
    Path("geometry.py").write_text(GEOMETRY)
    return cli("add", "geometry.py")


@pytest.mark.parametrize("command", [*COMMANDS, "secret set", "secret list", "secret delete", "secret rekey"])
def test_help_has_an_example_and_the_json_flag(cli, command):
    text = cli(*command.split(), "--help").out
    assert text.count(f"functionz {command}") >= 2 and "json" in text


def test_add_says_what_became_of_each_function(cli, data, geometry):
    assert geometry.out.split() == ["added", "area@1", "added", "volume@1"]
    Path("geometry.py").write_bytes(GEOMETRY.replace("\n", "\r\n").encode("utf-16"))
    assert {item["outcome"] for item in data("add", "geometry.py")["functions"]} == {"unchanged"}
    Path("geometry.py").write_text(GEOMETRY.replace("* height", "* depth(height) * api_key"))
    out = cli("add", "geometry.py").out
    assert "unchanged area@1" in out and "updated   volume@2" in out
    assert "calls depth, which is not" in out and "functionz secret set api_key" in out


@pytest.mark.parametrize(
    ("name", "said"),
    [("geometri.py", "Did you mean geometry.py"), ("old.db", "functionz import"), (".", ".py file")],
)
def test_add_explains_what_it_cannot_add(cli, geometry, name, said):
    Path("old.db").touch()
    done = cli("add", name)
    assert done.code == 1 and said in done.err


def test_list_search_and_show(cli, data, geometry):
    cli("run", "area", "1")
    assert [(item["name"], item["calls"]) for item in data("list", "--mine")] == [("area", 1), ("volume", 0)]
    assert [item["name"] for item in data("list")][:2] == ["area", "volume"]
    assert "Compose" not in cli("list").out and "Compose" in cli("list", "--all", "-n", 999).out
    assert "Compose" in cli("list", "--tag", "constructs").out and data("list")[-1]["origin"] == "builtin"
    second = cli("list", "-n", 1, "--page", 2)
    assert "volume" in second.out and "area" not in second.out.split() and "Page 2 of 2" in second.err
    assert data("list", "-n", 3, "--page", 2) == data("list")[3:6] and data("list", "--page", 99) == []
    assert "gpt_call" in cli("list", "--builtin").out and data("list", "--tag", "none") == []
    assert data("search", "circle area")[0]["name"] == "area"
    assert data("show", "area")["dependents"] == ["volume"]
    assert "Called by   volume" in cli("show", "area").out
    assert cli("show", "volume@1", "--code").out == GEOMETRY[GEOMETRY.index("def volume") :]
    assert "prompt" in cli("show", "gpt_call").out


def test_diff_activate_archive_and_restore(cli, data, fz, geometry):
    fz.update_function("area", code="def area(radius): return 0", tags=["x"])
    assert "+def area(radius): return 0" in cli("diff", "area").out
    assert "-imports: math" in data("diff", "area", 1, 2)["diff"]
    assert data("activate", "area", 1)["version"] == 1
    assert "versions are 1 to 2" in cli("activate", "area", 3).err
    assert "volume" in cli("archive", "area").err
    assert data("archive", "area", "--force")["archived"]
    assert [item["name"] for item in data("list", "--archived")] == ["area"]
    assert not data("restore", "area")["archived"]


def test_logs_show_runs_calls_and_a_tree_with_output_and_traceback(cli, data, geometry):
    run_id = data("run", "volume", "--args", "[1, 2]")["run_id"]
    cli("run", "volume", "--args", "[[], 2]")
    assert [run["status"] for run in data("logs")] == ["failed", "ok"]
    assert [call["log_type"] for call in data("logs", "area", "--failed")] == ["error"]
    assert "→ 3.14" in cli("logs", "area").out and run_id in cli("logs").out
    tree = cli("logs", run_id).out
    assert '\n  area@1({"radius": 1}) → 3.14' in tree and "area printed:\nmeasuring" in tree
    assert "radius**2" in cli("logs", "last").out
    assert len(data("logs", run_id)["events"]) == 2
    assert (data("logs", "--prune", 1), data("logs", "--prune", 0)) == ({"deleted": 0}, {"deleted": 2})


def test_test_adds_runs_and_forgets_examples(cli, data, fz, geometry):
    wrong = cli("test", "area", "--args", "[1]", "--expect", "3")
    assert (wrong.code, data("test")) == (1, []) and "gave 3.14, but should give 3" in wrong.out
    assert data("test", "area", "--args", '{"radius": 1}', "--expect", "3.14")[0]["passed"]
    assert data("show", "area")["evidence"] == "confirmed"
    Path("geometry.py").write_text(GEOMETRY.replace("math.pi", "3"))
    assert "should give 3.14" in cli("add", "geometry.py").err
    cli("add", "geometry.py", "--force")
    assert (cli("test").code, cli("test", "area@1").code) == (1, 0)
    assert data("test", "area", "--args", "[1]", "--forget") == {"forgotten": 1}
    assert cli("test", "area", "--args", "[1]").code == 2
    assert cli("test", "volume", "--confirm").code == 0 and data("show", "volume")["evidence"] == "confirmed"


def test_the_grant_that_a_refusal_names_allows_it_and_can_be_revoked(cli, data, fz, tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("hello")
    fz.add_function("peek", code="def peek(path): return open(path).read()")
    refused = cli("run", "peek", path).err
    cli(*shlex.split(refused[refused.index("functionz grant") :])[1:])
    assert cli("run", "peek", path).out == "hello\n"
    policy = data("grant", "peek", "--timeout", 5, "--network")["policy"]
    assert (policy["timeout"], policy["network"]) == (5, True)
    after = data("grant", "peek", "read:notes.txt", "--network", "--revoke")
    assert (after["granted"], after["policy"]["network"], cli("run", "peek", path).code) == ([], False, 1)
    for wrong in (["read:notes.txt", "--revoke"], ["everything"], ["--policy", "lax"], ["--timeout", "0"]):
        assert cli("grant", "peek", *wrong).code == 1


def test_secrets_are_set_from_a_pipe_and_never_shown(cli, data, fz, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("very-secret\r\n"))
    assert "very" not in cli("secret", "set", "api_key").out
    fz.add_function("size", code="def size(): return len(api_key)")
    assert fz.size() == 11
    assert data("secret", "list") == [{"name": "api_key", "readable": True, "granted_to": ["size"]}]
    assert data("secret", "rekey")["rekeyed"] == ["api_key"]
    assert "Did you mean api_key" in cli("secret", "delete", "apikey").err
    assert data("secret", "delete", "api_key") and data("secret", "list") == []


def test_export_and_add_move_a_library_to_another_home(cli, data, geometry, tmp_path):
    assert data("export", "out")["functions"] == ["area", "volume"]
    assert "added     volume@1" in cli("add", "out", "--home", tmp_path / "second").out


@pytest.mark.parametrize("command", ["show", "logs", "diff", "archive", "restore", "test", "grant"])
def test_a_near_name_is_suggested(cli, geometry, command):
    done = cli(command, "aera")
    assert (done.code, done.out) == (1, "") and "Did you mean area" in done.err
    assert "There is no function" in cli(command, "\udcff").err


@pytest.mark.parametrize("terminal", ["", "1"])
def test_stored_text_cannot_drive_the_terminal(cli, fz, monkeypatch, terminal):
    monkeypatch.setenv("TTY_COMPATIBLE", terminal)
    monkeypatch.setenv("COLUMNS", "300")
    text = "odd \x1b]0;x\x07 [bold]y[/nope]"
    fz.add_function("f", code="def f(): pass")
    fz.update_function("f", f"def f(): print('{text}'); return '{text}'", metadata={"description": text})
    fz.f()
    for command in ("list", "search odd", "show f", "diff f", "logs f", "logs last", "test f --expect 1"):
        out = cli(*command.split()).out
        assert "\x1b]" not in out and "\x07" not in out and "[bold]y[/nope]" in out, command
