import datetime as dt
import shutil
from dataclasses import replace
from pathlib import Path
from shlex import quote

import pytest

from functionz import Conflict, Denied, Evidence, FunctionzError, InputError, Lam, NotAdmitted
from functionz.core.records import Origin, Provenance
from functionz.library.transfer.adding import Choices
from functionz.library.transfer.folder import export_folder
from functionz.library.transfer.histories import history_of
from functionz.library.transfer.paths import add_path
from functionz.registry.drafts import code_draft
from functionz.storage.changes import changing
from functionz.storage.wordings import Wording
from tests.library.transfer import folders

OUT = Path("out")


@pytest.fixture
def exported(fz):
    for value in (1, 2):
        fz.add_function("f", code=f"def f(): return {value}")
    export_folder(fz, OUT)


def files(folder=OUT):
    return folders.files(folder)


def test_everything_comes_back_even_after_git_changed_the_line_ends(fz, other, tmp_path):
    registry = fz.host.registry
    examples = [(({1: dt.date(2026, 1, 2)},), {1: dt.date(2026, 1, 2)}), ({"x": b"\xff"}, b"\xff")]
    fz.add_function(
        "echo", {"description": "回声 \ud800", "at": (1,)}, "def echo(x): return x", examples=examples
    )
    fz.update_function(
        "echo", code="def echo(x):\n    return x\n\n\n", tags=["t"], triggers=["later"], pure=True
    )
    fz.activate_function_version("echo", 1)
    fz.grant_function("echo", {"read": tmp_path}, "permissive")
    made = Provenance(Origin.GENERATED, "a model", "double 2", "run1")
    draft = code_draft(
        registry,
        "Echo",
        "def Echo(): return yaml.x, key",
        provenance=made,
        imports=[{"name": "yaml", "lib": "pyyaml"}],
    )
    registry.save([replace(draft, evidence=Evidence.TESTED, provisional=True, declared=True)])
    fz.host.wordings.keep(Wording("k", "s", "Echo", "double 2", {"slots": (1,)}))
    fz.add_function("con", code="def con(): pass")
    fz.archive_function("con")
    fz.save_term("my agent.v2", Lam("writer", "Be brief.\nBe kind."))

    names = export_folder(fz, OUT).functions
    before = files()
    assert len({name.casefold() for name in before}) == len(before) and "con/active.py" not in before
    for name, data in before.items():
        (OUT / name).write_bytes(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"))
    add_path(other, OUT, Choices(approve=True))
    assert names == ["Echo", "con", "echo", "my agent.v2"]
    for theirs, ours in ((history_of(other, name), history_of(fz, name)) for name in names):
        assert replace(theirs, examples=()) == replace(ours, examples=())
    assert folders.contents(other) == folders.contents(fz)
    assert export_folder(other, OUT).written == []
    assert {item.outcome for item in add_path(other, OUT).functions} == {"unchanged"}
    export_folder(other, Path("again"))
    assert files(Path("again")) == before


def test_a_new_version_changes_only_its_own_files(fz, exported):
    fz.add_function("g", code="def g(): pass")
    export_folder(fz, OUT)
    before = files()
    fz.update_function("f", code="def f(): return 3")
    export_folder(fz, OUT)
    changed = {name for name, data in files().items() if before.get(name) != data}
    assert changed & before.keys() == {"f/active.py"} and before.keys() <= files().keys()
    assert sorted(name.partition("-")[0] for name in changed - before.keys()) == [
        "f/history/active",
        "f/history/version",
    ]


def test_grants_arrive_as_requests(fz, other, tmp_path):
    for library in (fz, other):
        library.add_key("api_key", "very-secret")
    fz.add_function("f", code="def f(): return len(api_key)", policy="permissive")
    fz.grant_function("f", {"write": tmp_path})
    export_folder(fz, OUT)
    (added,) = add_path(other, OUT).functions
    assert f"functionz grant f {quote(f'write:{tmp_path}')} --network --subprocess" in added.notes[0]
    assert "functionz grant f secret:api_key" in added.notes[1]
    record = other.host.registry.get("f")
    assert not (record.granted or record.policy.network or record.policy.subprocess)
    with pytest.raises(Denied):
        other.f()
    assert export_folder(other, OUT).written == []
    add_path(other, OUT, Choices(approve=True))
    assert other.f() == 11


def test_no_secret_value_is_written_wherever_it_was_put(fz, other):
    fz.add_key("api_key", "very-secret")
    fz.add_key("weak", "password")
    code = "def f(password='very-secret'): return password  # very-secret"
    fz.add_function("f", {"description": "very-secret"}, code, examples=[((), "very-secret"), ("a", "a")])
    assert "holds a secret" in export_folder(fz, OUT).notes[0]
    assert not any(b"very-secret" in data for data in files().values())
    add_path(other, OUT)
    assert (other.f(password="x"), len(other.host.registry.examples("f"))) == ("x", 1)


def test_an_edited_active_file_becomes_a_version_and_is_never_overwritten_before_that(fz, exported):
    (OUT / "f/active.py").write_text("def f(): return math.floor(3.5)\n")
    with pytest.raises(Conflict, match="functionz add"):
        export_folder(fz, OUT)
    for _ in range(2):
        add_path(fz, OUT)
    assert (fz.f(), len(fz.get_function_versions("f"))) == (3, 3)
    fz.activate_function_version("f", 1)
    export_folder(fz, OUT)
    assert any(b"math.floor(3.5)" in data for name, data in files().items() if "history" in name)


def test_a_forced_export_keeps_what_it_replaces_in_the_history(fz, exported):
    (OUT / "f/active.py").write_text("def f(): return 3\n")
    export_folder(fz, OUT, force=True)
    add_path(fz, OUT)
    assert (fz.f(), fz.execute_function("f@3"), files()["f/active.py"]) == (2, 3, b"def f(): return 2\n")


def test_a_function_can_be_written_straight_into_the_folder(fz, exported):
    (OUT / "g").mkdir()
    (OUT / "g/active.py").write_text('def g():\n    """Calls f."""\n    return [call() for call in [f]]\n')
    add_path(fz, OUT)
    assert (fz.g(), fz.host.registry.get("g").description) == ([2], "Calls f.")


def test_a_secret_stored_after_an_export_stays_out_of_the_next_folder(fz, other):
    fz.add_function("f", {"description": "very-secret"}, "def f(): return 'very-secret'")
    fz.add_function("g", {"description": "very-secret"}, "def g(): return 1")
    fz.add_function("h", code="def h(): return '''very-long\nkey'''")
    export_folder(fz, OUT)
    fz.add_key("api_key", "very-secret")
    fz.add_key("long_key", "very-long\nkey")
    export_folder(fz, Path("next"))
    assert not any(b"very-" in data for data in files(Path("next")).values())
    add_path(other, Path("next"))
    add_path(fz, Path("next"))
    assert (other.f(), other.g(), fz.f()) == ("[secret]", 1, "very-secret")


def test_copies_of_one_version_keep_their_numbers(fz, other, exported):
    with changing(fz.host.database) as change:  # as BabyAGI's databases have them
        change.append(fz.host.registry.get("f@1"))
    export_folder(fz, OUT)
    add_path(other, OUT)
    assert other.host.registry.versions("f") == fz.host.registry.versions("f")


def test_changed_code_keeps_no_evidence_or_approval(fz, other, tmp_path):
    fz.add_function("f", code="def f(): return 1", examples=[((), 1)], grants={"read": tmp_path})
    export_folder(fz, OUT)
    (OUT / "f/active.py").write_text("def f(): return 2\n")
    add_path(other, OUT, Choices(approve=True))
    record = other.host.registry.get("f")
    assert (record.evidence, bool(record.granted)) == (Evidence.UNTESTED, False)


def test_merging_loses_no_local_version_and_respects_local_examples(other, exported):
    other.add_function("f", code="def f(): return 7")
    other.add_function("caller", code="def caller(): return f()", examples=[((), 7)])
    with pytest.raises(Conflict, match="f was changed both"):
        add_path(other, OUT)
    with pytest.raises(NotAdmitted, match="should give 7"):
        add_path(other, OUT, Choices(theirs=("f",)))
    assert len(other.get_function_versions("f")) == 1
    add_path(other, OUT, Choices(force=True))
    assert [other.execute_function(name) for name in ("f@1", "f@2", "f")] == [7, 1, 2]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("active", {"version": "0000"}),
        ("active", None),
        ("version:0000", {"kind": "code", "lines": ["def f(): pass"]}),
        ("version:0000", {"kind": "native", "lines": []}),
        ("tag:x", ["x"]),
        ("example:x", {"expected": {"$": "nope", "v": 1}, "binding": True}),
        ("access:0000:all", "all"),
        ("limits", {"timeout": -1}),
        ("metadata:0000:x", 3),
        ("evidence:0000", "proven"),
        ("expectation:0000:x", {"rows": "many"}),
        ("colour", "red"),
    ],
    ids=str,
)
def test_a_damaged_entry_names_its_place_and_nothing_is_added(fz, other, key, value):
    for name in "af":
        fz.add_function(name, code=f"def {name}(): pass")
    export_folder(fz, OUT)
    folders.plant(OUT, "f", key, value)
    with pytest.raises(FunctionzError, match=r"out.f.history"):
        add_path(other, OUT)
    assert other.get_function("a") is None


def test_edited_history_and_a_copied_folder_are_refused(other, exported):
    shutil.copytree(OUT / "f", OUT / "copy")
    with pytest.raises(InputError, match="both hold f"):
        add_path(other, OUT)
    for path in OUT.glob("copy/history/version-*"):
        path.write_text(path.read_text().replace("return", "return -"))
    with pytest.raises(InputError, match="was changed after it was written"):
        add_path(other, OUT)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("functionz.json", '{"format": 3}', "Upgrade"),
        ("f/active.py", 'def f():\n    """\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n"""', "merge conflict"),
        ("f/active.json", "{}", "has both"),
        ("f/active.py", "def f(:", "syntax error"),
    ],
)
def test_a_damaged_file_is_explained(other, exported, name, text, said):
    (OUT / name).write_text(text)
    with pytest.raises(FunctionzError, match=said):
        add_path(other, OUT)


def test_export_leaves_other_peoples_files_alone(fz, other, exported):
    Path("notes.txt").write_text("mine")
    for target in (Path(), Path("notes.txt")):
        with pytest.raises(InputError):
            export_folder(fz, target)
    before = files()
    assert "left as they are: f" in export_folder(other, OUT).notes[0]
    assert files() == before
