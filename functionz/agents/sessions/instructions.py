"""What a model is told and offered, declared by a generator that runs again before every request."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Union

from functionz.agents.sessions.scope import Session
from functionz.agents.sessions.tools import BoundTool, Tool
from functionz.core import limits
from functionz.core.errors import FunctionzError, ResolveError, explain
from functionz.core.term import Term
from functionz.runtime.terms import as_term
from functionz.runtime.terms.fields import check_count, check_type


@dataclass(frozen=True)
class Instructions:
    """A piece of the system message."""

    text: str

    def __post_init__(self) -> None:
        check_type(self, "text", str, "text")


@dataclass(frozen=True)
class BestMatches:
    """As tools, the `k` stored functions that best match `query`, or else the user's prompt."""

    query: str | None = None
    k: int = 3

    def __post_init__(self) -> None:
        check_count(self, "k", 1)


@dataclass(frozen=True)
class CanSearch:
    """Lets the model search the library. What it finds is a tool for the rest of the turn."""


@dataclass(frozen=True)
class CanBuild:
    """Lets the model have a function built, tested and stored. It is a tool for the rest of the turn."""


Item = Union[
    Instructions, Tool, "DynamicInstructions", Term, Callable[..., Any], BestMatches, CanSearch, CanBuild
]
DynamicInstructionStream = Iterator[Item | Iterable[Item] | None]


class DynamicInstructions(ABC):
    """Subclass it and write `body` as a generator."""

    @abstractmethod
    def body(self, session: Session) -> DynamicInstructionStream:
        """Yield `Instructions`, tools and other `DynamicInstructions`.

        A tool is a `Tool`, a function, any term (another session among them), `Ref(name)` for a stored
        function, `BestMatches()`, `CanSearch()` or `CanBuild()`.
        """


@dataclass
class Declared:
    """All that a body yielded, flattened."""

    texts: list[str] = field(default_factory=list)
    tools: list[Term] = field(default_factory=list)
    searches: list[BestMatches] = field(default_factory=list)
    can_search: bool = False
    can_build: bool = False

    def add(self, item: object, session: Session, owner: str = "A profile", depth: int = 0) -> None:
        if depth > limits.NESTING:
            raise ResolveError(
                f"{owner} nests instructions without end.", hint="Look for one that yields itself."
            )
        if isinstance(item, Instructions):
            self.texts.append(item.text)
        elif isinstance(item, Tool):
            self.tools.append(BoundTool.of(item, session))
        elif isinstance(item, DynamicInstructions):
            with evaluating(item):
                self.add(plain_result(item.body(session), item), session, type(item).__name__, depth + 1)
        elif isinstance(item, BestMatches):
            self.searches.append(item)
        elif isinstance(item, CanSearch):
            self.can_search = True
        elif isinstance(item, CanBuild):
            self.can_build = True
        elif callable(item) and not isinstance(item, type):
            self.tools.append(as_term(item))
        elif isinstance(item, (Iterator, list, tuple)):
            for part in item:
                self.add(part, session, owner, depth + 1)
        elif item is not None:
            raise ResolveError(f"{owner} gave {item!r:.80} as an instruction.", hint=_meant(item))


def _meant(item: object) -> str:
    if isinstance(item, type):
        return f"Give an instance: {item.__name__}()."
    if isinstance(item, str):
        return "Write Instructions(text) for text, or Ref(name) for a stored function."
    return "Give Instructions, a Tool, a term or other DynamicInstructions."


@contextmanager
def evaluating(owner: object) -> Iterator[None]:
    """Turns a failure in `owner`'s body into a `ResolveError` that names it."""
    try:
        yield
    except FunctionzError:
        raise
    except Exception as error:
        name = type(owner).__name__
        raise ResolveError(f"{name}.body failed: {explain(error)}", body=name) from error


def plain_result(result: Any, owner: object) -> Any:
    """What a body gave, unless it was written as async."""
    if inspect.iscoroutine(result):
        result.close()
    elif not inspect.isasyncgen(result):
        return result
    raise ResolveError(
        f"{type(owner).__name__}.body is async.",
        hint="Make it a plain `def`, and fetch what it needs in an on_prompt hook.",
    )
