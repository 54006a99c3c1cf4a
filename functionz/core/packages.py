"""The packages that a record declares, and the exact versions that it was stored with."""

from __future__ import annotations

import re
from dataclasses import dataclass

from functionz.core import limits
from functionz.core.errors import InputError
from functionz.core.grants import PACKAGE_NAME, Grants, package_name
from functionz.core.text import shorten

HOW_TO_DECLARE = """declare that at the top of the code. Its name may not be the module's:
# /// script
# dependencies = ["NAME"]
# ///"""

_BOUND = r"(?:[<>]=?|[=!~]=)[\w.*+!-]+"
_REQUIREMENT = re.compile(rf"({PACKAGE_NAME})({_BOUND}(?:,{_BOUND})*)?", re.ASCII)
_PIN = re.compile(
    rf"{PACKAGE_NAME}==[\w.+!]+(?: ; (?:(?! -)[\w .*'<>=!~()-])+)?(?: --hash=\w+:[0-9a-f]+)+", re.ASCII
)


@dataclass(frozen=True)
class Requirements:
    """Both go to an installer, and may come from anybody's export, so neither can hold a URL or an option."""

    declared: tuple[str, ...] = ()
    """Each a name, with any range of versions: `python-slugify>=8,<9`."""
    lock: tuple[str, ...] = ()
    """Those and all that they need, for any platform: `NAME==VERSION ; MARKER --hash=...`."""

    def __post_init__(self) -> None:
        limits.check("The list of packages", len(self.declared), limits.PACKAGES, "packages")
        object.__setattr__(self, "declared", tuple(sorted(set(map(requirement, self.declared)))))
        for line in self.lock:
            if not _PIN.fullmatch(line):
                raise InputError(f"{shorten(line, 80)!r} is not a package's name, version and hashes.")

    def __bool__(self) -> bool:
        return bool(self.declared)

    @property
    def grants(self) -> Grants:
        return Grants(frozenset(f"package:{name_in(item)}" for item in self.declared))

    @property
    def pins(self) -> list[str]:
        """The lock without its hashes, for a person."""
        return [line.partition(" ")[0] for line in self.lock]

    @property
    def exact(self) -> list[str]:
        """The declared packages, each at its locked version if all platforms have the same."""
        locked = [[pin for pin in self.pins if name_in(pin) == name_in(item)] for item in self.declared]
        return [pins[0] if len(pins) == 1 else item for item, pins in zip(self.declared, locked, strict=True)]


def requirement(text: object) -> str:
    """`text` in its one spelling, or an `InputError`."""
    tight = re.sub(r"\s*([<>=!~,]+)\s*", r"\1", text.strip()) if isinstance(text, str) else ""
    found = _REQUIREMENT.fullmatch(tight) if len(tight) <= 2 * limits.NAME_CHARS else None
    if not found or (found[2] and not _is_range(found[2])):
        raise InputError(
            f"{shorten(repr(text), 80)} is not a package's name with a range of versions.",
            hint='Write it as "name" or "name>=2,<3", with no URL, path, option, extra or marker.',
        )
    return package_name(found[1]) + (found[2] or "")


def _is_range(text: str) -> bool:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        return bool(SpecifierSet(text))
    except InvalidSpecifier:
        return False


def name_in(line: str) -> str:
    """The package of a requirement, or of a line of a lock."""
    return re.split(r"[<>=!~]", line, maxsplit=1)[0]
