"""A2A agents made with the SDK alone, at /1.0 and /0.3, and at /polled one that cannot stream."""

import asyncio
import socket
import sys

import uvicorn
from a2a import types
from a2a.helpers.proto_helpers import new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

cancelled = []


class Shouter(AgentExecutor):
    async def execute(self, context, queue):
        text = context.get_user_input()
        if text == "cancelled?":
            return await queue.enqueue_event(new_text_message(" ".join(cancelled)))
        if not context.current_task:
            await queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(queue, context.task_id, context.context_id)
        await task.start_work()
        if text == "wait":
            await asyncio.Event().wait()
        if text in ("fail", "book"):
            stop, why = (task.failed, "No voice.") if text == "fail" else (task.requires_input, "Which day?")
            return await stop(task.new_agent_message([types.Part(text=why)]))
        for at, letter in enumerate(text.upper()):
            await task.add_artifact([types.Part(text=letter)], "shout", append=at > 0)
        await task.complete()

    async def cancel(self, context, queue):
        cancelled.append(context.task_id)
        await TaskUpdater(queue, context.task_id, context.context_id).cancel()


listening = socket.create_server(("127.0.0.1", 0))
url = f"http://127.0.0.1:{listening.getsockname()[1]}"
routes = [
    Route("/locked/{rest:path}", lambda _: Response(status_code=401)),
    Route("/garbled/{rest:path}", lambda _: HTMLResponse("<html>Oops</html>")),
]
for path, version in (("1.0", "1.0"), ("0.3", "0.3"), ("polled", "1.0")):
    card = types.AgentCard(
        name="shouter",
        description="Says it louder.",
        version="7",
        supported_interfaces=[
            types.AgentInterface(
                url=f"{url}/{path}/rpc", protocol_binding="JSONRPC", protocol_version=version
            )
        ],
        capabilities=types.AgentCapabilities(streaming=path != "polled"),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[types.AgentSkill(id="shout", name="shout", description="Upper case.", tags=["text"])],
    )
    handler = DefaultRequestHandler(Shouter(), InMemoryTaskStore(), card)
    routes += create_agent_card_routes(card, card_url=f"/{path}/.well-known/agent-card.json")
    routes += create_jsonrpc_routes(handler, f"/{path}/rpc", enable_v0_3_compat=version == "0.3")
print(url, file=sys.stderr, flush=True)
uvicorn.Server(uvicorn.Config(Starlette(routes=routes), log_level="critical")).run([listening])
