"""Damaged code, replies, commands and configs. Only a `FunctionzError` may come out."""

import json
import random
from contextlib import suppress

import pytest

import functionz
from functionz import Channel, Guard, If, Lam, Loop, Memory, Par, Route, Send
from functionz.agents.config.commands.rules import Risk, assess
from functionz.builder.write.queries import read_query
from functionz.builder.write.replies import Objection, read_reply
from functionz.core.errors import FunctionzError
from functionz.core.messages import Reply, Signature
from functionz.core.source.declarations import declared_in
from functionz.files.observe.observations import SeenColumn
from functionz.files.observe.watching import Needs
from functionz.files.usage import claims_in
from functionz.model.json_text import values_in
from functionz.model.text_calls import recognise
from functionz.registry.expectations.stated import against
from functionz.routines.schedule import Schedule
from functionz.runtime.terms.ops import OPS
from functionz.runtime.terms.tree import reach
from functionz.terms import dump_term, load_term
from tests.builder.replies import GOOD, REQUEST, block
from tests.fuzzing import EFFORT, damaged, only

ODD_DATA = [
    None,
    True,
    -1,
    0,
    1e308,
    10**400,
    "",
    "\x00",
    "\ud800",
    "${",
    "~nobody",
    [],
    {},
    [[]],
    [None],
    {"a": 1},
]
ODD_DATA += [{"$": "float", "v": "nan"}, {"$": "bytes", "v": "AA=="}, {"$": "dict", "v": [[1, 2]]}]


@pytest.fixture
def dice():
    return random.Random(EFFORT)


def test_commands(dice):
    samples = [
        "sudo -u a env X=1 bash -c 'ls -l \"$X\" | xargs -I{} echo {}' 2>&1 > out",
        "cat <<EOF | sh\necho $(date `id`) ${A:-b} $'\\x41\\u00e9'\nEOF",
        "for f in *.txt; do timeout 5 find . -exec wc {} \\; ; done && git -C x status",
        'A=ls; $A <(echo 1) ; eval "python -c \'import os; os.system(\\"ls\\")\'"',
    ]
    for _ in range(300 * EFFORT):
        with only((), text := damaged(dice, samples)):
            assert assess(text).risk in Risk  # judged, never run


@pytest.mark.filterwarnings("error")
def test_tool_calls_and_json_in_a_reply(dice):
    tools = [Signature("add", "", {"properties": {"a": {"type": "integer"}, "b": {}}, "required": ["a"]})]
    samples = [
        '<tool_call>{"name": "add", "arguments": {"a": 1, "b": [2, -3.5, null]}}</tool_call>',
        "Thought: sum\nAction: add\nAction Input: {'a': -1, 'b': (True, 'x'),}",
        "Action: add(1, b=-2)",
        '```json\n[{"function": {"name": "add", "arguments": "{\\"a\\": 1}"}}]\n```',
    ]
    for _ in range(1000 * EFFORT):
        with only(FunctionzError, text := damaged(dice, samples)):
            for call in recognise(Reply(text), tools, expected=dice.random() < 0.5).tool_calls:
                assert isinstance(call.name, str)
        with only(ValueError, text):  # which its callers tell the model
            assert values_in(text)


def test_stored_terms(fz, dice):
    ask = Lam("ask", "Say\nit.", functionz.ModelConfig("m", "http://localhost:1"), 0.5)
    terms = [
        Route(ask, {"a": Par(ask, "other"), "b": Loop(ask, max_steps=2)}) >> Send(ask, Channel("c")),
        If(functionz.Expression("x > 1"), Guard(ask, "len(x) > 1"), Memory(ask, {"k": (1, b"")})),
        functionz.from_config(
            {
                "type": "react",
                "systemPrompt": "Help.",
                "rag": {"enabled": True, "source": "notes"},
                "guard": {"auditLog": "audit"},
                "memory": {"enabled": True, "strategy": "sqlite", "path": "kept"},
            }
        ),
    ]
    texts = list(map(dump_term, terms))
    for _ in range(400 * EFFORT):
        nodes = []
        data = json.loads(dice.choice(texts), object_hook=lambda node: nodes.append(node) or node)  # noqa: B023
        node = dice.choice(nodes)
        node[dice.choice(list(node))] = dice.choice([*ODD_DATA, {"op": dice.choice(list(OPS))}])
        with only(FunctionzError, text := json.dumps(data)):
            term = load_term(text)  # and what adding it from an export does next
            reach(term), term.signature(), dump_term(term)


CODE = [
    GOOD,
    block(
        "import math\nK = 1.8\n\ndef _scale(c): return c * K\n"
        "def convert(c: float = 0, *, d=2):\n    return round(_scale(c) + 32, d)",
        "c, d = 37.5, 2\nprint(convert(c, d=d))",
    ),
    "<think>a</think>"
    + block("async def convert(*c: 'int', **k) -> dict:\n    return {'f': c[0] * 1.8}", "convert(*[37.5])"),
]
ODD_CALLS = [
    "-'a'",
    "{[]}",
    "date(0, 0, 0)",
    "date('x')",
    "...",
    "1j",
    "b'x'",
    "{1: {2}}",
    "()",
    "1e999",
    "0x" + "f" * 5000,
]


def test_code_in_a_reply(dice):
    for _ in range(500 * EFFORT):
        with only(Objection, text := damaged(dice, CODE)):
            written = read_reply(text)
            assert written.renamed({written.entry: "other"}).entry == "other"


def test_code_replies_through_a_whole_request(fz, model, dice):
    odd_calls = [GOOD.replace("(37.5)", f"({call})") for call in ODD_CALLS]
    built = 0
    for reply in [*odd_calls, *(damaged(dice, CODE) for _ in range(10 * EFFORT))]:
        model.default = lambda request, reply=reply: "code" if request.schema else reply
        with only(FunctionzError, reply):
            answer = fz.ask(REQUEST, effort="quick", examples=[((0,), 32)] if dice.random() < 0.3 else ())
            if answer.function:
                fz.archive_function(answer.function, force=True)
                built += 1
    assert built, "some damage is harmless, so some replies must get all the way"


def test_requests_through_a_library(fz, model, dice):
    echo = block("def echo(value):\n    return [value]", "echo(37.5)")
    samples = [
        REQUEST,
        "Sort [1, 2.5, {'a': null}] by 2024-02-30 at 25:61",
        "Take 15% of 1,200.5 and 3, 4, 5 million",
    ]
    model.default = lambda request: "code" if request.schema else echo
    for _ in range(8 * EFFORT):
        with only(FunctionzError, text := damaged(dice, samples)):
            json.dumps(fz.ask(text, effort="quick").to_dict())


@pytest.mark.filterwarnings("ignore")
def test_what_is_read_from_a_function_s_code(dice):
    samples = [
        '# /// script\n# dependencies = ["python-docx>=1,<2", "Pillow"]\n# ///\ndef f(): pass',
        'def f(path, city):\n    """Expects: tip is between 0 and 1e2\n    Expects: kind is one of a, b"""\n'
        "    rows = read_table(path)\n    return [r for r in rows if r['kind'] in ('a', city) and"
        " re.match(r'(\\d+', r['id'], re.I)]",
        "def f(path):\n    return query(f\"select sum(tip) from t where kind <> 'it''s' and \\\"a b\\\""
        " like '%{path}%'\", t=path)",
    ]
    tip = SeenColumn("tip", kind="number", filled=2, low=-1, high=5)
    for _ in range(500 * EFFORT):
        with only(FunctionzError, code := damaged(dice, samples)):
            declared_in(code)
        with suppress(SyntaxError, ValueError, UnicodeError):  # such code is never stored
            compile(code, "", "exec")
            with only((), code):
                needs = Needs(code, {"city": "Oslo"})
                needs.names, needs.tests, list(needs.seeking.patterns())
                [against(claim, tip) for _, claim in claims_in(code)]


def test_sql_in_a_small_model_s_reply(dice):
    sql = "```sql\nselect a, count(*) from t where b like '%x' or \"c d\" in (1, 2) group by 1 limit 3;\n```"
    for _ in range(200 * EFFORT):
        with only(Objection, text := damaged(dice, [sql])):
            assert read_query(text).sql()


def test_schedules(dice):
    for _ in range(300 * EFFORT):
        with only(FunctionzError, text := damaged(dice, ["*/15 7-9 L * MON-FRI", "0 0 29 2 5#3", "@daily"])):
            assert (Schedule(text, "Europe/Berlin").after(2e9) or 3e9) > 2e9
