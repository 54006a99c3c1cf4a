"""`LanguageModelSession`: one agent, with its history and its state."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, aclosing, contextmanager, nullcontext
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any, Self

from functionz.agents.sessions import saving, transcript
from functionz.agents.sessions.exchange import Activation, Exchange, snapshot
from functionz.agents.sessions.instructions import Declared, DynamicInstructions
from functionz.agents.sessions.llm_config import AnyConfig, serving
from functionz.agents.sessions.profiles import DynamicProfile, Parameters, Profile, active_profile, name_of
from functionz.agents.sessions.runnable import Inherited, Outermost, Prompt, Response, Runnable, checked_trace
from functionz.agents.sessions.runtime import Runtime, current_runtime
from functionz.agents.sessions.scope import entered, scopes
from functionz.agents.sessions.streams import Deltas, Feed
from functionz.agents.sessions.tracing import Trace
from functionz.core import limits
from functionz.core.context import Context
from functionz.core.errors import ConfigError
from functionz.core.messages import Message
from functionz.core.values import as_text

_Override = tuple["LanguageModelSession", Mapping[str, Any]]
_overrides: ContextVar[tuple[_Override, ...]] = ContextVar("overrides", default=())


class LanguageModelSession(Runnable):
    """One conversation with one agent. Prompts that arrive together are answered in turn.

    Args:
        profile: What the model is told and may do, worked out again before every request.
        llm_config: By default its group's, or else the library's model.
        state: Private to this session, and best a dataclass. Without it, `fields` make a namespace.
        history: Earlier messages in the OpenAI chat format, to go on from.
        trace: By default its group's.
    """

    def __init__(
        self,
        profile: Profile | DynamicProfile | DynamicInstructions,
        llm_config: AnyConfig = None,
        *,
        state: Any = None,
        history: Iterable[Message] | None = None,
        trace: Trace | None = None,
        **fields: Any,
    ) -> None:
        super().__init__()
        if not isinstance(profile, (Profile, DynamicProfile, DynamicInstructions)):
            hint = f"Write {profile.__name__}()." if isinstance(profile, type) else "Wrap it: Profile(...)."
            raise ConfigError(f"A session needs a profile or instructions, not {profile!r:.80}.", hint=hint)
        if state is not None and fields:
            raise ConfigError(
                f"The session was given both state= and {', '.join(fields)}.", hint="Put them in the state."
            )
        self.profile = Profile(profile) if isinstance(profile, DynamicInstructions) else profile
        self.llm_config = llm_config
        self.state: Any = SimpleNamespace(**fields) if state is None else state
        self.history = transcript.checked(() if history is None else history, "The history")
        """Prompts, tool calls, their results and answers. An exchange joins it as it ends."""
        self.trace = checked_trace(trace)
        self._active: Activation | None = None
        self._thoughts = transcript.Thoughts()
        self._revisions: dict[str, int] = {}
        self._queue: tuple[asyncio.AbstractEventLoop, asyncio.Lock] | None = None

    @property
    def runtime(self) -> Runtime:
        """The ports that hooks can be wired to. There always is one."""
        return current_runtime()

    async def respond(self, prompt: str, **parameters: Any) -> Response:
        """Answer, calling tools as needed. `parameters` are those of `using`, and beat all others."""
        with self.using(**parameters):
            return await self.run(prompt)

    async def stream_response(self, prompt: str, **parameters: Any) -> AsyncGenerator[str, None]:
        """`respond`, a piece of the answer at a time. Leaving the stream early stops the request."""
        pieces: Feed[str] = Feed()

        def heard(kind: str, delta: str) -> None:
            if kind == "text":
                pieces.put(delta)

        async def work() -> None:
            with self.using(**parameters):
                async with self._caller().span(self.label, **self.span_data(prompt)) as ctx:
                    # Pieces of text have no finish reason, so a reply that is cut must end in an error.
                    inner = ctx.watched_by(Deltas(ctx.path, heard)).providing(Outermost(None))
                    ctx.note(result=await self.apply(prompt, inner))

        async with aclosing(pieces.during(work())) as stream:
            async for piece in stream:
                yield piece

    @contextmanager
    def using(self, **parameters: Any) -> Iterator[Self]:
        """Beat the profile's values within the block, in this task alone.

        They are `model`, `temperature`, `reasoning`, `max_tokens`, `max_rounds`, `tool_errors` and
        `history_transform`.
        """
        Parameters().under(parameters)
        token = _overrides.set((*_overrides.get(), (self, parameters)))
        try:
            yield self
        finally:
            _overrides.reset(token)

    def describe(self) -> dict[str, Any]:
        """The instructions, tools, model parameters and state as they resolve now. It fires no hook."""
        ctx = self._caller().providing(*self._objects.values())
        with entered(ctx, self):
            parameters, declared = self._declaration(active_profile(self.profile, self))
        config = self.llm_config or (ctx.find(Inherited) or Inherited()).llm_config
        return snapshot(self, parameters, declared, serving(config, parameters.model, ctx.host.settings), ctx)

    def save(self, name: str, *, overwrite: bool = False) -> None:
        """Store the history and the state in the library.

        Raises `Conflict` if `name` holds something that this session has not loaded or saved itself.
        """
        based_on = None if overwrite else self._revisions.get(name, 0)
        history = transcript.checked(self.history, "The session's history")
        self._thoughts.restore_to(history)
        self._revisions[name] = saving.save(self._caller(), name, history, self.state, based_on)

    def load(self, name: str, *, missing_ok: bool = False) -> Self:
        """Go on from a saved conversation. The state comes back in the type that this session's has."""
        if found := saving.load(self._caller(), name, self.state, missing_ok=missing_ok):
            self.history, self.state, self._revisions[name] = found
            self._thoughts.take_from(self.history)
        return self

    @property
    def label(self) -> str:
        return self.name or name_of(self.profile)

    def span_data(self, x: Any) -> dict[str, Any]:
        return {"op": "session", "input": x}

    async def _answer(self, x: Any, ctx: Context) -> Response:
        prompt = x if isinstance(x, Prompt) else Prompt(as_text(x))
        limits.check("The prompt", len(prompt), limits.PROMPT_CHARS, "characters")
        async with self._its_turn():
            with entered(ctx, self):
                return await Exchange(self, prompt, ctx).answer()

    def _own(self) -> Inherited:
        return Inherited(self.llm_config, self.trace)

    def _declaration(self, profile: Profile) -> tuple[Parameters, Declared]:
        parameters, declared = profile.parameters, Declared()
        for session, values in _overrides.get():
            if session is self:
                parameters = parameters.under(values)
        declared.add(profile.instructions, self)
        return parameters, declared

    def _its_turn(self) -> AbstractAsyncContextManager[object]:
        if any(scope.session is self for scope in scopes()):  # its own hook or tool is asking
            return nullcontext()
        loop = asyncio.get_running_loop()
        if self._queue is None or self._queue[0] is not loop:
            self._queue = loop, asyncio.Lock()
        return self._queue[1]
