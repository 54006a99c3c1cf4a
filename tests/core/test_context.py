import asyncio
import threading
from dataclasses import dataclass

import pytest

import functionz
from functionz import (
    Budget,
    BudgetSpent,
    ConfigError,
    Context,
    Decision,
    Denied,
    Lam,
    Par,
    Term,
    Tool,
    TooLarge,
    Verdict,
)
from functionz.core.blocking import block
from functionz.core.gate import Gate
from functionz.core.messages import ToolCall


@dataclass(frozen=True)
class Endless(Term):
    async def apply(self, x, ctx):
        return await ctx.call(self, x)


def test_a_step_is_placed_by_its_path_not_by_when_it_ran(fz):
    second_done = threading.Event()
    slow, quick = Tool("slow", lambda x: second_done.wait(30)), Tool("quick", lambda x: second_done.set())
    ctx = Context()
    Par(slow, quick)("x", ctx)
    assert {event.name: event.path for event in ctx.trace} == {
        "Par": "",
        "slow": "/0:slow",
        "quick": "/1:quick",
    }


def test_the_log_and_the_trace_hold_the_same_spans_a_failed_one_included(fz):
    ctx = Context()
    with pytest.raises(Exception, match="division"):
        (Tool("same", lambda x: x) >> Tool("invert", lambda x: 1 / x))(0, ctx)
    shape = [(event.name, event.kind) for event in ctx.trace]
    assert shape == [("Compose", "error"), ("same", "end"), ("invert", "error")]
    assert [(event.name, event.kind) for event in fz.host.runs.events(ctx.run_id)] == shape


def test_each_call_on_a_context_is_a_run_with_a_budget_of_its_own(fz, model):
    model.default = "ok"
    ctx = Context(budget=Budget(calls=1))
    runs = {(Lam("a")("x", ctx), ctx.run_id) for _ in range(2)}
    assert (len(runs), ctx.model_calls) == (2, 2)


def test_parallel_branches_cannot_overspend_a_budget_of_calls(fz, model):
    model.default = "ok"
    with pytest.raises(BudgetSpent):
        Par(*[Lam("a")] * 5)("x", Context(budget=Budget(calls=2)))
    assert len(model.requests) <= 2


def test_endless_nesting_is_refused_before_the_stack_runs_out(fz):
    with pytest.raises(TooLarge, match="nested more than 64"):
        Endless()(1)


def test_terms_run_on_the_users_own_loop_and_block_inside_one(fz):
    double = Tool("double", lambda x: x * 2)

    async def notebook():
        return await Context().call(double, 2), double(3)

    assert asyncio.run(notebook()) == (4, 6)


def test_blocking_on_our_own_loop_is_an_error_not_a_deadlock(fz):
    async def wrong(x):
        return functionz.Identity()(x)

    with pytest.raises(ConfigError, match=r"await ctx\.call"):
        Tool("wrong", wrong)(1)


class TestGate:
    def passes(self, gate):
        try:
            block(gate.check(ToolCall("tool", {}), lambda *_, **__: None))
        except Denied:
            return False
        return True

    def rule(self, verdict):
        return lambda call: Decision(verdict, "because")

    def test_a_child_cannot_allow_what_its_parent_denies(self):
        assert not self.passes(Gate(self.rule(Verdict.DENY)).narrowed(self.rule(Verdict.ALLOW)))

    def test_a_childs_confirm_does_not_answer_for_its_parent(self):
        assert not self.passes(Gate(self.rule(Verdict.ASK)).narrowed(lambda call: None, lambda *_: True))
        assert self.passes(Gate(confirm=lambda *_: True).narrowed(self.rule(Verdict.ASK)))

    def test_nobody_is_asked_about_a_call_that_is_denied_anyway(self):
        asked = []
        gate = Gate(self.rule(Verdict.ASK), lambda *_: not asked.append(1)).narrowed(self.rule(Verdict.DENY))
        assert (self.passes(gate), asked) == (False, [])
