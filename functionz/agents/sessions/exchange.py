"""One prompt and its answer: a session's profile, hooks and history, put to the tool loop."""

from __future__ import annotations

import logging
import time
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, Protocol

from functionz.agents.sessions import transcript
from functionz.agents.sessions.attachments import as_message
from functionz.agents.sessions.instructions import BestMatches, Declared
from functionz.agents.sessions.llm_config import serving
from functionz.agents.sessions.profiles import DynamicProfile, Parameters, Profile, active_profile, name_of
from functionz.agents.sessions.runnable import Inherited, Outermost, Prompt, Response, elapsed_ms
from functionz.agents.sessions.streams import Deltas, Feed
from functionz.core import limits
from functionz.core.blocking import settle
from functionz.core.context import Context
from functionz.core.errors import Denied, explain
from functionz.core.gate import Decision, Verdict
from functionz.core.messages import Message, ToolCall, assistant, user
from functionz.core.ports import Callee, ModelLike
from functionz.core.term import Ref, Term
from functionz.core.values import as_text, plain
from functionz.model.calls import cut_short
from functionz.runtime.turn.growth import find_functions
from functionz.runtime.turn.loop import take_turn
from functionz.runtime.turn.profile import Observation, TurnProfile, TurnResult

_SCALARS = (str, int, float, type(None))


@dataclass(frozen=True)
class Activation:
    """A session's active profile, and what made it that one when it was picked."""

    profile: Profile
    identity: tuple[object, ...]

    @classmethod
    def of(cls, profile: Profile) -> Activation:
        if profile.name:
            return cls(profile, (profile.name,))
        values = profile.parameters
        return cls(
            profile, (_traits(profile.instructions), values.model, values.temperature, values.reasoning)
        )

    def continues(self, earlier: Activation) -> bool:
        if self.profile.instructions is earlier.profile.instructions:  # whatever it has counted meanwhile
            return (self.profile.name, self.identity[1:]) == (earlier.profile.name, earlier.identity[1:])
        return self.identity == earlier.identity


def _traits(instructions: object) -> object:
    if isinstance(instructions, (list, tuple)):
        return [_traits(item) for item in instructions]
    attributes = getattr(instructions, "__dict__", {})
    return type(instructions), {name: item for name, item in attributes.items() if isinstance(item, _SCALARS)}


class Speaker(Protocol):
    """What an exchange reads and changes of its session."""

    profile: Profile | DynamicProfile
    state: Any
    history: list[Message]
    _active: Activation | None
    _thoughts: transcript.Thoughts

    @property
    def label(self) -> str: ...

    def _declaration(self, profile: Profile) -> tuple[Parameters, Declared]: ...


class Exchange:
    """Used once. The turn runs in a task of its own, so that stream hooks can be awaited meanwhile."""

    _outcome: TurnResult

    def __init__(self, session: Speaker, prompt: Prompt, ctx: Context) -> None:
        self._session = session
        self._prompt = prompt
        self._ctx = ctx
        self._profile = Profile()
        self._messages = [user(str(prompt))]
        self._deltas: Feed[tuple[str, str]] = Feed()
        self._said: dict[int, list[str]] = {}
        """Each request's text so far, under the place in the messages that its reply would take."""
        self._matches: dict[BestMatches, list[str]] = {}
        self._vetoes: dict[str, Exception] = {}

    async def answer(self) -> Response:
        ctx, began = self._ctx, time.perf_counter()
        await self._activate()
        await self._fire("prompt", self._prompt)
        if self._prompt.attachments:
            self._messages[0] = await as_message(self._prompt, ctx.emit)
        try:
            async with aclosing(self._deltas.during(self._take_turn())) as deltas:
                async for moment, delta in deltas:
                    await self._fire(moment, delta)
        except Denied as denial:
            denial.__cause__ = self._vetoes.get(denial.context.get("tool", ""), denial.__cause__)
            raise
        finally:
            self._keep()
        text, reason = as_text(self._outcome.answer()), self._outcome.reply.finish_reason
        if reason == "length" and not self._outcome.reply.tool_calls:
            logging.getLogger("functionz").warning(
                ctx.run.mask(cut_short(self._session.label, text).explain())
            )
        response = Response(text, usage=ctx.usage, finish_reason=reason, run_id=ctx.run_id)
        await self._fire("response", response)
        response.usage = ctx.usage  # a hook may have asked a model too
        self._reached(
            "response",
            text=text,
            usage=response.usage.to_dict(),
            finish_reason=reason,
            elapsed_ms=elapsed_ms(began),
        )
        return response

    async def _take_turn(self) -> None:
        ctx = self._ctx.watched_by(Deltas(self._ctx.path, self._heard))
        self._outcome = await take_turn(ctx, self._messages, self._next_request)

    async def _next_request(self) -> TurnProfile:
        ctx, session = self._ctx, self._session
        await self._deltas.caught_up()
        await self._activate()
        parameters, declared = session._declaration(self._profile)
        for search in declared.searches:
            if search not in self._matches:
                query = search.query or self._prompt[: limits.REQUEST_CHARS]
                self._matches[search] = await find_functions(ctx, query, search.k) if query.strip() else []
            declared.tools += map(Ref, self._matches[search])
        inherited = ctx.find(Inherited) or Inherited()
        model = serving(inherited.llm_config, parameters.model, ctx.host.settings)
        earlier = await self._earlier(parameters)
        if inherited.detailed:
            config = snapshot(session, parameters, declared, model, ctx)
            self._reached("request", prompt=str(self._prompt), config=config)
        return TurnProfile(
            "\n\n".join(filter(None, declared.texts)),
            declared.tools,
            model,
            parameters.sampling,
            max_rounds=parameters.max_rounds or TurnProfile.max_rounds,
            on_failure=parameters.tool_errors or "raise",
            on_denial=parameters.tool_errors or "raise",
            rule=self._judge,
            on_observation=self._observed,
            view=lambda current: [*earlier, *current],
            can_search=declared.can_search,
            can_build=declared.can_build,
            partial=ctx.path == (ctx.find(Outermost) or Outermost()).path,
        )

    async def _activate(self) -> None:
        session = self._session
        before, now = session._active, Activation.of(active_profile(session.profile, session))
        switched = before is None or not now.continues(before)
        if switched and before is not None:
            self._profile, session._active = before.profile, None
            self._reached("deactivate", profile=name_of(before.profile))
            await self._fire("deactivate")
        self._profile = now.profile
        if switched:
            self._reached("activate", profile=name_of(now.profile))
            await self._fire("activate")
        session._active = now  # last, so that a set-up that failed is tried again
        self._ctx.note(profile=name_of(now.profile))

    async def _earlier(self, parameters: Parameters) -> list[Message]:
        messages = transcript.checked(self._session.history, "The session's history")
        if parameters.history_transform is not None:
            shown = await settle(parameters.history_transform(messages))
            messages = transcript.checked(shown, "What history_transform returns")
        self._session._thoughts.restore_to(messages)
        return transcript.paired(messages)

    def _heard(self, kind: str, delta: str) -> None:
        if kind == "text":
            self._said.setdefault(len(self._messages), []).append(delta)
        moment = "response_stream" if kind == "text" else "reasoning_stream"
        if moment in self._profile.hooks:
            self._deltas.put((moment, delta))

    async def _judge(self, call: ToolCall) -> Decision | None:
        await self._deltas.caught_up()
        try:
            await self._fire("tool_call", call)
        except Exception as veto:
            self._vetoes[call.name] = veto
            return Decision(Verdict.DENY, explain(veto))
        return None

    async def _observed(self, call: ToolCall, seen: Observation) -> None:
        if not seen.failed:
            await self._fire("tool_output", call, seen.text)

    def _keep(self) -> None:
        """Add this exchange to the history, unless it ended before the model had said or done anything."""
        messages = self._messages
        if messages[-1]["role"] != "assistant":
            said = "".join(self._said.get(len(messages), ())).strip()
            if not said and len(messages) == 1:
                return
            messages.append(assistant(f"{said}\n\n{transcript.INTERRUPTED}".strip()))
        self._session._thoughts.take_from(messages)
        self._session.history.extend(messages)

    async def _fire(self, moment: str, *arguments: object) -> None:
        for hook in self._profile.hooks.get(moment, ()):
            await settle(hook(*arguments))

    def _reached(self, milestone: str, **facts: Any) -> None:
        self._ctx.emit("milestone", type=milestone, session=self._session.label, **facts)


def snapshot(
    session: Speaker, parameters: Parameters, declared: Declared, model: ModelLike, ctx: Context
) -> dict[str, Any]:
    """A resolved configuration as JSON data. It never holds a key."""

    def resolved(tool: Term) -> Callee:
        if not isinstance(tool, Ref):
            return tool
        return ctx.resolve(tool.name) if ctx.running else ctx.host.resolve(tool.name)

    signatures = [resolved(tool).signature() for tool in declared.tools]
    provider, _, name = ctx.model(model).name.partition("/")
    state = session.state
    facts: dict[str, Any] = plain(
        {
            "instructions": declared.texts,
            "tools": [
                {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
                for tool in signatures
            ],
            "best_matches": declared.searches,
            "can_search": declared.can_search,
            "can_build": declared.can_build,
            "provider": provider,
            "model": name,
            "temperature": parameters.temperature,
            "reasoning": parameters.reasoning,
            "max_tokens": parameters.max_tokens,
            "state": state if hasattr(state, "__dataclass_fields__") else getattr(state, "__dict__", state),
        }
    )
    return facts
