"""Keeping a history in a shape that providers accept, whoever has cut or seeded it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from functionz.core.errors import InputError
from functionz.core.messages import Message
from functionz.runtime.turn.loop import UNFINISHED

INTERRUPTED = "(This reply was interrupted.)"


def checked(messages: object, source: str) -> list[Message]:
    """A copy of `messages`, or an `InputError` that names their `source`."""
    if isinstance(messages, (str, Mapping)) or not isinstance(messages, Iterable):
        raise InputError(f"{source} must be a list of messages, not {messages!r:.80}.")
    copies = []
    for message in messages:
        if not isinstance(message, Mapping) or not isinstance(message.get("role"), str):
            raise InputError(
                f"{source} holds {message!r:.80}, which is not a message.",
                hint='Write each like {"role": "user", "content": "Hello"}.',
            )
        copies.append(dict(message))
    return copies


def paired(messages: Iterable[Message]) -> list[Message]:
    """`messages` with a result for every tool call and a call for every result. `h[-20:]` can part them."""
    kept: list[Message] = []
    waiting: list[str] = []

    def settle_waiting() -> None:
        kept.extend({"role": "tool", "tool_call_id": id, "content": UNFINISHED} for id in waiting)

    for message in messages:
        if message["role"] != "tool":
            settle_waiting()
            waiting = [call.get("id") for call in message.get("tool_calls") or ()]
            kept.append(message)
        elif message.get("tool_call_id") in waiting:
            waiting.remove(message["tool_call_id"])
            kept.append(message)
    settle_waiting()
    return kept


class Thoughts:
    """The reasoning behind tool calls. It stays out of the history, but some providers demand it back."""

    def __init__(self) -> None:
        self._by_call: dict[str | None, str] = {}

    def take_from(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if "reasoning_content" in message:
                self._by_call[_first_call(message)] = message.pop("reasoning_content")

    def restore_to(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if thought := self._by_call.get(_first_call(message)):
                message.setdefault("reasoning_content", thought)


def _first_call(message: Message) -> str | None:
    return next((call.get("id") for call in message.get("tool_calls") or ()), None)
