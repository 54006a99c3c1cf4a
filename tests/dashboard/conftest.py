"""A served library. Every REST response that a test gets is checked against the OpenAPI document."""

import asyncio
import contextlib
import re
import threading
import time

import jsonschema
import pytest
from flask.testing import FlaskClient
from waitress import wasyncore
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

import functionz
from functionz.dashboard.api.messages import contract

TOKEN = "the-token"


class CheckedClient(FlaskClient):
    def open(self, *args, **kwargs):
        response = super().open(*args, **kwargs)
        request = response.request
        try:
            rule, _ = self.application.url_map.bind("localhost").match(request.path, request.method, True)
        except HTTPException:
            return response
        if rule.endpoint.startswith("functionz_api."):
            path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule.removeprefix("/api"))
            described = contract()["paths"][path][request.method.lower()]["responses"][
                str(response.status_code)
            ]
            described = contract()["components"]["responses"]["Error"] if "$ref" in described else described
            if (schema := described["content"][response.mimetype].get("schema")) is None:
                return response  # bytes
            data = response.json if response.is_json else response.text
            jsonschema.Draft202012Validator({**schema, "components": contract()["components"]}).validate(data)
        return response


@pytest.fixture
def app(fz):
    app = functionz.create_app(token=TOKEN)
    app.test_client_class = CheckedClient
    yield app
    app.extensions["functionz"].launcher.stop()


@pytest.fixture
def client(app):
    """A client that sends the token."""
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {TOKEN}"
    return client


@pytest.fixture
def address(app):
    """The app under waitress on a loopback port, with its default of four threads."""
    sockets = {}
    server = create_server(app, sockets, host="127.0.0.1", port=0, asyncore_loop_timeout=1)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    yield f"http://127.0.0.1:{server.effective_port}"
    app.extensions["functionz"].launcher.stop()
    server.task_dispatcher.shutdown()
    with contextlib.suppress(OSError):  # the loop may wake by itself, and close the trigger first
        server.trigger.pull_trigger(lambda: wasyncore.close_all(sockets))
    thread.join(10)


@pytest.fixture
def shop(fz):
    """A few functions that call and trigger each other."""
    fz.add_function(
        "discount",
        code='def discount(price: float, percent: float = 10) -> float:\n    """Take a percentage off."""\n'
        "    return price * (100 - percent) / 100\n",
        tags=["money"],
        examples=[({"price": 200}, 180)],
    )
    fz.add_function(
        "total",
        code='def total(prices: list[float]) -> float:\n    """What a basket costs."""\n'
        "    return discount(sum(prices))\n",
    )
    fz.add_function("audit", code="def audit(amount):\n    return amount > 50\n", triggers=["total"])
    return fz


@pytest.fixture
def will_build(model):
    """Scripts the model to write this function, and to call it so."""

    def script(code="def double(n: int) -> int:\n    return n * 2", call="double(21)"):
        model.add(f"```python\n{code}\n\n{call}\n```")
        model.default = f"```python\n{code}\n\n{call}\n```"

    return script


@pytest.fixture
def held():
    """`held.reply(text)` is a scripted reply that comes only after `held.set()`."""
    gate = threading.Event()

    def reply(text):
        async def later(request):
            while not gate.is_set():
                await asyncio.sleep(0.01)
            return text

        return later

    gate.reply = reply
    return gate


@pytest.fixture
def until():
    """Waits for a condition, and gives its value."""

    def wait(condition):
        deadline = time.monotonic() + 60
        while not (value := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return value

    return wait
