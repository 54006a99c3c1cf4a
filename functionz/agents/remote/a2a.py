"""A remote A2A agent as a term, with its card and its tasks."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

from functionz.agents.remote import addresses
from functionz.agents.remote.a2a_facts import A2ATask, Card
from functionz.core.blocking import background_loop, block
from functionz.core.context import Context
from functionz.core.errors import PeerError, ToolError
from functionz.core.grants import Grants, host_of, reach_of
from functionz.core.term import Term
from functionz.core.text import shorten
from functionz.runtime.terms.fields import assign, check_seconds

if TYPE_CHECKING:
    from functionz.agents.remote.a2a_wire import RemoteAgent

T = TypeVar("T")


@dataclass(frozen=True)
class AgentCard(Card):
    """What an agent says of itself."""

    def to_dict(self) -> dict[str, Any]:
        """The card as it is served, with the fields of both 1.0 and 0.3."""
        addresses.require_extra("a2a", "An agent card")
        from functionz.agents.remote.a2a_messages import card_json

        return card_json(self)


@dataclass(frozen=True)
class A2AClient(Term):
    """The agent at `url`, over A2A 1.0 or 0.3. Text is sent as text, and anything else as data.

    As a term it gives the task's result. A task that does not complete is a `ToolError`, and a failure of the
    agent itself a `PeerError`. When a run times out or is cancelled, so is its task. The methods block.

    Args:
        url: Where the agent is, or its card. It may hold `${VAR}`, as may `token` and `headers`.
        name: Its name here. By default, its host.
        skill: The id of the skill to use, for an agent that takes one in a message's metadata, as ours do.
        token: Sent as `Authorization: Bearer`, and only ever to the host of `url`.
        timeout: Seconds for a whole call.
    """

    url: str
    name: str = ""
    description: str = ""
    _: KW_ONLY
    skill: str = ""
    token: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout: float = 120

    def __post_init__(self) -> None:
        addresses.check_url(self.url, f"the agent {self.name}".strip())
        assign(self, headers=addresses.text_pairs(self.headers, "headers"), token=self.token or "")
        check_seconds(self, "timeout")

    @property
    def label(self) -> str:
        return self.name or host_of(self.url) or self.url

    def reaches(self) -> Grants:
        return reach_of(self.url, self._headers.values())

    def check_storable(self) -> None:
        addresses.refuse_literal_secrets(f"The agent {self.label}", self.url, self._headers.items())

    async def apply(self, x: Any, ctx: Context) -> Any:
        def report(task: A2ATask) -> None:
            if task.running and task.message:
                ctx.emit("stage", stage="run", message=f"{self.label}: {shorten(task.message, 200)}")

        async def call() -> Any:
            mask = addresses.credentials_mask(ctx, self._headers)
            task = await self._reached(ctx).follow(x, report)
            if task.state != "completed":
                raise (PeerError if task.state == "auth_required" else ToolError)(
                    f"The agent {self.label} ended its task as {task.state.replace('_', ' ')}: "
                    f"{shorten(task.message, 4000) or 'it gave no reason.'}",
                    agent=self.label,
                    task=task.id,
                    state=task.state,
                )
            return mask(task.result)

        return await ctx.effect(call, [self.url, self.skill, x])

    def card(self, ctx: Context | None = None) -> AgentCard:
        return AgentCard(**vars(block(self._outside_a_run(lambda agent: agent.card(), ctx))))

    def send(self, input: Any, *, wait: bool = True, task: A2ATask | None = None) -> A2ATask:
        """Start a task, and by default wait until it stops. `task` is one that asked for this input."""
        if wait:
            return block(self._outside_a_run(lambda agent: agent.follow(input, lambda _: None, task)))
        return block(self._outside_a_run(lambda agent: agent.start(input, task)))

    def stream(self, input: Any) -> Iterator[A2ATask]:
        """Start a task, and give it at each change. Closing the iterator early cancels the task."""
        updates: SimpleQueue[A2ATask | None] = SimpleQueue()
        work = self._outside_a_run(lambda agent: agent.follow(input, updates.put))
        following = asyncio.run_coroutine_threadsafe(work, background_loop())
        following.add_done_callback(lambda _: updates.put(None))
        try:
            yield from iter(updates.get, None)
            following.result()
        finally:
            following.cancel()

    def get(self, task_id: str) -> A2ATask:
        return block(self._outside_a_run(lambda agent: agent.get(task_id)))

    def cancel(self, task_id: str) -> A2ATask:
        return block(self._outside_a_run(lambda agent: agent.cancel(task_id)))

    @property
    def _headers(self) -> dict[str, str]:
        return {**self.headers, **({"Authorization": f"Bearer {self.token}"} if self.token else {})}

    def _reached(self, ctx: Context) -> RemoteAgent:
        addresses.require_extra("a2a", f"The agent {self.label}")
        from functionz.agents.remote.a2a_wire import RemoteAgent

        peer = f"the agent {self.label}"
        url = addresses.filled_url(ctx, self.url, peer)
        headers = addresses.filled_headers(ctx, self._headers, peer)
        return RemoteAgent(self.label, self.skill, self.timeout, url, headers)

    async def _outside_a_run(
        self, ask: Callable[[RemoteAgent], Awaitable[T]], ctx: Context | None = None
    ) -> T:
        ctx = ctx or Context(self.own_library, log=False, trace=False)
        async with ctx.span(self.label, op="a2a") as step:
            addresses.credentials_mask(step, self._headers)
            return await ask(self._reached(step))
