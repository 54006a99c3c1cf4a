"""What a function may reach: its grants, and the policy of its sandbox."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from functionz.core.errors import InputError, did_you_mean

KINDS = ("read", "write", "host", "secret", "call", "start", "list", "package")
PACKAGE_NAME = r"(?!.*\.(?:whl|zip|gz)(?![\w.-]))[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?"
_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")


@dataclass(frozen=True)
class Grants:
    """A set of `kind:target` strings.

    | Grant | Allows |
    |---|---|
    | `read:PATH` | reading a file, or anything under a folder |
    | `write:PATH` | reading and writing the same |
    | `host:NAME`, `host:*.NAME`, `host:NAME:PORT` | HTTP and other TCP connections, which the host makes |
    | `secret:NAME` | receiving that secret |
    | `call:NAME` | calling that function, where it runs in the host |
    | `start:COMMAND` | for a stored term: starting that MCP server, outside the sandbox |
    | `package:NAME` | installing that package, with what it needs, for use in the sandbox |

    A glob that is lent to a run also brings `list:FOLDER`: the names under it, and no file's content.
    """

    items: frozenset[str] = frozenset()

    @classmethod
    def of(cls, given: GrantsLike) -> Grants:
        """From one string, several, or a mapping such as `{"read": ["data"]}`. Paths become absolute."""
        if isinstance(given, Grants):
            return given
        if isinstance(given, Mapping):
            given = [
                f"{kind}:{target}"
                for kind, targets in given.items()
                for target in ([targets] if isinstance(targets, (str, os.PathLike)) else targets)
            ]
        return cls(frozenset(map(_normalise, [given] if isinstance(given, str) else given or ())))

    def targets(self, kind: str) -> tuple[str, ...]:
        return tuple(item[len(kind) + 1 :] for item in self if item.startswith(f"{kind}:"))

    @property
    def access(self) -> Grants:
        """Those that reach outside the sandbox, which a package does not."""
        packages = [item for item in self.items if item.startswith("package:")]
        return Grants(self.items.difference(packages)) if packages else self

    def covers(self, grant: str) -> bool:
        """Whether `grant` is allowed. Paths are compared after resolving `..` and symlinks."""
        kind, _, target = _normalise(grant).partition(":")
        if kind in ("read", "write"):
            roots = self.targets("write") + (self.targets("read") if kind == "read" else ())
            return any(Path(target).is_relative_to(root) for root in roots)
        if kind == "host":
            return any(_host_matches(pattern, target) for pattern in self.targets("host"))
        return f"{kind}:{target}" in self.items

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self.items))

    def __bool__(self) -> bool:
        return bool(self.items)

    def __or__(self, other: Grants) -> Grants:
        return Grants(self.items | other.items)

    def __sub__(self, other: Grants) -> Grants:
        return Grants(self.items - other.items)


GrantsLike = Grants | str | Iterable[str] | Mapping[str, Any] | None


def host_of(url: str) -> str:
    """`host` or `host:port`, without the credentials that a URL may hold. Empty when there is none."""
    try:
        parts = urlsplit(url)
        if "${" not in url and parts.port == 0:  # reading the port is what checks it
            return ""
    except ValueError:
        return ""
    return parts.netloc.rpartition("@")[2] if parts.scheme in ("http", "https") and parts.hostname else ""


def origin_of(name: str, port: int) -> str:
    """`name:port`, as a grant names it."""
    return f"[{name}]:{port}" if ":" in name else f"{name.rstrip('.')}:{port}"


def reach_of(url: str, texts: Iterable[str]) -> Grants:
    """The host of `url`, and every variable that is sent there."""
    variables = [name for text in (url, *texts) for name in _VARIABLE.findall(text)]
    return Grants.of({"host": [host_of(url)] if host_of(url) else [], "secret": variables})


def reach_of_path(kind: str, path: str) -> Grants:
    """Reading or writing `path`, if there is one, and every variable in it."""
    # A path that starts with a variable is not relative, and its grant must not follow the working directory.
    anchored = f"/{path}" if path.startswith("${") else path
    return Grants.of({kind: [anchored] if path else [], "secret": _VARIABLE.findall(path)})


def package_name(name: str) -> str:
    """The one spelling of a package's name."""
    return re.sub(r"[-_.]+", "-", name).lower()


def _normalise(grant: str) -> str:
    kind, _, target = str(grant).partition(":")
    if kind not in KINDS or not target or "\x00" in target:
        raise InputError(
            f"{grant!r} is not a grant.",
            hint="Write read:PATH, write:PATH, host:NAME, secret:NAME, call:NAME or package:NAME.",
        )
    if kind in ("read", "write", "list"):
        try:
            target = os.path.realpath(os.path.expanduser(target))  # noqa: PTH111 - Path raises on ~nobody
        except UnicodeError:
            raise InputError(f"{grant!r} is not a grant: no file can have that name.") from None
    elif kind == "host":
        if "/" in target:
            raise InputError(f"{grant!r} is not a grant.", hint="Name only the host: host:api.example.com.")
        target = target.lower().rstrip(".")
    elif kind == "package":
        if not re.fullmatch(PACKAGE_NAME, target):
            raise InputError(f"{grant!r} is not a grant.", hint="Name only the package, with no version.")
        target = package_name(target)
    return f"{kind}:{target}"


def _host_matches(pattern: str, target: str) -> bool:
    name, _, port = target.rpartition(":")
    names = (target, name) if port.isdigit() else (target,)
    return any(item == pattern or (pattern.startswith("*.") and item.endswith(pattern[1:])) for item in names)


@dataclass(frozen=True)
class SandboxPolicy:
    """The limits of one sandboxed call. Start from a preset: `SandboxPolicy.strict(timeout=2)`."""

    timeout: float = 30
    """Seconds on the clock."""
    memory_mb: int = 512
    open_files: int = 256
    file_mb: int = 256
    """The largest file that the code may write."""
    network: bool = False
    subprocess: bool = False
    restricted: bool = False
    """Also compile the code with RestrictedPython."""
    processes: int = 256
    """With `subprocess`, the most that may exist at once, the sandbox's own included."""

    def __post_init__(self) -> None:
        for name in ("timeout", "memory_mb", "open_files", "file_mb", "processes"):
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, (int, float)) or not 0 < value < 2**31:
                raise InputError(f"A sandbox policy's {name} must be a number above zero, not {value!r}.")

    @classmethod
    def strict(cls, **changes: Any) -> SandboxPolicy:
        return replace(cls(timeout=10, memory_mb=128, restricted=True), **changes)

    @classmethod
    def default(cls, **changes: Any) -> SandboxPolicy:
        return cls(**changes)

    @classmethod
    def permissive(cls, **changes: Any) -> SandboxPolicy:
        return replace(cls(timeout=60, memory_mb=1024, network=True, subprocess=True), **changes)

    @classmethod
    def of(cls, given: PolicyLike) -> SandboxPolicy:
        """From a policy, a preset's name, or a mapping of fields."""
        if isinstance(given, SandboxPolicy):
            return given
        if isinstance(given, Mapping):
            known = [field.name for field in fields(cls)]
            if unknown := sorted(set(given) - set(known)):
                raise InputError(
                    f"A sandbox policy has no {unknown[0]!r}.", hint=did_you_mean(unknown[0], known)
                )
            return cls(**given)
        presets = {"strict": cls.strict, "default": cls.default, "permissive": cls.permissive}
        if (given or "default") not in presets:
            raise InputError(f"There is no policy {given!r}.", hint="Use strict, default or permissive.")
        return presets[given or "default"]()


PolicyLike = SandboxPolicy | str | Mapping[str, Any] | None
