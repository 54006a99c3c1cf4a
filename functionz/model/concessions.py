"""What to give up, or do otherwise, when a server refuses a request."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from functionz.core.messages import OPAQUE, Request
from functionz.model.error_bodies import ErrorBody
from functionz.model.failures import Cause, Failure
from functionz.model.providers import Provider
from functionz.model.wire_messages import optional_fields, shows_pictures

_OPTIONAL = (
    *("stream_options", "tool_choice", "reasoning_effort", "temperature", "top_p", "seed", "stop", "stream"),
    *("prompt_cache_key", "include"),
)
_UNSUPPORTED = (
    r"unsupported|not (\w+ )?(support|permit|allow)|unknown|unrecogni[sz]ed|unexpected|deprecated|extra"
    r"|cannot both|only \S+ is allowed|requires --"
)
_NEEDS_ITEMS = r"schema missing (items|properties)|items: missing field"
_BAD_SCHEMA = (
    r"invalid (json )?schema|grammar|schema (conversion|error|is invalid)|input_schema|function_declarations"
    r"|\btools[\[.]\d"
)
_TOOLS = r"(?<![\w'/-])tools?(?![\w/-])|'tools'|function.call|tool.choice"
_BAD_PICTURE = r"invalid|too (many|large|small)|exceed|at most|download|decod|process"


@dataclass(frozen=True)
class Concession:
    dialect: Provider
    lasting: bool = True
    """Whether the refusal said something of the server, rather than of this one request."""


def concessions(
    dialect: Provider, request: Request, body: Mapping[str, Any], failure: Failure
) -> Iterator[Concession]:
    """Each change that might answer `failure`, the likeliest first."""
    said, cause, on_responses = failure.said, failure.cause, "input" in body
    if cause is Cause.BOTCHED and body.get("temperature") == 0:  # or it would write the same again
        yield Concession(_not_sending(dialect, "temperature"), lasting=False)
    if not on_responses and dialect.responses != "absent" and said.says(r"/responses|responses api"):
        yield Concession(
            replace(dialect, responses="with tools" if said.says("function tools") else "always")
        )
    if cause is Cause.REQUEST:
        yield from _for_history(dialect, body, said)
        yield from _for_fields(dialect, body, said)
        yield from _for_tools(dialect, body, said)
        yield from _in_the_dark(dialect, request, body, said)
    has_no_such_route = failure.kind == "garbled" or failure.status in (404, 405, 501)
    if on_responses and (
        has_no_such_route or cause in (Cause.REQUEST, Cause.KEY)
    ):  # a key may lack the scope
        yield Concession(replace(dialect, responses="absent"))


def _for_history(dialect: Provider, body: Mapping[str, Any], said: ErrorBody) -> Iterator[Concession]:
    if said.fields and not any(field.startswith(("messages", "input")) for field in said.fields):
        return
    if shows_pictures(body) and said.says(r"image|vision|multi.?modal|content must be a string"):
        yield Concession(replace(dialect, sees=False), lasting=not said.says(_BAD_PICTURE))
    if said.says(r"missing (a |an )?\W?thought.?signature"):
        yield Concession(replace(dialect, signed_calls=True))
    if said.says("reasoning_content") and said.says("missing|must be passed|required"):
        yield Concession(
            replace(dialect, reasoning_in_history="required", reasoning_field="reasoning_content")
        )
    named = {step for field in said.fields for step in field.split(".")} | set(re.findall(r"\w+", said.words))
    if refused := optional_fields(body) & named:
        if refused == {dialect.reasoning_field}:
            yield Concession(replace(dialect, reasoning_in_history="dropped"))
        elif said.says(_UNSUPPORTED):
            yield Concession(replace(dialect, unsent_in_history=dialect.unsent_in_history | refused))
    if said.says(r"tool.?call.?id|tool_(use|calls\S*)\.id|\bcall_id"):
        yield Concession(replace(dialect, short_ids=True))
    if said.says(r"system role|system (messages?|prompts?) (is |are )?not|developer instruction is not"):
        yield Concession(replace(dialect, system_role=False))
    if said.says(r"must alternate|unexpected role|system message must be|successive user"):
        yield Concession(replace(dialect, alternates=True))
        yield Concession(replace(dialect, system_role=False))


def _for_fields(dialect: Provider, body: Mapping[str, Any], said: ErrorBody) -> Iterator[Concession]:
    def names(field: str) -> bool:
        if said.fields:
            return any(place.partition(".")[0] == field for place in said.fields)
        return said.says(rf"(?<![\w./-]){field.replace('_', '.')}(ing)?(?![\w/-])") and not said.says(
            _BAD_SCHEMA
        )

    if "tools" in body and "messages" in body and said.says("reasoning_effort"):
        if not dialect.reasons_with_tools:  # it cannot stop reasoning either, so it takes no tools at all
            yield Concession(replace(dialect, native_tools=False))
        elif said.says("function tools"):
            yield Concession(replace(dialect, reasons_with_tools=False))
    if "tool_choice" in body and names("tool_choice"):
        yield Concession(_not_sending(dialect, "tool_choice"))
    if not (said.says(_UNSUPPORTED) or said.has_code("unsupported|unknown_parameter|extra_forbidden")):
        return  # a value out of range is the user's to mend
    if dialect.max_tokens_field in body and names(dialect.max_tokens_field):
        other = {"max_tokens", "max_completion_tokens"} - {dialect.max_tokens_field}
        yield Concession(replace(dialect, max_tokens_field=other.pop()))
    if {"reasoning", "reasoning_effort"} & body.keys() and (names("reasoning") or names("thinking")):
        yield Concession(_not_sending(dialect, "reasoning_effort"))
    if refused := [field for field in _OPTIONAL if field in body and names(field)]:
        yield Concession(_not_sending(dialect, refused[0]))


def _for_tools(dialect: Provider, body: Mapping[str, Any], said: ErrorBody) -> Iterator[Concession]:
    if said.says(_NEEDS_ITEMS):
        yield Concession(replace(dialect, needs_items=True))
    if "tools" not in body or (said.fields and not any(field.startswith("tool") for field in said.fields)):
        return
    if said.says(_BAD_SCHEMA) or any(field.startswith("tools.") for field in said.fields):
        yield Concession(replace(dialect, plain_schemas=True))
        yield Concession(replace(dialect, native_tools=False), lasting=False)
    elif said.says(f"{_UNSUPPORTED}|no endpoints") and (said.fields or said.says(_TOOLS)):
        yield Concession(replace(dialect, native_tools=False))


def _in_the_dark(
    dialect: Provider, request: Request, body: Mapping[str, Any], said: ErrorBody
) -> Iterator[Concession]:
    """Servers word these refusals in too many ways to match, so each is worth one try."""

    def may_concern(*parts: str) -> bool:
        return not said.fields or any(field.startswith(parts) for field in said.fields)

    if ("response_format" in body or "text" in body) and may_concern("response_format", "text"):
        yield Concession(replace(dialect, schemas=False), lasting=not said.says(_BAD_SCHEMA))
    if may_concern("messages", "input"):
        if any(OPAQUE in message for message in request.messages):  # as after a change of model or of key
            yield Concession(
                replace(dialect, unsent_in_history=dialect.unsent_in_history | {OPAQUE}), lasting=False
            )
        if shows_pictures(body):
            yield Concession(replace(dialect, sees=False), lasting=False)


def _not_sending(dialect: Provider, field: str) -> Provider:
    return replace(dialect, unsent=dialect.unsent | {field})
