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
