import os
import select

import pytest

from functionz.core import limits
from functionz.core.errors import Denied, TimedOut
from tests.services import needs_posix

pytestmark = needs_posix("a POSIX shell")


def test_a_command_runs_in_the_workspace(fz, tmp_path):
    result = fz.execute_function("run_shell", "pwd; cat; echo oops >&2; exit 3")
    assert result == {"exit_code": 3, "stdout": f"{tmp_path}\n", "stderr": "oops\n"}


def test_even_the_users_own_code_needs_the_grant(fz, tmp_path):
    code = "def mark():\n    return run_shell('touch made')['exit_code']"
    fz.add_function("mark", code=code)
    with pytest.raises(Denied, match="functionz grant mark call:run_shell"):
        fz.execute_function("mark")
    assert not (tmp_path / "made").exists()
    fz.add_function("mark", code=code, grants="call:run_shell")
    assert fz.execute_function("mark") == 0


def test_the_environment_is_not_inherited(fz, monkeypatch):
    monkeypatch.setenv("SOME_SETTING", "made-up")
    assert fz.execute_function("run_shell", 'echo "[$SOME_SETTING]"')["stdout"] == "[]\n"


def test_output_is_cut_at_the_limit(fz):
    out = fz.execute_function("run_shell", f"yes | head -c {limits.OUTPUT_CHARS + 500}")["stdout"]
    assert out[limits.OUTPUT_CHARS :] == "\n[500 more bytes were left out]"


def test_a_slow_command_is_stopped(fz):
    with pytest.raises(TimedOut, match="stopped after"):
        fz.execute_function("run_shell", "sleep 60", timeout=0.2)


def test_nothing_that_a_command_started_outlives_it(fz, tmp_path):
    os.mkfifo(tmp_path / "held")
    held = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)
    try:
        assert fz.execute_function("run_shell", "exec 3>held; sleep 60 & echo done")["stdout"] == "done\n"
        assert select.select([held], [], [], 20)[0]  # the pipe ends only when the sleeper has
        assert os.read(held, 1) == b""
    finally:
        os.close(held)
