"""Folders of installed packages, in a cache that all of a user's libraries share.

KEY/                 what a lock needs beyond the host's own packages
KEY/.users/LIBRARY   touched whenever that library uses it
KEY.json             the lock that some declared packages were last resolved to
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import sys
import sysconfig
import tempfile
import time
from collections import ChainMap
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from functionz.core.grants import package_name
from functionz.core.packages import Requirements, name_in
from functionz.sandbox import reach
from functionz.sandbox.program import READERS, READERS_NEED

_USERS = ".users"
_OTHERS_DAYS = 90  # how long another library's claim stands: that library may be gone


@dataclass(frozen=True)
class Environments:
    folder: Path
    library: str
    """Anything that tells this library from the user's others."""

    def find(self, wanted: Requirements) -> Path | None:
        """The environment for `wanted` if it is ready, which counts as a use of it."""
        place = self._place(wanted)
        try:
            if place:
                (place / _USERS / _digest(self.library)).touch()
        except FileNotFoundError:
            return None
        except OSError:  # a cache may be read-only, as in an image
            return place if place and place.is_dir() else None
        return place

    def make(self, wanted: Requirements) -> tuple[Requirements, Path]:
        """`wanted` with a lock, and its environment. Blocks, and may use the index: ask the user first."""
        from filelock import FileLock

        from functionz.sandbox.installer import Installer, cannot_install

        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".lock"):
                if place := self.find(wanted):
                    return self._locked(wanted), place
                self._sweep()
                locked = wanted if wanted.lock else Installer(wanted).resolve(hosts_packages())
                place = self.folder / _key(locked)
                with tempfile.TemporaryDirectory(dir=self.folder, prefix=".unfinished-") as scratch:
                    if not place.exists():
                        (new := Path(scratch, "new", _USERS)).mkdir(parents=True)
                        Installer(locked).install(_beyond_host(locked), new.parent)
                        new.parent.rename(place)
                    if not wanted.lock:
                        (note := Path(scratch, "lock")).write_text(json.dumps(locked.lock))
                        note.replace(self._note(wanted))
                self.find(locked)
                return locked, place
        except OSError as error:
            raise cannot_install(wanted, str(error)) from error

    def tidy(self, needed: Iterable[Requirements]) -> list[str]:
        """Remove those that neither this library needs nor another has used lately. Gives what each held."""
        from filelock import FileLock

        if not self.folder.is_dir():
            return []
        kept, since, removed = set(map(self._place, needed)), time.time() - _OTHERS_DAYS * 86400, []
        with FileLock(self.folder / ".lock"):
            self._sweep()
            for place in sorted({users.parent for users in self.folder.glob(f"*/{_USERS}")} - kept):
                (place / _USERS / _digest(self.library)).unlink(missing_ok=True)
                if all(user.stat().st_mtime < since for user in (place / _USERS).iterdir()):
                    removed.append(" ".join(f"{name}=={number}" for name, number in _held_in(place).items()))
                    place.rename(place.with_name(f".unfinished-{place.name}"))  # never found half removed
            self._sweep()
        return removed

    def _place(self, wanted: Requirements) -> Path | None:
        locked = self._locked(wanted)
        return self.folder / _key(locked) if locked.lock else None

    def _locked(self, wanted: Requirements) -> Requirements:
        if not wanted.lock:
            with suppress(OSError, ValueError):
                return Requirements(wanted.declared, tuple(json.loads(self._note(wanted).read_bytes())))
        return wanted

    def _note(self, wanted: Requirements) -> Path:
        return self.folder / f"{_key(wanted)}.json"

    def _sweep(self) -> None:
        """Under the lock, whatever is unfinished was left by a process that died."""
        for path in self.folder.glob(".unfinished-*"):
            shutil.rmtree(path, ignore_errors=True)


@lru_cache(maxsize=1024)
def host_suffices(wanted: Requirements) -> bool:
    """Whether the host's own packages are just what is wanted, so that there is nothing to install."""
    if wanted.lock:
        return not _beyond_host(wanted)
    from packaging.specifiers import SpecifierSet

    ranges = [(name := name_in(item), SpecifierSet(item[len(name) :])) for item in wanted.declared]
    had = hosts_packages()
    return all(name in had and fitting.contains(had[name], prereleases=True) for name, fitting in ranges)


def readers_beside(wanted: Requirements) -> tuple[str, ...]:
    """The readers that code with these packages calls in its own child.

    Where it replaces a package that they need, those that give plain data run apart, as any function does.
    """
    if not wanted or host_suffices(wanted):
        return READERS
    own = map(name_in, _beyond_host(wanted) if wanted.lock else wanted.declared)
    return READERS if set(own).isdisjoint(READERS_NEED) else ("read_frame", "query", "output_path")


@cache
def hosts_packages() -> dict[str, str]:
    """The version of each package that every sandbox can import."""
    return dict(ChainMap(*(_held_in(Path(place)) for place in reach.installed())))


def _held_in(folder: Path) -> dict[str, str]:
    """From the names of folders, which is far quicker than their metadata. Only what came from an index."""
    found = [path.stem.rpartition("-") for path in sorted(folder.glob("*-*.dist-info")) if _is_released(path)]
    return {package_name(name): version for name, _, version in found}


def _is_released(metadata: Path) -> bool:
    return not os.path.exists(metadata / "direct_url.json")  # noqa: PTH110 - never raises, unlike Path.exists


def _beyond_host(locked: Requirements) -> list[str]:
    had = {f"{name}=={version}" for name, version in hosts_packages().items()}
    return [line for line, pin in zip(locked.lock, locked.pins, strict=True) if pin not in had]


@lru_cache(maxsize=1024)
def _key(wanted: Requirements) -> str:
    """Where the host's packages change, so does what an environment has to hold."""
    python = [sys.implementation.cache_tag, getattr(sys, "abiflags", ""), sysconfig.get_platform()]
    asked = sorted(map(name_in, wanted.declared)) if wanted.lock else wanted.declared
    return _digest(json.dumps([python, asked, wanted.lock, _beyond_host(wanted)]))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]
