import asyncio
import threading
from collections import Counter
from contextlib import contextmanager

import pytest

import functionz
from functionz import Lam
from functionz.core.blocking import background_loop
from functionz.routines.worker import Worker
from tests.library.queue.crew import Crew
from tests.model_server import ModelServer


class Steps:
    """A model that answers `step(input)`, counts what it is asked, and can hold a step's calls."""

    def __init__(self):
        self.asked, self.held, self.released = [], set(), threading.Event()
        self.gates = {}
        """For a step that is to be released on its own."""

    def __call__(self, body):
        step, given = (body["messages"][place]["content"] for place in (0, -1))
        self.asked.append((step, given))
        if step in self.held:
            self.released.wait(100)
        if step in self.gates:
            self.gates[step].wait(100)
        return f"{step}({given})"

    @property
    def counts(self):
        return Counter(step for step, _ in self.asked)


@pytest.fixture
def steps():
    steps = Steps()
    yield steps
    steps.released.set()


@pytest.fixture
def server(steps):
    with ModelServer(default=steps) as server:
        yield server


@pytest.fixture
def crew(fz, server, tmp_path_factory):
    with Crew(tmp_path_factory.mktemp("crew"), {**server.environment(), "FUNCTIONZ_EFFORT": "quick"}) as crew:
        yield crew
        print(crew.said())
        assert "Traceback" not in crew.said()


@pytest.fixture
def agent(fz):
    """Three model calls in a row."""
    fz.save_term("agent", Lam("one", "one") >> Lam("two", "two") >> Lam("three", "three"))


@pytest.fixture
def working(fz, monkeypatch):
    """`with working():` has a worker in this process, on the scripted model."""
    monkeypatch.setenv("FUNCTIONZ_EFFORT", "quick")

    @contextmanager
    def work():
        worker = Worker(fz)
        running = asyncio.run_coroutine_threadsafe(worker.run(), background_loop())
        try:
            yield
        finally:
            worker.drain()
            running.result(60)

    return work


@pytest.fixture
def api(fz):
    """A client of the dashboard, with its token."""
    client = functionz.create_app(token="t").test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = "Bearer t"
    return client
