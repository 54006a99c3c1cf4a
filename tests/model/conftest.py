import asyncio

import pytest

from functionz.core.messages import Request, user
from functionz.core.settings import Settings
from functionz.model import client
from functionz.model.choice import Models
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
