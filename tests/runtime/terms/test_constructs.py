import asyncio
import threading

import pytest

from functionz import (
    AsyncPar,
    Compose,
    Context,
    Dataset,
    Expression,
    Fst,
    FunctionzError,
    Guard,
    Identity,
    Lam,
    Loop,
    Map,
    Memory,
    Pair,
    Par,
    Route,
    SharedMemory,
    Snd,
    Tool,
)
from functionz.core.errors import BudgetSpent, ConfigError, InputError, InvalidArguments, ModelError, TimedOut
from functionz.core.run import Budget
from functionz.core.term import Args
from functionz.terms import Rejected, StepLimit, lambda_text

succ = Tool("succ", lambda n: n + 1)
double = Tool("double", lambda n: n * 2)


async def forever(x):
    await asyncio.Event().wait()


def system_message(request):
    return request.messages[0]["content"]


def test_a_chain_runs_in_order_and_takes_plain_functions(ctx):
    assert (int >> succ >> double >> str)("3", ctx) == "8"


def test_a_long_chain_stays_shallow(ctx):
    chain = Identity()
    for _ in range(300):
        chain >>= Identity()
    assert chain(7, ctx) == 7
    assert max(event.depth for event in ctx.trace) == 1


def test_the_trace_nests_and_holds_the_step_that_failed(ctx, capsys):
    with pytest.raises(ZeroDivisionError) as caught:
        (succ >> Pair(Identity(), Tool("invert", lambda n: 1 / n)))(-1, ctx)
    assert isinstance(caught.value, FunctionzError)
    ctx.print_trace()
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].startswith("  succ(-1) → 0")
    assert lines[-1].startswith("    invert(0) ✗ invert raised ZeroDivisionError")


def test_a_tool_lets_its_own_exception_class_through(ctx):
    class OutOfStock(Exception):
        pass

    def order(item):
        raise OutOfStock(item)

    with pytest.raises(OutOfStock):
        Tool("order", order)("tea", ctx)


def test_a_tool_of_one_parameter_gets_its_input_whole_and_one_of_several_gets_it_spread(ctx):
    assert Tool("same", lambda x: x)({"x": 1}, ctx) == {"x": 1}
    assert Tool("same", lambda x: x)((1, 2), ctx) == (1, 2)
    assert (Pair(succ, double) >> Tool("minus", lambda a, b: a - b))(10, ctx) == -9
    assert Tool("minus", lambda a, b: a - b)({"b": 1, "a": 5}, ctx) == 4
    with pytest.raises(InvalidArguments, match="minus cannot take"):
        Tool("minus", lambda a, b: a - b)(1, ctx)


def test_a_model_sees_a_tools_real_signature_and_may_name_positional_arguments(ctx):
    def scale(value: float, /, by: int = 2) -> float:
        """Scale a value."""
        return value * by

    tool = Tool("times", scale)
    signature = tool.signature()
    assert (signature.name, signature.description, signature.pure) == ("times", "Scale a value.", False)
    assert signature.parameters["properties"]["by"]["type"] == "integer"
    assert tool(Args(kwargs={"value": 2, "by": 4}), ctx) == 8


def test_pairs_and_projections(ctx):
    pair = Pair(succ, double)
    assert (pair(5, ctx), (pair >> Fst())(5, ctx), (pair >> Snd())(5, ctx)) == ((6, 10), 6, 10)
    assert (abs | succ | double | str)(5, ctx) == (5, 6, 10, "5")
    with pytest.raises(InputError, match="Fst needs a pair"):
        Fst()("ab", ctx)


def test_fifty_blocking_branches_all_run_at_once(ctx):
    everyone = threading.Barrier(50, timeout=60)
    assert sorted(AsyncPar(*[lambda x: everyone.wait()] * 50)("", ctx)) == list(range(50))


def test_a_fan_out_keeps_to_its_cap_and_its_order(ctx):
    running, most = set(), []

    async def work(n):
        running.add(n)
        most.append(len(running))
        for _ in range(10 - n):
            await asyncio.sleep(0)
        running.remove(n)
        return n

    assert Map(work, max_workers=3)(list(range(10)), ctx) == tuple(range(10))
    assert max(most) == 3


def test_map_takes_lines_of_text_and_nothing_at_all(ctx):
    assert Map(str.upper)("a\n\n b \n", ctx) == ("A", "B")
    assert Map(succ)([], ctx) == ()


def test_a_failure_cancels_its_siblings_and_starts_no_more(ctx):
    started = []

    async def fail(x):
        raise ValueError("no")

    with pytest.raises(ValueError, match="no"):
        Par(forever, fail, started.append, max_workers=2)("", ctx)
    assert [event.name for event in ctx.trace if event.get("cancelled")] == ["forever"]
    assert started == []


def test_a_timeout_does_not_wait_for_a_blocked_branch(ctx):
    release = threading.Event()
    with pytest.raises(TimedOut, match=r"1 of 2 branches .* stuck"):
        Par(Identity(), Tool("stuck", lambda x: release.wait()), timeout=0.05)("", ctx)
    release.set()


def test_a_loop_runs_its_body_before_its_condition(ctx):
    assert Loop(double, lambda n: n > 0)(3, ctx) == 6
    assert Loop(succ, lambda n, step: step == 2)(0, ctx) == 3
    assert ctx.trace[0]["stopped"] == "condition"


def test_a_loop_at_its_limit_says_so(ctx):
    assert Loop(succ, lambda n: False, max_steps=4)(0, ctx) == 4
    assert (ctx.trace[0]["stopped"], ctx.trace[0]["steps"]) == ("limit", 4)
    assert "limit of 4 steps" in next(event["message"] for event in ctx.trace if event.kind == "notice")
    with pytest.raises(StepLimit) as caught:
        Loop(succ, lambda n: False, max_steps=4, on_limit="error")(0, ctx)
    assert caught.value.context["last"] == 4


def test_ten_thousand_steps_do_not_deepen_the_stack(fz):
    async def step(n):
        return n + 1

    assert Loop(step, max_steps=10_000)(0, Context(fz, log=False, trace=False)) == 10_000


def test_a_loop_that_never_waits_still_obeys_a_time_budget(fz):
    with pytest.raises(BudgetSpent):
        Loop(Identity(), max_steps=10**9)(0, Context(fz, log=False, trace=False, budget=Budget(seconds=0.05)))


def test_terminate_is_the_base_case_of_a_react_loop(ctx, model):
    model.add("1 + 2", "everything_get_sum", "It is 3.", "terminate")
    think = Lam("SeeCoderManus", prompt="你是 SeeCoderManus...", temperature=0.7)
    tools = Route(
        think, {"everything_get_sum": Tool("sum", lambda x: "3"), "terminate": Tool("terminate", lambda x: x)}
    )
    agent = Memory(Loop(think >> tools, max_steps=20), store={"redis": True})
    assert agent("Add 1 and 2.", ctx) == "It is 3."


def test_a_guard_tells_the_model_what_was_wrong_and_leaves_the_input_alone(ctx, model):
    model.add("short", "long enough now")
    assert Guard(Lam("write", "Write."), lambda x: len(x) > 10, retry=1)("topic", ctx) == "long enough now"
    first, second = model.requests
    assert system_message(first) == "Write."
    assert "short" in system_message(second) and "len(x) > 10" in system_message(second)
    assert second.messages[-1] == first.messages[-1]


def no_total(text):
    raise ValueError("no total")


@pytest.mark.parametrize("validator", [lambda x: (False, "no total"), lambda x: "No: no total", no_total])
def test_a_validator_may_give_its_reason(ctx, validator):
    with pytest.raises(Rejected, match="no total"):
        Guard(Identity(), validator)("text", ctx)


@pytest.mark.parametrize(("on_fail", "expected"), [("empty", ""), ("last", "try 3"), (str.upper, "TRY 3")])
def test_a_guard_falls_back_after_one_try_and_its_retries(ctx, model, on_fail, expected):
    model.add("try 1", "try 2", "try 3")
    assert Guard(Lam("write"), lambda x: False, retry=2, on_fail=on_fail)("", ctx) == expected


def test_a_guard_retries_long_text_and_then_cuts_it(ctx, model):
    model.add("x" * 30, "y" * 20)
    assert Guard(Lam("write"), retry=1, max_length=5)("", ctx) == "yyyyy"
    assert "the limit is 5" in system_message(model.requests[1])


def test_a_judge_that_cannot_be_reached_is_not_an_objection(ctx):
    with pytest.raises(ModelError):
        Guard(Identity(), Lam("judge"), on_fail="last")("text", ctx)


def test_memory_is_shown_to_models_but_not_mixed_into_the_input(ctx, model):
    model.add("one", "two")
    agent = Memory(Tool("size", len) >> Lam("chat", "Chat."), {"city": "杭州"})
    agent.remember("name", "Alice")
    agent("four", ctx)
    agent.forget("name")
    agent("four", ctx)
    first, second = model.requests
    assert first.messages[-1]["content"] == "4"
    assert "name: Alice" in system_message(first)
    assert "杭州" in system_message(second) and "Alice" not in system_message(second)


def test_a_conversation_comes_back_as_history(ctx, model):
    class Kept(list):
        async def recall(self, ctx):
            return self

        async def keep(self, ctx, asked, answered):
            self += [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]

    model.add("Hello.", "Alice.")
    agent = Memory(Lam("chat"), conversation=Kept())
    agent("I am Alice.", ctx)
    agent("Who am I?", ctx)
    assert [message["content"] for message in model.requests[1].messages] == [
        "I am Alice.",
        "Hello.",
        "Who am I?",
    ]


def test_agents_see_what_others_wrote_to_a_shared_memory(ctx, model):
    model.add("the plan", "done")
    shared = SharedMemory()
    (shared.wrap(Lam("plan"), key="plan") >> shared.wrap(Lam("work")))("task", ctx)
    assert shared.read("plan") == "the plan"
    assert "plan: the plan" in system_message(model.requests[1])


def test_a_dataset_becomes_a_few_shot_lam(ctx, model):
    model.add("42")
    assert Dataset([(0, 1), ("7", "8")], "Add one.").to_lam("SUCC")(41, ctx) == "42"
    prompt = system_message(model.requests[0])
    assert "Add one." in prompt and "Input: 7\nOutput: 8" in prompt


@pytest.mark.parametrize(
    "make",
    [
        lambda: Compose(succ, 3),
        lambda: succ >> Fst,
        lambda: Par(),
        lambda: Par(succ, max_workers=0),
        lambda: Par(succ, timeout=float("nan")),
        lambda: Loop(succ, max_steps=-1),
        lambda: Loop(succ, max_steps="3"),
        lambda: Guard(succ, bool, on_fail="ignore"),
        lambda: Route(succ, {}),
        lambda: Memory(succ, ["a"]),
        lambda: Tool("name", "not a function"),
        lambda: Dataset([]),
        lambda: Dataset(["ab"]),
    ],
)
def test_a_construct_put_together_wrongly_fails_at_once(make):
    with pytest.raises(ConfigError):
        make()


def test_a_term_prints_as_a_lambda_expression():
    assert lambda_text(Guard(succ, Expression("x < 5"))) == "λx. {y = succ(x) | (λx. x < 5)(y)}"
    assert lambda_text(succ >> double) == "λx. double(succ(x))"
    assert lambda_text(Pair(succ, double) >> Fst()) == "λx. FST(PAIR(succ(x), double(x)))"
    assert (
        lambda_text(Route(Lam("kind"), {"a": succ}, double))
        == "λx. CASE kind(x) [a → succ(x), _ → double(x)]"
    )
    assert lambda_text(Loop(succ, max_steps=20)) == "λx. Y₂₀(λself. λx. (λy. self(y))(succ(x)))(x)"
