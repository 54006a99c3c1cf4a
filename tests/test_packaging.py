import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
MAPPED = ("storage", "packs", "dashboard")
PACKAGE_OF = {
    "docx": "python-docx",
    "pdfminer": "pdfplumber",
    "a2a": "a2a-sdk",
    "dotenv": "python-dotenv",
    "google": "protobuf",
    "opentelemetry": "opentelemetry-api",
    "psycopg_pool": "psycopg",  # its extra
    "pydantic_core": "pydantic",  # which pins it
    "markdown_it": "markdown-it-py",
    "PIL": "pillow",
    "sklearn": "scikit-learn",
    "Stemmer": "pystemmer",
    "yaml": "pyyaml",
}


def test_importing_opens_nothing_prints_nothing_and_loads_nothing(python, tmp_path, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_HOME", str(tmp_path / "unmade"))
    script = "import sys; before = set(sys.modules); import functionz; print(*set(sys.modules) - before)"
    done = python("-c", script)
    assert (done.out, done.err, (tmp_path / "unmade").exists()) == ("functionz\n", "", False)


def test_what_the_source_imports_is_what_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [needs for name, needs in project["optional-dependencies"].items() if name not in ("all", "dev")]
    declared = {
        re.match(r"[\w-]+", need)[0] for needs in (project["dependencies"], *extras) for need in needs
    }
    modules = set()
    for file in {file.resolve() for name in ("functionz", *MAPPED) for file in (ROOT / name).rglob("*.py")}:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = (
                    [node.module] if isinstance(node, ast.ImportFrom) else [one.name for one in node.names]
                )
                modules |= {name.partition(".")[0] for name in names}
    foreign = modules - sys.stdlib_module_names - {"functionz"}
    imported = {PACKAGE_OF.get(name, name.lower().replace("_", "-")) for name in foreign}
    for_stored_code = {"matplotlib"}
    assert imported == declared - for_stored_code - {
        "tzdata",  # which zoneinfo loads
        "opentelemetry-sdk",
        "opentelemetry-exporter-otlp-proto-http",
    }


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
