"""Running uv on the host, with the user's index. It takes wheels only, so no package's code runs here."""

from __future__ import annotations

import configparser
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import platformdirs
import uv

from functionz.core.errors import ErrorCode, FunctionzError, InputError
from functionz.core.packages import Requirements, name_in
from functionz.core.text import printable, shorten

_SECONDS = 1800
_NO_SOLUTION = 1  # uv's exit status for that. Any other failure has 2
_ALWAYS = ("--only-binary=:all:", "--color=never", "--python", sys.executable, "--no-python-downloads")
_PLAIN = ("compile", "--no-header", "--no-annotate")
_PIP_AS_UV = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}


class Installer:
    """Blocking. Raises `InputError` where the index has nothing that fits."""

    def __init__(self, wanted: Requirements) -> None:
        self._wanted = wanted
        # PYTHONPYCACHEPREFIX and its like would have the bytecode made where, or as, no child looks for it.
        self._variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self._flags: list[str] = []
        if not self._has_own_index():
            self._follow_pip(_pip_settings())

    def resolve(self, preferred: Mapping[str, str]) -> Requirements:
        """With a lock, which has the `preferred` version of a package wherever that fits."""
        with tempfile.TemporaryDirectory() as folder:
            earlier = _listing(folder, "lock", (f"{name}=={version}" for name, version in preferred.items()))
            declared = _listing(folder, "declared", self._wanted.declared)
            text = self._run(*_PLAIN, declared, "--universal", "--generate-hashes", "-o", earlier)
        lines = (" ".join(line.split()) for line in text.replace("\\\n", "").splitlines())
        return Requirements(self._wanted.declared, tuple(line for line in lines if line[:1].isalnum()))

    def install(self, lock: Iterable[str], target: Path) -> None:
        """Of `lock`, what the declared packages really need: a lock from elsewhere could name anything."""
        with tempfile.TemporaryDirectory() as folder:
            declared = _listing(folder, "declared", self._wanted.declared)
            text = self._run(*_PLAIN, declared, "-c", _listing(folder, "lock", self._wanted.lock))
            needed = set(map(name_in, text.splitlines()))
            pins = _listing(folder, "pins", (line for line in lock if name_in(line) in needed))
            # A sandbox can neither save bytecode nor follow a link into uv's cache.
            how = ("--no-deps", "--require-hashes", "--compile-bytecode", "--link-mode=copy")
            self._run("install", "-r", pins, "--target", str(target), *how)

    def _has_own_index(self) -> bool:
        """Whether uv has been told where to look. It knows best where its settings are."""
        shown = (*_PLAIN, "-", "--emit-index-url", "--emit-find-links")
        untold = {name: value for name, value in self._variables.items() if not name.startswith("UV_")}
        return self._run(*shown) != self._run(*shown, "--no-config", variables=untold)

    def _follow_pip(self, settings: Mapping[str, str]) -> None:
        """As variables, since a URL may hold a password, and anyone can read a command line."""
        for key, variable in _PIP_AS_UV.items():
            if values := settings.get(key, "").split():
                if key == "find-links":  # pip passes over a folder that is not there
                    places = [item if "://" in item else Path(item).expanduser() for item in values]
                    values = [str(item) for item in places if isinstance(item, str) or item.exists()]
                joined = ("," if key == "find-links" else " ").join(values)
                self._variables |= {variable: joined} if joined and variable not in os.environ else {}
        self._variables.setdefault("UV_INDEX_STRATEGY", "unsafe-best-match")  # pip's way with several
        if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
            self._flags.append("--no-index")

    def _run(self, *arguments: str, variables: Mapping[str, str] | None = None) -> str:
        try:
            done = subprocess.run(
                [uv.find_uv_bin(), "pip", *arguments, *self._flags, *_ALWAYS],
                input="",
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=self._variables if variables is None else variables,
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise cannot_install(self._wanted, f"it took more than {_SECONDS // 60} minutes") from None
        if done.returncode == 0:
            return done.stdout
        said = shorten(printable(" ".join(done.stderr.split())), 1000)
        if done.returncode == _NO_SOLUTION and "No solution" in said and "network was disabled" not in said:
            raise InputError(
                f"The index has no wheels that fit {', '.join(self._wanted.declared)}. uv says: {said}",
                hint="Check the name and the versions. A package that has only source is never built.",
            )
        raise cannot_install(self._wanted, f"uv says: {said}")


def cannot_install(wanted: Requirements, reason: str) -> FunctionzError:
    return FunctionzError(
        f"{', '.join(wanted.declared)} could not be installed: {reason.rstrip('.')}.",
        hint="If this machine is offline, connect it once. Or else check the disk, and uv's or pip's index.",
        code=ErrorCode.PACKAGES_UNAVAILABLE,
    )


def _listing(folder: str, name: str, lines: Iterable[str]) -> str:
    path = Path(folder, f"{name}.txt")
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return str(path)


def _pip_settings() -> dict[str, str]:
    """What `pip install` would go by. pip itself need not be here, and has no API."""
    name, named = "pip.ini" if os.name == "nt" else "pip.conf", os.environ.get("PIP_CONFIG_FILE", "")
    site = platformdirs.site_config_dir("pip", appauthor=False, multipath=True).split(os.pathsep)
    user = ["~/.pip", "~/.config/pip", platformdirs.user_config_dir("pip", appauthor=False, roaming=True)]
    folders = [*site, "/etc", *(() if Path(named).is_file() else user), sys.prefix]
    files = [*(Path(folder, name).expanduser() for folder in folders), Path(named)]
    parser = configparser.RawConfigParser()
    try:
        parser.read([] if named == os.devnull else files, "utf-8-sig")
    except (configparser.Error, UnicodeError):  # their messages quote lines, which may hold passwords
        raise InputError("pip's configuration cannot be read.", hint="See: pip config debug") from None
    found = [pair for part in ("global", "install") if part in parser for pair in parser.items(part)]
    found += [(key[4:], value) for key, value in os.environ.items() if key.startswith("PIP_") and value]
    return {key.lower().replace("_", "-"): value for key, value in found}
