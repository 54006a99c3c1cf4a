"""Prompts are files under `packs/prompts`, with `$name` placeholders."""

from functools import cache
from importlib.resources import files
from string import Template


def prompt(name: str, /, **values: object) -> str:
    """The file `name.md`, filled in. Values go in as they are: nothing in them is expanded."""
    return _template(name).substitute(values)


@cache
def _template(name: str) -> Template:
    return Template((files("functionz.packs") / "prompts" / f"{name}.md").read_text("utf-8").rstrip("\n"))
