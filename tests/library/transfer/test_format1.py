"""Folders that earlier releases exported. That they load whole is in tests/release."""

import json
import shutil
from base64 import b64encode
from pathlib import Path

import pytest

from functionz import Conflict, Evidence, Functionz, FunctionzError
from functionz.library.transfer.adding import Choices
from functionz.library.transfer.folder import export_folder
from functionz.library.transfer.paths import add_path
from functionz.registry.example_files import file_digest
from tests.library.transfer.folders import contents, files
from tests.release.make_sample import KEY, SAMPLES

OLD = Path("old")


@pytest.fixture(autouse=True)
def old_folder():
    shutil.copytree(SAMPLES / "0.1.0/export", OLD)


@pytest.fixture
def its_library(monkeypatch):
    """The one that the folder was exported from, which remembers no export."""
    monkeypatch.setenv("FUNCTIONZ_SECRET_KEY", KEY)
    with Functionz(shutil.copy(SAMPLES / "0.1.0/library.db", "library.db")) as library:
        yield library


def test_a_stale_folder_rolls_nothing_back_and_is_upgraded(its_library):
    fz = its_library
    fz.add_function("area", code="def area(radius): return 3.14 * radius * radius")  # it had been rolled back
    fz.host.registry.describe("volume", "Of a cylinder.")
    fz.host.registry.describe("echo", "Says it again.")
    fz.archive_function("key_size")
    before = contents(fz)
    outcomes = {item.name: item.outcome for item in add_path(fz, OLD).functions}
    assert outcomes["area"] == outcomes["key_size"] == "kept" and contents(fz) == before
    export_folder(fz, OLD)
    assert not any("record.json" in name or "versions" in name for name in files(OLD))
    assert export_folder(fz, OLD).written == []


def test_exporting_onto_one_keeps_all_that_it_held(fz, other, new_database):
    add_path(other, OLD, Choices(approve=True))
    export_folder(fz, OLD)  # from a library that has none of it
    assert json.loads((OLD / "functionz.json").read_text()) == {"format": 2}
    assert not (OLD / "area/versions").exists()
    add_path(fz, OLD, Choices(approve=True))
    for name in contents(other):
        assert fz.host.registry.versions(name) == other.host.registry.versions(name)
    assert contents(fz) == contents(other) and export_folder(other, OLD).written == []


def test_the_librarys_own_description_wins_an_export_onto_it(its_library, other):
    its_library.host.registry.describe("echo", "Again.")
    export_folder(its_library, OLD)
    add_path(other, OLD)
    assert other.host.registry.get("echo").description == "Again."


def test_an_edit_in_one_is_taken_unless_the_library_changed_the_same_line(its_library):
    (OLD / "volume/active.py").write_text("def volume(radius, height=3): return area(radius) * height\n")
    with pytest.raises(Conflict, match="volume"):
        export_folder(its_library, OLD)
    assert (OLD / "volume/record.json").exists()
    add_path(its_library, OLD)
    assert its_library.volume(10) == 942
    (OLD / "echo/active.py").write_text("def echo(value): return [value]\n")
    its_library.add_function("echo", code="def echo(value): return (value,)")
    with pytest.raises(Conflict, match="echo was changed both"):
        add_path(its_library, OLD)


def test_changed_code_keeps_no_evidence_or_approval(fz):
    for name in ("key_size/active.py", "key_size/versions/1.py", "area/active.py", "area/versions/2.py"):
        (OLD / name).write_text(f"def {Path(name).parts[0]}(): return 2\n")
    add_path(fz, OLD, Choices(approve=True))
    assert fz.host.registry.get("area").evidence is Evidence.UNTESTED
    assert not fz.host.registry.get("key_size").granted


@pytest.mark.parametrize(
    "change",
    [
        {"active": 9},
        {"name": "builtin.gpt_call"},
        {"name": "area"},
        {"tags": "x"},
        {"examples": [{"expected": {"$": "nope", "v": 1}, "binding": True}]},
        {"origin": "builtin"},
        {"kind": "native"},
        {"granted": ["all"]},
        {"policy": {"timeout": -1}},
        {"metadata": 3},
    ],
    ids=str,
)
def test_a_damaged_record_names_its_place_and_nothing_is_added(fz, change):
    data = json.loads((OLD / "echo/record.json").read_text(encoding="utf-8"))
    (data if change.keys() & {"active", "name", "tags", "examples"} else data["versions"][0]).update(change)
    (OLD / "echo/record.json").write_text(json.dumps(data))
    with pytest.raises(FunctionzError, match=r"old.echo"):
        add_path(fz, OLD)
    assert fz.get_function("area") is None


def test_a_merge_conflict_in_a_record_is_explained(fz):
    (OLD / "echo/record.json").write_text("{\n<<<<<<< HEAD")
    with pytest.raises(FunctionzError, match="merge conflict"):
        add_path(fz, OLD)


def test_an_examples_file_survives_the_upgrade(fz, other):
    digest = file_digest(content := b"a,b\r\n1,2\r\n")
    data = json.loads((OLD / "echo/record.json").read_text(encoding="utf-8"))
    example = {"kwargs": {"value": f"kept:{digest}/jan.csv"}, "expected": 1, "binding": True}
    data["examples"] = [example | {"files": {digest: b64encode(content).decode()}}]
    (OLD / "echo/record.json").write_text(json.dumps(data))
    add_path(fz, OLD)
    export_folder(fz, OLD)
    add_path(other, OLD)
    assert [it.host.registry.store.example_file(digest) for it in (fz, other)] == [content] * 2
