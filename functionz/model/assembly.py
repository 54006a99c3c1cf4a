"""A reply put together from the pieces that a server streams."""

from __future__ import annotations

import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from functionz.core import limits
from functionz.core.errors import UnusableReply
from functionz.core.messages import Reply, Request, ToolCall, Usage
from functionz.core.ports import Emit
from functionz.model import text_calls
from functionz.model.usage import estimate_usage

_THINK, _THOUGHT = "<think>", "</think>"
_LONGEST_MARKER = len("**Final Answer")


@dataclass
class _PartialCall:
    index: int | None
    id: str
    name: str = ""
    arguments: str = ""


class Assembly:
    """Takes chunks, or one whole completion, and emits what is surely text or reasoning as it comes."""

    def __init__(self, request: Request, emit: Emit, *, calls_as_text: bool) -> None:
        self.finish_reason: str | None = None
        self.spoke = False
        """Whether any text went out, which a second try could not take back."""
        self._request = request
        self._emit = emit
        self._calls_as_text = calls_as_text
        self._text = self._reasoning = self._undecided = ""
        self._state = "opening"  # then "thinking" and "thought" if the reply opens with <think>, then "text"
        self._sent = self._size = 0
        self._holding = False
        self._calls: list[_PartialCall] = []
        self._usage = Usage()

    def add(self, chunk: Mapping[str, Any]) -> None:
        if usage := chunk.get("usage"):
            self._usage = Usage(
                int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
            )
        for choice in (chunk.get("choices") or ())[:1]:
            delta = choice.get("delta") or choice.get("message") or {}
            self._think(delta.get("reasoning_content") or delta.get("reasoning") or "")
            content = delta.get("content") or delta.get("refusal") or ""
            if isinstance(content, list):
                content = "".join(part.get("text") or "" for part in content)
            self._read(content)
            for piece in delta.get("tool_calls") or ():
                self._add_call(piece, whole="delta" not in choice)
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
        if self._size > limits.OUTPUT_CHARS:
            raise UnusableReply(
                f"The model's reply ran past {limits.OUTPUT_CHARS:,} characters.", hint="Set max_tokens."
            )

    def reply(self) -> Reply:
        request = self._request
        if self._state == "thinking":
            self._think(self._undecided)
        text = self._text + (self._undecided if self._state == "opening" else "")
        for stop in filter(None, request.sampling.stop):  # for a server that refuses or ignores them
            text = text.partition(stop)[0]
        calls = tuple(text_calls.call_with(call.name, call.arguments, call.id) for call in self._calls)
        reply = Reply(text, calls, self._reasoning, self._usage, self.finish_reason or "stop")
        if not reply.usage.total_tokens:
            reply = replace(reply, usage=estimate_usage(request, reply))
        if request.tools:
            reply = text_calls.recognise(
                reply, request.tools, expected=self._calls_as_text, history=request.messages
            )
        if reply.text[self._sent :].strip() or (self.spoke and reply.text[self._sent :]):
            self._emit("text", delta=reply.text[self._sent :])
        if not reply.tool_calls:
            return reply
        reason = "tool_calls" if reply.finish_reason == "stop" else reply.finish_reason
        return replace(reply, tool_calls=_identified(reply.tool_calls, request), finish_reason=reason)

    def _think(self, delta: str) -> None:
        if delta:
            self._reasoning += delta
            self._size += len(delta)
            self._emit("reasoning", delta=delta)

    def _read(self, content: str) -> None:
        """Some servers leave the reasoning in the content, between think tags that may arrive in pieces."""
        pending, self._undecided = self._undecided + content, ""
        if self._state == "opening":
            if _THINK.startswith(pending.lstrip()) and len(pending) < 100 and _THINK not in pending:
                self._undecided = pending
                return
            thinking = pending.lstrip().startswith(_THINK)
            self._state, pending = (
                ("thinking", pending.partition(_THINK)[2]) if thinking else ("text", pending)
            )
        if self._state == "thinking":
            thought, closed, pending = pending.partition(_THOUGHT)
            if closed:
                self._state = "thought"
            else:
                thought, self._undecided = thought[: -len(_THOUGHT)], thought[-len(_THOUGHT) :]
            self._think(thought)
        if self._state == "thought" and (pending := pending.lstrip()):
            self._state = "text"
        if pending:
            self._say(pending)

    def _say(self, delta: str) -> None:
        self._text += delta
        self._size += len(delta)
        if self._holding:
            return
        text, safe = self._text, len(self._text)
        if self._request.tools:
            line = text.rfind("\n", max(0, safe - _LONGEST_MARKER)) + 1
            opening = text[line:].lstrip("* ") if safe - line <= _LONGEST_MARKER else None
            if marker := text_calls.CALL_MAY_BEGIN.search(text, max(0, self._sent - _LONGEST_MARKER)):
                self._holding, safe = True, marker.start()
            elif opening is not None and any(word.startswith(opening) for word in text_calls.LABELS):
                safe = line
            safe = self._sent + len(text[self._sent : safe].rstrip())
        if safe > self._sent:
            self._emit("text", delta=text[self._sent : safe])
            self._sent, self.spoke = safe, True

    def _add_call(self, piece: Mapping[str, Any], *, whole: bool) -> None:
        function = piece.get("function") or {}
        index, id, name = piece.get("index"), str(piece.get("id") or ""), function.get("name") or ""
        arguments = function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call = next((call for call in reversed(self._calls) if index in (None, call.index)), None)
        # Ollama gives every call index 0, so the index alone cannot tell them apart.
        if call is None or whole or (name and call.name and _begins_another(call, id, arguments)):
            self._calls.append(call := _PartialCall(index, id))
        elif id:
            call = next(
                (other for other in reversed(self._calls) if (other.id, other.index) == (id, index)), call
            )
        call.id, call.name = call.id or id, call.name or name
        call.arguments += arguments
        self._size += len(arguments) + 1


def _begins_another(call: _PartialCall, id: str, arguments: str) -> bool:
    if id and call.id and id != call.id:
        return True
    whole = bool(call.arguments) and text_calls.call_with(call.name, call.arguments).malformed is None
    return whole and (bool(arguments) or not id)


def _identified(calls: tuple[ToolCall, ...], request: Request) -> tuple[ToolCall, ...]:
    """Each call with an id that no other call of the conversation has."""
    taken = {"", *(call.get("id") for turn in request.messages for call in turn.get("tool_calls") or ())}
    named = []
    for call in calls:
        named.append(replace(call, id=f"call_{uuid.uuid4().hex[:12]}") if call.id in taken else call)
        taken.add(call.id)
    return tuple(named)
