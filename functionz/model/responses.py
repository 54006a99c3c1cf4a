"""OpenAI's Responses API, translated from and into chat completions, which the rest of the client speaks.

It is used without state: the server stores nothing, and gets its encrypted reasoning back with the history.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from functionz.core.messages import OPAQUE, Message
from functionz.core.schemas import json_or
from functionz.model.failures import Failure
from functionz.model.providers import Provider

_FEWEST_TOKENS = 16
_AS_THEY_ARE = ("model", "stream", "temperature", "top_p", "tool_choice")
_DELTAS = {
    "response.output_text.delta": "content",
    "response.refusal.delta": "refusal",
    "response.reasoning_text.delta": "reasoning",
    "response.reasoning_summary_text.delta": "reasoning",
}

Item = Mapping[str, Any]


def body_from_chat(chat: Mapping[str, Any], dialect: Provider) -> dict[str, Any]:
    """It has no `stop` and no `seed`. The client applies the first itself."""
    replays = OPAQUE not in dialect.unsent_in_history
    body = {name: chat[name] for name in _AS_THEY_ARE if name in chat}
    body |= {"input": [item for turn in chat["messages"] for item in _items(turn, replays)], "store": False}
    if "include" not in dialect.unsent:
        body["include"] = ["reasoning.encrypted_content"]
    if tokens := chat.get(dialect.max_tokens_field):
        body["max_output_tokens"] = max(tokens, _FEWEST_TOKENS)
    if effort := chat.get("reasoning_effort"):
        body["reasoning"] = {"effort": effort}
    # Here `strict` is the default, which would make every optional parameter a required one.
    if tools := chat.get("tools"):
        body["tools"] = [{"type": "function", **tool["function"], "strict": False} for tool in tools]
    if form := chat.get("response_format"):
        body["text"] = {"format": {"type": "json_schema", **form["json_schema"], "strict": False}}
    return body


def _items(message: Message, replays: bool) -> Sequence[Item]:
    role, content = message["role"], message.get("content") or ""
    if isinstance(content, list):
        content = (
            "".join(part.get("text", "") for part in content)
            if role == "assistant"
            else list(map(_part, content))
        )
    if role == "tool":
        return [{"type": "function_call_output", "call_id": message.get("tool_call_id"), "output": content}]
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]}
        for call in message.get("tool_calls") or ()
    ]
    rebuilt = [*([{"role": role, "content": content}] if content or not calls else []), *calls]
    original: Sequence[Item] = message[OPAQUE]["items"] if replays and OPAQUE in message else ()
    # A message that was shortened, masked or mended since goes as it is now, without its reasoning.
    return (
        original if original and (_text(original), _calls(original)) == (content, _calls(calls)) else rebuilt
    )


def _part(part: Item) -> Item:
    if part.get("type") == "image_url":
        return {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}
    return {"type": "input_text", "text": part["text"]} if part.get("type") == "text" else part


def _text(items: Sequence[Item], key: str = "text") -> str:
    messages = (item for item in items if item.get("type") == "message")
    return "".join(part.get(key) or "" for item in messages for part in item.get("content") or ())


def _calls(items: Sequence[Item]) -> list[tuple[str, str, Any]]:
    calls = (item for item in items if item.get("type") == "function_call")
    return [(call["call_id"], call["name"], json_or(call["arguments"], None)) for call in calls]


class OutputReader:
    """Turns the events of one response, or a whole response, into chat chunks."""

    def __init__(self, max_tokens: int | None) -> None:
        self._limit = max(max_tokens, _FEWEST_TOKENS) if max_tokens else math.inf
        self._items: list[Item] = []
        self._streamed_text = False

    @property
    def items(self) -> list[Item]:
        """The output, if it can be sent back. Reasoning that is only an id refers to what was not stored."""
        thoughts = [item for item in self._items if item.get("type") == "reasoning"]
        return (
            self._items
            if all(item.get("encrypted_content") or item.get("content") for item in thoughts)
            else []
        )

    def chunks(self, event: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
        if "choices" in event:
            raise ValueError("a chat completion, from a server that ignores the path")
        kind = event.get("type", "")
        if kind in _DELTAS:
            self._streamed_text |= _DELTAS[kind] != "reasoning"
            yield {"choices": [{"delta": {_DELTAS[kind]: event["delta"]}}]}
        elif kind == "response.output_item.done":
            self._items.append(event["item"])
        elif kind in ("response.completed", "response.incomplete", "response.failed") or "output" in event:
            yield self._ending(event.get("response", event), kind.removeprefix("response."))

    def _ending(self, response: Mapping[str, Any], status: str) -> dict[str, Any]:
        if (status := response.get("status") or status) == "failed":
            raise Failure.refusal(response.get("error") or "")
        items = self._items = response.get("output") or self._items
        calls = [
            {"id": item["call_id"], "function": {"name": item["name"], "arguments": item["arguments"]}}
            for item in items
            if item.get("type") == "function_call"
        ]
        said = {} if self._streamed_text else {"content": _text(items), "refusal": _text(items, "refusal")}
        usage, reason = response.get("usage") or {}, "stop"
        if status not in ("completed", ""):
            why = (response.get("incomplete_details") or {}).get("reason")
            reason = why if why in ("max_output_tokens", "content_filter") else "error"
        elif (usage.get("output_tokens") or 0) >= self._limit:  # Ollama calls that completed too
            reason = "length"
        return {
            "choices": [{"message": {**said, "tool_calls": calls}, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": usage.get("input_tokens"),
                "completion_tokens": usage.get("output_tokens"),
            },
        }
