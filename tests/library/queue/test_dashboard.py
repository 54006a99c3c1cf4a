import io

import pytest

from functionz import FunctionzError
from tests.builder.replies import GOOD, REQUEST
from tests.library.queue.replies import TOTAL

pytestmark = pytest.mark.databases("postgres")


def test_rest_queues_lists_and_cancels_and_health_shows_it(fz, api, working):
    fz.add_function("double", code="def double(n: int): return 2 * n")
    assert api.get("/api/health").json["status"] == "ok"
    new = {"function": "double", "arguments": {"n": 4}, "queue": True}
    kept, dropped = (api.post("/api/runs", json=new).json["run_id"] for _ in range(2))
    assert api.get("/api/health").json == {
        "status": "degraded",
        "queue": {"waiting": 2, "running": 0, "workers": 0},
    }
    assert api.post(f"/api/runs/{dropped}/cancel").status_code == 200
    assert [run["id"] for run in api.get("/api/runs?status=queued").json] == [kept]
    assert '"status": "cancelled"' in api.get(f"/api/runs/{dropped}/events").text
    with working():
        fz.queue.get(kept).result(60)
    assert api.get(f"/api/runs/{kept}").json["result"] == 8
    assert api.get("/api/runs/%00").status_code == 404


def test_an_upload_goes_to_the_worker(api, model, working):
    model.add(TOTAL)
    form = {
        "text": "Add up the prices",
        "queue": "true",
        "file": (io.BytesIO(b"item,price\na,7\n"), "sales.csv"),
    }
    with working():
        assert api.post("/api/ask", data=form).json["answer"] == 7


def test_a_queued_run_from_outside_reads_no_file_that_it_was_not_lent(fz, api, working):
    with working():
        new = {"function": "read_text", "arguments": {"path": __file__}, "queue": True}
        run = fz.queue.get(api.post("/api/runs", json=new).json["run_id"])
        with pytest.raises(FunctionzError, match="read"):
            run.result(60)


def test_the_pages_queue_follow_and_cancel(fz, api, model, working):
    assert "On a worker" in api.get("/dashboard/ask").text
    kept, dropped = (
        api.post("/dashboard/ask", data={"text": REQUEST, "_queue": "on"}).location for _ in range(2)
    )
    page = api.get(dropped).text
    assert (
        "Queued" in page and ">Cancel<" in page and "Queued" in api.get("/dashboard/runs?status=queued").text
    )
    api.post(dropped.replace("/ask/", "/runs/") + "/cancel")
    assert (
        "Cancelled." in api.get(dropped).text
        and "Cancelled" in api.get(dropped.replace("/ask/", "/runs/")).text
    )
    model.add(GOOD)
    with working():
        fz.queue.get(kept.rpartition("/")[2]).result(60)
    assert "99.5" in api.get(kept).text
    assert "On a worker" in api.get("/dashboard/function/celsius_to_fahrenheit").text


def test_the_run_form_sends_its_file_to_the_worker(fz, api, working):
    fz.add_function("size", code="def size(path: str): return len(open(path).read())")
    form = {"_file.path": (io.BytesIO(b"abc"), "a.txt"), "_queue": "on"}
    page = api.post("/dashboard/function/size", data=form).location.partition("#")[0]
    with working():
        assert fz.queue.get(page.rpartition("=")[2]).result(60) == 3
    assert "Keep a.txt" in api.get(page).text


@pytest.mark.databases("sqlite")
def test_on_sqlite_no_worker_is_offered(api):
    assert api.get("/api/health").json == {"status": "ok", "queue": None}
    assert "On a worker" not in api.get("/dashboard/ask").text
    assert "needs PostgreSQL" in api.post("/api/ask", json={"text": REQUEST, "queue": True}).json["error"]


def test_a_queued_run_belongs_to_its_token_and_its_conversation(fz, api, model, working, cli, tmp_path):
    (tmp_path / "parrot.yml").write_text("type: simple\nsystemPrompt: Repeat.\nmemory: {enabled: true}\n")
    cli("add", "parrot.yml")
    model.default = lambda request: "+".join(m["content"] for m in request.messages if m["role"] == "user")
    token = {"Authorization": f"Bearer {cli('token', 'add', 'till', '--run', 'parrot').out.strip()}"}

    def tell(text, conversation, headers):
        new = {"function": "parrot", "arguments": {"input": text}, "queue": True}
        started = api.post("/api/runs", json=new, headers={"X-Conversation": conversation, **headers})
        fz.queue.get(started.json["run_id"]).result(60)
        return api.get(started.location, headers=headers).json["result"]

    with working():
        said = [tell("a", "x", {}), tell("b", "y", {}), tell("c", "x", token), tell("d", "x", {})]
    assert said == ["a", "b", "c", "a+d"]
