"""A prompt as a message: its pictures beside the text, and a note for whatever else is attached."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from functionz.agents.sessions.runnable import Prompt
from functionz.core import limits
from functionz.core.blocking import in_thread
from functionz.core.errors import InputError
from functionz.core.messages import Message, Picture, user
from functionz.core.ports import Emit
from functionz.core.text import shorten
from functionz.model.pictures import holds_a_picture, picture


async def as_message(prompt: Prompt, emit: Emit) -> Message:
    """Nothing that is attached is an error, since hooks may have a use for it."""
    pictures, notes = list[Picture](), list[str]()
    for number, item in enumerate(prompt.attachments, 1):
        if isinstance(item, Mapping) and isinstance(item.get("image_url"), Mapping):  # a part, as OpenAI's
            item = item["image_url"].get("url")
        is_url = isinstance(item, str) and item.startswith(("https://", "http://"))
        name = f"attachment {number}" if is_url else _name_of(item, number)
        try:
            limits.check("The prompt", len(pictures) + 1, limits.PICTURES, "pictures or more")
            pictures.append(Picture(name, item) if is_url else await in_thread(picture, item, name))
        except InputError as error:
            emit("notice", message=f"An attachment is not sent to the model. {shorten(error.message, 300)}")
            notes.append(f"[Attached, but not shown to you: {name}]")
    return user("\n".join([prompt, *notes]), pictures)


def _name_of(item: Any, number: int) -> str:
    is_file = isinstance(item, str | os.PathLike) and not holds_a_picture(item) and Path(item).suffix
    return shorten(Path(item).name, 80) if is_file else f"attachment {number}"
