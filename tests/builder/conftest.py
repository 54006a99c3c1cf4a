import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import functionz
from functionz.core.settings import Settings
from functionz.sandbox.runner import warm_up
from tests.builder.replies import GOOD, REQUEST, block


def pytest_generate_tests(metafunc):
    """Whatever uses a model runs on both builders, unless it is marked `builder("agent")` or so."""
    if "builder" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("builder")
        metafunc.parametrize("builder", marker.args if marker else ["agent", "pipeline"])


@pytest.fixture(scope="session", autouse=True)
def readers_loaded():
    """As `functionz ask` has them. Otherwise each of a build's many sandbox children imports them anew."""
    warm_up(Settings({}), tables=True)


@pytest.fixture(autouse=True)
def quick(home, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_EFFORT", "quick")


class EitherModel(functionz.ScriptedModel):
    """One script for both builders: it says by itself that a request needs code, and that nothing fits.

    The pipeline asks those things first, where the agent does not. A `pick` becomes the agent's call.
    """

    async def respond(self, request, emit):
        upcoming = self._replies[0] if self._replies else self.default
        picking = isinstance(upcoming, dict) and "call" in upcoming
        if '"chat"' in request.messages[0]["content"] and upcoming != "chat":
            self._replies.appendleft("code")
        elif "anyOf" in str(request.schema) and not picking:
            self._replies.appendleft({"call": {"function": "none"}})
        elif request.tools and picking:
            call = (self._replies.popleft() if self._replies else upcoming)["call"]
            given = ", ".join(
                f"{key}={value!r}" for key, value in call["arguments"].items() if value is not None
            )
            self._replies.appendleft(block("", f"{call['function']}({given})"))
        return await super().respond(request, emit)


@pytest.fixture
def model(builder, home, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_BUILDER", builder)
    monkeypatch.setenv("FUNCTIONZ_MATCHING", "trusting")
    return EitherModel()


@pytest.fixture
def solved(fz, model):
    """The library after one request."""
    model.add(GOOD)
    return fz.ask(REQUEST)


@pytest.fixture
def site():
    class Echo(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(self.path.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()
