"""A history as one server takes it: its own opaque fields back in place, pictures, ids and roles."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from functionz.core import limits
from functionz.core.messages import OPAQUE, PICTURES, Message, assistant, without
from functionz.core.prompts import prompt
from functionz.model.providers import Provider

_STANDARD = frozenset({"role", "content", "tool_calls", "tool_call_id", "id", "type", "function"})
_NINE = re.compile(r"[A-Za-z0-9]{9}")
# The value that Google documents for a call that its model did not make.
_UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}
_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}

Part = dict[str, Any]


def with_own_fields(messages: Sequence[Message], dialect: Provider) -> list[Message]:
    """For chat completions. Any `Opaque` in `messages` is this server's own."""
    sent = [_with_own_fields(turn, dialect) if turn["role"] == "assistant" else turn for turn in messages]
    if refused := dialect.unsent_in_history:
        sent = [
            _changing_calls(without(turn, *refused), lambda call: without(call, *refused)) for turn in sent
        ]
    return sent


def _with_own_fields(message: Message, dialect: Provider) -> Message:
    opaque = message.get(OPAQUE) if OPAQUE not in dialect.unsent_in_history else None
    reasoning, sent = message.get("reasoning_content"), without(message, OPAQUE, "reasoning_content")
    if dialect.reasoning_in_history == "required" or (reasoning and dialect.reasoning_in_history == "kept"):
        sent = {**sent, dialect.reasoning_field: reasoning or ""}
    if opaque:
        sent = _changing_calls(
            {**opaque["fields"], **sent}, lambda call: _over(opaque["calls"].get(call.get("id"), {}), call)
        )
        if parts := opaque["fields"].get("content"):  # Mistral's reasoning is a part of the content
            sent["content"] = [*parts, *_parts(message.get("content"))]
    calls = sent.get("tool_calls")
    if dialect.signed_calls and calls and not any("extra_content" in call for call in calls):
        sent = {**sent, "tool_calls": [{**calls[0], **_UNSIGNED}, *calls[1:]]}
    return sent


def _over(fields: Mapping[str, Any], call: Part) -> Part:
    return {**fields, **call, "function": {**fields.get("function", {}), **call["function"]}}


def _changing_calls(message: Message, change: Callable[[Part], Part]) -> Message:
    calls = message.get("tool_calls")
    return {**message, "tool_calls": list(map(change, calls))} if calls else message


def with_pictures(messages: list[Message], dialect: Provider) -> list[Message]:
    """The latest pictures as parts, and a note for each other one. Only a user's message may hold any."""
    if not any(PICTURES in turn or type(turn.get("content")) is list for turn in messages):
        return messages
    to_skip = sum(len(turn.get(PICTURES, ())) for turn in messages) - limits.PICTURES
    placed: list[Message] = []
    from_tools: list[Part] = []
    for message in messages:
        if from_tools and message["role"] != "tool":
            placed.append(_shown_by_tools(from_tools))
            from_tools = []
        parts, notes = list[Part](), list[str]()
        for picture in message.get(PICTURES, ()):
            if dialect.sees and to_skip <= 0:
                parts += [
                    *_parts(f"{picture['name']}:"),
                    {"type": "image_url", "image_url": {"url": picture["url"]}},
                ]
            else:
                notes.append(prompt("picture_unseen", name=picture["name"]))
            to_skip -= 1
        message = without(message, PICTURES)
        content = message.get("content")
        if isinstance(content, list) and not dialect.sees and any(map(_is_picture, content)):
            unseen = prompt("picture_unseen", name="a picture")
            content = "\n".join(unseen if _is_picture(part) else part.get("text", "") for part in content)
        content = _joined(content, "\n".join(notes)) if notes else content
        if message["role"] == "tool":
            from_tools += parts
        elif parts:
            content = [*_parts(content), *parts]
        placed.append(message if content is message.get("content") else {**message, "content": content})
    return [*placed, _shown_by_tools(from_tools)] if from_tools else placed


def _shown_by_tools(parts: list[Part]) -> Message:
    return {"role": "user", "content": [*_parts(prompt("pictures_from_tools")), *parts]}


def with_roles_and_ids(messages: list[Message], dialect: Provider) -> list[Message]:
    if dialect.short_ids:
        messages = list(map(_with_short_ids, messages))
    if not dialect.system_role:
        messages = [{**turn, "role": "user"} if turn["role"] == "system" else turn for turn in messages]
    return list(_alternating(messages)) if dialect.alternates or not dialect.system_role else messages


def _with_short_ids(message: Message) -> Message:
    def short(id: str) -> str:
        return id if _NINE.fullmatch(id) else hashlib.sha256(id.encode(errors="replace")).hexdigest()[:9]

    if "tool_call_id" in message:
        return {**message, "tool_call_id": short(message["tool_call_id"])}
    return _changing_calls(message, lambda call: {**call, "id": short(call.get("id", ""))})


def _alternating(messages: list[Message]) -> list[Message]:
    turns: list[Message] = []
    for message in sorted(messages, key=lambda turn: turn["role"] != "system"):
        role, before = message["role"], turns[-1]["role"] if turns else None
        if role == before != "tool":
            message = {**message, "content": _joined(turns.pop().get("content"), message.get("content"))}
        elif (before, role) == ("tool", "user"):
            turns.append(assistant(prompt("results_noted")))
        turns.append(message)
    return turns


def with_cache_marks(messages: list[Message], *, goes_on: bool) -> list[Message]:
    """After the instructions and, where a next request is likely, at the end. Writing a cache costs extra."""
    marked = list(messages)
    for at in {0, len(marked) - 1} if marked else ():
        is_worth_it = marked[at]["role"] == "system" or (goes_on and at == len(marked) - 1)
        if is_worth_it and (parts := _parts(marked[at].get("content"))):
            marked[at] = {**marked[at], "content": [*parts[:-1], {**parts[-1], **_CACHE_MARK}]}
    return marked


def optional_fields(body: Mapping[str, Any]) -> set[str]:
    """The fields in a request's history that a server could do without."""
    messages = body.get("messages", ())
    calls = [call for turn in messages for call in turn.get("tool_calls") or ()]
    marks = {"cache_control"} & {key for part in _all_parts(messages) for key in part}
    return {key for holder in (*messages, *calls) for key in holder} - _STANDARD | marks


def shows_pictures(body: Mapping[str, Any]) -> bool:
    return any(map(_is_picture, _all_parts(body.get("messages") or body.get("input", ()))))


def _all_parts(messages: Sequence[Message]) -> Iterator[Part]:
    return (part for turn in messages if isinstance(turn.get("content"), list) for part in turn["content"])


def _is_picture(part: Part) -> bool:
    return part.get("type") in ("image_url", "input_image")


def _parts(content: Any) -> list[Part]:
    return content if isinstance(content, list) else [{"type": "text", "text": content}] if content else []


def _joined(first: Any, second: Any) -> Any:
    if isinstance(first, list) or isinstance(second, list):
        return [*_parts(first), *_parts(second)]
    return "\n\n".join(filter(None, (first, second)))
