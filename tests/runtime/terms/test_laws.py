"""Laws that hold for every term. The examples are derived from each test's name, so every run is alike."""

import asyncio
import zlib

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from functionz import (
    Context,
    Expression,
    Fst,
    GroupChat,
    Guard,
    Identity,
    If,
    Lam,
    Loop,
    Map,
    Memory,
    Pair,
    Par,
    Route,
    Snd,
)
from functionz.terms import dump_term, load_term


def law(examples):
    health = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
    return settings(
        max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=health
    )


def larger(terms):
    return st.one_of(
        st.builds(lambda f, g: f >> g, terms, terms),
        st.builds(Pair, terms, terms),
        st.builds(lambda f, g, h: f | g | h, terms, terms, terms),
        st.builds(lambda f, g, h: Pair(f, g) >> Map(h), terms, terms, terms),
        st.builds(If, conditions, terms, terms),
        st.builds(
            lambda f, g: Route(Lam("pick", output_parser=Expression("x[-1]")), {"1": f}, g), terms, terms
        ),
        st.builds(Loop, terms, st.none() | conditions, st.integers(0, 3)),
        st.builds(Guard, terms, conditions, st.integers(0, 2), st.just("last")),
        st.builds(Memory, terms, st.dictionaries(st.text(max_size=3), st.integers(), max_size=2)),
        st.builds(GroupChat, st.lists(terms, min_size=1, max_size=2), st.integers(1, 3)),
    )


conditions = st.just(Expression("len(str(x)) % 2 == 0"))
lams = st.builds(Lam, st.sampled_from(["a", "b", "c/d"]), st.text(max_size=5))
terms = st.recursive(lams | st.just(Identity()) | st.just(Expression("[x, 1]")), larger, max_leaves=6)
inputs = st.text(max_size=5) | st.integers()


async def digest(request):
    """A reply that depends on all of the request, after a delay that does too."""
    number = zlib.crc32(repr(request.messages).encode())
    for _ in range(number % 7):
        await asyncio.sleep(0)
    return str(number)


@pytest.fixture
def run(fz, model):
    model.default = digest
    return lambda term, x: term(x, Context(fz, log=False, trace=False))


@law(30)
@given(terms, terms, terms, inputs)
def test_composition_is_associative(run, f, g, h, x):
    assert run((f >> g) >> h, x) == run(f >> (g >> h), x) == run(h, run(g, run(f, x)))


@law(30)
@given(terms, inputs)
def test_the_identity_is_neutral(run, f, x):
    assert run(Identity() >> f, x) == run(f, x) == run(f >> Identity(), x)


@law(30)
@given(terms, terms, inputs)
def test_a_projection_of_a_pair_is_that_half(run, f, g, x):
    assert (run(Pair(f, g) >> Fst(), x), run(Pair(f, g) >> Snd(), x)) == (run(f, x), run(g, x))


@law(30)
@given(terms, inputs)
def test_saving_and_loading_keep_the_hash_and_the_behaviour(fz, run, term, x):
    saved = fz.save_term("first", term)
    loaded = fz.load_term("first")
    assert loaded == term == load_term(dump_term(term))
    assert fz.save_term("second", loaded).definition.hash == saved.definition.hash
    assert run(loaded, x) == run(term, x)


@law(15)
@given(terms, terms, inputs)
def test_a_resume_at_any_point_gives_the_uninterrupted_result(fz, model, run, f, g, x):
    term = Lam("first") >> Par(f >> Lam("a"), g >> Lam("a"))
    fz.save_term("agent", term)
    model.requests.clear()
    expected, calls = run(term, x), len(model.requests)

    async def stop_at(point, ctx):
        async def reply(request):
            if len(model.requests) > point:
                task.cancel()
                await asyncio.Event().wait()
            answered.append(await digest(request))
            return answered[-1]

        model.default = reply
        task = asyncio.ensure_future(ctx.call(fz.host.resolve("agent"), x))
        await asyncio.wait([task])
        assert task.cancelled()

    for point in range(calls):
        ctx, answered = Context(fz, trace=False), []
        model.requests.clear()
        asyncio.run(stop_at(point, ctx))
        model.default = digest
        model.requests.clear()
        assert fz.resume(ctx.run_id) == expected
        assert len(answered) + len(model.requests) == calls
