"""Which level of confinement this host gives, and which the user accepts."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING

from functionz.core.errors import ConfigError, ErrorCode, SandboxViolation
from functionz.sandbox.inside import kernel

if TYPE_CHECKING:
    from functionz.core.settings import Settings

SETTING = "FUNCTIONZ_ISOLATION"
"""`auto` takes the best level there is, `kernel` refuses the fallback, and `process` forces it."""


class Level(StrEnum):
    KERNEL = "kernel"
    PROCESS = "process"


@dataclass(frozen=True)
class Isolation:
    level: Level
    description: str
    """One line, for a person."""


def isolation(settings: Settings) -> Isolation:
    """How code would be confined. Raises `ConfigError` if the settings refuse what this host offers."""
    wanted = settings.choice(SETTING, ("auto", "kernel", "process"), "auto")
    obstacle = f"{SETTING} is 'process'" if wanted == "process" else _obstacle()
    if not obstacle:
        return _KERNEL
    if wanted == "kernel":
        raise ConfigError(
            f"No code is run, because {SETTING} is 'kernel' and {obstacle}.",
            hint=f"Use Linux 5.13 or later with Landlock on, or accept weaker isolation with {SETTING}=auto.",
            code=ErrorCode.SANDBOX_UNAVAILABLE,
        )
    return Isolation(
        Level.PROCESS,
        f"a limited child process and RestrictedPython, which stop accidents but not attacks ({obstacle})",
    )


def too_restricted(name: str, detail: str) -> SandboxViolation:
    return SandboxViolation(
        f"{name} does what RestrictedPython refuses: {detail.rstrip('.')}.",
        hint="Rewrite that, or use the default policy on a host whose kernel confines it.",
        function=name,
        policy="default",
    )


_KERNEL = Isolation(Level.KERNEL, "a fresh child for each call, confined by Landlock, seccomp and rlimits")


@cache
def _obstacle() -> str:
    """Why the kernel cannot confine a child, or "" when it can."""
    if sys.platform != "linux":
        return "this system is not Linux"
    return kernel.obstacle()
