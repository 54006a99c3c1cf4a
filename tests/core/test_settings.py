import os

import pytest

from functionz import ConfigError
from functionz.core.settings import Settings
from functionz.core.text import printable


def test_arguments_beat_the_environment_which_beats_the_nearest_dotenv(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("FUNCTIONZ_A=file\nFUNCTIONZ_B=file\nFUNCTIONZ_C=file\n")
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")
    monkeypatch.setenv("FUNCTIONZ_A", "environment")
    monkeypatch.setenv("FUNCTIONZ_B", "environment")
    settings = Settings.load(FUNCTIONZ_A="flag")
    assert [settings.get(f"FUNCTIONZ_{name}") for name in "ABC"] == ["flag", "environment", "file"]
    assert "FUNCTIONZ_C" not in os.environ


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_dotenv_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / ".env").write_bytes('export FUNCTIONZ_MODEL = "café/m" # mine\r\n'.encode(encoding))
    assert Settings.load().get("FUNCTIONZ_MODEL") == "café/m"


def test_an_unset_variable_and_a_bad_number_are_named():
    settings = Settings({"FUNCTIONZ_THREADS": "many"})
    with pytest.raises(ConfigError, match="FUNCTIONZ_NOTHING is not set"):
        settings.expand("${FUNCTIONZ_NOTHING}")
    with pytest.raises(ConfigError, match="FUNCTIONZ_THREADS is 'many'"):
        settings.number("FUNCTIONZ_THREADS", 1)


def test_control_characters_are_spelled_out():
    assert printable("a\x1b[2J\r\u202eb\n\tc") == "a\\x1b[2J\\r\\u202eb\n\tc"


@pytest.mark.skipif(os.name == "nt", reason="needs file modes")
def test_a_dotenv_further_up_that_we_may_not_read_is_skipped(python):
    code = """
import os, tempfile
from pathlib import Path
from functionz.core.settings import Settings, read_dotenv
with tempfile.TemporaryDirectory(dir="/tmp") as top:
    Path(top).chmod(0o755)
    (Path(top) / ".env").write_text("FUNCTIONZ_A=ours")
    read_dotenv(Path(top) / ".env")  # loads its modules while it may
    (here := Path(top, "theirs", "here")).mkdir(parents=True)
    (here.parent / ".env").touch(0)
    os.chdir(here)
    os.seteuid(os.getuid() or 65534)  # root reads anything
    print(Settings.load().get("FUNCTIONZ_A"))
    os.seteuid(os.getuid())
"""
    assert python("-c", code).out.strip() == "ours"
