"""A request as one provider wants it, and what to give up when a server refuses it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from functionz.core.messages import Message, Request, Schema, system
from functionz.core.prompts import prompt
from functionz.model import text_calls
from functionz.model.providers import Provider
from functionz.model.wire_schemas import with_items, with_types

Body = dict[str, Any]

TOO_LONG = re.compile(r"context.(length|size|window)|prompt is too long|range of input length", re.IGNORECASE)
_NEEDS_ITEMS = r"schema missing (items|properties)"
BAD_SCHEMA = re.compile(
    rf"invalid schema(?!.*{_NEEDS_ITEMS})|grammar|schema (conversion|error)", re.IGNORECASE
)
"""The server does take schemas, only not this one."""

_OPTIONAL = (
    "stream_options",
    "tool_choice",
    "reasoning_effort",
    "temperature",
    "top_p",
    "seed",
    "stop",
    "stream",
)
_UNSUPPORTED = re.compile(
    r"unsupported|not (\w+ )?(support|permit|allow)|unknown|unrecogni[sz]ed|unexpected|deprecated|extra"
    r"|cannot both|only \S+ is allowed|requires --"
)


def request_body(request: Request, model: str, provider: Provider) -> Body:
    sampling, messages = request.sampling, _with_reasoning(request.messages, provider)
    body: Body = {
        "model": model,
        "stream": True,
        "stream_options": None if "stream" in provider.unsent else {"include_usage": True},
        provider.max_tokens_field: sampling.max_tokens,
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "stop": list(sampling.stop) or None,
        "seed": sampling.seed,
        "reasoning_effort": sampling.reasoning,
    }
    instructions = []
    if not provider.native_tools:
        messages = text_calls.history_as_text(messages)
        instructions += [text_calls.offer(request)] if request.tools else []
    elif request.tools:
        body["tool_choice"] = "required" if request.tool_choice == "required" else None
        if not provider.reasons_with_tools:
            body["reasoning_effort"] = "none"
        body["tools"] = [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": with_items(tool.parameters) if provider.needs_items else tool.parameters,
                },
            }
            for tool in request.tools
        ]
    if request.schema is not None:
        if provider.schemas and not request.tools:  # a server that holds a reply to a schema allows no call
            schema = (with_items if provider.needs_items else with_types)(request.schema)
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": schema},
            }
        else:
            instructions.append(schema_in_words(request.schema))
    body["messages"] = _instructed(messages, instructions)
    return {name: value for name, value in body.items() if value is not None and name not in provider.unsent}


def schema_in_words(schema: Schema) -> str:
    return prompt("json_reply", schema=json.dumps(schema, ensure_ascii=False, default=dict))


def concession(provider: Provider, body: Mapping[str, Any], complaint: str) -> Provider | None:
    """The provider with one more quirk, which would answer `complaint`, or None if nothing would."""
    complaint = complaint.lower()
    if TOO_LONG.search(complaint):
        return None
    if "reasoning_content" in complaint and provider.reasoning_in_history != "dropped":
        wanted = re.search(r"missing|must be passed|required", complaint)
        return replace(provider, reasoning_in_history="required" if wanted else "dropped")
    if re.search(_NEEDS_ITEMS, complaint) and not provider.needs_items:
        return replace(provider, needs_items=True)
    if "tools" in body and "reasoning_effort" in complaint:
        if not provider.reasons_with_tools:  # it cannot stop reasoning either, so it takes no tools at all
            return replace(provider, native_tools=False)
        if "function tools" in complaint:
            return replace(provider, reasons_with_tools=False)
    if "tool_choice" in body and re.search(r"tool.choice", complaint):
        return replace(provider, unsent=provider.unsent | {"tool_choice"})
    if _UNSUPPORTED.search(complaint):
        if provider.max_tokens_field in body and provider.max_tokens_field in complaint:
            other = {"max_tokens", "max_completion_tokens"} - {provider.max_tokens_field}
            return replace(provider, max_tokens_field=other.pop())
        for name in _OPTIONAL:
            if name in body and re.search(rf"\b{name}(ing)?\b", complaint):
                return replace(provider, unsent=provider.unsent | {name})
        if "tools" in body and re.search(r"\btools?\b(?![\[.]\d)|function.call|tool.choice", complaint):
            return replace(provider, native_tools=False)
    # Servers word this refusal in too many ways to match, so any other complaint is worth one try.
    return replace(provider, schemas=False) if "response_format" in body and provider.schemas else None


def _with_reasoning(messages: Sequence[Message], provider: Provider) -> list[Message]:
    if provider.reasoning_in_history == "dropped":
        return [
            {key: item for key, item in message.items() if key != "reasoning_content"} for message in messages
        ]
    if provider.reasoning_in_history == "required":
        return [
            {"reasoning_content": "", **turn} if turn["role"] == "assistant" else turn for turn in messages
        ]
    return list(messages)


def _instructed(messages: list[Message], instructions: list[str]) -> list[Message]:
    """Many chat templates take one system message only, and only at the start."""
    if not instructions:
        return messages
    if messages and messages[0]["role"] == "system" and isinstance(messages[0].get("content"), str):
        return [system("\n\n".join([messages[0]["content"], *instructions])), *messages[1:]]
    return [system("\n\n".join(instructions)), *messages]
