"""A program as its child is told it: the code to run, and the limits and paths to confine itself to."""

from __future__ import annotations

import importlib.util
import math
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from functionz.core import values
from functionz.core.grants import PolicyLike, SandboxPolicy
from functionz.core.term import Args
from functionz.sandbox import crowds, reach
from functionz.sandbox.annotated import uses_of
from functionz.sandbox.compiling import compiled
from functionz.sandbox.inside.rlimits import impose
from functionz.sandbox.isolation import Level
from functionz.sandbox.placeholders import JOURNALS, databases
from functionz.sandbox.processes import FOR_TABLES, Packages, zygote_pid
from functionz.sandbox.program import Program

_CPUS = os.cpu_count() or 1
_MB_A_THREAD = 256
_NAMES_TABLES = re.compile(r"\b(?:pandas|duckdb|read_frame|functionz\.(?:tables|files) import .*query)\b")
_NAMES_A_FONT = re.compile(r"font(?!size|weight)|family", re.IGNORECASE)
_LIBRARIES = 768 * 2**20  # shared libraries take address space, but no memory of their own


@dataclass(frozen=True)
class ResourceLimiter:
    """A policy as POSIX resource limits. Every sandbox gets these, and so can a process of your own."""

    policy: PolicyLike = None

    @property
    def limits(self) -> dict[str, int]:
        """By their names in the `resource` module."""
        policy = SandboxPolicy.of(self.policy)
        memory = int(policy.memory_mb * 2**20)
        return {
            # The host keeps the time. This stops a busy child even while the host's loop is blocked.
            "RLIMIT_CPU": math.ceil(policy.timeout) * _CPUS + 1,
            "RLIMIT_NOFILE": int(policy.open_files),
            "RLIMIT_FSIZE": int(policy.file_mb * 2**20),
            "RLIMIT_DATA": memory,
            "RLIMIT_AS": memory + _LIBRARIES,
            "RLIMIT_CORE": 0,
        }

    def apply(self) -> None:
        """Limit the current process for good, as in `subprocess.run(..., preexec_fn=limiter.apply)`."""
        impose(self.limits)


def order_for(program: Program, call: Args, level: Level) -> tuple[dict[str, Any], bool]:
    """What a child needs to run the call, and whether the function is `async def`."""
    restricted = (program.policy.restricted or level is Level.PROCESS) and not program.is_launcher
    code = compiled(program.name, program.source, restricted)
    order = {
        "name": program.name,
        "source": program.source,
        "code": code.code,
        "restricted": restricted,
        "dependencies": list(program.dependencies),
        "readers": list(program.readers),
        "imports": [item.name for item in program.imports],
        "modules": granted_modules(program),
        "secrets": dict(program.secrets),
        "files": program.files,
        "parameters": program.parameters,
        "around": program.around,
        "arguments": values.dumps([list(call.args), dict(call.kwargs)]),
        "uses": uses_of(program.name, program.source) if code.has_rich_parameters else None,
    }
    return order, code.is_async


def confinement(program: Program, level: Level) -> dict[str, Any]:
    """The fields of `inside.link.Confinement`."""
    policy = program.policy
    read, write, listed = map(program.grants.targets, ("read", "write", "list"))
    journals = [path + end for path in databases(program, level) for end in JOURNALS]
    return {
        "read": [
            *read,
            *filter(None, [program.environment]),
            *(reach.for_network() if policy.network or program.grants.targets("host") else ()),
            *(reach.for_programs() if policy.subprocess else ()),
        ],
        "write": [*write, *journals],
        "journals": journals,
        "listed": list(listed),
        "folder": working_folder() if read or write or listed else "",
        "network": bool(policy.network),
        "subprocess": bool(policy.subprocess),
        "seconds": math.ceil(policy.timeout),
        "rlimits": ResourceLimiter(policy).limits | (crowds.backstop(policy) if policy.subprocess else {}),
        "environment": _environment(program),
        "packages": program.environment,
    }


def _environment(program: Program) -> dict[str, str]:
    """What packages have to be told, since they go by the machine and know nothing of a sandbox."""
    policy = program.policy
    told = {  # DuckDB heeds a batch scheduler's limits, but not rlimits
        "SLURM_MEM_PER_NODE": f"{math.ceil(policy.memory_mb / 2)}M",
        "SLURM_CPUS_ON_NODE": str(max(1, min(_CPUS, int(policy.memory_mb) // _MB_A_THREAD))),
    }
    if not policy.subprocess:
        told["JOBLIB_MULTIPROCESSING"] = "0"
    # No cache outlives a child, so matplotlib lists its fonts each time. A desktop's would take seconds.
    if not _NAMES_A_FONT.search(program.source):
        told["MPL_IGNORE_SYSTEM_FONTS"] = "1"
    return told


def packages_for(program: Program) -> Packages:
    """What to have imported already. That takes memory, so a small policy imports only what it uses."""
    if program.environment:  # it may hold other versions, or a package that these look for as they load
        return ()
    wanted = bool({"read_frame", "query"} & set(program.readers) or _NAMES_TABLES.search(program.source))
    if not wanted and (program.readers or "functionz.files" in program.source):
        wanted = zygote_pid(FOR_TABLES) is not None  # the readers alone are not worth starting it for
    return FOR_TABLES if wanted and program.policy.memory_mb >= SandboxPolicy().memory_mb else ()


def working_folder() -> str:
    try:
        return str(Path.cwd())
    except OSError:  # it was deleted
        return ""


def locate(module: str) -> Path | None:
    """The file or folder of a top-level module that the host could import, found without running it."""
    if not module.isidentifier() or module in sys.stdlib_module_names:
        return None
    try:
        spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        return None
    places = [*(spec.submodule_search_locations or ()), spec.origin] if spec else []
    return Path(places[0]).resolve() if places and places[0] else None


def granted_modules(program: Program) -> dict[str, str]:
    """Where to find those of its imports that are the user's own code, if it may read them."""
    if not program.grants:
        return {}
    names = {item.name.partition(".")[0] for item in program.imports}
    places = {name: locate(name) for name in names}
    return {
        name: str(path) for name, path in places.items() if path and program.grants.covers(f"read:{path}")
    }
