"""What is sent to a model, and what comes back."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from functionz.core.grants import Grants, reach_of

Message = dict[str, Any]
"""One message in the OpenAI chat format, which is also how users read and seed a history."""

PICTURES, OPAQUE = ASIDES = "pictures", "opaque"
"""Keys of our own in a message: its `Picture`s and a reply's `Opaque`, as dicts. The client places them."""

Schema = Mapping[str, Any]
"""A JSON Schema."""


@dataclass(frozen=True)
class Signature:
    """How something is called: what a model is shown of a tool."""

    name: str
    description: str
    parameters: Schema
    pure: bool = False
    """Equal arguments give an equal result and change nothing, so a call may be cached or repeated."""


def wire_name(name: str, taken: Container[str] = ()) -> str:
    """A tool's name, numbered if `taken`. Providers take up to 64 ASCII letters, digits, `_` and `-`."""
    base = wire = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "tool"
    number = 1
    while wire in taken:
        wire = f"{base[:60]}_{(number := number + 1)}"
    return wire


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any]
    id: str = ""
    malformed: str | None = None
    """What the model wrote as arguments, when that was not a JSON object."""


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.prompt_tokens + other.prompt_tokens, self.completion_tokens + other.completion_tokens
        )

    def __repr__(self) -> str:
        return f"Usage({', '.join(f'{name}={count}' for name, count in self.to_dict().items())})"

    def to_dict(self) -> dict[str, int]:
        return {**asdict(self), "total_tokens": self.total_tokens}


@dataclass(frozen=True)
class Sampling:
    """Per-request model parameters. What is `None` is not sent."""

    temperature: float | None = None
    max_tokens: int | None = None
    top_p: float | None = None
    stop: tuple[str, ...] = ()
    reasoning: str | None = None
    """Reasoning effort, such as "low" or "high"."""
    seed: int | None = None


@dataclass(frozen=True)
class ModelConfig:
    """Which model, and how to reach it. Text fields may hold `${VAR}`, expanded when a request is made."""

    name: str | None = None
    """`provider/name`, a bare name, or `provider/` for its default. `None` is the library's default."""
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    timeout: float | None = None
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    """Fields that one provider needs in every request, such as DashScope's `enable_thinking`."""
    tool_calls: Literal["native", "text"] | None = None
    """How tools are offered. `None` takes the provider's way."""

    def reaches(self) -> Grants:
        """A server of its own choosing, and the variables that it sends."""
        return reach_of(self.base_url or "", map(str, (self.name, self.api_key, self.extra_body)))


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    tools: Sequence[Signature] = ()
    tool_choice: Literal["auto", "required"] = "auto"
    """Only a wish: some providers cannot force a call."""
    schema: Schema | None = None
    """Ask for JSON of this shape. Only a wish too: the caller validates."""
    sampling: Sampling = Sampling()


@dataclass(frozen=True)
class Picture:
    name: str
    url: str = field(repr=False)
    """A `data:` URL, or one that the provider fetches."""


@dataclass(frozen=True)
class Opaque:
    """What a server attached to a reply and we do not interpret. It goes back to that server alone."""

    maker: str
    fields: Mapping[str, Any] = field(default_factory=dict)
    """Of the message."""
    calls: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Of each tool call, by its id."""
    items: Sequence[Mapping[str, Any]] = ()
    """The whole output of the Responses API, with its encrypted reasoning."""


@dataclass(frozen=True)
class Reply:
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    usage: Usage = Usage()
    finish_reason: str = "stop"
    """Or "tool_calls". A reply that ends in "length" or "content_filter" is not whole."""
    opaque: Opaque | None = field(default=None, repr=False)

    def message(self) -> Message:
        """The reply as the next message of a history."""
        opaque = {OPAQUE: asdict(self.opaque)} if self.opaque else {}
        if not self.tool_calls:
            return {"role": "assistant", "content": self.text, **opaque}
        calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)},
            }
            for call in self.tool_calls
        ]
        # DeepSeek refuses a history whose tool calls come back without the reasoning that led to them.
        reasoning = {"reasoning_content": self.reasoning} if self.reasoning else {}
        return {"role": "assistant", "content": self.text or None, "tool_calls": calls, **reasoning, **opaque}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Reply:
        """The inverse of `dataclasses.asdict`, for a reply that comes back from a journal."""
        calls = tuple(ToolCall(**call) for call in data["tool_calls"])
        opaque = Opaque(**data["opaque"]) if data.get("opaque") else None
        return cls(**{**data, "tool_calls": calls, "usage": Usage(**data["usage"]), "opaque": opaque})


def system(text: str) -> Message:
    return {"role": "system", "content": text}


def user(text: str, pictures: Sequence[Picture] = ()) -> Message:
    return showing({"role": "user", "content": text}, pictures)


def assistant(text: str) -> Message:
    return {"role": "assistant", "content": text}


def showing(message: Message, pictures: Sequence[Picture]) -> Message:
    return {**message, PICTURES: list(map(asdict, pictures))} if pictures else message


def without(message: Message, *keys: str) -> Message:
    """`message` itself, where it has none of `keys`."""
    if message.keys().isdisjoint(keys):
        return message
    return {key: value for key, value in message.items() if key not in keys}


def masked(messages: Sequence[Message], mask: Callable[[Any], Any]) -> tuple[list[Message], list[Message]]:
    """The messages without their asides, and with them. Those are large, and a mask would corrupt them."""
    bare = mask([without(message, *ASIDES) for message in messages])
    return bare, [
        new if len(new) == len(old) else {**new, **{key: old[key] for key in ASIDES if key in old}}
        for new, old in zip(bare, messages, strict=True)
    ]


@dataclass(frozen=True)
class Recollection:
    """One exchange that an agent remembers."""

    asked: str
    answered: str
    expires: float | None

    def is_live(self, now: float) -> bool:
        return self.expires is None or self.expires > now

    def messages(self) -> list[Message]:
        return [user(self.asked), assistant(self.answered)]
