"""Tool calls as text: offered to a model that has no native ones, and recognised from any model."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from functionz.core.messages import Message, Reply, Request, Signature, ToolCall, assistant, user
from functionz.core.prompts import prompt
from functionz.model.json_text import bracketed, parse
from functionz.model.markup_calls import (
    OPENS_A_CALL,
    WRAPPING,
    Found,
    Tools,
    call_with,
    markup_calls,
    python_call,
)
from functionz.model.thinking import mentions

LABELS = ("Action", "Observation", "Final Answer")
CALL_MAY_BEGIN = re.compile(rf"[{{\[<`]|^[ \t*]*(?:{'|'.join(LABELS)})", re.MULTILINE)
"""Text from here on is held back from the stream until the whole reply shows what it is."""

_NAME_KEYS = ("name", "tool", "action", "function", "tool_name")
_ARGUMENT_KEYS = ("arguments", "args", "parameters", "input", "action_input", "tool_input")
_WRAPPING = rf"{WRAPPING}|```(?:json|tool_call|tool_code|xml)?|Action:"
_BETWEEN_CALLS = re.compile(rf"(?:[\s,;]|{_WRAPPING})*")
_LEAD_IN = re.compile(rf"(?:{_WRAPPING})\Z")
_ACTION = re.compile(r"^[ \t*]*Action[ \d*]*:[ \t*`]*([\w.-]+)[`*]*[ \t]*", re.MULTILINE)
_ACTION_INPUT = re.compile(r"\s*\**Action Input[ \d*]*:\**\s*(?:```\w*\s*)?")
_INVENTED = re.compile(r"^[ \t*]*(?:Observation|Final Answer)[ \d*]*:|<tool_response>", re.MULTILINE)
_BROKEN = re.compile(
    r"""[\[\s]*\{\s*["'](?:name|tool|action)["']\s*:\s*["']([\w.-]+)["']\s*,\s*["'](\w+)["']\s*:"""
)


def offer(request: Request) -> str:
    """The part of the system message that shows the tools."""
    lines = (
        json.dumps(
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters},
            ensure_ascii=False,
            default=dict,
        )
        for tool in request.tools
    )
    choice = prompt("text_tools_required" if request.tool_choice == "required" else "text_tools_optional")
    return prompt("text_tools", tools="\n".join(lines), choice=choice)


def history_as_text(messages: Sequence[Message]) -> list[Message]:
    """Earlier calls and their results as plain turns, which every chat template can show."""
    names: dict[str, str] = {}
    turns: list[Message] = []
    after_result = False
    for message in messages:
        if message["role"] == "tool":
            name = names.get(message.get("tool_call_id", ""), "the tool")
            result = prompt("text_tools_result", name=name, result=message.get("content") or "")
            turns.append(user(f"{turns.pop()['content']}\n{result}" if after_result else result))
        elif calls := message.get("tool_calls"):
            names.update({call["id"]: call["function"]["name"] for call in calls})
            lines = [_said(message.get("content")), *(_written(call["function"]) for call in calls)]
            turns.append(assistant("\n".join(filter(None, lines))))
        else:
            turns.append(message)
        after_result = message["role"] == "tool"
    return turns


def _said(content: Any) -> str | None:
    return "".join(part.get("text", "") for part in content) if isinstance(content, list) else content


def _written(function: Mapping[str, str]) -> str:
    name = json.dumps(function["name"], ensure_ascii=False)
    return f'<tool_call>{{"name": {name}, "arguments": {function["arguments"]}}}</tool_call>'


def recognise(
    reply: Reply, offered: Sequence[Signature], *, expected: bool, history: Sequence[Message] = ()
) -> Reply:
    """`reply` with the calls in its text made real, and whatever it made up after them dropped.

    Unless calls are `expected` as text, one counts only if it names an offered tool and is not part of a
    sentence, so that an answer which merely speaks of a call stays an answer. A call that stands
    word for word in a tool's result in `history` is data that the model quotes, and never counts.
    """
    text, tools = reply.text, {tool.name: tool for tool in offered}
    in_markup = [item for item in markup_calls(text, tools) if expected or not _is_quoted(text, item[0])]
    found = [
        *in_markup,
        *_actions(text, tools, reply.finish_reason == "length"),
        *_json_calls(text, tools, expected),
    ]
    found = sorted(found, key=lambda item: item[0]) or list(_unreadable(text, tools))
    results = [str(message.get("content")) for message in history if message["role"] == "tool"]
    found = [item for item in found if not any(text[item[0] : item[1]] in result for result in results)]
    if not found and not reply.tool_calls:
        return reply
    start = end = found[0][0] if found else len(text)
    calls: list[ToolCall] = []
    for begin, finish, more in found:
        if begin >= end:
            if not _BETWEEN_CALLS.fullmatch(text, end, begin):  # a later call rests on an invented result
                break
            calls, end = calls + more, finish
    said = _INVENTED.split(_without_lead_in(text[:start]))[0].rstrip()
    return replace(reply, text=said, tool_calls=reply.tool_calls or tuple(calls))


def is_only_a_call(reply: Reply, request: Request) -> bool:
    """Whether a model that has no tools tried to call one, in a markup that nobody asked it for."""
    opening = None if request.tools or request.schema else OPENS_A_CALL.match(reply.text.lstrip())
    return opening is not None and not mentions(request.messages, opening[0].strip("<>[]=|"))


def _is_quoted(text: str, at: int) -> bool:
    """Whether what begins here is in a span of code within a sentence."""
    line = text[max(text.rfind("\n", max(0, at - 200), at), at - 200, 0) : at]
    return line.count("`") % 2 == 1 and "```" not in line


def _unreadable(text: str, tools: Tools) -> Iterator[Found]:
    """A call in no form that we know is still not an answer. The model is told, and tries again."""
    if (opening := OPENS_A_CALL.search(text)) and text.count("```", 0, opening.start()) % 2 == 0:
        markup = text[opening.start() :].strip()
        name = next((word for word in re.findall(r"[\w-]+", markup) if word in tools), "unnamed")
        yield opening.start(), len(text.rstrip()), [ToolCall(name, {}, malformed=markup)]


def _without_lead_in(text: str) -> str:
    text = text.rstrip(" \t")
    while lead_in := _LEAD_IN.search(bare := text.rstrip(), max(0, len(bare) - 40)):
        text = bare[: lead_in.start()] + "\n"
    return text


def _json_calls(text: str, tools: Tools, expected: bool) -> Iterator[Found]:
    previous = -1
    for start, end in bracketed(text):
        before = text[max(0, start - 40) : start].rstrip(" \t")
        apart = start == 0 or not before or before.endswith(("\n", ">", "]", "```json", "Action:"))
        if not (expected or apart or (previous >= 0 and _BETWEEN_CALLS.fullmatch(text, previous, start))):
            continue
        tagged = before.rstrip().endswith("<tool_call>")
        try:
            data = parse(text[start:end])
        except ValueError:
            broken = _BROKEN.match(text, start, end)
            if broken and broken[2] in _ARGUMENT_KEYS and (tagged or broken[1] in tools):
                yield start, end, [ToolCall(broken[1], {}, malformed=text[broken.end() : end].strip())]
            continue
        items = data.get("tool_calls", data) if isinstance(data, dict) else data
        calls = [_from_json(item, tools, tagged) for item in (items if isinstance(items, list) else [items])]
        if calls and all(calls):
            yield start, (previous := end), [call for call in calls if call]


def _from_json(data: Any, tools: Tools, tagged: bool) -> ToolCall | None:
    if not isinstance(data, dict):
        return None
    if isinstance(data.get("function"), dict):
        data = data["function"]
    name = next((data[key] for key in _NAME_KEYS if isinstance(data.get(key), str)), None)
    if name is None or not (tagged or name in tools):
        return None
    key = next((key for key in _ARGUMENT_KEYS if key in data), None)
    if "description" in data and key in ("parameters", None) and not tagged:  # a tool described, not called
        return None
    if key is not None:
        return _loosely(name, data[key], tools)
    rest = {key: value for key, value in data.items() if not (key in _NAME_KEYS and value == name)}
    return ToolCall(name, rest) if tagged or "name" not in data else None


def _actions(text: str, tools: Tools, cut: bool) -> Iterator[Found]:
    """The ReAct forms: `Action: f` then `Action Input: ...`, `Action: f[...]` and `Action: f(a=1)`."""
    for action in _ACTION.finditer(text):
        name, labelled = action[1], _ACTION_INPUT.match(text, action.end())
        if name not in tools and not labelled:
            continue
        start = labelled.end() if labelled else action.end()
        end = text.find("\n", start) % (len(text) + 1)
        if text.startswith("{", start):
            end = next(bracketed(text, start), (start, end))[1]
        given = text[start:end].strip()
        if not labelled and given.startswith("("):
            call = python_call(name, given, tools[name])
        elif labelled or given[:1] in ("", "[", "{"):
            bare = given[1:-1] if not labelled and given.startswith("[") else given
            call = _loosely(name, bare, tools)
        else:
            continue
        if cut and end == len(text) and not given.endswith(("}", ")", "]")):
            call = ToolCall(name, {}, malformed=given)
        yield action.start(), end, [call]


def _loosely(name: str, arguments: Any, tools: Tools) -> ToolCall:
    """In text, models give a tool's only parameter without its name."""
    call = call_with(name, arguments)
    schema = tools[name].parameters if name in tools else {}
    parameters = list(schema.get("required") or schema.get("properties", ()))
    if call.malformed is None or len(parameters) != 1 or call.malformed.startswith("{"):
        return call
    if isinstance(arguments, str):
        wants_text = schema.get("properties", {}).get(parameters[0], {}).get("type", "string") == "string"
        try:
            value = parse(arguments)
            arguments = value if isinstance(value, str) or not wants_text else arguments
        except ValueError:
            pass
    return ToolCall(name, {parameters[0]: arguments})
