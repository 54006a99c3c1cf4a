"""`Dataset`: a function given by examples."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from functionz.core.errors import ConfigError
from functionz.core.prompts import prompt
from functionz.core.values import as_text
from functionz.runtime.terms.fields import assign
from functionz.runtime.turn.lam import Lam


@dataclass(frozen=True, init=False)
class Dataset:
    """(input, output) pairs that show a model a function, and optionally a description of it."""

    examples: tuple[tuple[Any, Any], ...]
    description: str = ""

    def __init__(
        self, examples: Iterable[tuple[Any, Any]] | Mapping[Any, Any], description: str = ""
    ) -> None:
        pairs = list(examples.items() if isinstance(examples, Mapping) else examples)
        if not pairs or not all(isinstance(pair, (tuple, list)) and len(pair) == 2 for pair in pairs):
            raise ConfigError("A Dataset needs at least one example, each an (input, output) pair.")
        assign(self, examples=tuple(map(tuple, pairs)), description=description)

    def to_lam(self, name: str = "dataset", **options: Any) -> Lam:
        """A `Lam` whose prompt is the examples. `options` are its other arguments, such as `model`."""
        shown = "\n\n".join(f"Input: {as_text(x)}\nOutput: {as_text(y)}" for x, y in self.examples)
        text = prompt("few_shot", description=self.description, examples=shown).strip()
        return Lam(name, text, **{"description": self.description, **options})
