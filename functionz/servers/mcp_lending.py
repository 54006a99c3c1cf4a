"""Lending files for one tool call: from the server's grants, from the client's roots, or on its user's yes.

Only the files are lent, never a whole root, and each is judged by where it really is.
"""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from functionz.core import limits
from functionz.core.arguments import without_options
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import Denied, InputError
from functionz.core.grants import Grants
from functionz.core.text import shorten, texts
from functionz.registry.ports import library_of
from functionz.servers.mcp_questions import ClientLine

PATH_CHARS = 4096
_UNNAMED = 1000  # paths among the arguments that are lent without being named in `files`


@dataclass(frozen=True)
class Loan:
    grants: Grants = Grants()
    places: Mapping[str, str] = field(default_factory=dict)
    """Each file's absolute path with any `::option=value`, by what the client called it."""

    @property
    def locations(self) -> list[str]:
        return list(dict.fromkeys(self.places.values()))

    def placed(self, value: Any) -> Any:
        """Arguments, with its path wherever they name a lent file."""
        if isinstance(value, dict):
            return {key: self.placed(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.placed, value))
        if not isinstance(value, str):
            return value
        name, mark, options = (value, "", "") if value in self.places else value.partition("::")
        return f"{self.places[name]}{mark}{options}" if name in self.places else value


@dataclass
class Lender:
    ctx: Context
    """Has the server's grants, and asks the user."""
    line: ClientLine | None
    """None on HTTP, where a client's roots are folders of another machine."""
    is_result: Callable[[str], bool]
    """Whether one of this client's calls made that file."""
    _roots: list[str] | None = None

    async def lend(self, files: Sequence[str], arguments: Any = None) -> Loan:
        """`files`, or raise. A full path among `arguments` is lent too, where that takes nobody's yes."""
        limits.check("The list of files", len(files), limits.INPUT_FILES, "files")
        grants, places = Grants(), dict[str, str]()
        for given in files:
            places[given] = await self._located(given)
            grants |= await self._granted(places[given], may_ask=True)
        for text in dict.fromkeys(islice(filter(_is_a_full_path, texts(arguments)), _UNNAMED)):
            if text not in places and (more := await self._granted_without_asking(text)):
                places[text], grants = text, grants | more
        names = [Path(without_options(location)).name for location in places.values()]
        by_name = zip(names[: len(files)], places.values(), strict=False)
        return Loan(grants, {name: place for name, place in by_name if names.count(name) == 1} | places)

    async def allow(self, path: str, *, may_ask: bool = True) -> None:
        """Return if the client may read `path`, which need not exist. Otherwise raise `Denied`."""
        grant = f"read:{os.path.realpath(path)}"
        if self.ctx.grants.covers(grant) or self.is_result(grant[5:]):
            return
        if self.line and (own := self._library_files.touched_by(Path(grant[5:]))):
            raise Denied(
                f"{path} cannot be lent: {own} holds settings, keys or the library itself.",
                hint="Name the files that you need, one by one or with a glob.",
            )
        await self._within_reach(grant, may_ask)

    async def _within_reach(self, grant: str, may_ask: bool) -> None:
        if self.ctx.grants.covers(grant) or Grants.of({"read": await self._folders()}).covers(grant):
            return
        if not may_ask:
            raise Denied(f"{grant[5:]} is not lent.")
        async with self.ctx.span("lend", op="lend", input=grant[5:]) as step:
            try:
                await step.require(grant)
            except Denied:
                where = "the client's roots and " if self.line else ""
                message = f"{grant[5:]} is outside {where}what the server was granted."
                raise Denied(message, grant=grant) from None

    async def _granted_without_asking(self, location: str) -> Grants:
        """Text that only looks like a path is no reason to refuse a call."""
        try:
            return await self._granted(location, may_ask=False)
        except (Denied, InputError):
            return Grants()

    async def _granted(self, location: str, may_ask: bool) -> Grants:
        from functionz.files.formats.finding import glob_base, is_glob, lent_grants
        from functionz.files.options import split_options

        path = Path(split_options(location)[0])
        if is_glob(path):  # its folder is judged before anything in it is listed
            scope = Grants.of(grant := f"read:{os.path.realpath(glob_base(path))}")
            await self._within_reach(grant, may_ask)
        else:
            await self.allow(str(path), may_ask=may_ask)
            scope = Grants.of(f"read:{path}")
            if not os.path.exists(path):  # noqa: PTH110 - never raises
                raise InputError(f"There is no file {path}.")
        grants = await in_thread(lent_grants, [path])
        for file in grants.targets("read"):  # a glob's matches, and a database's journals
            if not scope.covers(f"read:{file}") or self._library_files.touched_by(Path(file)):
                await self.allow(file, may_ask=may_ask)
        return grants

    async def _located(self, given: str) -> str:
        """A relative path is looked for in the roots, the granted folders and the working folder."""
        if not 0 < len(given) < PATH_CHARS or "\x00" in given:
            raise InputError(f"{shorten(given, 80)!r} is not the path of a file.")
        path = os.path.expanduser(_path_of(given) or given)  # noqa: PTH111 - Path raises on ~nobody
        if os.path.isabs(path):  # noqa: PTH117
            return path
        granted = self.ctx.grants
        bases = [*await self._folders(), *granted.targets("read"), *granted.targets("write")]
        folders = [base if Path(base).is_dir() else str(Path(base).parent) for base in bases]
        return await in_thread(_found_in, [*folders, str(Path.cwd())], path)

    @cached_property
    def _library_files(self) -> _LibraryFiles:
        return _LibraryFiles(self.ctx)

    async def _folders(self) -> list[str]:
        if self._roots is None:
            self._roots = list(filter(None, map(_path_of, await self.line.roots() if self.line else ())))
        return self._roots


def _path_of(uri: str) -> str:
    """Empty for anything but a `file:` URI of this machine."""
    if not uri.startswith("file:"):
        return ""
    parts = urlsplit(uri)
    return url2pathname(parts.path) if parts.netloc in ("", "localhost") else ""


def _found_in(folders: Sequence[str], location: str) -> str:
    """Where it is, or else where it would be in the first. No glob is tried outside its folder."""
    path = without_options(location)
    may_match = ".." not in Path(path).parts

    def has(folder: str) -> bool:
        return os.path.lexists(Path(folder, path)) or (may_match and any(glob.iglob(path, root_dir=folder)))  # noqa: PTH207

    return f"{Path(next(filter(has, folders), folders[0]), path)}{location[len(path) :]}"


def _is_a_full_path(text: str) -> bool:
    if not (len(text) < PATH_CHARS and os.path.isabs(text) and text.isprintable()):  # noqa: PTH117
        return False
    return "*" in text or os.path.lexists(without_options(text))


class _LibraryFiles:
    """The library's home, its database and its `.env`."""

    def __init__(self, ctx: Context) -> None:
        host = library_of(ctx).host
        database = [f"{host.database.location}{end}" for end in ("", "-wal", "-shm", "-journal")]
        own = [host.settings.home, host.settings.dotenv_path, *(database if host.database.is_sqlite else ())]
        parts = [Path(os.path.realpath(item)) for item in own if item and os.path.exists(item)]  # noqa: PTH110
        self._parts = [(part, _identities([part]), _identities(part.parents)) for part in parts]

    def touched_by(self, path: Path) -> Path | None:
        """The one that `path` is, is in or holds."""
        itself, within = _identities([path]), _identities([path, *path.parents])
        touched = (part for part, own, above in self._parts if own & within or above & itself)
        return next(touched, path if path.name.lower() == ".env" else None)


def _identities(paths: Iterable[Path]) -> set[tuple[int, int]]:
    """By device and inode, since a file system may ignore case and a file may have two names."""
    found = (path.stat() for path in paths if os.path.exists(path))  # noqa: PTH110 - never raises
    return {(status.st_dev, status.st_ino) for status in found}
