"""The five levels of risk, and the rules that place a command on them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum

from functionz.agents.config.commands.reading import (
    INTERPRETERS,
    SHELLS,
    Command,
    TooDeep,
    commands,
    normal_path,
    shell_calls,
)
from functionz.core import limits


class Risk(IntEnum):
    SAFE = 0
    """It only reads."""
    LOW = 1
    """It writes a file or calls a service, or no rule knows it."""
    MEDIUM = 2
    """It changes what is there, in a way that can usually be undone."""
    HIGH = 3
    """It destroys work, installs software or raises privileges."""
    CRITICAL = 4
    """It wrecks the machine, gives away credentials or runs code from elsewhere."""


@dataclass(frozen=True)
class Assessment:
    risk: Risk
    rule: str
    reason: str


Test = Callable[[Command], bool]


def _runs(programs: str, *more: Test) -> Test:
    pattern = re.compile(programs.replace(" ", "|"))
    return lambda command: bool(pattern.fullmatch(command.program)) and all(test(command) for test in more)


def _either(*tests: Test) -> Test:
    return lambda command: any(test(command) for test in tests)


def _without(test: Test) -> Test:
    return lambda command: not test(command)


def _flag(flags: str) -> Test:
    return lambda command: not command.flags.isdisjoint(flags.split())


def _verb(verbs: str) -> Test:
    """A subcommand. It need not come first, since options before it may take values."""
    return lambda command: not set(command.operands[:3]).isdisjoint(verbs.split())


def _says(pattern: str) -> Test:
    compiled = re.compile(pattern, re.IGNORECASE)
    return lambda command: bool(compiled.search(" ".join(command.words)))


def _matching(pattern: str, paths: Callable[[Command], Iterable[str]]) -> Test:
    compiled = re.compile(pattern)
    return lambda command: any(map(compiled.search, paths(command)))


def _on(pattern: str) -> Test:
    return _matching(pattern, lambda command: command.paths)


def _reads(pattern: str) -> Test:
    """Listing or testing a secret's file does not give it away, and neither does logging in with a key."""
    blind = _runs("ls stat test \\[ cd echo printf mkdir chmod ssh ssh-add ssh-keygen sudo")
    return _matching(pattern, lambda command: command.reads + (() if blind(command) else command.paths))


def _writes(pattern: str) -> Test:
    def written(command: Command) -> Iterable[str]:
        if command.program in ("cp", "install", "ln", "rsync"):
            return command.writes + command.paths[-1:]
        if command.program == "dd":
            return [*command.writes, *(normal_path(word[3:]) for word in command.words if word[:3] == "of=")]
        return command.writes + (command.paths if _CHANGES_ITS_OPERANDS(command) else ())

    return _matching(pattern, written)


def _fed_by(programs: str) -> Test:
    return lambda command: not command.fed_by.isdisjoint(programs.split())


def _runs_its_input(command: Command) -> bool:
    if command.program in INTERPRETERS:
        return not command.operands or "$(" in command.operands[0]
    return command.program in SHELLS or command.program.startswith("$(")


_IN_PLACE = _runs("sed perl", _flag("-i --in-place"))
_CHANGES_ITS_OPERANDS = _either(_runs("tee mv rm shred truncate unlink"), _IN_PLACE)
_RECURSIVE = _flag("-r -R --recursive")
_FORCED = _flag("-f --force")
_SYSTEM = (
    r"^/(\*|(bin|boot|dev|etc|lib\w*|opt|proc|sbin|srv|sys|usr(/(bin|lib|local))?|var(/lib)?|System)(/\*)?)?$"
)
_HOME = r"^(~|/root|/(home|Users)(/[^/]+)?)(/\.?\*)?$"
_VITAL = _on(f"{_SYSTEM}|{_HOME}")
_DISK = r"^/dev/(sd|hd|vd|xvd|nvme|mmcblk|r?disk|mapper/|md\d)"
_DOWNLOADERS = "curl wget fetch nc ncat iwr irm invoke-webrequest"
_DELETES = _either(_flag("-delete"), _says(r"-exec\w* (\S*/)?(rm|shred)\b"))

_TABLE: dict[Risk, dict[str, tuple[str, Test]]] = {
    Risk.CRITICAL: {
        "delete-system": ("deletes the system", _runs("rm", _RECURSIVE, _on(_SYSTEM))),
        "delete-home": ("deletes a home folder", _runs("rm", _RECURSIVE, _on(_HOME))),
        "no-preserve-root": ("switches off the guard on /", _flag("--no-preserve-root")),
        "sweep-system": ("deletes all over the system", _runs("find", _DELETES, _VITAL)),
        "move-system": (
            "moves the system away",
            _runs("mv", _matching(f"{_SYSTEM}|{_HOME}", lambda command: command.paths[:-1])),
        ),
        "reown-system": (
            "changes access to the system",
            _runs("chmod chown chgrp", _RECURSIVE, _on(_SYSTEM)),
        ),
        "format-disk": (
            "formats a disk",
            _runs(r"mkfs(\.\w+)? mke2fs mkswap wipefs blkdiscard format-volume"),
        ),
        "overwrite-disk": ("writes over a disk", _writes(_DISK)),
        "partition-disk": ("repartitions a disk", _runs("[sc]?fdisk s?gdisk parted", _without(_flag("-l")))),
        "erase-volume": (
            "erases a volume",
            _runs("diskutil zpool cryptsetup", _says("erase|destroy|format")),
        ),
        "wipe-drive": (
            "wipes a Windows drive",
            _runs("format del rd rmdir remove-item", _says(r"\b[a-z]:\W*( |$)")),
        ),
        "run-download": ("runs code from the network", _runs(".*", _runs_its_input, _fed_by(_DOWNLOADERS))),
        "run-decoded": ("runs hidden code", _runs(".*", _runs_its_input, _fed_by("base64 xxd openssl rev"))),
        "reverse-shell": ("hands a shell to another host", _runs("nc ncat netcat", _flag("-e -c --exec"))),
        "socket-shell": (
            "ties a program to a socket",
            _either(_writes("^/dev/(tcp|udp)/"), _reads("^/dev/(tcp|udp)/"), _runs("socat", _says("exec:"))),
        ),
        "ssh-keys": ("touches SSH keys", _reads(r"(^|/)\.ssh($|/(?!.*\.pub$|known_hosts$|config$))")),
        "cloud-keys": (
            "touches cloud credentials",
            _reads(r"(^|/)\.(aws|azure|kube/config|config/gcloud|docker/config\.json)(/|$)"),
        ),
        "saved-passwords": (
            "touches saved passwords",
            _reads(r"(^|/)\.(gnupg|netrc|git-credentials|pgpass|pypirc)\b"),
        ),
        "password-hashes": ("touches password hashes", _reads(r"^/etc/g?shadow")),
        "process-secrets": ("reads a process's secrets", _reads(r"^/proc/[^/]+/(environ|mem)$|^/dev/k?mem$")),
        "send-environment": ("sends the environment away", _runs(_DOWNLOADERS, _fed_by("env printenv set"))),
        "change-accounts": (
            "changes who may log in",
            _writes(r"^/etc/(passwd|g?shadow|sudoers|pam\.d)|\.ssh/"),
        ),
        "change-boot": (
            "changes the kernel or its start",
            _writes(r"^/boot/|^/proc/sys|^/etc/ld\.so\.preload"),
        ),
        "kill-everything": (
            "kills every process",
            _either(_runs("kill", _says(r"\S -?1$|^1$")), _runs("killall5")),
        ),
        "power-off": (
            "stops the machine",
            _either(
                _runs("shutdown reboot halt poweroff"),
                _runs("init systemctl", _verb("0 6 poweroff reboot halt")),
            ),
        ),
    },
    Risk.HIGH: {
        "raise-privileges": ("runs as another user", _runs("sudo su doas pkexec runas")),
        "delete-tree": ("deletes a folder and all in it", _runs("rm remove-item", _RECURSIVE)),
        "delete-many": ("deletes by a pattern", _either(_runs("rm", _on(r"\*")), _runs("find", _DELETES))),
        "shred": ("destroys a file for good", _runs("shred srm")),
        "mirror-delete": ("deletes what the source lacks", _runs("rsync", _says("--delete"))),
        "install-python": (
            "changes Python packages",
            _runs("pip pipx uv poetry conda", _verb("install add uninstall")),
        ),
        "install-language": (
            "installs packages",
            _either(_runs("npm pnpm yarn bun gem cargo go", _verb("install i add")), _runs("npx")),
        ),
        "install-system": (
            "changes system packages",
            _either(
                _runs("apt(-get)? yum dnf apk brew snap zypper", _verb("install add remove purge upgrade")),
                _runs("dpkg rpm pacman", _flag("-i -S -R -U")),
            ),
        ),
        "force-kill": ("kills a process outright", _runs("kill", _says(r"(^| )-(s )?(9|(sig)?kill)\b"))),
        "kill-by-name": ("kills processes by name", _runs("pkill killall taskkill")),
        "force-push": (
            "rewrites a shared branch",
            _runs("git", _verb("push"), _either(_flag("-f -d"), _says(r"--(force|delete|mirror)| [+:]\w"))),
        ),
        "discard-changes": ("discards uncommitted work", _runs("git", _verb("reset"), _flag("--hard"))),
        "discard-untracked": ("deletes untracked files", _runs("git", _verb("clean"), _FORCED)),
        "rewrite-history": ("rewrites all history", _runs("git", _verb("filter-branch filter-repo"))),
        "open-permissions": (
            "opens a file to everyone",
            _runs("chmod", _says(r"\b[0-7]?(777|666)\b|\+\w*s|[ao]\+r?w")),
        ),
        "change-owner": ("changes who owns files", _runs("chown chgrp chattr setfacl")),
        "manage-users": ("changes accounts", _runs("user(add|del|mod) (add|del)user (ch)?passwd visudo")),
        "stop-service": (
            "stops a service",
            _runs("systemctl service launchctl", _verb("stop disable mask restart")),
        ),
        "firewall": ("changes the firewall", _runs("ip6?tables nft ufw firewall-cmd setenforce")),
        "schedule": ("changes scheduled jobs", _runs("crontab", _without(_flag("-l")))),
        "mount": ("changes mounts or kernel modules", _runs("u?mount insmod rmmod modprobe", _says(r"\S"))),
        "raw-copy": ("copies raw blocks", _runs("dd")),
        "container-host": (
            "gives a container the host",
            _runs("docker podman", _says(r"--privileged|[ =]/:")),
        ),
        "container-delete": (
            "deletes containers or their data",
            _runs("docker podman", _verb("rm rmi prune")),
        ),
        "tear-down": (
            "deletes infrastructure",
            _runs(
                "kubectl helm terraform aws gcloud az",
                _says(r"\b(delete|destroy|uninstall|terminate|rb|rm)\b"),
            ),
        ),
        "drop-data": (
            "drops stored data",
            _runs(
                "psql mysql mariadb sqlite3 redis-cli mongo(sh)?",
                _says(r"\b(drop|truncate|flushall|flushdb|dropDatabase|delete from)\b"),
            ),
        ),
        "publish": ("publishes a package", _runs("npm cargo twine poetry uv", _verb("publish upload"))),
        "system-files": ("changes system files", _writes(r"^/(etc|usr|bin|sbin|lib\w*)/")),
        "shell-profile": (
            "changes what every shell runs",
            _writes(r"(^|/)\.(bashrc|bash_profile|zshrc|profile)$"),
        ),
        "dotenv": ("touches a file of secrets", _reads(r"(^|/)\.env(\.(local|prod\w*))?$")),
        "run-piped": (
            "runs whatever it is piped",
            lambda command: bool(command.fed_by) and command.program in SHELLS,
        ),
        "computed-program": (
            "runs a program that it does not name",
            lambda command: command.program[:1] == "$",
        ),
    },
    Risk.MEDIUM: {
        "delete-file": ("deletes a file", _runs("rm rmdir unlink del truncate")),
        "move": ("moves a file", _runs("mv rename")),
        "edit-in-place": ("edits a file in place", _IN_PLACE),
        "copy-tree": ("copies a folder", _runs("cp", _either(_RECURSIVE, _flag("-a --archive")))),
        "replace-link": ("replaces a link", _runs("ln", _FORCED)),
        "change-mode": ("changes a file's mode", _runs("chmod")),
        "signal": ("stops a process", _runs("kill")),
        "move-history": ("changes a branch", _runs("git", _verb("rebase reset merge restore checkout"))),
        "drop-reference": ("deletes a branch or a tag", _runs("git", _verb("branch tag"), _flag("-d -D"))),
        "push": ("publishes commits", _runs("git", _verb("push"))),
        "remote-access": ("reaches into another host", _runs("ssh scp sftp rsync")),
        "upload": ("sends data away", _runs("curl wget", _flag("-d -F -T --data --data-binary --post-file"))),
        "run-container": ("starts a container", _runs("docker podman", _verb("run exec up"))),
    },
}

RULES: tuple[tuple[Assessment, Test], ...] = tuple(
    (Assessment(risk, name, f"it {does}"), test)
    for risk, rules in _TABLE.items()
    for name, (does, test) in rules.items()
)
"""Highest risk first."""

_ONLY_READS = _either(
    _runs("cat cd cut df diff du echo file grep head ls printf ps pwd rg stat tail tr wc which whoami"),
    _runs("find", _without(_says(r"-(exec|ok|fprint|fls)"))),
    _runs(
        "git", lambda command: command.words[:1] in {("status",), ("log",), ("diff",), ("show",), ("blame",)}
    ),
)
_FORK_BOMB = re.compile(r"(?<![\w:])([\w:]++)\s*+\(\s*+\)\s*+\{\s*+\1\s*+\|\s*+\1\s*+&")


def assess(text: str, *, certain: bool = True) -> Assessment:
    """The highest risk in a command line.

    Text that may be no command at all (`certain` is false) is not blamed for being unreadable as one.
    """
    unreadable = Assessment(Risk.HIGH if certain else Risk.LOW, "unreadable", "it is too involved to judge")
    if _FORK_BOMB.search(text[: limits.COMMAND_CHARS]):
        return Assessment(Risk.CRITICAL, "fork-bomb", "it starts processes without end")
    found = [unreadable] if len(text) > limits.COMMAND_CHARS else []
    for line in (text := text[: limits.COMMAND_CHARS], *shell_calls(text)):
        try:
            found += map(_assess_one, commands(line))
        except TooDeep:
            found.append(unreadable)
    if not certain:  # prices start with a dollar too
        found = [one for one in found if one.rule != "computed-program"]
    return max(found, key=lambda one: one.risk, default=Assessment(Risk.SAFE, "empty", "it runs nothing"))


def assess_path(path: str, *, writing: bool) -> Assessment | None:
    """The risk of a tool's opening `path`, if a rule knows of one."""
    paths = (normal_path(path.replace("\\", "/")),)
    command = Command("", writes=paths if writing else (), reads=paths)
    return next((assessment for assessment, test in RULES if test(command)), None)


def _assess_one(command: Command) -> Assessment:
    for assessment, test in RULES:
        if test(command):
            return assessment
    if _ONLY_READS(command) and set(command.writes) <= {"/dev/null"}:
        return Assessment(Risk.SAFE, "read-only", "it only reads")
    return Assessment(Risk.LOW, "other-command", "no rule knows it to be risky")
