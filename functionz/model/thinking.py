"""Telling reasoning from the answer, where a server leaves both in the content."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from functionz.core.messages import Message

THOUGHT = "</think>"
_TAGS = {
    "<think>": THOUGHT,
    "<thought>": "</thought>",
    "[THINK]": "[/THINK]",
    "<seed:think>": "</seed:think>",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|end|>",
    "<|start|>assistant<|channel|>final<|message|>": "",  # these two only open the answer
    "<|channel|>final<|message|>": "",
}
_CLOSES = re.compile(rf"""(?<![ `'"]){THOUGHT}|{THOUGHT}(?=\s*\n|\s*\Z)""")
_MOST_SPACE = 100

OPENED_BY_TEMPLATE = re.compile(r"\br1\b|qwq|thinking", re.IGNORECASE)
"""The names of models whose chat template writes `<think>`, so that a reply has only the closing tag."""


def mentions(messages: Sequence[Message], tag: str) -> bool:
    """Whether the model was given this tag, so that it may be quoting it or doing as it was told."""
    return any(tag in str(turn.get("content")) for turn in messages if turn["role"] != "assistant")


class Thinking:
    """Takes a reply's content in pieces, and passes each on to `think` or `say` once it is sure which.

    With `opened`, the reply probably begins inside its reasoning, and nothing is said before that ends.
    """

    def __init__(
        self,
        messages: Sequence[Message],
        think: Callable[[str], None],
        say: Callable[[str], None],
        opened: bool,
    ) -> None:
        self._messages, self._think, self._say = messages, think, say
        self._state = "opening"  # then "thinking" and "opening" again, or "unsure", or "text"
        self._pending = self._closer = ""
        self._opened, self._thought = opened, False

    def is_separate(self) -> None:
        """The server has a field for the reasoning."""
        self._opened = False

    def read(self, content: str) -> None:
        if self._state == "text":
            return self._say(content)
        self._pending += content
        while self._step(len(content)):
            pass

    def finish(self) -> None:
        (self._think if self._state == "thinking" else self._say)(self._pending)
        self._pending = ""

    def _step(self, fresh: int) -> bool:
        """Whether there may be more to do."""
        pending = self._pending
        if self._state == "thinking":
            thought, closed, rest = pending.partition(self._closer)
            if closed:
                self._state, self._pending, self._thought, self._opened = "opening", rest, True, False
            else:
                thought, self._pending = thought[: -len(self._closer)], thought[-len(self._closer) :]
            self._think(thought)
            return bool(closed)
        if self._state == "unsure":
            if THOUGHT not in pending[-fresh - len(THOUGHT) :]:
                return False
            self._state, self._closer = "thinking", THOUGHT
            return True
        bare = pending.lstrip()
        tag = next((tag for tag in _TAGS if bare.startswith(tag)), None)
        if tag and (tag == "<think>" or not mentions(self._messages, tag)):
            self._pending, self._closer, self._thought = bare[len(tag) :], _TAGS[tag], True
            self._state = "thinking" if self._closer else "opening"
            return True
        if not tag and len(pending) < _MOST_SPACE and any(tag.startswith(bare) for tag in _TAGS):
            return False
        if self._opened and not mentions(self._messages, THOUGHT):
            self._state = "unsure"
            return True
        self._state, self._pending = "text", ""
        self._say(bare if self._thought else pending)
        return False


def after_stray_tag(text: str, messages: Sequence[Message]) -> tuple[str, str] | None:
    """The reasoning and the answer, if `text` closes reasoning that it never opened."""
    if THOUGHT not in text or not (tags := list(_CLOSES.finditer(text))):
        return None
    before = text[: tags[-1].start()]
    if "<think>" in before or before.count("```") % 2 or mentions(messages, THOUGHT):
        return None
    return before, text[tags[-1].end() :].lstrip()
