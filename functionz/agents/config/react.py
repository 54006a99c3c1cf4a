"""`type: react`: one turn with tools."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from functionz.core.context import Context
from functionz.core.errors import ErrorCode, ModelError, UnusableReply
from functionz.core.events import END, Event
from functionz.core.messages import PICTURES, Message, Sampling, Signature, ToolCall, user, without
from functionz.core.ports import ModelLike
from functionz.core.prompts import prompt
from functionz.core.term import Term, resolved
from functionz.core.text import printable, shorten
from functionz.core.values import as_text
from functionz.registry.search.words import words
from functionz.runtime.terms.fields import assign, check_choice, check_count, check_seconds
from functionz.runtime.terms.tool import as_term
from functionz.runtime.turn.loop import take_turn
from functionz.runtime.turn.profile import Ending, Observation, Terminate, TurnProfile

_FULL_STEPS = 3
_OLD_CHARS = 120
_SHORTLIST = 5
_FINAL_ANSWER = re.compile(
    r"^(?:[ \t#*]*+|[ \t*]*+Thought\b.*?)(?:Final Answer|最终答案)\**[:\uff1a](?:\*\*(?=\s))?", re.I | re.M
)


@dataclass(frozen=True)
class React(Term):
    """Let a model call tools until it calls `terminate` or replies without one. Each call starts clean.

    Args:
        mode: "auto" leaves the choice to the model. "force" takes no answer before a tool was called.
            "intelligence" offers the few tools that match the input, and the rest on request. "disable"
            offers none.
        observe: Whether the model is shown what its tools return. It is always shown their errors.
        fallback: What running out of steps gives: an "error", "empty" text, or the "last" that it had.
    """

    name: str
    prompt: str = ""
    tools: tuple[Term, ...] = ()
    _: KW_ONLY
    description: str = ""
    model: ModelLike = None
    sampling: Sampling = Sampling()
    mode: str = "auto"
    max_steps: int = 10
    tool_timeout: float | None = 30
    tool_retries: int = 0
    observe: bool = True
    observation_chars: int = 800
    can_search: bool = False
    can_build: bool = False
    verbose: bool = False
    fallback: str = "error"

    def __post_init__(self) -> None:
        assign(self, tools=tuple(map(as_term, self.tools)))
        check_choice(self, "mode", ("auto", "force", "intelligence", "disable"))
        check_choice(self, "fallback", ("error", "empty", "last"))
        check_count(self, "max_steps", 1)
        check_count(self, "tool_retries", 0)
        check_seconds(self, "tool_timeout")

    async def apply(self, x: Any, ctx: Context) -> Any:
        history = [user(as_text(x))]
        offer, steps = _Offer(self, history, ctx), 0
        ctx = ctx.watched_by(_Narrator(self.name, ctx.path)) if self.verbose else ctx
        while True:
            outcome = await take_turn(ctx, history, offer.profile)
            steps += outcome.rounds
            if outcome.ending is Ending.OUT_OF_ROUNDS:
                return self._unfinished(steps, offer.so_far, ctx)
            if not offer.owes_a_call:
                return _final_answer(outcome.value) if outcome.ending is Ending.ANSWERED else outcome.value
            if steps >= self.max_steps:
                raise UnusableReply(
                    f"{self.name} must call a tool before it answers, and did not in {steps} steps.",
                    hint="Say in the prompt which tool to use, or set mcp.policy.mode to auto.",
                )
            # Several providers cannot force a call, so an answer that comes too early is sent back.
            history.append(user(prompt("react_use_a_tool")))
            offer.steps_left = self.max_steps - steps

    def _unfinished(self, steps: int, so_far: str, ctx: Context) -> str:
        message = f"{self.name} had no answer after {steps} steps."
        if self.fallback == "error":
            hint = "Raise react.maxSteps, or narrow the task."
            raise ModelError(message, hint=hint, code=ErrorCode.TOO_MANY_ROUNDS, rounds=steps)
        ctx.emit("remark", level="warning", message=f"{message} This result is not a finished one.")
        return so_far if self.fallback == "last" else ""


def _final_answer(reply: str) -> str:
    """What follows the label in a reply of the ReAct form. Any other reply is the answer as it is."""
    for label in _FINAL_ANSWER.finditer(reply):
        if reply.count("```", 0, label.start()) % 2 == 0:
            answer = reply[label.end() :].strip()
            is_bold = label[0].count("**") % 2  # the whole line, not only its label
            return (answer.replace("**", "", 1) if is_bold else answer) or reply
    return reply


class _Offer:
    """What one run's model is offered at each step, as the mode has it."""

    def __init__(self, agent: React, history: list[Message], ctx: Context) -> None:
        self._agent, self._history = agent, history
        self.steps_left = agent.max_steps
        self._ends = [tool for tool in agent.tools if isinstance(tool, Terminate)]
        self._tools = [tool for tool in agent.tools if not isinstance(tool, Terminate)]
        self._withheld: list[Term] = []
        self._failed: set[str] = set()
        self._last_result = ""
        if agent.mode == "intelligence":
            self._withheld = _poor_matches(self._tools, history[0]["content"], ctx)

    @property
    def owes_a_call(self) -> bool:
        agent = self._agent
        if agent.mode != "force" or not (self._tools or agent.can_search or agent.can_build):
            return False
        calls = (call for message in self._history for call in message.get("tool_calls", ()))
        return all(call["function"]["name"] == "terminate" for call in calls)

    @property
    def so_far(self) -> str:
        """The last thing that the model said, and the last result that a tool gave."""
        said = [one["content"] for one in self._history if one["role"] == "assistant" and one["content"]]
        return "\n\n".join(filter(None, [*said[-1:], self._last_result]))

    async def profile(self) -> TurnProfile:
        agent = self._agent
        bare = TurnProfile(
            agent.prompt,
            model=agent.model,
            sampling=agent.sampling,
            max_rounds=self.steps_left,
            view=self._view,
            on_observation=self._note,
        )
        if agent.mode == "disable":
            return bare
        tools = [tool for tool in self._tools if tool not in self._withheld]
        if self._withheld:
            tools.append(_MoreTools(", ".join(tool.label for tool in self._withheld), self._withheld.clear))
        return replace(
            bare,
            tools=tools if self.owes_a_call else [*tools, *self._ends],
            tool_choice="required" if self.owes_a_call else "auto",
            tool_timeout=agent.tool_timeout,
            tool_retries=agent.tool_retries,
            observation_chars=agent.observation_chars,
            can_search=agent.can_search,
            can_build=agent.can_build,
        )

    def _note(self, call: ToolCall, seen: Observation) -> None:
        if seen.failed:
            self._failed.add(call.id)
        else:
            self._last_result = as_text(seen.value)

    def _view(self, history: list[Message]) -> list[Message]:
        """The history as the model sees it: the last few steps whole, and only the gist of older ones."""
        steps = [at for at, message in enumerate(history) if message.get("tool_calls")]
        recent = steps[-_FULL_STEPS] if len(steps) > _FULL_STEPS else 0
        shown = [_gist(message) if at < recent else message for at, message in enumerate(history)]
        return shown if self._agent.observe else [_unobserved(message, self._failed) for message in shown]


@dataclass(frozen=True)
class _MoreTools(Term):
    names: str
    release: Callable[[], None]
    name = "more_tools"

    def signature(self) -> Signature:
        description = prompt("tool_more_tools", names=self.names)
        return Signature(self.name, description, {"type": "object", "properties": {}})

    async def apply(self, x: Any, ctx: Context) -> Any:
        self.release()
        return self.names


def _poor_matches(tools: Sequence[Term], task: str, ctx: Context) -> list[Term]:
    """All but the tools that share most words with the task. None, if no tool shares any."""
    asked = set(words(task))

    def shared(tool: Term) -> int:
        signature = resolved(tool, ctx).signature()
        return len(asked.intersection(words(f"{signature.name} {signature.description}")))

    best = sorted(filter(shared, tools), key=shared, reverse=True)[:_SHORTLIST]
    return [tool for tool in tools if tool not in best] if best else []


def _gist(message: Message) -> Message:
    if message["role"] == "tool":
        return {**without(message, PICTURES), "content": shorten(message["content"], _OLD_CHARS)}
    if not message.get("tool_calls"):
        return message
    calls = [
        {**call, "function": {**call["function"], "arguments": _short_json(call["function"]["arguments"])}}
        for call in message["tool_calls"]
    ]
    return {**message, "content": shorten(message["content"] or "", _OLD_CHARS) or None, "tool_calls": calls}


def _short_json(arguments: str) -> str:
    """Still a JSON object, since providers parse what they are sent back."""
    short = {
        name: value if len(text := as_text(value)) <= _OLD_CHARS else shorten(text, _OLD_CHARS)
        for name, value in json.loads(arguments).items()
    }
    return json.dumps(short, ensure_ascii=False)


def _unobserved(message: Message, failed: set[str]) -> Message:
    hidden = message["role"] == "tool" and message["tool_call_id"] not in failed
    return {**without(message, PICTURES), "content": prompt("react_unobserved")} if hidden else message


class _Narrator:
    """Prints one agent's steps to stderr."""

    def __init__(self, name: str, path: str) -> None:
        self._name, self._path, self._step = name, path, 0

    def __call__(self, event: Event) -> None:
        if event.kind == END and event.parent_path == self._path and event["op"] == "model":
            self._step += 1
            self._say("think" if event.get("tool_calls") else "answer", event["result"])
        elif event.kind == "tool_call" and event.path == self._path:
            self._say("act", f"{event['tool']} {as_text(event['arguments'])}")
        elif event.kind == "tool_output" and event.path == self._path:
            self._say("observe", event["output"])

    def _say(self, what: str, text: str) -> None:
        if text := shorten(" ".join(text[:2000].split()), 300):
            print(printable(f"[{self._name} {self._step}] {what}: {text}"), file=sys.stderr, flush=True)
