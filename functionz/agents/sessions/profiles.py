"""Profiles: instructions with their model parameters and hooks, and the modifiers that set those."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, TypeVar

from functionz.agents.sessions.instructions import DynamicInstructions, Item, evaluating, plain_result
from functionz.agents.sessions.llm_config import AnyConfig
from functionz.agents.sessions.scope import Session
from functionz.core import limits
from functionz.core.errors import ConfigError, ResolveError, did_you_mean
from functionz.core.messages import Message, Sampling, ToolCall
from functionz.runtime.terms.fields import check_choice, check_count, check_type

P = TypeVar("P")
Hook = Callable[..., object]
HistoryTransform = Callable[[list[Message]], Sequence[Message] | Awaitable[Sequence[Message]]]


@dataclass(frozen=True)
class Parameters:
    """The values that a profile, `session.using` or one call can set. `None` leaves it to the next level."""

    model: AnyConfig = None
    temperature: float | None = None
    reasoning: str | None = None
    max_tokens: int | None = None
    max_rounds: int | None = None
    tool_errors: Literal["raise", "tell"] | None = None
    history_transform: HistoryTransform | None = None

    def __post_init__(self) -> None:
        heat = self.temperature
        if heat is not None and not (isinstance(heat, (int, float)) and 0 <= heat < float("inf")):
            raise ConfigError(f"A temperature must be a number, zero or above, not {heat!r:.80}.")
        for name in ("max_tokens", "max_rounds"):
            if getattr(self, name) is not None:
                check_count(self, name, 1)
        if self.reasoning is not None:
            check_type(self, "reasoning", str, 'an effort such as "low" or "high"')
        if self.tool_errors is not None:
            check_choice(self, "tool_errors", ("raise", "tell"))
        if self.history_transform is not None:
            _check_callable(self.history_transform, "history_transform")

    def under(self, values: Mapping[str, Any]) -> Parameters:
        """These, except where `values` sets one."""
        if unknown := values.keys() - vars(self).keys():
            name = min(unknown)
            hint = did_you_mean(name, vars(self)) or f"The parameters are: {', '.join(vars(self))}."
            raise ConfigError(f"There is no parameter {name!r}.", hint=hint)
        given = {name: value for name, value in values.items() if value is not None}
        return replace(self, **given) if given else self

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.temperature, self.max_tokens, reasoning=self.reasoning)


class _Modifiers(ABC, Generic[P]):
    """The chain. Each modifier returns a new profile. Hooks may be plain or async functions."""

    def model(self, model: AnyConfig) -> P:
        """A model's name on the session's server, or a whole `LLMConfig`."""
        return self._setting(model=model)

    def temperature(self, temperature: float | None) -> P:
        return self._setting(temperature=temperature)

    def reasoning(self, effort: str | None) -> P:
        """Reasoning effort, such as "low" or "high"."""
        return self._setting(reasoning=effort)

    def max_tokens(self, tokens: int | None) -> P:
        return self._setting(max_tokens=tokens)

    def max_rounds(self, rounds: int | None) -> P:
        """How many model requests one prompt may take. The default is 8."""
        return self._setting(max_rounds=rounds)

    def tool_errors(self, policy: Literal["raise", "tell"] | None) -> P:
        """Whether a tool's failure or denial is raised, as by default, or told to the model."""
        return self._setting(tool_errors=policy)

    def history_transform(self, transform: HistoryTransform | None) -> P:
        """What the model sees of earlier exchanges. It always sees the current one."""
        return self._setting(history_transform=transform)

    def on_prompt(self, hook: Callable[[Any], object]) -> P:
        """Gets the prompt, once, before the first request."""
        return self._hooking("prompt", hook)

    def on_response(self, hook: Callable[[Any], object]) -> P:
        """Gets the final `Response`, which is in the history by then."""
        return self._hooking("response", hook)

    def on_tool_call(self, hook: Callable[[ToolCall], object]) -> P:
        """Gets each valid call before it runs. Raising denies it."""
        return self._hooking("tool_call", hook)

    def on_tool_output(self, hook: Callable[[ToolCall, str], object]) -> P:
        """Gets each call that succeeded, and its result as text."""
        return self._hooking("tool_output", hook)

    def on_response_stream(self, hook: Callable[[str], object]) -> P:
        """Gets each piece of the answer as it arrives."""
        return self._hooking("response_stream", hook)

    def on_reasoning_stream(self, hook: Callable[[str], object]) -> P:
        """Gets each piece of the model's reasoning as it arrives."""
        return self._hooking("reasoning_stream", hook)

    def on_activate(self, hook: Callable[[], object]) -> P:
        """Fires when this becomes the active profile."""
        return self._hooking("activate", hook)

    def on_deactivate(self, hook: Callable[[], object]) -> P:
        """Fires when another takes its place, before that one's `on_activate`."""
        return self._hooking("deactivate", hook)

    def modifier(self, modify: ProfileModify) -> P:
        """Apply a reusable set of modifiers: a function of a profile, or a `DynamicProfileModifier`."""
        _check_callable(modify, "modifier")
        return self._modified(modify)

    def _setting(self, **values: Any) -> P:
        Parameters(**values)  # a wrong value is refused here, not at the first request
        return self._modified(lambda inner: replace(inner, parameters=replace(inner.parameters, **values)))

    def _hooking(self, moment: str, hook: Hook) -> P:
        _check_callable(hook, f"on_{moment}")
        return self._modified(
            lambda inner: replace(inner, hooks={**inner.hooks, moment: (*inner.hooks.get(moment, ()), hook)})
        )

    @abstractmethod
    def _modified(self, modify: ProfileModify) -> P: ...


class DynamicProfile(_Modifiers["DynamicProfile"]):
    """Subclass it and write `body`, which picks the active profile before every request.

    A value set on it is a default that the profile inside beats. Its hooks fire before those inside.
    """

    @abstractmethod
    def body(self, session: Session) -> Profile | DynamicProfile:
        """The `Profile` for the session as it is now, or another `DynamicProfile` that will pick it."""

    def _modified(self, modify: ProfileModify) -> DynamicProfile:
        return _Modified(self, modify)


@dataclass(frozen=True, eq=False)
class Profile(_Modifiers["Profile"]):
    """Instructions with their parameters and hooks. Immutable.

    Args:
        instructions: `DynamicInstructions`, or anything that a body may yield, or a list of those.
        name: Tells profiles apart for `on_activate`. Without one, a change in the instructions' class or
            plain attributes, the model, the temperature or the reasoning makes it another profile.
    """

    instructions: Item | Sequence[Item] = ()
    name: str = ""
    parameters: Parameters = field(default=Parameters(), kw_only=True)
    hooks: Mapping[str, tuple[Hook, ...]] = field(default_factory=dict, kw_only=True)

    def _modified(self, modify: ProfileModify) -> Profile:
        if not isinstance(modified := modify(self), Profile):
            raise ConfigError(f"A modifier must return a Profile, not {modified!r:.80}.")
        return modified


ProfileModify = Callable[[Profile], Profile]


class DynamicProfileModifier(ABC):
    """A reusable set of modifiers, for `.modifier(...)`."""

    @abstractmethod
    def body(self, content: Profile) -> Profile:
        """`content` with the modifiers applied."""

    def __call__(self, content: Profile) -> Profile:
        return self.body(content)


@dataclass(frozen=True)
class _Modified(DynamicProfile):
    """A `DynamicProfile` with modifiers, which wait until its body has picked a profile."""

    inner: DynamicProfile
    modify: ProfileModify

    def body(self, session: Session) -> Profile:
        inner = active_profile(self.inner, session)
        outer = Profile(inner.instructions, inner.name).modifier(self.modify)
        hooks = {
            moment: (*outer.hooks.get(moment, ()), *inner.hooks.get(moment, ()))
            for moment in {*outer.hooks, *inner.hooks}
        }
        return replace(outer, parameters=outer.parameters.under(vars(inner.parameters)), hooks=hooks)

    def _modified(self, modify: ProfileModify) -> DynamicProfile:
        return replace(self, modify=lambda profile: profile.modifier(self.modify).modifier(modify))


def active_profile(profile: Profile | DynamicProfile, session: Session) -> Profile:
    """The profile that the bodies pick now, with the modifiers of all that lie around it."""
    for _ in range(limits.NESTING):
        if isinstance(profile, Profile):
            return profile
        with evaluating(profile):
            chosen = plain_result(profile.body(session), profile)
        if not isinstance(chosen, (Profile, DynamicProfile)):
            raise ResolveError(
                f"{type(profile).__name__}.body gave {chosen!r:.80}.",
                hint="Return Profile(instructions=...) on every branch.",
            )
        profile = chosen
    raise ResolveError(f"{type(profile).__name__}.body never arrives at a Profile.")


def name_of(profile: Profile | DynamicProfile) -> str:
    """What traces call it."""
    if isinstance(profile, _Modified):
        return name_of(profile.inner)
    if isinstance(profile, Profile) and (
        profile.name or isinstance(profile.instructions, DynamicInstructions)
    ):
        return profile.name or type(profile.instructions).__name__
    return type(profile).__name__


def _check_callable(function: object, modifier: str) -> None:
    if isinstance(function, type) and issubclass(function, DynamicProfileModifier):
        raise ConfigError(f".{modifier}() takes an instance: {function.__name__}().")
    if not callable(function):
        raise ConfigError(f".{modifier}() takes a function, not {function!r:.80}.")
