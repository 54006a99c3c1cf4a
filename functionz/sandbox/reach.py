"""Which files every sandbox may read: Python, installed packages and system data, but no project."""

from __future__ import annotations

import os
import sys
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent

# Never /usr, /etc or /opt whole: containers keep projects in /usr/src, and services their keys in /etc.
_SYSTEM = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /nix/store /etc/ld.so.cache /etc/localtime
    /usr/share/zoneinfo /usr/share/locale /usr/share/fonts /dev/urandom /dev/random /dev/zero
    /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
    /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us /sys/fs/cgroup/cpu/cpu.cfs_period_us
    /etc/ssl/certs/ca-certificates.crt /etc/ssl/cert.pem /etc/ssl/ca-bundle.pem /etc/pki/tls/cert.pem
"""
# `platform` fails on a version file that exists and cannot be read.
_MACOS = "/System/Library/CoreServices/SystemVersion.plist /System/Library/Fonts /Library/Fonts"
# So does `mimetypes`, which openpyxl loads, on any of these.
_MIME_TYPES = """
    /etc/mime.types /etc/apache/mime.types /etc/apache2/mime.types /etc/httpd/mime.types
    /etc/httpd/conf/mime.types /usr/local/etc/mime.types /usr/local/etc/httpd/conf/mime.types
"""
_NETWORK = """
    /etc/hosts /etc/resolv.conf /etc/nsswitch.conf /etc/host.conf /etc/gai.conf /etc/services /etc/protocols
    /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/pki/tls/certs /etc/pki/ca-trust
    /etc/ca-certificates /usr/share/ca-certificates /usr/local/share/ca-certificates
"""
_PROGRAMS = "/bin /usr/bin /usr/local/bin /usr/libexec /usr/share"


@cache
def installed() -> list[str]:
    """The folders of the host's `sys.path` that hold installed packages.

    The others are somebody's project: the script's folder, `PYTHONPATH`, an editable install.
    """
    folders = (Path(entry).absolute() for entry in sys.path if entry)
    return [str(folder) for folder in dict.fromkeys(folders) if _holds_packages(folder)]


def _holds_packages(folder: Path) -> bool:
    try:
        if folder.name in ("site-packages", "dist-packages"):
            return folder.is_dir()
        names = [entry.name for entry in folder.iterdir()]  # as `pip install --target` leaves it
        ours = ".env" in names or ".git" in names or Path.cwd().is_relative_to(folder)
    except OSError:
        return False
    return not ours and any(name.endswith(".dist-info") for name in names)


@cache
def always() -> list[str]:
    """What any code may read. Of functionz that is the package's folder, never the checkout around it."""
    base = Path(sys.base_prefix)
    python = [Path(os.__file__).parent, base / "lib", base / "DLLs", base / "share/zoneinfo", PACKAGE]
    python.append(base / "ssl/cert.pem")  # a host may be granted in the middle of a call
    if sys.platform == "win32":  # where /lib would be a folder of the user's, on the current drive
        system = [os.path.expandvars(r"%SYSTEMROOT%\Fonts")]
    else:
        system = [*_SYSTEM.split(), *_MACOS.split()]
    return _existing([*map(str, python), *installed(), *system, *_MIME_TYPES.split()])


@cache
def for_network() -> list[str]:
    return _existing([*_NETWORK.split(), f"{sys.base_prefix}/ssl"])


@cache
def for_programs() -> list[str]:
    own = [f"{sys.base_prefix}/bin", f"{sys.prefix}/pyvenv.cfg", sys.executable]
    return _existing([*_PROGRAMS.split(), *own])


def _existing(paths: list[str]) -> list[str]:
    """Resolved, and without those that another one covers: each is a rule that every child pays for."""
    kept: list[str] = []
    for path in sorted({os.path.realpath(path) for path in paths if os.access(path, os.F_OK)}):
        if not path.startswith(tuple(other + os.sep for other in kept)):
            kept.append(path)
    return kept
