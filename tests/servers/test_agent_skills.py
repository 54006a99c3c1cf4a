import html
import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

import functionz
from functionz import Reply, ToolCall
from functionz.terms import load_term
from tests.services import needs_symlinks

FRONT = """---
name: tea-notes
description: Writes tasting notes for café teas.
license: MIT
metadata:
  version: 1.10
---
"""
BODY = "# Tea\n\nFollow references/style.md."


def write(path, content):
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.fixture
def tea():
    write("skills/tea-notes/SKILL.md", f"{FRONT}\n{BODY}\n")
    write("skills/tea-notes/references/style.md", "Two words at most.")
    return Path("skills/tea-notes")


def bare(folder, *words, **options):
    """Runs a skill's script on a Python that has no package at all."""
    command = [sys.executable, "-I", "-S", str(Path(folder, "scripts/run.py")), *words]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def test_a_folder_becomes_a_skill_that_reads_its_own_files_only(cli, fz, model, tea):
    write("skills/private.md", "not for the model")
    assert cli("add", tea).out.split() == ["added", "tea-notes@1"]
    [skill] = functionz.SkillRegistry(fz).search("tasting notes")
    paths = ("./references/style.md", "../private.md", str(Path("skills/private.md").absolute()))
    model.add(
        Reply(tool_calls=tuple(ToolCall("read_skill_file", {"path": path}, path) for path in paths)), "Smoky."
    )
    assert skill("Lapsang") == "Smoky."
    messages = model.requests[1].messages
    assert messages[0]["content"].startswith(BODY)
    assert [message["content"][:18] for message in messages[-3:]] == [
        "Two words at most.",
        *["Error: The skill h"] * 2,
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it_is_the_same_skill(cli, tea, encoding):
    cli("add", "skills")
    write(tea / "SKILL.md", f"\n{FRONT}\n{BODY}".replace("\n", "\r\n").encode(encoding))
    write(tea / ".DS_Store", b"\0")
    assert cli("add", tea / "SKILL.md").out.split() == ["unchanged", "tea-notes@1"]


def test_a_colon_in_a_description_is_forgiven_and_what_is_left_out_is_said(cli, fz, tea):
    write(tea / "SKILL.md", "---\ndescription: Use when: tea is served\n---\nTaste it.")
    write(tea / "assets/logo.png", b"\x89PNG\0\0\0\1")
    write(tea / "scripts/brew.sh", "echo never run")
    said = cli("add", tea).out
    assert "assets/logo.png" in said and "only Python scripts, so not scripts/brew.sh" in said
    assert fz.host.registry.get("tea-notes").description == "Use when: tea is served"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("# No front matter", "does not begin with front matter"),
        ("---\nname: broken\n---\nText.", "needs a name and a description"),
        ("---\nname: [\n---\nText.", "is not YAML"),
        ("---\nname: ../up\ndescription: d\n---\nText.", "cannot name a record"),
        ("---\nname: tea-notes\ndescription: d\n---\nText.", "2 skills named tea-notes"),
    ],
)
def test_one_bad_skill_names_its_file_and_nothing_is_added(cli, fz, tea, text, reason):
    write("skills/broken/SKILL.md", text)
    done = cli("add", "skills")
    assert (done.code, fz.host.registry.find("tea-notes")) == (1, None)
    assert reason in done.err and "skills" in done.err


@needs_symlinks
@pytest.mark.parametrize(
    ("link", "target"),
    [("key.md", "private/SKILL.md"), ("more", "private"), ("SKILL.md", "private/SKILL.md")],
)
def test_a_link_cannot_lead_out_of_the_folder(cli, fz, tea, link, target):
    write("private/SKILL.md", FRONT + BODY)
    (tea / link).unlink(missing_ok=True)
    (tea / link).symlink_to(Path(target).absolute())
    assert "leads out of" in cli("add", tea).err
    assert fz.host.registry.find("tea-notes") is None


@pytest.mark.parametrize("path", ["../x", "/x", "a/../../x", "..\\x", "C:x"])
def test_a_stored_skill_cannot_hold_a_path_that_an_export_would_follow_out(path):
    with pytest.raises(functionz.InputError, match="not a text file inside it"):
        load_term(json.dumps({"op": "skill_instructions/1", "name": "n", "text": "t", "files": {path: "x"}}))


def test_an_imported_skill_goes_out_as_it_came_in(cli, tea):
    cli("add", tea)
    cli("export-skill", "tea-notes", "out")
    assert yaml.safe_load(Path("out/tea-notes/SKILL.md").read_text("utf-8").split("---")[1])["metadata"] == {
        "version": "1.10"
    }
    assert cli("add", "out").out.split() == ["unchanged", "tea-notes@1"]


def test_an_exported_function_runs_with_its_dependencies_on_a_bare_python(cli, fz):
    fz.add_function(
        "label", code="SEP = '!'\nasync def label(text):\n    return replace_matches(text, ' ', '-') + SEP"
    )
    fz.add_function("label", code="def label(text):\n    return 'newer'")
    code = '''
from datetime import date
SEP = "?"
def due_label(title: str, day: date, *, days: int = 1):
    """Labels a task: with its due date."""
    print("working")
    due = day.fromordinal(day.toordinal() + days)
    return {"label": label(title) + SEP, "due": due, "root": math.sqrt(days)}
'''
    arguments = {"title": "Tea time", "day": "2024-02-28", "days": 4}
    expected = {
        "label": "Tea-time!?",
        "due": "2024-03-03",
        "root": 2.0,
    }
    fz.add_function("due_label", code=code, dependencies=["label@1"], examples=[(arguments, expected)])
    assert cli("export-skill", "due_label", "out").code == 0

    _, front, text = Path("out/due-label/SKILL.md").read_text().split("---")
    assert (
        yaml.safe_load(front).items()
        >= {"name": "due-label", "description": "Labels a task: with its due date."}.items()
    )
    assert "- `days` (integer, default: 1)" in text and json.dumps(expected) in text
    assert json.loads(bare("out/due-label", json.dumps(arguments)).stdout) == expected
    assert json.loads(bare("out/due-label", "-", input=json.dumps(arguments)).stdout) == expected
    assert (bare("out/due-label", "{}").returncode, bare("out/due-label", "oops").returncode) == (1, 2)


def test_an_exported_function_takes_its_readers_along_and_leaves_its_secrets(fz):
    fz.add_key("tax_key", "hunter2-hunter2")
    fz.add_function(
        "total", code="def total(path):\n    return [sum(row['price'] for row in read_table(path)), tax_key]"
    )
    done = functionz.export_skill("total")
    assert done.notes[0].startswith("Install first: pip install chardet duckdb")
    assert done.notes[1:] == ["Set these environment variables: tax_key."]
    assert not any("hunter2" in path.read_text("utf-8") for path in done.folder.rglob("*.*"))
    write("sales.csv", "Item;Price\na;1,50\nb;2,25\n")
    assert bare(done.folder, '["sales.csv"]', env={"TAX_KEY": "other"}).stdout == '[3.75, "other"]\n'


def test_a_description_stays_text_wherever_it_is_written(cli, fz):
    words = "<img src=x> &amp; ![a](//b) *c* _d_ snake_case `e` \\* --- a: b"
    lines = [words, "# f", "- g", "1. h", "> i", "```", "==="]
    codes = "\x1b[31m\x9b\u202e"
    code = f'def odd(x={words + codes!r}):\n    """Odd.\n\n    Args:\n        x: <b>Any</b>.\n    """\n'
    code += "    assert x, 'empty\\x1b'\n    return x"
    about = {"description": "\n".join([*lines, codes])}
    fz.add_function("odd", code=code, metadata=about, examples=[((codes,), codes)])
    assert cli("export-skill", "odd").code == 0
    written, failed, done = Path("odd/SKILL.md").read_text("utf-8"), bare("odd", '[""]'), bare("odd", "{}")
    assert all(char.isprintable() or char == "\n" for char in written + failed.stderr + done.stdout)
    assert "<" not in written and json.loads(done.stdout) == words + codes
    _, front, text = written.split("---\n", 2)
    spelled = [*lines, r"\x1b[31m\x9b\u202e"]
    assert "---" not in front and yaml.safe_load(front)["description"] == " ".join(spelled)
    shown = MarkdownIt().render(text)
    assert f"<p>{html.escape(chr(10).join(spelled))}</p>" in shown and "&lt;b&gt;Any" in shown


def test_what_cannot_be_exported_writes_nothing(cli, fz):
    fz.add_key("api_key", "hunter2-hunter2")
    fz.add_function("pasted", code="def pasted():\n    return 'hunter2-hunter2'")
    fz.add_function("logs", code="def logs():\n    return get_logs_wrapper()")
    assert "would hold a secret" in cli("export-skill", "pasted").err
    assert "calls get_logs_wrapper, which is not Python code" in cli("export-skill", "logs").err
    assert not list(Path().iterdir())


def test_an_export_replaces_only_a_skill_and_only_when_told(cli):
    write("out/split-words/thesis.txt", "years of work")
    assert "is not a skill" in cli("export-skill", "split_words", "out", "--force").err
    assert [cli("export-skill", "split_words", *force).code for force in ((), (), ["--force"])] == [0, 1, 0]
