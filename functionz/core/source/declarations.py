"""The block of comments in which a script declares its packages (PEP 723)."""

from __future__ import annotations

import io
import re
import tokenize
from contextlib import suppress

from functionz.core.errors import InputError, NotAdmitted
from functionz.core.packages import name_in, requirement

_OPENING, _CLOSING = "# /// script", "# ///"


def block_in(code: str) -> str:
    """The block with its last line end, or "". Text in a string is no block, even if it reads like one."""
    if _OPENING not in code:
        return ""
    comments: dict[int, str] = {}
    with suppress(tokenize.TokenError, SyntaxError):  # the parser has better words for that
        for token in tokenize.generate_tokens(io.StringIO(code).readline):
            if token.type == tokenize.COMMENT and token.start[1] == 0:
                comments[token.start[0]] = token.string.rstrip()
    first = next((row for row, text in comments.items() if text == _OPENING), None)
    if first is None:
        return ""
    last = first
    while comments.get(last, _CLOSING) != _CLOSING:
        last += 1
    if last not in comments:
        raise NotAdmitted(
            f"The `{_OPENING}` block at line {first} is never closed.", hint=f"End it with `{_CLOSING}`."
        )
    return "".join(f"{comments[row]}\n" for row in range(first, last + 1))


def declared_in(code: str) -> list[str]:
    """The block's `dependencies`, but for functionz itself. The rest, such as an index, is not heeded."""
    if not (block := block_in(code)):
        return []
    import tomllib

    text = "\n".join(line[1:] for line in block.split("\n")[1:-2])
    try:
        listed = tomllib.loads(text).get("dependencies", [])
        if not isinstance(listed, list):
            raise InputError("Its dependencies must be a list.")
        others = [item for item in listed if not re.match(r"functionz(?![\w.-])", str(item))]
        return list(map(requirement, others))
    except InputError as error:
        raise NotAdmitted(f"In the `{_OPENING}` block: {error.message}", hint=error.hint) from None
    except (ValueError, RecursionError) as error:
        raise NotAdmitted(f"The `{_OPENING}` block is not TOML: {error}.") from None


def with_names(declared: list[str], names: tuple[str, ...]) -> tuple[str, ...]:
    """`declared`, and any version of those of `names` that it lacks."""
    return (*declared, *set(names).difference(map(name_in, declared)))
