"""Real worker processes, which are killed, frozen and drained, and whose database is restarted."""

import signal
import threading
import time
from collections import Counter

import pytest

from functionz import CannotResume, FunctionzError, Lam, Ref
from tests.builder.replies import GOOD, REQUEST, own
from tests.library.queue.crew import until

pytestmark = pytest.mark.databases("postgres")

HASTY = {"FUNCTIONZ_TAKEOVER_SECONDS": "2"}
RESULT = "three(two(one(x)))"


@pytest.fixture
def midway(fz, agent, steps):
    """Queues a run, and returns once its second model call is in flight."""

    def begin():
        steps.held.add("two")
        run = fz.queue.run("agent", "x")
        until(lambda: steps.counts["two"])
        steps.held.clear()
        return run

    return begin


def test_a_killed_workers_runs_are_taken_over_and_no_finished_step_is_repeated(fz, crew, steps, tmp_path):
    ledger = tmp_path / "ledger.txt"
    code = f"def pay(who):\n    with open({str(ledger)!r}, 'a') as file: file.write('paid ')\n    return who"
    fz.add_function("pay", code=code, grants=f"write:{tmp_path}")
    fz.save_term("agent", Lam("one", "one") >> Ref("pay") >> Lam("two", "two"))
    steps.held.add("two")
    first = crew.start(**HASTY)
    runs = [fz.queue.run("agent", x) for x in "abc"]
    until(lambda: steps.counts["two"] == 3)
    first.kill()
    steps.held.clear()
    crew.start(**HASTY)
    assert [run.result(90) for run in runs] == [f"two(one({x}))" for x in "abc"]
    assert (steps.counts, ledger.read_text()) == ({"one": 3, "two": 6}, "paid " * 3)
    assert [run.status for run in runs] == ["ok"] * 3


@pytest.mark.slow
def test_with_no_setting_a_takeover_takes_under_a_minute(crew, midway):
    first = crew.start()
    run = midway()
    crew.start()
    first.kill()
    assert run.result(60) == RESULT


@pytest.mark.slow
def test_a_worker_that_was_only_frozen_stops_and_leaves_the_run_to_the_new_one(fz, crew, steps, midway):
    first = crew.start(**HASTY)
    run = midway()
    first.send_signal(signal.SIGSTOP)
    third = steps.gates["three"] = threading.Event()
    crew.start(**HASTY)
    until(lambda: steps.counts["three"])
    steps.released.set()
    first.send_signal(signal.SIGCONT)
    until(lambda: "Another process has resumed" in crew.said(first))
    assert run.status == "running"
    third.set()
    assert (run.result(90), steps.counts) == (RESULT, {"one": 1, "two": 2, "three": 1})


@pytest.mark.slow
def test_a_side_effect_that_was_in_flight_waits_for_the_users_word(fz, crew, tmp_path):
    begun = tmp_path / "begun"
    code = f"def pay():\n    import time\n    open({str(begun)!r}, 'a').close()\n    time.sleep(25)"
    fz.add_function("pay", code=code, grants=f"write:{tmp_path}")
    first, run = crew.start("--grace", 0), fz.queue.run("pay")
    until(begun.exists)
    first.terminate()
    assert first.wait(60) == 0 and run.status == "queued"
    crew.start("--until-empty")
    with pytest.raises(CannotResume, match="--rerun") as raised:
        run.result(90)
    assert run.status == "failed"
    assert fz.resume(run.id, results={raised.value.context["steps"][0]: "done"}) == run.result() == "done"


@pytest.mark.slow
def test_sigterm_finishes_what_is_in_hand_however_long_and_takes_no_more(fz, crew, steps, midway):
    worker = crew.start(**HASTY)
    run = midway()
    worker.terminate()
    until(lambda: "Draining" in crew.said())
    later = fz.queue.run("agent", "y")
    time.sleep(2.5)
    until(lambda: fz.queue.jobs.abandoned(2) == [], 5)  # it still beats
    steps.released.set()
    assert (worker.wait(60), run.result(), later.status) == (0, RESULT, "queued")
    assert steps.counts == {"one": 1, "two": 1, "three": 1}
    assert fz.queue.state().workers == 0


@pytest.mark.slow
@pytest.mark.parametrize("crash", [True, False])
def test_a_database_restart_under_load_loses_no_run_and_repeats_no_step(
    fz, crew, agent, steps, postgres, api, crash
):
    crew.start(count=2, FUNCTIONZ_TAKEOVER_SECONDS="9")
    runs = [fz.queue.run("agent", str(n)) for n in range(40)]
    until(lambda: steps.counts["three"] >= 8)
    steps.held.add("two")
    waiting = steps.counts["two"]
    until(lambda: steps.counts["two"] > waiting)
    postgres.stop(crash=crash)
    try:
        assert api.get("/api/health").status_code == 503
        steps.released.set()  # these replies arrive with nowhere to be stored
        time.sleep(1)
    finally:
        postgres.start()
    assert [run.result(90) for run in runs] == [f"three(two(one({n})))" for n in range(40)]
    assert set(Counter(steps.asked).values()) == {1}
    assert fz.queue.run("agent", "x").result(60) == RESULT
    until(lambda: {run.status for run in runs} == {"ok"})
    until(lambda: fz.queue.state().workers == 2)


def test_two_workers_asked_to_build_the_same_thing_leave_one_function(fz, crew, server):
    both = threading.Barrier(2, timeout=90)

    def together(reply):
        return lambda _: (both.wait(), reply)[1]

    server.add(*map(together, [GOOD, GOOD]))
    crew.start("-c", 1, count=2)
    answers = [run.result(90) for run in [fz.queue.ask(REQUEST), fz.queue.ask(REQUEST)]]
    assert sorted((answer.outcome, answer.value) for answer in answers) == [("built", 99.5), ("reused", 99.5)]
    assert own(fz) == ["celsius_to_fahrenheit"]


@pytest.mark.slow
def test_a_run_that_keeps_losing_its_worker_is_given_up(fz, crew, agent, steps):
    run = fz.queue.run("agent", "x")
    for _ in range(5):
        with fz.host.database.write() as connection:  # fetched by a worker that is no more
            connection.exec_driver_sql("SELECT procrastinate_fetch_job_v2(NULL, NULL)")
        (job,) = until(lambda: fz.queue.jobs.abandoned(1))
        assert fz.queue.jobs.put_back(job, setback=True) and not fz.queue.jobs.put_back(job, setback=True)
    crew.start("--until-empty")
    with pytest.raises(FunctionzError, match="given up: 5 times"):
        run.result(90)
    assert (run.status, steps.asked) == ("failed", [])


def test_a_job_that_was_fetched_but_never_arrived_is_put_back(fz, working, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_TAKEOVER_SECONDS", "1")
    fz.add_function("one", code="def one(): return 1")
    run = fz.queue.run("one")
    with fz.host.database.write() as connection:  # so that the worker does not really fetch it
        connection.exec_driver_sql("UPDATE procrastinate_jobs SET scheduled_at = now() + '1 day'")
    with working():
        until(lambda: fz.queue.state().workers)
        with fz.host.database.write() as connection:
            connection.exec_driver_sql("UPDATE procrastinate_jobs SET status = 'doing', worker_id = 1")
        assert run.result(60) == 1
