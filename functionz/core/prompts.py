"""Prompts are files under `packs/prompts`, with `$name` placeholders."""

import re
from functools import cache
from importlib.resources import files
from string import Template

from functionz.core.messages import Message

_SPEAKER = re.compile(r"\n--- (user|assistant)\n")


def prompt(name: str, /, **values: object) -> str:
    """The file `name.md`, filled in. Values go in as they are: nothing in them is expanded."""
    return _template(name).substitute(values)


def conversation(name: str, /, **values: object) -> list[Message]:
    """A file that holds a system message, then turns, each under a line `--- user` or `--- assistant`."""
    parts = ["system", *_SPEAKER.split(_template(name).template)]  # split first: a value cannot add a turn
    return [
        {"role": role, "content": Template(text).substitute(values)}
        for role, text in zip(parts[::2], parts[1::2], strict=True)
    ]


@cache
def _template(name: str) -> Template:
    return Template((files("functionz.packs") / "prompts" / f"{name}.md").read_text("utf-8").rstrip("\n"))
