"""What agents remember: bindings that they are shown, and earlier exchanges."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from functionz.core.briefing import brief
from functionz.core.context import Context
from functionz.core.errors import NotFound
from functionz.core.messages import Message
from functionz.core.prompts import prompt
from functionz.core.term import Term
from functionz.core.values import as_text
from functionz.runtime.terms.fields import assign, check_type
from functionz.runtime.terms.tool import TermLike, as_term
from functionz.runtime.terms.tree import Shared


@runtime_checkable
class Conversation(Protocol):
    """Where a `Memory` keeps earlier exchanges. To be stored, it is a frozen dataclass with an op."""

    async def recall(self, ctx: Context) -> Sequence[Message]:
        """The messages that go before the next input, oldest first."""

    async def keep(self, ctx: Context, asked: str, answered: str) -> None: ...


@dataclass(eq=False)
class SharedMemory(Shared, MutableMapping[str, Any]):
    """A store that several agents see and write to, from any thread. `wrap` gives it to one of them."""

    store: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_type(self, "store", dict, "a dict")

    def read(self, key: str, default: Any = None) -> Any:
        return self.store.get(key, default)

    def write(self, key: str, value: Any) -> None:
        self.store[key] = value

    def wrap(self, agent: TermLike, key: str | None = None) -> Memory:
        """`agent`, shown this store. With `key`, its result is written there for the others to see."""
        return Memory(agent, self, key=key)

    def __getitem__(self, key: str) -> Any:
        if key not in self.store:
            raise _Unbound(f"The shared memory holds nothing under {key!r}.")
        return self.store[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self.store[key] = value

    def __delitem__(self, key: str) -> None:
        del self.store[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.store.copy())  # another thread may write meanwhile

    def __len__(self) -> int:
        return len(self.store)


class _Unbound(NotFound, KeyError):
    pass


@dataclass(frozen=True, init=False)
class Memory(Term):
    """Let an agent see a store of facts and, optionally, its earlier exchanges.

    Every model under the agent is shown them. The input itself is left as it is.

    Args:
        store: Read at each call, so what is put in it later is seen.
        conversation: Keeps each input and result, and gives them back as history.
        key: Where in the store to put the agent's result.
    """

    agent: Term
    store: MutableMapping[str, Any] = field(default_factory=dict)
    conversation: Conversation | None = None
    key: str | None = None

    def __init__(
        self,
        agent: TermLike,
        store: MutableMapping[str, Any] | None = None,
        conversation: Conversation | None = None,
        key: str | None = None,
    ) -> None:
        assign(self, agent=as_term(agent), store={} if store is None else store)
        assign(self, conversation=conversation, key=key)
        check_type(self, "store", Mapping, "a mapping")
        if conversation is not None:
            check_type(self, "conversation", Conversation, "an object with recall and keep")

    def remember(self, key: str, value: Any) -> None:
        self.store[key] = value

    def forget(self, key: str) -> None:
        self.store.pop(key, None)

    async def apply(self, x: Any, ctx: Context) -> Any:
        conversation = self.conversation

        async def recall() -> tuple[str, list[Message]]:
            store = self.store.store if isinstance(self.store, SharedMemory) else self.store
            facts = "\n".join(f"- {key}: {as_text(value)}" for key, value in dict(store).items())
            return facts, list(await conversation.recall(ctx)) if conversation is not None else []

        # What is remembered changes between runs, so a resumed run has to see what it saw before.
        facts, history = await ctx.effect(recall, "recall", repeatable=True)
        notes = [prompt("memory", facts=facts)] if facts else []
        result = await brief(ctx, notes=notes, history=history).call(self.agent, x)
        if self.key is not None:
            self.remember(self.key, result)
        if conversation is not None:
            asked, answered = ctx.run.mask(as_text(x)), ctx.run.mask(as_text(result))
            await ctx.effect(lambda: conversation.keep(ctx, asked, answered), "keep", repeatable=True)
        return result
