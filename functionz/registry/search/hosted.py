"""Embeddings from any server that speaks the OpenAI protocol."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import parse_qsl

import numpy as np

from functionz.core.errors import ModelError
from functionz.model.endpoint import Endpoint, is_loopback, shown
from functionz.registry.search.encoders import Floats, cause_of, unit

_TIMEOUT_SECONDS = 30
_TEXT_CHARS = 2_000
_BATCH = 64
_BATCH_OF = {"dashscope": 10}


class HostedEmbedder:
    """Sends queries and records' descriptions, never their code, to an `/embeddings` endpoint."""

    def __init__(self, endpoint: Endpoint) -> None:
        import openai

        from functionz.model.transport import withheld_headers

        self._endpoint, address = endpoint, endpoint.address()
        address = replace(address, key=address.key or address.spare_key)
        key = address.key.value if address.key else "none"  # unset, the client would send OPENAI_API_KEY
        base, _, query = address.url.partition("?")
        self._client = openai.OpenAI(
            base_url=base,
            default_query=dict(parse_qsl(query, keep_blank_values=True)),
            api_key=key,
            timeout=_TIMEOUT_SECONDS,
            max_retries=1,
            default_headers=withheld_headers(address) | address.key_headers(),
            http_client=openai.DefaultHttpxClient(
                trust_env=not is_loopback(address.url), follow_redirects=False
            ),
        )
        self._width = 0
        self._ids = list(filter(None, (endpoint.model, endpoint.other_id)))
        self.identity = f"{endpoint.model}@{shown(address.url)}"

    def reads(self, text: str) -> bool:
        return True

    def query(self, text: str) -> Floats:
        return np.asarray(self._request([text])[0])

    def passages(self, texts: Sequence[str]) -> Floats:
        size = _BATCH_OF.get(self._endpoint.provider.name, _BATCH)
        return np.concatenate([self._request(texts[at : at + size]) for at in range(0, len(texts), size)])

    def _request(self, texts: Sequence[str]) -> Floats:
        import openai

        try:
            reply = self._client.embeddings.create(
                model=self._ids[0],
                input=[text[:_TEXT_CHARS].encode(errors="replace").decode() for text in texts],
                encoding_format="float",
            )
            items = sorted(reply.data, key=lambda item: item.index or 0)
            vectors = np.array([item.embedding for item in items], np.float32)
        except openai.APIStatusError as error:  # its text is left out, since servers quote keys in it
            if error.status_code in (400, 404) and len(self._ids) > 1 and not self._width:
                del self._ids[0]
                return self._request(texts)
            raise self._failure(f"it answered HTTP {error.status_code}") from None
        except openai.OpenAIError as error:
            raise self._failure(cause_of(error).lower()) from error
        except (AttributeError, TypeError, ValueError) as error:
            raise self._failure("its reply holds no embeddings") from error
        self._width = self._width or (vectors.shape[1] if vectors.ndim == 2 else 0)
        if not self._width or vectors.shape != (len(texts), self._width):
            raise self._failure("its reply has the wrong number of embeddings or dimensions")
        return unit(vectors)

    def _failure(self, cause: str) -> ModelError:
        return ModelError(
            f"Cannot embed with {self._endpoint.model} at {shown(self._endpoint.url())}: {cause}."
        )
