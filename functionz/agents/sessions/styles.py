"""The three things that describe a group: how members run, what they get, and whose output counts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar, Literal

from functionz.core.errors import ConfigError, ErrorCode
from functionz.runtime.terms.fields import check_count

Merge = Callable[[list[str]], Any]


class InputStyle(Enum):
    pipe = "pipe"
    """Each member gets the output of the one before."""
    broadcast = "broadcast"
    """Each gets the same input. They talk through the environment."""


@dataclass(frozen=True)
class OutputStyle:
    """`OutputStyle.last`, `.pick(member)` or `.merge(fn)`."""

    member: object = None
    join: Merge | None = None

    last: ClassVar[OutputStyle]

    @classmethod
    def pick(cls, member: object) -> OutputStyle:
        return cls(member=member)

    @classmethod
    def merge(cls, fn: Merge | None = None) -> OutputStyle:
        """`fn` gets every member's text, in the members' order. By default a blank line joins them."""
        if fn is not None and not callable(fn):
            raise invalid_group(f"merge takes a function of a list of texts, not {fn!r:.80}.")
        return cls(join=fn or "\n\n".join)

    def place_in(self, members: Sequence[object]) -> int:
        """The index of the member whose output counts."""
        if self.member is None:
            return len(members) - 1
        if self.member not in members:
            raise invalid_group("OutputStyle.pick names something that is not a member of the group.")
        return members.index(self.member)


@dataclass(frozen=True)
class Style:
    """`Style.sequential`, `.parallel` or `.loop(until=, max_iters=)`."""

    kind: Literal["sequential", "parallel", "loop"]
    until: Callable[[str], Any] | None = None
    max_iters: int = 1

    sequential: ClassVar[Style]
    parallel: ClassVar[Style]

    @classmethod
    def loop(cls, until: Callable[[str], Any] | None = None, max_iters: int = 5) -> Style:
        """Run the members in order, then again on that pass's output, until `until(output)` or the limit."""
        if until is not None and not callable(until):
            raise invalid_group(f"until takes a function of the output, not {until!r:.80}.")
        style = cls("loop", until, max_iters)
        check_count(style, "max_iters", 1)
        return style


OutputStyle.last = OutputStyle()
Style.sequential = Style("sequential")
Style.parallel = Style("parallel")


def invalid_group(message: str, hint: str = "") -> ConfigError:
    return ConfigError(message, hint=hint, code=ErrorCode.INVALID_GROUP)
