import ast
from importlib import import_module
from pathlib import Path

import pytest

import functionz
from tests.release.surface import breaks, pinned, surface


def test_programs_written_against_a_release_keep_working(fz):
    assert breaks(pinned(), surface(fz)) == []


def test_what_is_new_in_the_surface_is_pinned(fz):
    assert surface(fz) == pinned(), "Run: python -m tests.release.surface"


@pytest.mark.parametrize(
    ("after", "broken"),
    [
        (["a", "b=", "d=", "*", "c="], False),
        (["a=", "b=", "c="], False),
        (["a", "b=", "*", "c=", "**kwargs"], False),
        (["a", "b", "*", "c="], True),
        (["a", "d=", "b=", "*", "c="], True),
        (["a", "*", "b=", "c="], True),
        (["a", "b=", "*", "c=", "d"], True),
        (["a", "b=", "*", "see="], True),
        (None, True),
    ],
)
def test_a_break_is_told_from_an_addition(after, broken):
    assert bool(breaks({"f": ["a", "b=", "*", "c="]}, {"f": after} if after else {})) is broken


def test_type_checkers_are_told_every_public_name():
    stub = ast.parse(Path(functionz.__file__).with_suffix(".pyi").read_text("utf-8"))
    told = {
        alias.asname: getattr(import_module(line.module), alias.name)
        for line in stub.body
        if isinstance(line, ast.ImportFrom)
        for alias in line.names
        if alias.asname
    }
    assert told == {name: getattr(functionz, name) for name in functionz.__all__}


@pytest.mark.parametrize(
    ("old", "name"),
    [
        ("errors", "InputError"),
        ("limits", "check"),
        ("tables.reading", "read_table"),
        ("team.queue", "Queue"),
    ],
)
def test_a_module_that_moved_answers_to_its_old_name_in_stored_code_too(fz, old, name):
    module = import_module(f"functionz.{old}")
    assert module is import_module(getattr(module, name).__module__)
    if old != "team.queue":
        fz.add_function(
            "f", code=f"def f():\n    from functionz.{old} import {name}\n    return {name}.__name__"
        )
        assert fz.f() == name


@pytest.mark.parametrize("name", ["agents", "files", "routines", "runtime", "servers"])
def test_a_new_package_hides_no_stored_function(fz, name):
    import_module(f"functionz.{name}")
    fz.add_function(name, code=f"def {name}(n):\n    return n + 1")
    assert getattr(functionz, name)(1) == 2
