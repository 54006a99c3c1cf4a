"""What an MCP tool returned, as a plain value."""

from __future__ import annotations

from typing import Any

from mcp import types

from functionz.core.errors import ToolError
from functionz.core.schemas import json_or
from functionz.core.text import shorten
from functionz.model.pictures import holds_a_picture

_ERROR_CHARS = 4000


def value_of(result: types.CallToolResult, tool: str, server: str, pictures: list[Any]) -> Any:
    """The structured result, or else the text. With an image or the like in it, a list of the parts.

    Images that a structured result leaves out are added to `pictures`.
    """
    parts = list(map(_part, result.content))
    texts = [part for part in parts if isinstance(part, str)]
    text = "\n".join(texts)
    if result.is_error:
        reason = shorten(text, _ERROR_CHARS) or "it gave no reason."
        raise ToolError(f"{tool} of the MCP server {server} failed: {reason}", tool=tool, server=server)
    if result.structured_content is not None:
        pictures += [part for part in parts if holds_a_picture(part)]
        return _unwrapped(result.structured_content, text)
    return text if len(texts) == len(parts) else parts


def _part(block: types.ContentBlock) -> Any:
    if isinstance(block, types.TextContent):
        return block.text
    return block.model_dump(mode="json", by_alias=True, exclude_none=True)


def _unwrapped(data: Any, text: str) -> Any:
    """Servers put a value that is no object under `result`. The text tells that from a real such key."""
    is_wrapped = isinstance(data, dict) and list(data) == ["result"] and json_or(text, None) != data
    return data["result"] if is_wrapped else data
