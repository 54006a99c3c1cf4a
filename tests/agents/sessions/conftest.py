import asyncio
import inspect

import pytest

from tests.model_server import ModelServer, Status


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """An async test runs on a loop of its own, as a user's program does."""
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    names = inspect.signature(pyfuncitem.obj).parameters
    asyncio.run(pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names}))
    return True


class StrictServer(ModelServer):
    """Refuses, as providers do, a history whose tool calls and results do not pair up."""

    def add(self, *replies):
        return super().add(*(lambda body, reply=reply: _objection(body) or reply for reply in replies))


def _objection(body):
    waiting, previous = set(), None
    for message in body["messages"]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return Status(400, "A tool message answers no call.")
            waiting.remove(message["tool_call_id"])
        elif waiting or (message["role"] == "user" and previous in ("user", "tool")):
            return Status(400, "A message is out of turn.")
        else:
            waiting = {call["id"] for call in message.get("tool_calls", ())}
        previous = message["role"]
    return None


@pytest.fixture
def server():
    with StrictServer() as running:
        yield running
