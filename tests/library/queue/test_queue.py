"""Queueing as a user does it. The worker runs in this process, on the scripted model."""

import json
import sys
import tempfile
import threading
from contextlib import closing
from itertools import count, islice
from pathlib import Path

import pytest

from functionz import (
    Budget,
    BudgetSpent,
    Conflict,
    Context,
    ErrorCode,
    Functionz,
    FunctionzError,
    MissingExtra,
    ModelError,
    TimedOut,
    TooLarge,
    ToolCall,
)
from functionz.builder.ask import Ask
from functionz.builder.question import Effort, Outcome, Question
from functionz.core import limits
from tests.builder.replies import GOOD, REQUEST
from tests.library.queue.crew import until
from tests.library.queue.replies import TOTAL

pytestmark = pytest.mark.databases("postgres")


def test_ask_build_and_run_wait_for_a_worker_and_print_what_they_would_have(fz, cli, model, working):
    model.add(GOOD, "Convert 20 degrees Celsius to Fahrenheit")
    with working():
        built = cli("ask", REQUEST, "--queue", "--example", "100 => 212", "--json")
        imagined = cli("build", "a cook", "-n", 1, "--effort", "quick", "--queue", "--json")
        ran = cli("run", "celsius_to_fahrenheit", "10", "--queue")
    answer = json.loads(built.out)
    assert [answer[key] for key in ("answer", "outcome", "evidence")] == [99.5, "built", "confirmed"]
    assert "Registered celsius_to_fahrenheit" in built.err
    assert [(item["outcome"], item["output"]) for item in json.loads(imagined.out)] == [("reused", 68)]
    assert ran.out == "50.0\n"
    assert json.loads(cli("runs", answer["run_id"], "--json").out)["result"] == answer


def test_a_detached_run_is_listed_and_keeps_the_version_that_it_was_queued_with(fz, cli, working):
    fz.add_function("f", code="def f(x): return x + '!'")
    detached = cli("run", "f", "nul \x00", "--detach")
    run_id = detached.out.strip()
    assert "functionz worker" in detached.err and cli("runs", run_id).out == "queued\n"
    listed = cli("runs", "--status", "queued")
    assert run_id in listed.out and "1 waiting, 0 running, 0 workers" in listed.err
    with pytest.raises(TimedOut, match="still queued"):
        fz.queue.get(run_id).result(0)
    fz.add_function("f", code="def f(x): return 'newer'")
    assert "Deleted 0 runs" in cli("logs", "--prune", "0").out
    with working():
        assert json.loads(cli("runs", run_id, "--wait", "--json").out)["result"] == "nul \x00!"


def test_an_error_comes_back_as_it_was_raised(fz, working, agent):
    fz.add_function("divide", code="def divide(a, b): return a / b")
    with working():
        with pytest.raises(ZeroDivisionError, match="divide raised"):
            fz.queue.run("divide", 1, b=0).result(60)
        with pytest.raises(BudgetSpent):
            fz.queue.submit("agent", "x", budget=Budget(calls=0)).result(60)


def test_a_run_is_cancelled_waiting_or_running_and_can_be_resumed(fz, cli, model, agent, working):
    go = threading.Event()
    model.add("first", lambda _: go.wait(60) and "late")
    waiting = fz.queue.run("agent", "never")
    assert (cli("cancel", waiting.id).code, waiting.status) == (0, "cancelled")
    with working():
        running = fz.queue.run("agent", "x")
        until(lambda: len(model.requests) == 2)
        running.cancel()
        with pytest.raises(FunctionzError) as raised:
            running.result(60)
    go.set()
    assert (raised.value.code, running.status) == (ErrorCode.CANCELLED, "cancelled")
    with pytest.raises(Conflict, match="over already"):
        running.cancel()
    assert cli("cancel", running.id).code == cli("cancel", "nope").code == 1
    model.add("second", "third")
    assert (fz.resume(running.id), len(model.requests)) == ("third", 4)


def test_a_file_travels_with_its_run(fz, cli, model, working):
    sales = Path("sales.csv")
    sales.write_text("item;price\na;1,250\nb;2,500\n")
    model.add(TOTAL)
    asked = fz.queue.ask("Add up the prices", files="sales.csv::decimal=comma")
    sales.unlink()
    with working():
        assert asked.result(60).value == 3.75
    sales.write_text("item,price\na,7\n")
    run_id = cli("run", "total_price", "./sales.csv", "--file", sales, "--detach").out.strip()
    sales.unlink()
    with working():
        assert fz.queue.get(run_id).result(60) == 7
    assert not Path(tempfile.gettempdir(), f"functionz-{run_id}").exists()


def test_what_cannot_travel_is_refused_before_anything_is_queued(fz, cli, monkeypatch):
    Path("notes.txt").write_text("four")
    assert (
        "No argument is the path"
        in cli("run", "read_text", "see notes.txt", "--file", "notes.txt", "--queue").err
    )
    assert "Cannot read absent.csv" in cli("ask", "Add up", "--file", "absent.csv", "--queue").err
    assert cli("ask", REQUEST, "--review", "--queue").code == 2
    monkeypatch.setattr(limits, "QUEUED_FILE_BYTES", 3)
    with pytest.raises(TooLarge, match="workers share"):
        fz.queue.ask("Count the words", files="notes.txt")
    assert fz.queue.state().waiting == 0 and fz.host.runs.recent() == []


def test_a_secret_in_a_queued_input_is_stored_encrypted(fz, working, stored_bytes):
    fz.add_key("token", "hunter2-hunter2")
    fz.add_function("size", code="def size(x): return len(x)")
    run = fz.queue.run("size", "hunter2-hunter2")
    assert b"hunter2" not in stored_bytes()
    with working():
        assert run.result(60) == 15


@pytest.mark.databases("sqlite", "postgres")
def test_a_resumed_ask_repeats_no_finished_model_call_though_the_library_has_grown(fz, model):
    model.add(ToolCall("run_python", {"code": "print(6 * 7)"}), ModelError("The server went away."))
    ctx = Context(fz, journal=True)
    with pytest.raises(ModelError):
        Ask()(Question(REQUEST, effort=Effort.QUICK), ctx)
    fz.add_function(
        "kelvin",
        {"description": "Convert degrees Celsius to Kelvin"},
        "def kelvin(celsius): return celsius + 273",
    )
    model.add(GOOD)
    answer = fz.resume(ctx.run_id)
    assert (answer.value, answer.outcome, len(model.requests)) == (99.5, Outcome.BUILT, 3)
    assert fz.resume(ctx.run_id) == answer


@pytest.mark.databases("sqlite")
@pytest.mark.parametrize(
    "command",
    [("ask", "x", "--queue"), ("build", "x", "--detach"), ("run", "read_text", "x", "--queue"), ("worker",)],
)
def test_on_sqlite_the_queue_says_what_is_needed(cli, command):
    done = cli(*command)
    assert done.code == 1 and "needs PostgreSQL" in done.err and "functionz copy" in done.err


def test_without_the_extra_the_install_command_is_named(fz, monkeypatch):
    monkeypatch.setitem(sys.modules, "procrastinate.schema", None)
    with pytest.raises(MissingExtra, match=r"functionz\[postgres\]"):
        fz.queue.state()
    with monkeypatch.context() as patch, pytest.raises(MissingExtra, match=r"functionz\[postgres\]"):
        patch.setitem(sys.modules, "psycopg", None)
        Functionz()


@pytest.mark.parametrize("flags", [(), ("--queue",)])
def test_a_map_gives_a_line_for_each_row_and_one_failure_stops_no_other(fz, cli, working, flags):
    fz.add_function("divide", code="def divide(a, b=1): return a / b")
    rows = '{"a": 6, "b": 3}\r\n\r\n[1, 0]\r\n{"a": \r\n5\r\n{"c": "\u2028"}'
    Path("rows.jsonl").write_bytes(rows.encode("utf-16"))
    with working():
        done = cli("map", "divide", "rows.jsonl", *flags)
    lines = [json.loads(line) for line in done.out.splitlines()]
    assert [(line["line"], line.get("result"), line.get("code")) for line in lines] == [
        (1, 2, None),
        (3, None, ErrorCode.FUNCTION_RAISED),
        (4, None, ErrorCode.INVALID_INPUT),
        (5, 5, None),
        (6, None, ErrorCode.INVALID_TOOL_ARGUMENTS),
    ]
    assert done.code == 1 and "100%" in done.err and "5 rows: 2 ok, 3 failed" in done.err
    assert fz.host.runs.get(lines[1]["run_id"]).status == "failed"


@pytest.mark.databases("sqlite")
def test_a_map_keeps_its_order_and_one_version_and_reads_only_so_far_ahead(fz):
    fz.add_function("double", code="def double(n): return 2 * n")
    endless = count()
    with closing(fz.map("double", endless, concurrency=3)) as rows:
        first = next(rows)
        fz.add_function("double", code="def double(n): return None")
        assert [row.result for row in (first, *islice(rows, 19))] == list(range(0, 40, 2))
    assert next(endless) < 1100 and fz.host.runs.recent(status="running") == []


def test_leaving_a_map_takes_its_rows_off_the_queue(fz):
    fz.add_function("double", code="def double(n): return 2 * n")
    with closing(fz.map("double", [object(), 1, 2], queue=True)) as rows:
        assert "cannot be passed" in next(rows).error.message
        assert fz.queue.state().waiting == 2
    assert [run.status for run in fz.host.runs.recent()] == ["cancelled"] * 2


def test_a_map_sends_each_file_to_the_workers(fz, cli, working):
    fz.add_function("size", code="def size(path): return len(open(path).read())")
    Path("a.txt").write_text("one")
    Path("b.txt").write_text("three")
    with working():
        assert cli("map", "size", "*.txt", "--queue", "--out", "sizes.json").code == 0
    sizes = json.loads(Path("sizes.json").read_text())
    assert sizes == [{"file": "a.txt", "result": 3}, {"file": "b.txt", "result": 5}]
