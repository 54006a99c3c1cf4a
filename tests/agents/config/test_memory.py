"""One contract for the three strategies. Redis is a real server that the tests start on their own socket."""

import shutil
import sqlite3
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import pytest

from functionz import Context, ConversationId, PeerError, StorageError, from_config
from functionz.agents.config import memory as conversations
from tests.services import need


@pytest.fixture(scope="module")
def redis_url():
    need(shutil.which("redis-server") and find_spec("redis"), "redis-server, or its client,")
    with tempfile.TemporaryDirectory() as folder:  # a socket's path has to be short
        socket = Path(folder, "redis.sock")
        command = ["redis-server", "--port", "0", "--unixsocket", socket, "--save", "", "--dir", folder]
        command += ["--rename-command", "HELLO", ""]  # as before Redis 6, and behind many proxies
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
            try:
                while not socket.exists():
                    assert server.poll() is None, "redis-server did not start"
                    time.sleep(0.02)
                yield f"unix://{socket}"
            finally:
                server.terminate()


@pytest.fixture(params=["local", "sqlite", "redis"])
def config(request, fz, model):
    """Makes the config of an agent that answers with the inputs that it remembers."""
    model.default = lambda asked: "+".join(
        item["content"] for item in asked.messages if item["role"] == "user"
    )
    where = {"url": request.getfixturevalue("redis_url")} if request.param == "redis" else {}
    identity = uuid4().hex

    def make(**memory):
        memory = {"enabled": True, "strategy": request.param, **where, **memory}
        return {"agentId": identity, "type": "simple", "systemPrompt": "a", "memory": memory}

    return make


@pytest.fixture
def clock(monkeypatch):
    now = SimpleNamespace(value=time.time())
    monkeypatch.setattr(conversations, "time", SimpleNamespace(time=lambda: now.value))
    return now


def test_earlier_exchanges_come_back_as_history(config, model):
    agent = from_config(config())
    assert [agent("你好"), agent("b")] == ["你好", "你好+b"]
    assert [message["role"] for message in model.requests[1].messages] == [
        "system",
        "user",
        "assistant",
        "user",
    ]


def test_only_the_last_exchanges_are_kept(config):
    agent = from_config(config(size=2))
    assert [agent(text) for text in "abcd"][-1] == "b+c+d"
    nothing = from_config(config(size=0))
    assert [nothing("a"), nothing("b")] == ["a", "b"]


def test_each_exchange_expires_by_itself(config, clock):
    agent = from_config(config(ttl=600))
    agent("a")
    clock.value += 400
    assert agent("b") == "a+b"
    clock.value += 400
    assert agent("c") == "b+c"


def test_a_ttl_of_zero_never_expires(config, clock):
    agent = from_config(config(ttl=0))
    agent("a")
    clock.value += 10**9
    assert agent("b") == "a+b"


def test_conversations_and_agents_are_kept_apart(config):
    agent, other = (
        from_config(config(), conversation="alice"),
        from_config({**config(), "agentId": uuid4().hex}),
    )
    agent("a")
    assert agent("b", Context(environment=[ConversationId("bob")])) == "b"
    assert other("c", Context(environment=[ConversationId("alice")])) == "c"
    assert agent("d", Context(environment=[ConversationId("alice")])) == "a+d"


def test_runs_at_the_same_time_lose_no_exchange(config):
    agent = from_config(config())
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(agent, "abcdef"))
    assert sorted(agent("g").split("+")) == list("abcdefg")


def test_a_new_agent_remembers_unless_its_memory_is_local(config):
    from_config(config())("a")
    assert from_config(config())("b") == ("b" if config()["memory"]["strategy"] == "local" else "a+b")


def test_a_stored_agent_remembers_between_runs(config, fz):
    fz.save_term("kept", from_config(config()))
    assert [fz.execute_function("kept", "a"), fz.execute_function("kept", "b")] == ["a", "a+b"]


def remembering(**memory):
    return {"type": "simple", "systemPrompt": "a", "memory": {"enabled": True, **memory}}


def test_redis_itself_drops_an_idle_conversation(redis_url, fz, model, monkeypatch):
    import redis

    monkeypatch.setenv("REDIS_URL", redis_url)
    model.add("ok")
    from_config({"agentId": "idle", **remembering(strategy="redis", ttl=500)})("a")
    with redis.Redis.from_url(redis_url, protocol=2) as client:
        assert 0 < client.ttl("functionz:memory:idle:default") <= 500


def test_a_redis_server_that_is_down_is_named_without_its_address_from_a_variable(fz, tmp_path, monkeypatch):
    need(find_spec("redis"), "The redis package")
    monkeypatch.setenv("SOCKET", str(tmp_path / "absent.sock"))
    with pytest.raises(PeerError, match=r"Redis memory failed.*\[secret\].*memory\.url"):
        from_config(remembering(strategy="redis", url="unix://${SOCKET}"))("a")


def test_two_files_with_no_id_do_not_share_a_memory(fz, model, write):
    model.default = "ok"
    for folder in ("one", "two"):
        from_config(
            write("{type: simple, prompt: a, memory: {enabled: yes, strategy: sqlite}}", f"{folder}/a.yml")
        )("x")
    assert len(model.requests[1].messages) == 2


def test_a_damaged_sqlite_file_is_named_and_left_alone(fz):
    Path("notes.db").write_text("not a database, but somebody's notes")
    with pytest.raises(StorageError, match=r"notes\.db"):
        from_config(remembering(strategy="sqlite", path="notes.db"))("a")
    assert Path("notes.db").read_text() == "not a database, but somebody's notes"


def test_a_file_that_release_0_1_0_wrote_goes_on(fz, model, clock):
    """It holds alice's 你好, two and stale, bob's b, and carol's stale. Each stale one has expired."""
    shutil.copy(Path(__file__).with_name("memory-0.1.0.db"), "old.db")
    with closing(sqlite3.connect("old.db", isolation_level=None)) as database:
        database.execute("CREATE TABLE conversations AS SELECT 'the user has one too' AS note")
        clock.value, model.default = 1.8e9, "ok"

        def shown(who):
            config = {"agentId": "old", **remembering(strategy="sqlite", path="old.db")}
            from_config(config, conversation=who)("now")
            return [message["content"] for message in model.requests[-1].messages[1:-1]]

        assert shown("alice") == ["你好", "re 你好", "two", "re two"]
        assert shown("alice") == ["你好", "re 你好", "two", "re two", "now", "ok"]
        assert shown("bob") == ["b", "re b"]
        assert "stale" not in "".join(database.iterdump())
        assert database.execute("SELECT note FROM conversations").fetchall() == [("the user has one too",)]
