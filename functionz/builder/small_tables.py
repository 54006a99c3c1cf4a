"""A small model on tables writes only a query, and host code makes a function of it."""

from __future__ import annotations

from functionz.builder.describing import request_text
from functionz.builder.literals import Reading
from functionz.core.messages import Message
from functionz.core.prompts import conversation


def opening(reading: Reading) -> list[Message]:
    """The prompt. Its last message is the user's."""
    return conversation("write_for_file", task=request_text(reading))


def as_code(reply: str, reading: Reading) -> str:
    """The reply as a code block that ends in a call, or an `Objection`."""
    return reply
