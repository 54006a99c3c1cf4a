"""Token counts for a server that reports none."""

from __future__ import annotations

import json

from functionz.core.messages import Reply, Request, Usage

_BYTES_A_TOKEN = 4
_TOKENS_A_MESSAGE = 4


def estimate_usage(request: Request, reply: Reply) -> Usage:
    """Rough, but enough to keep a token budget in force."""
    asked = [
        str(message.get(part) or "") for message in request.messages for part in ("content", "tool_calls")
    ]
    asked += [f"{tool.name} {tool.description} {tool.parameters}" for tool in request.tools]
    calls = [call.name + json.dumps(call.arguments, default=str) for call in reply.tool_calls]
    return Usage(
        _tokens(asked) + _TOKENS_A_MESSAGE * len(request.messages),
        _tokens([reply.text, reply.reasoning, *calls]),
    )


def _tokens(texts: list[str]) -> int:
    return -(-len("".join(texts).encode(errors="replace")) // _BYTES_A_TOKEN)
