import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
MAPPED = ("storage", "packs", "dashboard")


def test_importing_opens_nothing_prints_nothing_and_loads_nothing(python, tmp_path, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_HOME", str(tmp_path / "unmade"))
    script = "import sys; before = set(sys.modules); import functionz; print(*set(sys.modules) - before)"
    done = python("-c", script)
    assert (done.out, done.err, (tmp_path / "unmade").exists()) == ("functionz\n", "", False)


def test_the_wheel_holds_every_source_file_under_one_name(tmp_path):
    source = tmp_path / "source"
    for name in ("functionz", *MAPPED):
        shutil.copytree(
            ROOT / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    expected = {
        (f"functionz/{name}" if name in MAPPED else name) + f"/{path.relative_to(source / name).as_posix()}"
        for name in ("functionz", *MAPPED)
        for path in (source / name).rglob("*")
        if path.is_file() and not path.name.startswith(".")
    }
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(command, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
