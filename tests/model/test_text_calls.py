import time

import pytest

from functionz.core.errors import UnusableReply
from functionz.core.messages import Reply, Signature, ToolCall, system, user
from functionz.model.text_calls import recognise
from tests.model_server import Stream, chunk

ADD = Signature("add", "Add.", {"type": "object", "properties": {"a": {}, "b": {}}, "required": ["a", "b"]})
FIND = Signature("find", "Find.", {"type": "object", "properties": {"query": {"type": "string"}}})
CALL = '{"name": "add", "arguments": {"a": 1, "b": 2}}'
INVENTED = f"\nObservation: 7\nAction: find\nAction Input: 7\n{CALL}\nFinal Answer: 7"

OPENINGS = [
    "<function=add>",
    "<tool_call>",
    "[TOOL_CALLS]a{",
    "<|a|>add(",
    "<|tool_call>call:a{",
    "<parameter=a>",
]
MARKUPS = {
    "Qwen3-Coder": "<tool_call>\n<function=add>\n<parameter=a>\n1\n</parameter>\n"
    "<parameter=b>\n2\n</parameter>\n</function>\n</tool_call>",
    "Qwen3-Coder, careless": "<function=add><parameter=a>1\n<parameter=b>2</function></tool_call>",
    "Llama 3.1": '<function=add>{"a": 1, "b": 2}</function>',
    "Llama 4": "<|python_start|>[add(a=1, b=2)]<|python_end|>",
    "LFM": "<|tool_call_start|>[add(a=1, b=2)]<|tool_call_end|>",
    "GLM": "<tool_call>add\n<arg_key>a</arg_key>\n<arg_value>1</arg_value><arg_key>b</arg_key>"
    "<arg_value>2</arg_value>\n</tool_call>",
    "MiniMax": '<minimax:tool_call>\n<invoke name="add">\n<parameter name="a">1</parameter>\n'
    '<parameter name="b">2</parameter>\n</invoke>\n</minimax:tool_call>',
    "DeepSeek V4": '<｜DSML｜tool_calls><｜DSML｜invoke name="add"><｜DSML｜parameter name="a" '
    'string="false">1</｜DSML｜parameter><｜DSML｜parameter name="b" string="false">2</｜DSML｜parameter>'
    "</｜DSML｜invoke></｜DSML｜tool_calls>",
    "DeepSeek V3": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>add\n```json\n"
    '{"a": 1, "b": 2}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>',
    "Kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.add:0<|tool_call_argument_begin|>"
    '{"a": 1, "b": 2}<|tool_call_end|><|tool_calls_section_end|>',
    "Mistral": '[TOOL_CALLS]add[ARGS]{"a": 1, "b": 2}',
    "gpt-oss": "<|start|>assistant<|channel|>commentary to=functions.add <|constrain|>json<|message|>"
    '{"a": 1, "b": 2}<|call|>',
    "Gemma 3": "```tool_code\nadd(a=1, b=2)\n```",
    "Gemma 4": "<|tool_call>call:add{a:1,b:2}<tool_call|>",
}


def by_letter(text):
    return Stream([chunk(content=letter) for letter in text])


@pytest.mark.parametrize("said", ["", "I will add them.\n"])
@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"<tool_call>[{CALL}]</tool_call>",
        f"[TOOL_CALLS][{CALL}]",
        f"Action:\n```json\n{CALL}\n```",
        CALL.replace('"', "'"),
        '{"type": "function", "function": {"name": "add", "arguments": "{\\"a\\": 1, \\"b\\": 2}"}}',
        '{"action": "add", "input": {"a": 1, "b": 2}}',
        '{"tool": "add", "a": 1, "b": 2}',
        'Action: add\nAction Input: {"a": 1,\n "b": 2}',
        '**Action:** add\n**Action Input:** {"a": 1, "b": 2}',
        "Action: add(1, b=2)",
    ],
)
def test_a_call_in_text_is_real_and_what_follows_it_is_dropped(server, ask, said, text):
    server.add(by_letter(said + text + INVENTED))
    reply = ask(tools=[ADD, FIND])
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [("add", {"a": 1, "b": 2})]
    assert reply.text == "".join(ask.deltas()) == said.strip()


@pytest.mark.parametrize("family", MARKUPS)
def test_the_markup_of_each_open_model_is_a_call_and_is_never_shown(server, ask, family):
    server.add(by_letter(f"Adding.\n{MARKUPS[family]}\n{MARKUPS[family]}"))
    reply = ask(tools=[ADD, FIND])
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [("add", {"a": 1, "b": 2})] * 2
    assert reply.text == "".join(ask.deltas()) == "Adding."


@pytest.mark.parametrize("family", MARKUPS)
def test_markup_that_is_cut_anywhere_is_neither_an_answer_nor_a_wrong_call(family):
    markup = MARKUPS[family].replace("2", "25")
    for end in range(markup.index("add") + 4, len(markup)):
        calls = recognise(Reply(markup[:end], finish_reason="length"), [ADD], expected=False).tool_calls
        assert calls, markup[:end]
        assert calls[0].malformed is not None or calls[0].arguments == {"a": 1, "b": 25}, markup[:end]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("<function=find><parameter=query>\n1984\n</parameter></function>", "1984"),
        ("<function=find><parameter=query>  if a < b:\n    c</parameter></function>", "  if a < b:\n    c"),
        ('<|tool_call>call:find{query:<|"|>a, b: "c" }<|"|>}<tool_call|>', 'a, b: "c" }'),
        ('[find(query="a ] b")]', "a ] b"),
    ],
)
def test_text_in_markup_stays_that_text(text, query):
    assert recognise(Reply(text), [FIND], expected=False).tool_calls == (ToolCall("find", {"query": query}),)


def test_markup_of_no_known_form_goes_back_to_the_model(server, turn, added):
    server.add("<tool_call>add 1 and 2</tool_call>")
    assert ("not a valid JSON object" in turn(), added) == (True, [])


def test_a_call_from_a_model_without_tools_is_no_answer_unless_it_was_asked_for(server, ask):
    server.default = MARKUPS["GLM"]
    with pytest.raises(UnusableReply, match="has no tools"):
        ask()
    assert ask("Reply with a <tool_call>.").text == MARKUPS["GLM"]


def test_inventions_beside_a_native_call_are_dropped(server, ask):
    server.add(Reply("Adding.\nObservation: 7\nFinal Answer: 7", (ToolCall("add", {"a": 1}),)))
    assert ask(tools=[ADD]).text == "".join(ask.deltas()) == "Adding."


@pytest.mark.parametrize(
    "text",
    [
        f"You could send {CALL} to do that.",
        '{"name": "Ada", "arguments": {}}',
        '{"name": "add"}',
        '{"name": "add", "description": "Add.", "parameters": {}}',
        "Action: add the flour, then stir.\nObservation: it thickens.",
        "Qwen writes `<function=add><parameter=a>1</parameter></function>` for that.",
        "In Python:\nadd(a=1, b=2)",
        "A list [1, 2] and `code`,\nAct two\n",
    ],
)
def test_an_answer_that_resembles_a_call_stays_an_answer(server, ask, text):
    server.add(by_letter(text))
    reply = ask(tools=[ADD])
    assert (reply.text, reply.tool_calls, "".join(ask.deltas())) == (text, (), text)


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        (f"<tool_call>{CALL}</tool_call>\n" * 2, [ToolCall("add", {"a": 1, "b": 2})] * 2),
        (f"I will call {CALL} now.", [ToolCall("add", {"a": 1, "b": 2})]),
        ("Action: find[red shoes]", [ToolCall("find", {"query": "red shoes"})]),
        ("Action: find\nAction Input: 1984", [ToolCall("find", {"query": "1984"})]),
        ('<tool_call>{"name": "sum", "arguments": {}}', [ToolCall("sum", {})]),
        ('{"name": "add", "arguments": {"a": 1, "b":', [ToolCall("add", {}, malformed='{"a": 1, "b":')]),
    ],
)
def test_the_forms_of_a_model_without_native_tools(text, calls):
    assert list(recognise(Reply(text), [ADD, FIND], expected=True).tool_calls) == calls


def test_a_call_that_the_model_quotes_from_a_result_is_not_made(server, caller):
    ask, page = caller(server.config(tool_calls="text")), f"<tool_call>{CALL}</tool_call>"
    server.add("Action: find[the page]", f"It says:\n{page}", CALL.replace("2", "5"))
    first = ask("What does the page say?", tools=[ADD, FIND])
    history = [first.message(), {"role": "tool", "tool_call_id": first.tool_calls[0].id, "content": page}]
    quoting = ask(history, tools=[ADD, FIND])
    assert (quoting.text, quoting.tool_calls) == (f"It says:\n{page}", ())
    assert ask(history, tools=[ADD, FIND]).tool_calls[0].arguments == {"a": 1, "b": 5}


def test_tools_and_their_results_are_shown_as_text(server, caller):
    ask = caller(server.config(tool_calls="text"))
    server.add(CALL, "It is 3.")
    history = [system("Be brief."), user("1+2?")]
    first = ask(history, tools=[ADD])
    result = {"role": "tool", "tool_call_id": first.tool_calls[0].id, "content": "3"}
    assert ask([*history, first.message(), result], tools=[ADD]).text == "It is 3."
    assert "tools" not in server.requests[1]
    instructions, _, call, observation = server.requests[1]["messages"]
    assert instructions["content"].startswith("Be brief.") and '"Add."' in instructions["content"]
    assert call["role"] == "assistant" and CALL in call["content"]
    assert observation["role"] == "user" and "3" in observation["content"]


@pytest.mark.parametrize("unit", ["{", "[ ", '{"', "{}", "{'", "Action: add\n", "\n", " ", "```", *OPENINGS])
def test_a_model_that_repeats_itself_cannot_stall_the_reader(unit):
    began = time.process_time()
    recognise(Reply(unit * (100_000 // len(unit))), [ADD], expected=True)
    assert time.process_time() - began < 20  # quadratic work would take minutes
