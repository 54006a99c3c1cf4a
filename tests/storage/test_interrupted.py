"""A run whose process is gone is interrupted, and no other is."""

import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

import functionz
from functionz.core.errors import Conflict
from functionz.dashboard.app import create_app
from functionz.storage import presence, tables

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")

HANGING_CHAT = """
import asyncio, functionz
from functionz.dashboard.runs.chat import Chat

class Silent:
    name = "silent"

    async def respond(self, request, emit):
        await asyncio.sleep(100)

Chat()("Hello?", functionz.Context(functionz.Functionz(model=Silent()), run_id="hanging"))
"""


@contextmanager
def hanging(fz):
    with subprocess.Popen([sys.executable, "-c", HANGING_CHAT]) as process:
        try:
            while len(fz.host.runs.events("hanging")) < 2:
                assert process.poll() is None
                time.sleep(0.05)
            yield process
        finally:
            process.kill()


def listed(cli, status):
    return [run["id"] for run in json.loads(cli("runs", "--status", status, "--json").out)]


def test_a_paused_run_is_running_and_a_killed_one_is_interrupted(fz, cli, python):
    client = create_app(library=fz, token="t" * 32).test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = "Bearer " + "t" * 32
    with hanging(fz) as process:
        process.send_signal(signal.SIGSTOP)
        with fz.host.database.write() as connection:
            connection.execute(tables.heartbeats.delete())  # however long it sleeps
        assert (listed(cli, "running"), listed(cli, "interrupted")) == (["hanging"], [])
        assert "still alive" in cli("cancel", "hanging").err
        assert "Try again" not in client.get("/dashboard/chat/hanging").text
        too_soon = client.post("/dashboard/chat/hanging", data={"text": "Still there?"})
        assert too_soon.status_code == 409 and "Still there?</textarea>" in too_soon.text

    assert (listed(cli, "running"), listed(cli, "interrupted")) == ([], ["hanging"])
    assert [run["status"] for run in client.get("/api/runs?status=interrupted").json] == ["interrupted"]
    assert client.get("/api/runs/hanging/events").text.endswith('data: {"status": "interrupted"}\n\n')
    chat, tree = (client.get(f"/dashboard/{page}/hanging").text for page in ("chat", "runs"))
    assert "Try again" in chat and "Interrupted" in chat
    assert "Interrupted" in tree and "Running" not in tree

    assert client.post("/api/runs/hanging/cancel").status_code == 200
    assert (listed(cli, "cancelled"), listed(cli, "interrupted")) == (["hanging"], [])


def test_a_run_that_an_earlier_release_left_running_is_interrupted(fz, cli):
    left = {"id": "old", "op": "code", "name": "f", "status": "running", "started": time.time()}
    with fz.host.database.write() as connection:
        connection.execute(
            tables.runs.insert(), {**left, "summary": "", "error": "", "model_calls": 0, "tokens": 0}
        )
    assert "interrupted" in cli("logs").out
    assert (cli("cancel", "old").code, fz.host.runs.get("old").status) == (0, "cancelled")
    assert cli("cancel", "old").code == 1


@pytest.mark.slow
@pytest.mark.databases("postgres")
def test_another_machine_goes_by_the_heartbeat(fz, python, tmp_path, monkeypatch):
    monkeypatch.setattr(presence, "_SILENCE_SECONDS", 2)
    elsewhere = functionz.Functionz(settings={"FUNCTIONZ_HOME": str(tmp_path / "elsewhere")})

    def becomes(status):
        deadline = time.monotonic() + 30
        while elsewhere.host.runs.get("hanging").status != status and time.monotonic() < deadline:
            time.sleep(0.1)
        return time.monotonic() < deadline

    with elsewhere, hanging(fz) as process:
        process.send_signal(signal.SIGSTOP)
        assert becomes("interrupted") and fz.host.runs.get("hanging").status == "running"
        with pytest.raises(Conflict, match="not queued"):
            fz.queue.get("hanging").cancel()
        process.send_signal(signal.SIGCONT)
        assert becomes("running")
