import asyncio
import json
import signal
import threading
from pathlib import Path

import pytest

from functionz import (
    CannotResume,
    Channel,
    Checkpoint,
    CheckpointManager,
    Context,
    Guard,
    Identity,
    Kernel,
    Kind,
    Lam,
    Loop,
    Node,
    Par,
    Receive,
    Ref,
    Send,
    Tool,
    ToolCall,
    load_context,
    save_context,
)
from functionz.core.context import Caller
from functionz.core.errors import Denied, InputError, ModelError, NotFound, TimedOut
from tests.services import needs_posix

PAY = """
def pay(who):
    with open({ledger!r}, "a") as ledger:
        ledger.write(who + "\\n")
    return "paid " + who
"""

# The slow branch kills its process, once the other two have their results in the journal.
CRASH = """
import os, signal, time, functionz

def reply(request):
    if request.messages[0]["content"] == "slow":
        while not {"pay", "quick"} <= {event.name for event in ctx.trace if event.kind == "end"}:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGKILL)
    return request.messages[0]["content"] + " before"

fz = functionz.Functionz(model=functionz.ScriptedModel(default=reply))
ctx = functionz.Context(fz)
fz.host.resolve("agent")("go", ctx)
"""


@pytest.fixture
def ledger(fz, tmp_path):
    """The file to which the record `pay` adds a line."""
    path = tmp_path / "ledger.txt"
    path.touch()
    fz.add_function("pay", code=PAY.format(ledger=str(path)), grants=f"write:{tmp_path}")
    return path


def echo(request):
    return f"{request.messages[0]['content']}({request.messages[-1]['content']})"


def lam(name):
    return Lam(name, name)


def latest_run(fz):
    return fz.host.runs.recent(1)[0].id


def failed_run(fz, name, x="x"):
    with pytest.raises(ModelError):
        fz.execute_function(name, x)
    return latest_run(fz)


@needs_posix("SIGKILL")
def test_after_kill_9_no_finished_call_is_repeated_in_any_branch(fz, model, ledger, python, cli):
    fz.save_term("agent", lam("plan") >> Par(lam("slow"), "pay", lam("quick")))
    assert python("-c", CRASH).code == -signal.SIGKILL
    assert "interrupted" in (shown := cli("logs", "last").out) and "functionz resume" in shown
    model.add("slow after")
    done = cli("resume", latest_run(fz), "--json")
    assert json.loads(done.out)["result"] == ["slow after", "paid plan before", "quick before"]
    assert (len(model.requests), ledger.read_text()) == (1, "plan before\n")
    assert fz.host.runs.recent(1)[0].status == "ok"


@pytest.fixture
def cut_off(fz, tmp_path, ledger):
    """A run that was stopped after `pay` had written its line, and before it returned."""
    waiting = f"    import os, time\n    while not os.path.exists({str(tmp_path / 'go')!r}):\n"
    code = PAY.format(ledger=str(ledger)).replace(
        "    return", f"{waiting}        time.sleep(0.01)\n    return"
    )
    fz.add_function("pay", code=code, grants=f"write:{tmp_path}")
    fz.save_term("agent", Ref("pay") >> Identity())

    async def main():
        run = asyncio.ensure_future(Context(fz).call(fz.host.resolve("agent"), "ann"))
        while not ledger.read_text():
            await asyncio.sleep(0.01)
        run.cancel()
        await asyncio.wait([run])

    asyncio.run(main())
    Path(tmp_path, "go").touch()
    return latest_run(fz)


def test_a_side_effect_in_flight_waits_for_the_users_word(cli, cut_off, ledger):
    refused = cli("resume", cut_off)
    assert refused.code == 1 and "pay (at /" in refused.err and "--rerun" in refused.err
    assert ledger.read_text() == "ann\n"
    assert cli("resume", cut_off, "--rerun").out == "paid ann\n"
    assert cli("resume", cut_off, "--rerun").out == "paid ann\n"
    assert ledger.read_text() == "ann\nann\n"


def test_the_user_may_say_what_it_gave_instead(fz, cli, cut_off, ledger):
    with pytest.raises(InputError, match="does not wait"):
        fz.resume(cut_off, results={"/elsewhere": 1})
    assert cli("resume", cut_off, "--result", '"by hand"').out == "by hand\n"
    assert ledger.read_text() == "ann\n"


def test_a_failed_run_goes_on_with_the_versions_that_it_began_with(fz, model, cli):
    fz.add_function("mark", code="def mark(x):\n    return x + '1'\n")
    fz.save_term("agent", Ref("mark") >> Par(lam("a"), lam("b"), lam("c")) >> "both")
    fz.add_function("both", code="def both(xs):\n    return mark(' '.join(xs))\n")
    failed = cli("run", "agent", "x")
    assert f"functionz resume {latest_run(fz)}" in failed.err
    run_id = latest_run(fz)
    fz.add_function("mark", code="def mark(x):\n    return x + '2'\n")
    fz.save_term("agent", Identity())
    model.default = echo
    assert fz.resume(run_id) == "a(x1) b(x1) c(x1)1"


def test_a_failure_that_the_run_survived_is_not_tried_again(fz, model, ledger):
    code = PAY.format(ledger=str(ledger)).replace('return "paid " + who', 'raise KeyError("declined")')
    fz.add_function("pay", code=code, grants=f"write:{ledger.parent}")
    fz.save_term("agent", Kernel([Node("act", Kind.ACT, "Pay.", ["pay"])], "act"))
    model.add(ToolCall("pay", {"who": "ann"}))
    run_id = failed_run(fz, "agent")
    model.add("It was declined.")
    assert fz.resume(run_id) == "It was declined."
    assert model.requests[-1].messages == model.requests[-2].messages
    assert ledger.read_text() == "ann\n"


def test_code_that_runs_again_does_not_repeat_what_it_had_called(fz, model, ledger):
    fz.save_term("ask", lam("ask"))
    fz.add_function("outer", code="def outer(who):\n    return ask(pay(who))\n")
    ctx = Context(fz, journal=True)
    with pytest.raises(ModelError):
        fz.host.resolve("outer")("ann", ctx)
    model.add(echo)
    assert (fz.resume(ctx.run_id), ledger.read_text()) == ("ask(paid ann)", "ann\n")
    assert fz.replay(ctx.run_id).difference is None


def test_a_message_is_received_once_across_a_resume(fz, model):
    channel = Channel("c")
    sends = Send(lam("a"), channel) >> Send(lam("b"), channel)
    fz.save_term("agent", sends >> Receive(channel, lam("c")) >> Receive(channel, timeout=5))
    model.add("first", "second")
    run_id = failed_run(fz, "agent")
    model.add(echo)
    assert fz.resume(run_id) == "second"
    assert model.requests[-1].messages[-1]["content"] == "first"


def test_a_run_that_is_still_alive_stops_when_another_process_takes_it_over(fz, model, ledger):
    fz.save_term("agent", lam("who") >> "pay")

    def overtaken(request):
        assert fz.resume(latest_run(fz)) == "paid second"
        return "first"

    model.add(overtaken, "second")
    with pytest.raises(CannotResume, match="Another process"):
        fz.execute_function("agent", "x")
    assert ledger.read_text() == "second\n"
    assert fz.host.runs.recent(1)[0].status == "ok"


def test_a_resumed_run_has_no_more_rights_than_it_had(fz, model):
    fz.save_term("agent", lam("name") >> "builtin.get_all_functions_wrapper")
    ctx = Context(fz, caller=Caller("a client"))
    with pytest.raises(ModelError):
        fz.host.resolve("agent")("x", ctx)
    model.add("anything")
    with pytest.raises(Denied):
        fz.resume(ctx.run_id)


def test_a_secret_in_a_result_is_stored_encrypted_and_comes_back_whole(fz, model, stored_bytes):
    fz.host.vault.set("TOKEN", "hunter2-hunter2")
    fz.add_function("token", code="def token(x):\n    return TOKEN\n", key_dependencies=["TOKEN"])
    fz.save_term("agent", Ref("token") >> Par(Identity(), lam("a")))
    run_id = failed_run(fz, "agent")
    model.add("ok")
    assert fz.resume(run_id) == ("hunter2-hunter2", "ok")
    assert b"hunter2" not in stored_bytes()


def test_a_run_with_no_journal_is_explained_and_pruning_removes_journals(fz, cli):
    fz.add_function("one", code="def one():\n    return 1\n")
    fz.execute_function("one")
    with pytest.raises(CannotResume, match="has no journal"):
        fz.resume(latest_run(fz))
    fz.save_term("agent", Ref("one"))
    fz.execute_function("agent")
    run_id = latest_run(fz)
    assert cli("logs", "--prune", "0").code == 0
    with pytest.raises(NotFound):
        fz.resume(run_id)


@pytest.fixture
def recorded(fz, model, ledger):
    model.default = echo
    fz.save_term("agent", lam("a") >> Par("pay", lam("b")))
    fz.execute_function("agent", "x")
    model.default = None
    return latest_run(fz)


def test_a_replay_needs_no_model_and_runs_no_tool(cli, recorded, model, ledger):
    done = cli("replay", recorded)
    assert (done.code, json.loads(done.out)) == (0, ["paid a(x)", "b(a(x))"])
    assert (len(model.requests), ledger.read_text()) == (2, "a(x)\n")


@pytest.mark.parametrize(
    ("changed", "step", "what"),
    [
        (lam("a") >> Par("pay", Lam("b", "another prompt")), "/1:Par/1:b/model", "is asked something else"),
        (lam("a") >> Par("pay", lam("b")) >> lam("c"), "/2:c/model", "is not in the journal"),
        (lam("a") >> Par("pay"), "/1:Par/1:b/model", "is no longer run"),
        (lam("a") >> Par("pay", lam("b"), Identity()), "/", "ends differently"),
    ],
)
def test_a_replay_names_the_first_step_that_differs(fz, cli, recorded, changed, step, what):
    fz.save_term("agent", changed)
    done = cli("replay", recorded)
    assert done.code == 1 and f"{step}) {what}" in done.out
    assert fz.replay(recorded, as_recorded=True).difference is None


def test_a_replay_shows_both_requests_and_repeats_a_failure(fz, model):
    fz.save_term("agent", Guard(Lam("a", "Be kind.")))
    run_id = failed_run(fz, "agent")
    assert fz.replay(run_id).difference is None
    fz.save_term("agent", Guard(Lam("a", "Be brief.")))
    difference = fz.replay(run_id).difference
    assert "Be kind." in difference.recorded and "Be brief." in difference.replayed


def test_a_saved_context_goes_on_with_an_unsaved_term(fz, model):
    calls, ctx = [], Context()
    term = Tool("note", lambda x: calls.append(x) or (x, 1)) >> lam("a")
    with pytest.raises(ModelError):
        term("x", ctx)
    save_context(ctx, "state/run.json", "before lunch")
    loaded = load_context("state/run.json")
    assert [event.to_dict() for event in loaded.trace] == [event.to_dict() for event in ctx.trace]
    model.default = echo
    assert (term("x", loaded), calls, loaded.run_id) == ('a(["x", 1])', ["x"], ctx.run_id)
    assert [event.kind for event in loaded.trace] == ["end"] * 4
    assert (term("y", load_context("state/run.json")), calls) == ('a(["y", 1])', ["x", "y"])


def test_a_result_that_is_not_data_is_never_replaced_by_something_else(fz):
    term, ctx = (
        Tool("lock", lambda x: threading.Lock()) >> Tool("kind", lambda x: type(x).__name__),
        Context(),
    )
    term("x", ctx)
    with pytest.raises(CannotResume, match="lock"):
        term("x", Checkpoint.of(ctx).context())
    assert term("x", Checkpoint.of(ctx).context(rerun=True)) == "lock"


def test_a_step_that_timed_out_is_not_run_again(fz):
    starts, ctx = [], Context()

    async def stuck(x):
        starts.append(x)
        await asyncio.Event().wait()

    class Patient(Identity):
        async def apply(self, x, ctx):
            with pytest.raises(TimedOut):
                await ctx.call(Par(stuck, timeout=0.05), x)
            return await ctx.call(Tool("upper", str.upper), x)

    assert Patient()("x", ctx) == Patient()("x", Checkpoint.of(ctx).context()) == "X"
    assert starts == ["x"]


def test_a_manager_keeps_the_newest_checkpoints_and_rolls_back(fz):
    manager, ctx, calls = CheckpointManager("checkpoints", max_checkpoints=2), Context(), []

    def step(n):
        manager.save(ctx, f"before {n}")
        calls.append(n)
        return n + 1

    term = Loop(Tool("step", step, pure=True), max_steps=4)
    term(0, ctx)
    assert [item.description for item in manager.list()] == ["before 2", "before 3"]
    assert (term(0, manager.rollback()), calls[4:]) == (4, [2, 3])
    with pytest.raises(NotFound, match="has 2 checkpoints"):
        manager.rollback(2)


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": "functionz-checkpoint/9"}', '{"format": "functionz-checkpoint/1"}']
)
def test_a_file_that_is_no_checkpoint_is_refused(text):
    Path("bad.json").write_text(text)
    with pytest.raises(InputError, match="not a checkpoint"):
        load_context("bad.json")
