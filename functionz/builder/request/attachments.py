"""Files that come with a request. They are opened only in the sandbox, never by the host."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from functionz.core.context import Context
from functionz.core.errors import FunctionError, FunctionzError, InputError
from functionz.core.grants import Grants
from functionz.core.term import Args
from functionz.files.facts import FileProfile, Shape
from functionz.files.options import split_options
from functionz.files.rows import fold
from functionz.files.usage import names_in_code
from functionz.sandbox.program import Program
from functionz.sandbox.runner import run_program

_HOMES = {
    "glance": "profiles",
    "profile": "profiles",
    "look": "cells",
    "spellings": "lookup",
    "holds": "cells",
    "thinned": "thinning",
}


@dataclass(frozen=True)
class Attachment:
    name: str
    """What a model knows it by: as much of the end of its path as tells it from the others."""
    location: str
    """What a function is given: the absolute path, with any `::option=value` for the reader."""
    shape: Shape
    columns: frozenset[str]
    """Of all its tables, folded."""
    place: int = 0
    """Among the files, as they were given."""
    is_private: bool = False
    """Whether a model may see no more than names and types."""
    profile: FileProfile | None = None
    """Made only when a model is about to see it."""
    layout: str = ""
    """Its cells with their addresses, where they are no plain table or the request names a range."""


def locate(given: str | os.PathLike[str]) -> str:
    name = split_options(given)[0]
    return f"{Path(name).expanduser().absolute()}{os.fspath(given)[len(name) :]}"


def read_grants(locations: Iterable[str]) -> Grants:
    from functionz.files.formats import lent_grants

    return lent_grants([split_options(item)[0] for item in locations])


async def attach(ctx: Context, locations: Sequence[str]) -> list[Attachment]:
    """A glance at each, so that one that is missing or damaged is refused before any model call."""
    private = ctx.host.settings.choice("FUNCTIONZ_SHARE", ("values", "names"), "values") == "names"
    found: list[Attachment] = []
    for name, location in zip(_short_names(locations), locations, strict=True):
        shape, columns = await examine(ctx, "glance", location)
        found.append(Attachment(name, location, shape, frozenset(map(fold, columns)), len(found), private))
    return found


async def examine(ctx: Context, how: str, location: str, *more: Any, grants: Grants = Grants()) -> Any:
    """Run one of our own functions on a lent file, in the sandbox."""
    source = f"from functionz.files.{_HOMES[how]} import {how}"
    program = Program(how, source, grants=ctx.grants | grants, stored=False)
    async with ctx.span(how, op="look", input=location) as step:
        try:
            return await run_program(program, Args((location, *more)), step)
        except FunctionError as error:
            if error.context.get("of_input"):
                raise as_refusal(error) from None
            raise


def as_refusal(error: FunctionzError) -> InputError:
    """What a reader said of a file, without the code that was reading it."""
    offer = {key: facts for key, facts in error.context.items() if key == "offer"}
    return InputError(error.message, hint=error.hint, **offer)


def located(value: Any, files: Sequence[Attachment]) -> Any:
    """A model knows a file by its name, and code needs its path. Anything else comes back as it is."""
    if isinstance(value, (list, tuple)):
        return type(value)(located(item, files) for item in value)
    if not isinstance(value, str) or any(value == file.location for file in files):
        return value
    name, mark, options = value.partition("::")
    for file in files:
        path = file.location.partition("::")[0]
        if name == file.name or name.replace(os.sep, "/").endswith(f"/{file.name}"):
            return (
                f"{path}{mark}{options}{file.location[len(path) :]}"  # the user's options have the last word
            )
        if name.startswith(f"{file.name}/"):
            return f"{path}{value[len(file.name) :]}"
    return value


def with_files_located(tree: ast.Module, files: Sequence[Attachment]) -> ast.Module:
    """A script, with paths where it names the files."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.value = located(node.value, files)
    return tree


def by_name(arguments: Mapping[str, Any], files: Sequence[Attachment]) -> dict[str, Any]:
    """The arguments with each file's name in place of its path."""
    names = {file.location: file.name for file in files}

    def named(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(named, value))
        return names.get(value, value) if isinstance(value, str) else value

    return {key: named(value) for key, value in arguments.items()}


def columns_of(files: Iterable[Attachment]) -> set[str]:
    return {name for file in files for name in file.columns}


def columns_used(code: str, files: Sequence[Attachment]) -> list[str]:
    """The columns that `code` names, which a later file has to have too."""
    return sorted(columns_of(files) & set(map(fold, names_in_code(code)))) if files else []


def _short_names(locations: Sequence[str]) -> list[str]:
    paths = [Path(split_options(location)[0]).parts for location in locations]
    names: list[str] = []
    for path in paths:
        others = [other for other in paths if other != path]
        depth = next(n for n in range(1, len(path) + 1) if all(other[-n:] != path[-n:] for other in others))
        name = "/".join(path[-depth:])
        names.append(f"{names.count(name) + 1}-{name}" if name in names else name)  # two sheets of one file
    return names
