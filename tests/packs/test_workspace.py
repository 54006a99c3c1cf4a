import os

import pytest

from functionz.core.context import Context
from functionz.core.errors import Denied, InputError, InvalidArguments
from tests.services import needs_posix, needs_symlinks


@pytest.fixture
def run(fz, tmp_path, monkeypatch):
    for name, text in {
        "work/a.md": "one\nTwo\nthree\n",
        "work/docs/b.md": "two too",
        "work/docs/c.txt": "c",
        "work/.git/d.md": "two",
        "outside/e.md": "two",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "work/link").symlink_to(tmp_path / "outside")
    (tmp_path / "work/link.md").symlink_to(tmp_path / "outside/e.md")
    monkeypatch.setenv("FUNCTIONZ_WORKSPACE", str(tmp_path / "work"))
    return fz.execute_function


def test_a_file_is_written_added_to_and_read(run, tmp_path):
    assert run("write_file", "new/é.txt", "né\n") == "Wrote 4 bytes to new/é.txt."
    run("write_file", "new/é.txt", "more", append=True)
    assert run("read_file", tmp_path / "work/new/é.txt") == "né\nmore"
    assert run("read_file", "a.md", start_line=2, max_lines=1) == "Two"
    assert run("list_files", "new") == ["é.txt"]


@needs_posix("file modes")
def test_replacing_a_file_keeps_its_mode(run, tmp_path):
    (tmp_path / "work/a.md").chmod(0o750)
    run("write_file", "a.md", "new")
    assert (tmp_path / "work/a.md").stat().st_mode & 0o777 == 0o750


@needs_symlinks
def test_finding_files_skips_links_and_hidden_folders(run):
    assert run("list_files") == [".git/", "a.md", "docs/", "link", "link.md"]
    assert run("glob_files", "*.md") == ["a.md"]
    assert run("glob_files", "**/*.md") == ["a.md", "docs/b.md"]
    assert run("glob_files", "**", "docs") == ["docs/b.md", "docs/c.txt"]
    assert run("glob_files", "link/*") == []
    assert run("search_files", "two") == [
        {"path": "a.md", "line": 2, "text": "Two"},
        {"path": "docs/b.md", "line": 1, "text": "two too"},
    ]


@needs_symlinks
@pytest.mark.parametrize("path", ["../outside/e.md", "link/e.md", "link.md", "docs/../../outside/e.md"])
def test_even_the_owners_calls_stay_in_the_workspace(run, fz, tmp_path, path):
    with pytest.raises(Denied, match="outside the workspace"):
        run("read_file", path)
    with pytest.raises(Denied):
        run("write_file", path, "changed")
    assert fz.host.resolve("read_file")(path, Context(fz, grants=f"read:{tmp_path}/outside")) == "two"


def test_anyone_else_needs_a_grant_inside_it_too(run, holding, tmp_path):
    reader = holding(f"read:{tmp_path}/work/docs")
    assert reader("read_file", "docs/c.txt") == "c"
    for call in (["read_file", "a.md"], ["write_file", "docs/c.txt", ""], ["search_files", "two"]):
        with pytest.raises(Denied, match="lacks the grant"):
            reader(*call)


def test_stored_code_uses_its_own_grants(run, fz, tmp_path):
    code = "def note(path):\n    write_file(path, 'hi')\n    return read_file(path)"
    fz.add_function("note", code=code, grants=f"write:{tmp_path}/work/docs")
    assert run("note", "docs/n.txt") == "hi"
    with pytest.raises(Denied, match="functionz grant note"):
        run("note", "n.txt")


def test_settings_and_the_library_are_out_of_reach(fz, home, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_WORKSPACE", str(home))
    fz.host.vault.set("token", "made-up-value")
    (home / ".env").write_text("KEY=made-up")
    for name in ("secret.key", ".env", "library.db", "library.db-wal"):
        with pytest.raises(Denied):
            fz.execute_function("read_file", name)
        with pytest.raises(Denied):
            fz.execute_function("write_file", name, "")
    assert fz.execute_function("search_files", "=", pattern="*.key") == []
    assert fz.execute_function("search_files", "=", pattern=".*") == []


@needs_posix("named pipes")
@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (["read_file", "none.txt"], "No such file"),
        (["read_file", "docs"], "not a file"),
        (["read_file", "pipe"], "not a file"),
        (["read_file", "a\x00"], "not a path"),
        (["read_file", "a.md", 0], "1 or more"),
        (["write_file", "a.md/x", ""], "Cannot write"),
        (["list_files", "a.md"], "Cannot list"),
        (["glob_files", "../*"], "inside one folder"),
    ],
)
def test_bad_input_is_explained(run, tmp_path, call, cause):
    os.mkfifo(tmp_path / "work/pipe")
    with pytest.raises(InputError, match=cause):
        run(*call)


def test_an_argument_of_the_wrong_type_is_named(run):
    with pytest.raises(InvalidArguments, match="content takes string, not list"):
        run("write_file", "a.md", ["x"])
