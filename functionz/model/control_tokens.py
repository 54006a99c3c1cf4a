"""Text that spells a control token, such as `<|im_end|>`, kept as text.

llama.cpp renders the chat template and then tokenises the whole, so a cell of a table could end a turn and
open another. Only the loaded vocabulary knows its control tokens, so its server is asked.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from functionz.core.messages import Message
from functionz.model.endpoint import Address

_JOINER = "\u2060"  # invisible, and part of no token's spelling


def defused(messages: Sequence[Message], address: Address) -> list[Message]:
    """Blocks. The messages, with a joiner inside whatever would be read as a control token."""
    texts = [_text(message.get("content")) for message in messages]
    for token in _control_tokens("\n".join(texts), address):
        texts = [text.replace(token, token[0] + _JOINER + token[1:]) for text in texts]
    return [{**message, "content": text} for message, text in zip(messages, texts, strict=True)]


def _text(content: Any) -> str:
    """The protocol also allows a list of parts."""
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return str(content or "")


def _control_tokens(text: str, address: Address) -> list[str]:
    import httpx2

    with httpx2.Client(
        base_url=address.url.removesuffix("/v1"),
        headers={"Authorization": f"Bearer {address.key.value}"} if address.key else {},
        trust_env=False,
        verify=False,  # plain HTTP on loopback, which spares loading the certificates
        timeout=None,
    ) as server:

        def only_as_control(text: str) -> set[str]:
            content = text.encode(errors="replace").decode()
            asked = ({"content": content, "with_pieces": True, "parse_special": on} for on in (True, False))
            read, literal = (
                {token["piece"] for token in answer.json()["tokens"] if isinstance(token["piece"], str)}
                for answer in (server.post("/tokenize", json=body) for body in asked)
            )
            return read - literal

        # A word beside a control token is cut differently too, but not when it stands alone.
        return [piece for piece in only_as_control(text) if piece in only_as_control(piece)]
