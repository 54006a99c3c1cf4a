"""The models that search runs on this machine: an embedder and a reranker, both through ONNX Runtime."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from functionz.core.errors import ModelError
from functionz.core.native import native_call
from functionz.core.text import read_text

Floats = NDArray[np.float32]

_EMBEDDED_TOKENS = 256
_RERANKED_TOKENS = 128
_TEXT_CHARS = 4_000
_KNOWN_SHARE = 0.7
_THREADS = 4
_SYMBOLS = re.compile(r"\W+")
_POOLED_TOKEN = {"pooling_mode_cls_token": 0, "pooling_mode_lasttoken": -1}


class Embedder(Protocol):
    """Gives vectors of length one, or raises a `FunctionzError`."""

    @property
    def identity(self) -> str:
        """Equal for two embedders whose vectors can be compared."""

    def reads(self, text: str) -> bool:
        """False for text mostly in a script that the model does not know, whose vector would be noise."""

    def query(self, text: str) -> Floats: ...

    def passages(self, texts: Sequence[str]) -> Floats: ...


class LocalEmbedder:
    """A sentence encoder, pooled and prompted as its sentence-transformers files say."""

    def __init__(self, name: str, model: Path) -> None:
        with _running(name):
            self._encoder = _TextEncoder(name, model, _EMBEDDED_TOKENS)
            pooling = self._encoder.config("1_Pooling/config.json")
            prompts = self._encoder.config("config_sentence_transformers.json").get("prompts") or {}
            if not any(prompts.values()) and re.search(r"\be5\b", Path(name).name):
                prompts = {"query": "query: ", "passage": "passage: "}  # E5 says so only in its model card
            self._before_query = prompts.get("query") or ""
            self._before_passage = prompts.get("passage") or prompts.get("document") or ""
            self._token = next((at for mode, at in _POOLED_TOKEN.items() if pooling.get(mode)), None)
            self.identity = _fingerprint(model, self._before_passage, self._token)

    def reads(self, text: str) -> bool:
        return self._encoder.reads(text)

    def query(self, text: str) -> Floats:
        return self._embed(self._before_query + text)

    def passages(self, texts: Sequence[str]) -> Floats:
        return np.stack([self._embed(self._before_passage + text) for text in texts])

    def _embed(self, text: str) -> Floats:
        output = self._encoder.run(_cleaned(text))
        if output.ndim == 2:
            output = output.mean(axis=0) if self._token is None else output[self._token]
        if len(output) < 2:
            raise ModelError(f"{self._encoder.name} gives a score, not a vector: it is a reranker.")
        return unit(output)


class Reranker:
    """A cross-encoder, which reads a query and a passage together."""

    def __init__(self, name: str, model: Path) -> None:
        with _running(name):
            self._encoder = _TextEncoder(name, model, _RERANKED_TOKENS)

    def reads(self, text: str) -> bool:
        return self._encoder.reads(text)

    def logits(self, query: str, passages: Sequence[str]) -> list[float]:
        """Higher where the passage fits better."""
        outputs = [self._encoder.run((_cleaned(query), _cleaned(passage))) for passage in passages]
        if any(output.size != 1 for output in outputs):
            raise ModelError(f"{self._encoder.name} gives a vector, not a score: it is not a reranker.")
        return [output.item() for output in outputs]


def unit(vectors: NDArray[Any]) -> Floats:
    """Scaled to length one along the last axis."""
    if not np.isfinite(vectors).all():
        raise ModelError("The embedder gave numbers that are not finite.")
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


class _TextEncoder:
    """Runs one text at a time: on a CPU, padding a batch costs more than batching saves."""

    def __init__(self, name: str, model: Path, tokens: int) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self.name = name
        self._folder = folder_of(model)
        trained_on = self.config("sentence_bert_config.json").get("max_seq_length") or tokens
        tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=min(tokens, trained_on))
        self._tokenizer = tokenizer.compile()
        self._unknown = {self._tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>")}

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = min(_THREADS, os.cpu_count() or 1)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle cores stay idle
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def config(self, file: str) -> dict[str, Any]:
        path = self._folder / file
        return dict(json.loads(read_text(path))) if path.exists() else {}

    def reads(self, text: str) -> bool:
        """Whether the vocabulary covers most of the letters, as in English that quotes a little Chinese."""
        pieces = _SYMBOLS.split(_cleaned(text))
        ids = self._tokenizer.encode(" ".join(pieces), add_special_tokens=False).ids
        tokens = (self._tokenizer.id_to_token(token) or "" for token in ids if token not in self._unknown)
        return sum(len(token.lstrip("#▁")) for token in tokens) > _KNOWN_SHARE * sum(map(len, pieces))

    def run(self, text: str | tuple[str, str]) -> NDArray[Any]:
        with _running(self.name):
            encoding = self._tokenizer.encode(text)
            known = {
                "input_ids": encoding.ids,
                "token_type_ids": encoding.type_ids,
                "attention_mask": encoding.attention_mask,
            }
            inputs = {name: np.array([known[name]], np.int64) for name in self._inputs}
            return np.asarray(self._session.run([self._output], inputs)[0][0])


@contextmanager
def _running(name: str) -> Iterator[None]:
    try:
        with native_call():
            yield
    except Exception as error:  # ONNX Runtime's errors share no narrower root
        raise ModelError(f"Cannot run {name}: {cause_of(error)}.") from error


def folder_of(weights: Path) -> Path:
    """Where the tokenizer and the configs are: beside the weights, or above their `onnx` folder."""
    return weights.parent if (weights.parent / "tokenizer.json").exists() else weights.parent.parent


def cause_of(error: BaseException) -> str:
    """One line of another library's error."""
    return (str(error).strip() or type(error).__name__).splitlines()[0][:300].rstrip(".")


def _cleaned(text: str) -> str:
    return text[:_TEXT_CHARS].encode(errors="replace").decode()


def _fingerprint(model: Path, *usage: object) -> str:
    """Tells models apart by content, from samples: hashing a whole file would slow every start."""
    digest = hashlib.sha256(repr(usage).encode())
    for path in sorted(path for path in model.parent.iterdir() if path.name.startswith(model.name)):
        size = path.stat().st_size
        with path.open("rb") as file:
            for offset in range(0, size, max(size // 64, 4096)):
                file.seek(offset)
                digest.update(file.read(4096))
    return digest.hexdigest()[:16]
