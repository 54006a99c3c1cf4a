"""A publication behind the A2A SDK: each message becomes a task, and each task a run."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from a2a import types
from a2a.helpers.proto_helpers import new_task
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.context import ServerCallContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from google.protobuf.json_format import MessageToDict
from starlette.applications import Starlette
from starlette.requests import Request as HttpRequest
from starlette.responses import JSONResponse
from starlette.routing import Route

from functionz.agents.remote import AgentCard, a2a_messages as messages
from functionz.agents.sessions.streams import Feed
from functionz.core.errors import FunctionzError, InputError
from functionz.core.events import Event
from functionz.sandbox.runner import warm_up
from functionz.servers.clients import Clients
from functionz.servers.publication import ClientMessage, Publication

CARD_PATHS = ("/.well-known/agent-card.json", "/.well-known/agent.json")

_TASKS_KEPT = 1000
logger = logging.getLogger("functionz")


def agent_app(publication: Publication, clients: Clients, card: AgentCard, public_url: str) -> Starlette:
    """Unguarded: serve it through a `Listener`."""
    handler = DefaultRequestHandler(
        _Worker(publication, clients), _RecentTasks(), messages.card_message(card)
    )

    async def current_card(request: HttpRequest) -> JSONResponse:
        # The address that this client used, since the one that we listen on may be 0.0.0.0.
        now = publication.card(public_url or str(request.base_url), needs_token=card.needs_token)
        return JSONResponse(messages.card_json(now))

    @asynccontextmanager
    async def serving(_: Starlette) -> AsyncIterator[None]:
        warm_up(clients.library.host.settings)
        yield
        await handler.aclose()

    cards = [Route(path, current_card) for path in CARD_PATHS]
    return Starlette(
        routes=[*cards, *create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True)], lifespan=serving
    )


@dataclass(frozen=True)
class _Worker(AgentExecutor):
    publication: Publication
    clients: Clients

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        task = _updater(context, event_queue)
        if context.current_task is None:
            history = [context.message] if context.message else []
            submitted = types.TaskState.TASK_STATE_SUBMITTED
            await event_queue.enqueue_event(
                new_task(task.task_id, task.context_id, submitted, history=history)
            )
        await task.start_work()
        try:
            value = await self._run(_request(context), task)
        except Exception as error:
            if not isinstance(error, FunctionzError):
                logger.exception("The task %s failed.", task.task_id)
            await task.failed(task.new_agent_message([messages.text_part(self.clients.failure(error))]))
            return
        await task.add_artifact(
            [messages.result_part(self.clients.shown(value))], name="result", last_chunk=True
        )
        await task.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        """The SDK then cancels `execute`, which stops the run and its sandbox."""
        await _updater(context, event_queue).cancel()

    async def _run(self, request: ClientMessage, task: TaskUpdater) -> Any:
        steps, results, said = Feed[str](), [], None

        def note(event: Event) -> None:
            if event.kind == "tool_call" or (
                event.kind == "start" and "record" in event and event.depth <= 3
            ):
                steps.put(f"Calling {event.get('tool', event.name)}")

        async def work() -> None:
            ctx = self.clients.context(task.context_id, self.publication.skills(), [note])
            results.append(ctx.mask(await ctx.call(self.publication, request)))

        async with aclosing(steps.during(work())) as taken:
            async for step in taken:
                if said != (said := step):  # a loop over many items is one step
                    await task.start_work(task.new_agent_message([messages.text_part(step)]))
        return results[0]


def _updater(context: RequestContext, queue: EventQueue) -> TaskUpdater:
    return TaskUpdater(queue, context.task_id or "", context.context_id or "")


def _request(context: RequestContext) -> ClientMessage:
    message = context.message or types.Message()
    if any(part.HasField("url") or part.HasField("raw") for part in message.parts):
        raise InputError("This agent takes text and data, but no files.")
    metadata = {**context.metadata, **MessageToDict(message.metadata)}
    # Text beside arguments only introduces them.
    data = [part for part in message.parts if part.HasField("data")]
    return ClientMessage(messages.value_of(data or message.parts), str(metadata.get("skill") or ""))


class _RecentTasks(InMemoryTaskStore):
    """Forgets the oldest finished tasks. Their runs stay in the library's log."""

    def __init__(self) -> None:
        super().__init__()
        self._finished: deque[tuple[str, ServerCallContext]] = deque()

    async def save(self, task: types.Task, context: ServerCallContext) -> None:
        await super().save(task, context)
        if types.TaskState.Name(task.status.state).endswith(("COMPLETED", "FAILED", "CANCELED")):
            self._finished.append((task.id, context))
        if len(self._finished) > _TASKS_KEPT:
            await self.delete(*self._finished.popleft())
