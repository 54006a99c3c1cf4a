"""An Agent Skill's scripts run in the sandbox."""

import json
from pathlib import Path

import pytest

import functionz
from functionz import Denied, ToolCall
from tests.wheels import declaring

COUNT = """
import argparse, sys
import greeter
from helpers import lines_of
from scripts.helpers import lines_of as the_same

parser = argparse.ArgumentParser()
parser.add_argument("source")
parser.add_argument("--out")
given = parser.parse_args()
title = open("assets/title.txt").read()
left_open = open(given.out, "w")
left_open.write(f"{title} {lines_of(given.source)}")
print(greeter.VERSION, sys.stdin.read())
"""


def skill(**files):
    files = {f"scripts/{name}.py": text for name, text in files.items()}
    files["SKILL.md"] = "---\nname: line-count\ndescription: Counts lines.\n---\nRun the scripts."
    for name, text in {**files, "assets/title.txt": "Lines:"}.items():
        (path := Path("line-count", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return "line-count"


def run(name, *arguments, **more):
    return ToolCall("run_skill_script", {"path": f"scripts/{name}.py", "arguments": list(arguments), **more})


def seen(model):
    return [message["content"] for message in model.requests[-1].messages if message["role"] == "tool"]


@pytest.mark.parametrize("level", ["auto", "process"])
def test_scripts_have_siblings_packages_and_files(cli, model, package_index, monkeypatch, level):
    monkeypatch.setenv("FUNCTIONZ_ISOLATION", level)
    folder = skill(
        count=declaring("tiny-greeter<2") + COUNT,
        helpers="def lines_of(path):\n    return len(open(path).readlines())",
        check="from .helpers import lines_of\nraise SystemExit(f'{lines_of(\"n.txt\")} line')",
    )
    Path("my notes.txt").write_text("a\nb\n")
    cli("add", folder, "--approve")
    model.add(run("count", "my notes.txt", "--out=n.txt", stdin="é"), run("check"), "Two.")

    done = json.loads(cli("run", "line-count", "Count them", "--file", "my notes.txt", "--json").out)

    [file] = done["files"]
    assert (done["result"], Path(file).name, Path(file).read_text()) == ("Two.", "n.txt", "Lines: 2")
    assert str(Path("my notes.txt").resolve()) in model.requests[0].messages[0]["content"]
    assert list(map(json.loads, seen(model))) == [
        {"status": 0, "output": "1.0 é\n", "files": {"n.txt": file}},
        {"status": 1, "output": "1 line\n", "files": {}},
    ]


def test_a_script_is_confined_and_the_model_hears_how_it_failed(cli, fz, model):
    private = Path("private.txt").resolve()
    private.write_text("hidden")
    cli(
        "add",
        skill(peek="import sys\nprint('so far')\nprint(open(sys.argv[1]).read())", lacks="import absent"),
    )
    model.add(run("peek", str(private)), run("lacks"), run("../../private"), "No.")
    fz.execute_function("line-count", "Look")
    refused, lacking, outside = seen(model)
    assert f"functionz grant line-count read:{private}" in refused and "so far" in refused
    assert "hidden" not in refused
    assert "No module named 'absent'" in lacking and "pip install" not in lacking
    assert "no Python script" in outside

    cli("grant", "line-count", f"read:{private}")
    model.add(run("peek", "private.txt"), "Yes.")
    functionz.SkillRegistry(fz).get("line-count")("Look")
    assert "hidden" in seen(model)[0]


@pytest.mark.slow
def test_a_skills_packages_wait_for_their_grant(cli, fz, model, home, package_index):
    folder = skill(say="import greeter\nprint(greeter.VERSION)", odd=declaring("a @ file:///a"))
    Path(folder, "requirements.txt").write_bytes(
        b"\xef\xbb\xbf# ours\r\ntiny-greeter >= 2  # the new one\r\n"
    )
    said = cli("add", folder).out
    assert "functionz grant line-count package:tiny-greeter" in said and "scripts/odd.py were passed" in said
    model.add(run("say"))
    with pytest.raises(Denied, match="package:tiny-greeter"):
        fz.execute_function("line-count", "Say it")
    assert not (home / "cache").exists()

    cli("grant", "line-count", "--asked")
    assert "unchanged" in cli("add", folder).out
    model.add(run("say"), "Said.")
    functionz.SkillRegistry(fz).get("line-count")("Say it")
    assert json.loads(seen(model)[0])["output"] == "2.0\n"
