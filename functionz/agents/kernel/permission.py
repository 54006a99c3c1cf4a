"""What a kernel's model may call, as a rule of the gate."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from functionz.core.grants import Grants, reach_of_path
from functionz.runtime.terms.fields import assign, check_choice

_IS_PATH = re.compile(r"(.*_)?((file|dir)?path|(file|dir|path)_?name|file|dir|director(y|ie)|folder|cwd)s?")
_MAY_BE_PATH = re.compile(r"src|dst|dest|destination|source|target|root|glob")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|-")


@dataclass(frozen=True)
class Permission:
    """Which tool calls may go ahead.

    | Mode | Allows |
    |---|---|
    | `readonly` | the tools in `readers`, on paths inside the workspace |
    | `workspace` | any tool, on paths inside the workspace |
    | `full` | anything |

    A path is an argument with a name such as `path`, `file`, `out_dir` or `src`, once `..`, `~` and symlinks
    are resolved. This judges arguments, not what a tool then does: for that, make the tool a code record.

    Args:
        workspace: A folder. By default, the working directory at the time of the call.
    """

    mode: str = "workspace"
    workspace: str | os.PathLike[str] | None = None
    readers: tuple[str, ...] = ("read", "search", "glob")

    def __post_init__(self) -> None:
        check_choice(self, "mode", ("readonly", "workspace", "full"))
        assign(self, readers=tuple(self.readers))
        if self.workspace is not None:
            assign(self, workspace=str(Path(self.workspace).expanduser().absolute()))

    def reaches(self) -> Grants:
        """A workspace that it names. A mode needs no grant: it only refuses what a tool could else do."""
        return reach_of_path("read" if self.mode == "readonly" else "write", str(self.workspace or ""))

    def allow(self, tool: str, args: Mapping[str, Any]) -> bool:
        return not self.objection(tool, args)

    def objection(self, tool: str, args: Mapping[str, Any]) -> str:
        """Why the call is not allowed, or "" when it is."""
        if self.mode == "full":
            return ""
        if self.mode == "readonly" and tool not in self.readers:
            return f"only {', '.join(self.readers)} may be called in readonly mode"
        outside: list[str] = []

        def check(name: str, text: str) -> str:
            is_pattern = tool == "glob" and name == "pattern"
            is_path = is_pattern or _IS_PATH.fullmatch(name) or _MAY_BE_PATH.fullmatch(name)
            if is_path and not self._holds(text):
                outside.append(text)
            return text

        _each_text(args, "", check)
        return f"{outside[0]!r:.200} is outside the workspace {self._root}" if outside else ""

    def anchored(self, args: Mapping[str, Any]) -> Mapping[str, Any]:
        """`args` with relative paths starting from the workspace, so that a tool opens what was judged."""
        if self._root == Path.cwd():
            return args

        def anchor(name: str, text: str) -> str:
            return str(self._root / text) if _IS_PATH.fullmatch(name) and not text.startswith("~") else text

        anchored: Mapping[str, Any] = _each_text(args, "", anchor)
        return anchored

    @property
    def _root(self) -> Path:
        return Path(self.workspace or ".").resolve()

    def _holds(self, path: str) -> bool:
        path = path.removeprefix("file://")
        if "\x00" in path or (os.name != "nt" and PureWindowsPath(path).is_absolute()):
            return False
        # A tool may or may not expand `~` or read a backslash as a separator, so every reading must pass.
        readings = {path, os.path.expanduser(path), path.replace("\\", "/")}  # noqa: PTH111 - never raises
        return all(Path(os.path.realpath(self._root / item)).is_relative_to(self._root) for item in readings)


def _each_text(value: Any, name: str, change: Callable[[str, str], str]) -> Any:
    """`value` with `change(argument's name, text)` applied to each text in it, however nested."""
    if isinstance(value, Mapping):
        return {
            key: _each_text(item, _CAMEL.sub("_", str(key)).lower(), change) for key, item in value.items()
        }
    if isinstance(value, (list, tuple)):
        items = [_each_text(item, name, change) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, os.PathLike):
        return Path(change("path", os.fsdecode(value)))
    return change(name, value) if isinstance(value, str) else value
