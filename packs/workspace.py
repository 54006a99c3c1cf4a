"""Files for agents and stored code. The owner's agents have the workspace; anyone else needs a grant."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from functionz.core import limits
from functionz.core.blocking import in_thread
from functionz.core.context import Caller, Context
from functionz.core.errors import ConfigError, Denied, InputError, TooLarge
from functionz.core.grants import Grants
from functionz.core.text import read_text, shorten, trying_to, write_whole
from functionz.registry.natives import native
from functionz.registry.ports import library_of
from functionz.sandbox.allowances import refuse_if_dry

_MOST_NAMES = 10_000
_SKIPPED = ("__pycache__", "node_modules")


@native(guarded=False, repeatable=True)
async def read_file(ctx: Context, path: str, start_line: int = 1, max_lines: int | None = None) -> str:
    """Read a text file of the workspace.

    Args:
        path: Relative to the workspace.
        start_line: The first line to give, counted from 1.
        max_lines: How many lines to give. By default, all.
    """
    _at_least_one(start_line=start_line, max_lines=max_lines)
    file = await Workspace.of(ctx).reach("read", path)
    text = await in_thread(_text_of, file)
    lines = text.split("\n")[start_line - 1 :]
    return "\n".join(lines[:max_lines])


@native(guarded=False)
async def write_file(ctx: Context, path: str, content: str, append: bool = False) -> str:
    """Write a text file in the workspace, with any folders that it needs.

    Args:
        path: Relative to the workspace.
        content: The text to write.
        append: Add to the end of the file, in place of replacing it.
    """
    data = content.encode(errors="replace")
    limits.check("The content", len(data), limits.TEXT_FILE_BYTES, "bytes")
    workspace = Workspace.of(ctx)
    file = await workspace.reach("write", path)
    await in_thread(_write, file, data, append)
    return f"Wrote {len(data):,} bytes to {workspace.name(file)}."


@native(guarded=False, repeatable=True)
async def list_files(ctx: Context, path: str = ".") -> list[str]:
    """List one folder of the workspace. The names of folders end in a slash.

    Args:
        path: Relative to the workspace.
    """
    folder = await Workspace.of(ctx).reach("read", path)

    def names() -> list[str]:
        with trying_to(f"list {folder}"), os.scandir(folder) as entries:
            return _all_of(
                (entry.name + "/" * entry.is_dir(follow_symlinks=False) for entry in entries), path
            )

    return await in_thread(names)


@native(guarded=False, repeatable=True)
async def glob_files(ctx: Context, pattern: str, path: str = ".") -> list[str]:
    """Find files of the workspace by name.

    Args:
        pattern: Such as *.csv, or **/*.py to look in every folder.
        path: The folder to look in.
    """
    workspace = Workspace.of(ctx)
    folder = await workspace.reach("read", path)
    return await in_thread(_all_of, map(workspace.name, workspace.files(folder, pattern)), pattern)


@native(guarded=False, repeatable=True)
async def search_files(
    ctx: Context, text: str, path: str = ".", pattern: str = "**/*", max_results: int = 100
) -> list[dict[str, Any]]:
    """Find the lines of the workspace's files that hold some text, ignoring case.

    Args:
        text: What to look for, as it is written.
        path: The folder or file to look in.
        pattern: Which files to read, such as **/*.md.
        max_results: Stop after this many lines.
    """
    _at_least_one(max_results=max_results)
    workspace, wanted = Workspace.of(ctx), text.casefold()
    top = await workspace.reach("read", path)

    def matches() -> Iterator[dict[str, Any]]:
        for file in [top] if top.is_file() else workspace.files(top, pattern):
            with suppress(InputError):  # not text, or too large
                for number, line in enumerate(read_text(file).split("\n"), 1):
                    if wanted in line.casefold():
                        yield {
                            "path": workspace.name(file),
                            "line": number,
                            "text": shorten(line.strip(), 300),
                        }

    return await in_thread(list, islice(matches(), min(max_results, _MOST_NAMES)))


@dataclass(frozen=True)
class Workspace:
    """The folder that relative paths start from, as one caller may use it."""

    root: Path
    ctx: Context

    @classmethod
    def of(cls, ctx: Context) -> Workspace:
        root = _real(ctx.host.settings.get("FUNCTIONZ_WORKSPACE") or ".")
        if not root.is_dir():
            raise ConfigError(f"FUNCTIONZ_WORKSPACE is {root}, which is not a folder.")
        return cls(root, ctx)

    async def reach(self, kind: str, path: str) -> Path:
        """Where `path` really leads, once the caller is known to hold the `read` or `write` grant for it."""
        if "\x00" in path:
            raise InputError(f"{path!r} is not a path.")
        target, ctx = _real(path, self.root), self.ctx
        if ctx.caller is None:  # a model may be choosing the path, so even the owner's calls have a boundary
            remedy = "It is outside the workspace. Set FUNCTIONZ_WORKSPACE, or lend the run {grant}."
            ctx = ctx.acting_for(Caller("this run", Grants.of(f"write:{self.root}"), remedy))
        if kind == "write":
            refuse_if_dry(ctx, f"write:{target}")
        await ctx.require(f"{kind}:{target}")
        if self._is_private(target):
            raise Denied(
                f"{path} holds settings, secrets or the library itself, which no file tool may open."
            )
        return target

    def name(self, file: Path) -> str:
        return (file.relative_to(self.root) if file.is_relative_to(self.root) else file).as_posix()

    def files(self, folder: Path, pattern: str) -> Iterator[Path]:
        """The files under `folder` that match. Links are not followed, so the walk cannot leave it."""
        parts = [part for part in pattern.split("/") if part not in ("", ".")]
        if not parts or ".." in parts or pattern.startswith("/") or parts.count("**") > 2:
            raise InputError(
                f"{pattern!r} is not a pattern inside one folder.",
                hint="Give the folder as path, and a pattern such as **/*.md.",
            )
        if not folder.is_dir():
            raise InputError(f"{self.name(folder)} is not a folder.")
        return (file for file in _walk(folder, parts) if not self._is_private(file))

    def _is_private(self, file: Path) -> bool:
        return file.name.lower() == ".env" or str(file).lower() in self._own_files

    @cached_property
    def _own_files(self) -> set[str]:
        """In lower case, since some file systems ignore it. SQLite keeps three files beside a database."""
        host = library_of(self.ctx).host
        files = [
            host.vault.key_file,
            host.settings.dotenv_path,
            host.database.is_sqlite and host.database.location,
        ]
        return {
            f"{_real(str(file))}{end}".lower()
            for file in files
            if file
            for end in ("", "-wal", "-shm", "-journal")
        }


def _real(path: str, start: Path = Path()) -> Path:
    return Path(os.path.realpath(start / os.path.expanduser(path)))  # noqa: PTH111 - Path raises on ~nobody


def _walk(folder: Path, parts: Sequence[str]) -> Iterator[Path]:
    part, *rest = parts
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError:
        return
    if part == "**":
        yield from _walk(folder, rest or ["*"])
    for entry in entries:
        hidden = (entry.name.startswith(".") and not part.startswith(".")) or (
            entry.name in _SKIPPED and entry.name != part
        )
        if hidden or not fnmatchcase(entry.name, part):
            continue
        if entry.is_dir(follow_symlinks=False):
            if rest or part == "**":
                yield from _walk(Path(entry.path), parts if part == "**" else rest)
        elif not rest and part != "**" and entry.is_file(follow_symlinks=False):
            yield Path(entry.path)


def _all_of(names: Iterator[str], asked: str) -> list[str]:
    found = list(islice(names, _MOST_NAMES + 1))
    if len(found) > _MOST_NAMES:
        raise TooLarge(f"{asked!r} has more than {_MOST_NAMES:,} files.", hint="Use a narrower pattern.")
    return sorted(set(found))


def _text_of(file: Path) -> str:
    _refuse_special(file)
    return read_text(file)


def _write(file: Path, data: bytes, append: bool) -> None:
    _refuse_special(file)
    with trying_to(f"write {file}"):
        if not append:
            return write_whole(file, data)
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("ab") as opened:
            opened.write(data)


def _refuse_special(file: Path) -> None:
    """Opening a pipe would wait for ever."""
    with trying_to(f"open {file}"):
        if file.exists() and not file.is_file():
            raise InputError(f"{file} is not a file.", hint="List a folder with list_files.")


def _at_least_one(**numbers: int | None) -> None:
    for name, number in numbers.items():
        if number is not None and number < 1:
            raise InputError(f"{name} must be 1 or more, not {number}.")
