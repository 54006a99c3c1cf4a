import datetime
import difflib
import json
from dataclasses import is_dataclass
from importlib import import_module

import pytest

from functionz import (
    Channel,
    GroupChat,
    Guard,
    Handoff,
    Identity,
    If,
    Lam,
    Loop,
    Memory,
    Pair,
    Par,
    Receive,
    Route,
    Send,
    SharedMemory,
    Tool,
)
from functionz.core import limits
from functionz.core.errors import FunctionzError, InputError, TooLarge
from functionz.core.messages import ModelConfig
from functionz.core.term import Ref
from functionz.runtime.terms.ops import OPS
from functionz.terms import NotData, dump_term, load_term, references, rewrite


def nested(depth):
    term = Identity()
    for _ in range(depth):
        term = Loop(term, max_steps=1)
    return term


def test_the_stored_form_holds_only_what_differs_from_the_defaults():
    assert json.loads(dump_term(Lam("a", "One.\nTwo.") >> Loop("b", max_steps=3))) == {
        "op": "compose/1",
        "steps": [
            {"op": "lam/1", "name": "a", "prompt": {"$": "lines", "v": ["One.", "Two."]}},
            {"op": "loop/1", "body": {"op": "ref/1", "name": "b"}, "max_steps": 3},
        ],
    }


def test_changing_a_line_of_a_prompt_changes_one_line():
    old, new = (dump_term(Lam("a", f"你好\n{word}\nBye")).splitlines() for word in ("red", "blue"))
    assert [line.split() for line in difflib.ndiff(old, new) if line[0] in "+-"] == [
        ["-", '"red",'],
        ["+", '"blue",'],
    ]
    assert "你好" in "".join(old)


def test_every_kind_of_field_survives():
    store = {"op": "ref/1", "$": [1, (2, {3})], 4: datetime.date(2020, 1, 2), "odd": "\ud800\x00\r\n"}
    lam = Lam("a", model=ModelConfig("openai/m", api_key="${KEY}", extra_body={"op": 1}), stop=("\n",))
    cases = Route("pick", {"op": lam, 1: If("yes", "then")}, Handoff("who", {"x": "y"}))
    term = Memory(Guard(Par(cases, GroupChat([lam, "b"], 2), timeout=2), "valid", 1, "last"), store)
    assert load_term(dump_term(term).encode().decode()) == term
    assert references(term) == ("b", "pick", "then", "valid", "who", "y", "yes")


def test_shared_state_stays_shared_and_separate_state_separate(ctx):
    one, other, board = Channel("c"), Channel("c"), SharedMemory()
    term = Par(board.wrap(Receive(one)), board.wrap(Send(Identity(), one)), Send(Identity(), other))
    loaded = load_term(dump_term(term))
    first, second, third = loaded.branches
    assert first.store is second.store
    assert first.agent.channel is second.agent.channel is not third.channel
    assert loaded("hello", ctx) == ("hello",) * 3


def test_an_api_key_is_never_stored():
    with pytest.warns(UserWarning, match="api_key is not stored"):
        text = dump_term(Lam("a", model=ModelConfig("openai/m", api_key="sk-live-123")))
    assert "sk-live" not in text


def test_what_is_not_data_is_named(model):
    with pytest.raises(NotData, match=r"Compose.steps > Tool\('shout'\).fn .* <lambda>"):
        dump_term(Identity() >> Tool("shout", lambda x: x))
    with pytest.raises(NotData, match=r"Lam\('a'\).model .* ScriptedModel"):
        dump_term(Lam("a", model=model))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"op": "compose/9"}', "unknown op 'compose/9'"),
        ('{"op": "os:system"}', "unknown op"),
        ('{"op": "loop/1", "body": {"op": "fst/1"}, "max_step": 3}', "Did you mean max_steps"),
        ('{"op": "loop/1"}', "malformed.*body"),
        ('{"op": "loop/1", "body": 3}', "3 is not a term"),
        ('{"op": "ref/1", "name": 3}', "name"),
        ('{"op": "lam/1", "name": "a", "prompt": ["b"]}', "prompt"),
        ('{"op": "tool/1", "name": "a", "fn": "os.system"}', "needs a function"),
        ('{"op": "sampling/1"}', "not a stored term"),
        ("[1]", "not a stored term"),
        ("{", "malformed"),
        pytest.param("[" * 100_000, "nested more than", id="brackets"),
    ],
)
def test_a_bad_stored_term_is_refused_clearly(text, complaint):
    with pytest.raises(FunctionzError, match=complaint):
        load_term(text)


def test_nesting_is_allowed_up_to_the_limit_and_no_further(ctx):
    text = dump_term(nested(limits.TERM_DEPTH))
    assert load_term(text)(1, ctx) == 1
    with pytest.raises(TooLarge, match="nested more than 50"):
        load_term(f'{{"op": "loop/1", "body": {text}}}')
    with pytest.raises(TooLarge, match="nested more than 50"):
        dump_term(nested(5000))


def test_a_term_that_contains_itself_or_unfolds_without_end_is_refused():
    cycle = Handoff("who")
    cycle.register("me", cycle)
    doubled = Identity()
    for _ in range(40):
        doubled = Pair(doubled, doubled)
    for refused in (
        lambda: dump_term(cycle),
        lambda: rewrite(cycle, lambda term: term),
        lambda: dump_term(doubled),
    ):
        with pytest.raises(InputError):
            refused()


def test_rewriting_changes_a_copy():
    term = Route("pick", {"a": Loop("old")})
    assert rewrite(term, lambda node: Ref("new") if node == Ref("old") else node) == Route(
        "pick", {"a": Loop("new")}
    )
    assert references(term) == ("old", "pick")


@pytest.mark.parametrize("op", OPS)
def test_every_op_names_a_dataclass_where_it_is_defined(op):
    module, _, name = OPS[op].partition(":")
    kind = getattr(import_module(module), name)
    assert is_dataclass(kind) and kind.__module__ == module
