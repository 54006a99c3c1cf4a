import json
from types import SimpleNamespace

import numpy as np
import pytest

import functionz
from functionz.registry.search import choice
from tests.registry.search import tiny


@pytest.fixture
def server(serve):
    state = SimpleNamespace(texts=[], headers=[], reply=None, padding=0, fails_after=None)

    def answer(request):
        texts = json.loads(request.rfile.read(int(request.headers["Content-Length"])))["input"]
        state.headers.append(request.headers)
        if state.reply:
            return state.reply
        if state.fails_after is not None and len(state.texts) > state.fails_after:
            return 400, {}, {}
        state.texts += texts
        vectors = [np.sum([tiny.meaning_of(word) for word in text.split()], axis=0) for text in texts]
        data = [{"index": at, "embedding": [*v, *[0] * state.padding]} for at, v in enumerate(vectors)]
        return 200, {}, {"data": data[::-1]}

    state.settings = {"embedder": "tiny", "embedder_url": serve(answer) + "/v1"}
    return state


def test_each_record_is_embedded_once_until_it_changes(stocked, server):
    assert stocked.find(stocked.index(**server.settings), "car", 1) == ["rent"]
    server.texts.clear()
    stocked.add("bill", "buy an umbrella", tags=())
    stocked.archive("forecast")
    assert server.texts == []
    assert stocked.find(stocked.index(**server.settings), "rain", 1) == ["bill"]
    assert server.texts == ["rain", "bill: buy an umbrella"]


def test_going_back_to_an_embedder_costs_nothing(stocked, server, embedder):
    for settings in (server.settings, {"embedder": embedder}, server.settings):
        server.texts.clear()
        assert stocked.find(stocked.index(**settings), "cash", 1) == ["bill"]
    assert server.texts == ["cash"]


def test_a_server_may_change_its_dimensions(stocked, server):
    for server.padding in (0, 3):
        assert stocked.find(stocked.index(**server.settings), "cash", 1) == ["bill"]
    assert stocked.notices == []


def test_a_large_backlog_shows_progress_and_resumes_after_a_failure(shelf, server, monkeypatch):
    monkeypatch.setattr(choice, "_RETRY_SECONDS", 0)
    for number in range(120):
        shelf.add(f"item{number}", "car" if number == 7 else "money")
    index, server.fails_after = shelf.index(**server.settings), 50
    assert shelf.find(index, "wagen") == shelf.find(index, "wagen") == []
    assert [(event["done"], event["total"]) for event in shelf.events[:2]] == [(32, 120), (64, 120)]
    server.fails_after = None
    assert shelf.find(index, "wagen", 1) == ["item7"]
    assert len([text for text in server.texts if text != "wagen"]) == 120
    assert len(shelf.notices) == 1


@pytest.mark.databases("sqlite")
def test_a_library_that_refuses_writes_is_still_searched(stocked, server):
    with stocked.database.write() as connection:
        connection.exec_driver_sql(
            "CREATE TRIGGER no BEFORE INSERT ON embeddings BEGIN SELECT RAISE(FAIL, 'disk is full'); END"
        )
    assert stocked.find(stocked.index(**server.settings), "cash", 1) == ["bill"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((404, {}, b"Not Found"), "HTTP 404"),
        ((401, {}, {"error": {"message": "sk-private is wrong"}}), "HTTP 401"),
        ((200, {"Content-Type": "text/html"}, b"<h1>Sign in</h1>"), "holds no embeddings"),
        ((200, {}, b"{"), "holds no embeddings"),
        ((200, {}, {"data": [{"index": 0, "embedding": [1, 2]}]}), "wrong number"),
        ((200, {}, b'{"data": [{"index": 0, "embedding": [NaN, 1]}]}'), "not finite"),
    ],
)
def test_keywords_serve_when_the_endpoint_does_not(stocked, server, reply, cause):
    server.reply = reply
    index = stocked.index(**server.settings, embedder_key="sk-private")
    assert stocked.find(index, "invoice") == ["bill"]
    server.headers.clear()
    assert stocked.find(index, "invoice") == ["bill"]
    (notice,) = stocked.notices
    assert cause in notice and "sk-private" not in notice
    assert server.headers == []


def test_a_server_gets_only_the_key_that_is_meant_for_it(stocked, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-openai")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-openai")
    stocked.index(**server.settings).search("car")
    assert "-openai" not in str(server.headers[-1])
    stocked.index(**server.settings, embedder_key="own").search("car")
    assert server.headers[-1]["Authorization"] == "Bearer own"


def test_with_no_key_and_no_embeddings_route_saving_and_search_work(server, caplog):
    server.reply = (404, {}, b"Not Found")
    settings = {"FUNCTIONZ_EMBEDDER": "openai/embedder", "OPENAI_BASE_URL": server.settings["embedder_url"]}
    with functionz.Functionz(settings=settings) as fz:
        fz.add_function("fly", code="def fly():\n    'Steers a zeppelin.'\n    return 1")
        assert server.headers == []
        assert [hit.name for hit in fz.search("zeppelin")] == ["fly"]
    assert "HTTP 404" in caplog.text


@pytest.mark.parametrize("name", ["openai/tiny", "mistral/tiny"])
def test_a_url_keeps_its_query_and_a_gateway_gets_its_whole_id(stocked, serve, name):
    paths = set()

    def answer(request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        paths.add(request.path)
        data = [{"index": at, "embedding": [1, at]} for at, _ in enumerate(body["input"])]
        return (200, {}, {"data": data}) if body["model"] == name else (404, {}, {})

    url = serve(answer) + "/d/embeddings?api-version=1"
    assert stocked.find(stocked.index(embedder=name, embedder_url=url), "cash", 1)
    assert (paths, stocked.notices) == ({"/d/embeddings?api-version=1"}, [])
