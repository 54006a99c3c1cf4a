"""A reply put together from the pieces that a server streams."""

from __future__ import annotations

import json
import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from functionz.core import limits
from functionz.core.errors import UnusableReply
from functionz.core.messages import Opaque, Reply, Request, ToolCall, Usage
from functionz.core.ports import Emit
from functionz.model import text_calls
from functionz.model.failures import Failure
from functionz.model.fragments import gather
from functionz.model.markup_calls import call_with
from functionz.model.responses import OutputReader
from functionz.model.thinking import THOUGHT, Thinking, after_stray_tag
from functionz.model.usage import estimate_usage

_LONGEST_MARKER = len("**Final Answer")
_READ_IN_MESSAGE = frozenset(
    {"role", "content", "refusal", "reasoning", "reasoning_content", "tool_calls", "function_call", "index"}
)
_READ_IN_CALL = frozenset({"index", "id", "type", "function"})
_ENDINGS = {
    "length": re.compile("length|max_(output_)?tokens|context_window"),
    "content_filter": re.compile(
        "content.?filter|safety|recitation|prohibited|blocklist|spii|refusal|sensitive|guardrail"
    ),
}
_BROKEN_OFF = re.compile("error|abort|cancel|insufficient_system_resource|repetition|^other$")
_BOTCHED = re.compile("(malformed|unexpected)_(function|tool)_call")


@dataclass
class _PartialCall:
    index: int | None
    id: str
    name: str = ""
    arguments: str = ""
    opaque: dict[str, Any] = field(default_factory=dict)


class Assembly:
    """Takes chunks, or one whole completion, and emits what is surely text or reasoning as it comes.

    Args:
        maker: Who may be given the reply's opaque fields back.
        opened: Whether this model's replies begin inside their reasoning.
    """

    def __init__(
        self, request: Request, emit: Emit, maker: str, *, calls_as_text: bool, opened: bool = False
    ) -> None:
        self.finish_reason: str | None = None
        self.spoke = False
        """Whether any text went out, which a second try could not take back."""
        self.opened = opened
        self._request, self._emit, self._maker = request, emit, maker
        self._calls_as_text = calls_as_text
        self._thinking = Thinking(request.messages, self._think, self._say, opened)
        self._output = OutputReader(request.sampling.max_tokens)
        self._text = self._reasoning = ""
        self._sent = self._size = 0
        self._holding = False
        self._calls: list[_PartialCall] = []
        self._opaque: dict[str, Any] = {}
        self._usage = Usage()

    def add_event(self, event: Mapping[str, Any]) -> None:
        """One of the Responses API."""
        for chunk in self._output.chunks(event):
            self.add(chunk)

    def add(self, chunk: Mapping[str, Any]) -> None:
        if usage := chunk.get("usage") or (chunk.get("x_groq") or {}).get("usage"):
            asked, written, total = (
                int(usage.get(f"{part}_tokens") or 0) for part in ("prompt", "completion", "total")
            )
            self._usage = Usage(
                asked, max(written, total - asked)
            )  # Gemini counts reasoning in the total alone
        for choice in (chunk.get("choices") or ())[:1]:
            if choice.get("error"):
                raise Failure.refusal(choice["error"])
            self._add_delta(choice.get("delta") or choice.get("message") or {}, whole="delta" not in choice)
            if reason := choice.get("finish_reason"):
                self._end(reason.lower())
        if self._size > limits.OUTPUT_CHARS:
            raise UnusableReply(
                f"The model's reply ran past {limits.OUTPUT_CHARS:,} characters.", hint="Set max_tokens."
            )

    def reply(self) -> Reply:
        request, reason = self._request, self.finish_reason or "stop"
        self._thinking.finish()
        text, sent = self._text, self._sent
        if parted := after_stray_tag(text, request.messages):
            self._think(parted[0])
            text, sent, self.opened = parted[1], 0, True
            if self.spoke and text:  # what went out cannot be taken back, only set apart
                self._emit("text", delta="\n\n")
        for stop in filter(None, request.sampling.stop):  # for a server that refuses or ignores them
            text, stopped, _ = text.partition(stop)
            reason = "stop" if stopped and reason == "length" else reason
        reply = Reply(text, self._native_calls(cut=reason == "length"), self._reasoning, self._usage, reason)
        if not reply.usage.total_tokens:
            reply = replace(reply, usage=estimate_usage(request, reply))
        if request.tools:
            reply = text_calls.recognise(
                reply, request.tools, expected=self._calls_as_text, history=request.messages
            )
        if reply.text[sent:].strip() or (sent and reply.text[sent:]):
            self._emit("text", delta=reply.text[sent:])
        if reply.tool_calls:
            reason = "tool_calls" if reason == "stop" else reason
            reply = replace(reply, tool_calls=_identified(reply.tool_calls, request), finish_reason=reason)
        of_calls = {
            call.id: part.opaque
            for call, part in zip(reply.tool_calls, self._calls, strict=False)
            if part.opaque
        }
        if self._opaque or of_calls or self._output.items:
            return replace(reply, opaque=Opaque(self._maker, self._opaque, of_calls, self._output.items))
        return reply

    def _native_calls(self, *, cut: bool) -> tuple[ToolCall, ...]:
        calls = [call_with(call.name, call.arguments, call.id) for call in self._calls]
        if cut and calls and not self._calls[-1].arguments.strip():  # not a call without arguments
            calls[-1] = replace(calls[-1], malformed="")
        return tuple(calls)

    def _add_delta(self, delta: Mapping[str, Any], *, whole: bool) -> None:
        if thought := delta.get("reasoning_content") or delta.get("reasoning"):
            self._thinking.is_separate()
            self._think(thought)
        if isinstance(content := delta.get("content"), list):
            content = "".join(map(self._text_of, content))
        if content:
            self._thinking.read(content)
        if refusal := delta.get("refusal"):
            self._holding, self.finish_reason = True, "content_filter"
            self._say(refusal)
        for piece in delta.get("tool_calls") or ():
            self._add_call(piece, whole=whole)
        if function := delta.get("function_call"):  # the protocol's older form
            self._add_call({"function": function}, whole=whole)
        if not _READ_IN_MESSAGE.issuperset(delta):
            gather(self._opaque, delta, _READ_IN_MESSAGE)

    def _text_of(self, part: Any) -> str:
        if isinstance(part, str):
            return part
        if part.get("type") not in ("thinking", "reasoning"):
            return part.get("text") or ""
        thought = part.get("thinking") or part.get("text") or ""
        self._think(
            thought if isinstance(thought, str) else "".join(item.get("text", "") for item in thought)
        )
        gather(self._opaque, {"content": [part]})
        return ""

    def _end(self, reason: str) -> None:
        if _BOTCHED.search(reason):
            raise Failure.refusal({"code": reason, "message": reason}, 400)
        if _BROKEN_OFF.search(reason):
            self.finish_reason = None
            raise Failure("cut", f"its finish reason is {reason}")
        if self.finish_reason not in _ENDINGS:  # some gateways add a last chunk that says "stop"
            self.finish_reason = next(
                (ours for ours, theirs in _ENDINGS.items() if theirs.search(reason)), reason
            )

    def _think(self, delta: str) -> None:
        if delta:
            self._reasoning += delta
            self._size += len(delta)
            self._emit("reasoning", delta=delta)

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
        elif "<" in (unsent := text[self._sent :]):
            self._holding = THOUGHT in unsent
            if self._holding or THOUGHT.startswith(unsent[unsent.rfind("<") :]):
                safe = self._sent + (0 if self._holding else unsent.rfind("<"))
        if safe > self._sent and not (self._holding and THOUGHT in text):
            self._emit("text", delta=text[self._sent : safe])
            self._sent, self.spoke = safe, True

    def _add_call(self, piece: Mapping[str, Any], *, whole: bool) -> None:
        function = piece.get("function") or {}
        index, id, name = piece.get("index"), str(piece.get("id") or ""), function.get("name") or ""
        arguments = function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        id = "" if id == "null" else id  # Mistral's default
        call = next((call for call in reversed(self._calls) if index in (None, call.index)), None)
        if call is None and self._calls and not (name or whole):  # some count up the index with every piece
            call = self._calls[-1] if id in ("", self._calls[-1].id) else None
        # Ollama gives every call index 0, so the index alone cannot tell them apart.
        if call is None or whole or (name and call.name and _begins_another(call, id, arguments)):
            self._calls.append(call := _PartialCall(index, id))
        elif id:
            call = next(
                (other for other in reversed(self._calls) if (other.id, other.index) == (id, index)), call
            )
        call.id, call.name = call.id or id, call.name or name
        # Some open with `{}`, and send the arguments after it.
        call.arguments = (
            arguments if call.arguments == "{}" and arguments.strip() else call.arguments + arguments
        )
        self._size += len(arguments) + 1
        unknown = {
            key: value for key, value in function.items() if key not in ("name", "arguments") and value
        }
        gather(call.opaque, piece, _READ_IN_CALL)
        gather(call.opaque, {"function": unknown})


def _begins_another(call: _PartialCall, id: str, arguments: str) -> bool:
    if id and call.id and id != call.id:
        return True
    whole = bool(call.arguments) and call_with(call.name, call.arguments).malformed is None
    return whole and (bool(arguments) or not id)


def _identified(calls: tuple[ToolCall, ...], request: Request) -> tuple[ToolCall, ...]:
    """Each call with an id that no other call of the conversation has. Mistral takes nine characters only."""
    taken = {"", *(call.get("id") for turn in request.messages for call in turn.get("tool_calls") or ())}
    named = []
    for call in calls:
        named.append(replace(call, id=uuid.uuid4().hex[:9]) if call.id in taken else call)
        taken.add(call.id)
    return tuple(named)
