import asyncio

import pytest

from functionz import Context, Tool
from functionz.core.blocking import block
from functionz.core.messages import Request, user
from functionz.core.settings import Settings
from functionz.model import client
from functionz.model.choice import Models
from functionz.runtime.turn.loop import take_turn
from functionz.runtime.turn.profile import TurnProfile
from tests.model_server import ModelServer


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(client, "_FIRST_WAIT", 0.001)


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


class Caller:
    """Asks one model, and keeps the events that it sends."""

    def __init__(self, wanted, **settings):
        self.model = Models(Settings(settings)).get(wanted)
        self.events = []

    def emit(self, kind, /, **data):
        self.events.append((kind, data))

    def respond(self, messages="Hi", **request):
        messages = [user(messages)] if isinstance(messages, str) else messages
        return self.model.respond(Request(messages, **request), self.emit)

    def __call__(self, *args, **request):
        return asyncio.run(self.respond(*args, **request))

    def deltas(self, kind="text"):
        return [data["delta"] for sent, data in self.events if sent == kind]


@pytest.fixture
def caller():
    return Caller


@pytest.fixture
def ask(server):
    return Caller(server.config())


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the client would have slept."""
    asked, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: (seconds and asked.append(seconds)) or sleep(0))
    return asked


@pytest.fixture
def added():
    return []


@pytest.fixture
def turn(fz, server, added):
    """Takes a turn with these tools, or else with `add`. By default the model answers with their results."""

    def add(a: int, b: int) -> int:
        added.append((a, b))
        return a + b

    async def run(tools, model):
        async with Context(fz).span("turn") as ctx:
            profile = TurnProfile(
                tools=tools or [Tool("add", add)], model=model or server.config(), max_rounds=3
            )
            return (await take_turn(ctx, [user("Add them.")], profile)).answer()

    server.default = lambda body: " ".join(m["content"] for m in body["messages"] if m["role"] == "tool")
    return lambda *tools, model=None: block(run(tools, model))
