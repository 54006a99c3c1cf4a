"""What reaches the terminal: no control character, and no traceback unless it is asked for."""

import os
import re
import subprocess
import sys

import pytest
import typer

from functionz.cli.app import build_app, main
from tests.builder.replies import block
from tests.services import needs_posix

ODD = "odd\x1b]0;x\x07\x9b2J\u202e"
RAW = re.compile("\x1b]|[\x07\x9b\u202e]")


@needs_posix("control characters in a file's name")
@pytest.mark.parametrize("terminal", ["", "1"])
def test_no_command_passes_control_characters_on(cli, fz, model, monkeypatch, tmp_path, terminal):
    monkeypatch.setenv("TTY_COMPATIBLE", terminal)
    fz.add_function("fails", code=f"def fails(x='{ODD}'):\n    print(x)\n    raise ValueError(x)")
    echo = block(f'def echo(text: str) -> str:\n    """{ODD}"""\n    return text + "!"', f"echo('{ODD}')")
    model.add(echo)
    model.default = ODD
    (tmp_path / f"{ODD}.yml").write_text(ascii({"name": "a", "systemPrompt": ODD, ODD: 1}).replace("'", '"'))
    (tmp_path / "inputs").write_text('"odd\\u001b]0;x\\u0007"\n')
    commands = [
        ("ask", f"Echo '{ODD}' loudly", "--effort", "quick"),
        ("ask", f"Echo '{ODD}2' loudly", "--json"),
        *[("run", "fails"), ("logs", "last"), ("logs",), ("show", "fails"), ("show", "echo"), ("stats",)],
        *[("map", "fails", "inputs"), ("lint", f"{ODD}.yml"), ("run", f"{ODD}.yml", ODD), ("search", ODD)],
        *[(name, ODD) for name in ("run", "add", "eval", "import", "resume", "archive", "grant", "logs")],
        *[(ODD,), ("list", ODD), ("list", f"--{ODD}"), ("ask", "x", "--effort", ODD)],
    ]
    said = {command: (done := cli(*command)).out + done.err for command in commands}
    assert [command for command, text in said.items() if RAW.search(text)] == []
    assert all("odd\\x1b]0;x" in said[command] for command in (commands[0], ("run", "fails")))


def test_nor_does_a_warning(python):
    done = python(
        "-c",
        "import logging, warnings\n"
        "from functionz.cli import console\n"
        "with console.session():\n"
        f"    logging.getLogger('functionz').warning({ODD!a}); warnings.warn({ODD!a})",
    )
    assert done.err.count("odd\\x1b]0;x\\x07") == 2 and not RAW.search(done.err)


@pytest.mark.parametrize("debug", ["", "1"])
def test_a_crash_is_two_lines_unless_the_traceback_is_asked_for(fz, capsys, monkeypatch, debug):
    def crash(*_):
        raise RuntimeError(f"{ODD}\nmore")

    monkeypatch.setattr(fz.host, "model", crash)
    monkeypatch.setenv("FUNCTIONZ_DEBUG", debug)
    with pytest.raises(SystemExit, match="1"):
        main(["doctor"])
    said = capsys.readouterr().err
    assert "Unexpected error: RuntimeError: odd" in said and not RAW.search(said)
    assert "in crash" in said if debug else len(said.splitlines()) == 2 and "FUNCTIONZ_DEBUG" in said


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")
def test_a_result_that_cannot_be_written_is_a_failure(python):
    command = ["sh", "-c", '"$0" -m functionz --version > /dev/full', sys.executable]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert (done.returncode, done.stderr.splitlines()[0]) == (1, "Error: No space left on device.")


def test_a_shell_completes_commands_and_the_names_of_records(cli, fz, monkeypatch):
    fz.add_function("area", code="def area(r): return r")
    monkeypatch.setenv("_FUNCTIONZ_COMPLETE", "complete_bash")
    for typed, offered in [("li", ["list", "lint"]), ("show ar", ["area"]), ("run zz", [])]:
        monkeypatch.setenv("COMP_WORDS", f"functionz {typed}")
        monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
        assert cli().out.split() == offered


def test_the_help_of_every_command_has_an_example():
    commands = typer.main.get_command(build_app()).commands
    assert [name for name, command in commands.items() if f"functionz {name}" not in command.help] == []


def test_help_leads_with_the_chore_names_every_command_and_shows_no_python_type(cli):
    commands = typer.main.get_command(build_app()).commands
    lead, others = cli("--help").out.split("More, each")
    assert "Correct an answer in words" in lead and "worker" not in lead
    assert set(commands) <= {*lead.split(), *others.split()}
    assert not re.search(r"<(bool|str|list)", cli("ask", "--help").out + cli("lint", "--help").out)


def test_a_piped_request_past_the_limit_is_refused_for_its_length(fz):
    command = [sys.executable, "-m", "functionz", "ask", "-"]
    done = subprocess.run(command, input=("北" * 200_000).encode(), capture_output=True, check=False)
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"limit of 100,000 characters" in done.stderr
