"""A request as one provider wants it."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from functionz.core.messages import Message, Request, Schema, Signature, system
from functionz.core.prompts import prompt
from functionz.model import responses, text_calls, wire_messages
from functionz.model.providers import Provider
from functionz.model.wire_schemas import as_object, plain, with_items, with_types

Body = dict[str, Any]


def request_body(request: Request, model: str, dialect: Provider) -> Body:
    """For chat completions or, with `input` in place of `messages`, for the Responses API."""
    sampling, has_tools = request.sampling, bool(request.tools) and dialect.native_tools
    on_responses = dialect.responses == "always" or (dialect.responses == "with tools" and has_tools)
    body: Body = {
        "model": model,
        "stream": True,
        "stream_options": None if "stream" in dialect.unsent else {"include_usage": True},
        dialect.max_tokens_field: sampling.max_tokens,
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "stop": list(sampling.stop) or None,
        "seed": sampling.seed,
        "reasoning_effort": sampling.reasoning,
        "prompt_cache_key": _cache_key(request.messages) if dialect.cache_key else None,
    }
    instructions = [text_calls.offer(request)] if request.tools and not has_tools else []
    if has_tools:
        body["tools"] = [{"type": "function", "function": _function(tool, dialect)} for tool in request.tools]
        body["tool_choice"] = "required" if request.tool_choice == "required" else None
        if not (dialect.reasons_with_tools or on_responses):
            body["reasoning_effort"] = "none"
    if request.schema is not None:
        if dialect.schemas and not request.tools:  # a server that holds a reply to a schema allows no call
            schema = (with_items if dialect.needs_items else with_types)(request.schema)
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": schema},
            }
        else:
            instructions.append(schema_in_words(request.schema))
    messages = (
        list(request.messages) if on_responses else wire_messages.with_own_fields(request.messages, dialect)
    )
    messages = wire_messages.with_pictures(messages, dialect)
    if not dialect.native_tools:
        messages = text_calls.history_as_text(messages)
    messages = wire_messages.with_roles_and_ids(_instructed(messages, instructions), dialect)
    if model.startswith(dialect.cache_marks_for) and "cache_control" not in dialect.unsent_in_history:
        messages = wire_messages.with_cache_marks(messages, goes_on=has_tools or len(messages) > 2)
    body["messages"] = messages
    body = {name: value for name, value in body.items() if value is not None and name not in dialect.unsent}
    return responses.body_from_chat(body, dialect) if on_responses else body


def schema_in_words(schema: Schema) -> str:
    return prompt("json_reply", schema=json.dumps(schema, ensure_ascii=False, default=dict))


def _function(tool: Signature, dialect: Provider) -> dict[str, Any]:
    parameters = as_object(tool.parameters)
    if dialect.plain_schemas:
        parameters = plain(parameters)
    if dialect.needs_items:
        parameters = with_items(parameters)
    return {"name": tool.name, "description": tool.description, "parameters": parameters}


def _cache_key(messages: Sequence[Message]) -> str:
    """The same for requests that begin alike."""
    opening = str(messages[0].get("content"))[:1000] if messages else ""
    return hashlib.sha256(opening.encode(errors="replace")).hexdigest()[:32]


def _instructed(messages: list[Message], instructions: list[str]) -> list[Message]:
    """Many chat templates take one system message only, and only at the start."""
    if not instructions:
        return messages
    if messages and messages[0]["role"] == "system" and isinstance(messages[0].get("content"), str):
        return [system("\n\n".join([messages[0]["content"], *instructions])), *messages[1:]]
    return [system("\n\n".join(instructions)), *messages]
