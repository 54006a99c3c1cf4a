"""A Llama-family checkpoint, as the model hub holds it, made into the GGUF file that llama.cpp loads."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from functionz.core.errors import ConfigError
from functionz.core.text import read_text

Floats = NDArray[np.float32]

_ARCHITECTURES = {"llama": "llama", "mistral": "llama", "smollm3": "smollm3"}
"""llama.cpp's name for each `model_type`. They all have Llama's tensors."""
# SmolLM3's own template opens with today's date, so the same request would get another reply tomorrow.
_CHAT_TEMPLATES = {
    "smollm3": (
        "{% set opening = '<|im_start|>assistant\\n<think>\\n\\n</think>\\n' %}"
        "<|im_start|>system\nReasoning Mode: /no_think\n\n"
        "{% for message in messages %}"
        "{% if message.role == 'assistant' %}{{ opening }}"
        "{% elif not loop.first %}<|im_start|>user\n"
        "{% elif message.role != 'system' %}<|im_end|>\n<|im_start|>user\n"
        "{% endif %}{{ message.content }}<|im_end|>\n"
        "{% endfor %}{% if add_generation_prompt %}{{ opening }}{% endif %}"
    )
}
_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_ROWS_AT_ONCE = 512  # keeps memory flat, and Ctrl-C prompt
_TOKENIZER_BYTES = 128 * 2**20


@dataclass(frozen=True)
class _Tensor:
    name: str
    stored: NDArray[Any]
    """Mapped from the file, with bfloat16 as its bits."""
    kind: gguf.GGMLQuantizationType
    rotary_heads: int = 0

    def size(self) -> int:
        return math.prod(gguf.quant_shape_to_byte_shape(self.stored.shape, self.kind))

    def pieces(self) -> Iterator[NDArray[Any]]:
        rows = self.stored
        if self.rotary_heads:  # llama.cpp rotates neighbours; the checkpoint pairs the halves of a head
            rows = rows.reshape(self.rotary_heads, 2, -1, rows.shape[-1]).swapaxes(1, 2).reshape(rows.shape)
        step = _ROWS_AT_ONCE if rows.ndim > 1 else len(rows)
        for start in range(0, len(rows), step):
            yield gguf.quants.quantize(_widen(rows[start : start + step]), self.kind)


def read_config(path: Path) -> dict[str, Any]:
    """A checkpoint's `config.json`, or a `ConfigError` if it is of a family that cannot be converted."""
    config = _read_json(path)
    if config.get("model_type") not in _ARCHITECTURES or config.get("quantization_config"):
        raise _unsupported(
            f"it is a {'quantised ' * ('quantization_config' in config)}{config.get('model_type')} model"
        )
    return config


def weight_files(folder: Path) -> list[Path]:
    """The files that the checkpoint needs, whether or not they are all there."""
    if (index := folder / "model.safetensors.index.json").is_file():
        return sorted({folder / Path(name).name for name in _read_json(index).get("weight_map", {}).values()})
    return sorted(folder.glob("model*.safetensors")) or [folder / "model.safetensors"]


def convert(folder: Path, target: Path, precision: str, report: Callable[[int, int], None]) -> None:
    """Write `target`. `report(done, total)` is told the bytes written, and may raise to stop the work."""
    config = read_config(folder / "config.json")
    writer = gguf.GGUFWriter(target, _ARCHITECTURES[config["model_type"]])
    try:
        tensors = list(_tensors(folder, config, gguf.GGMLQuantizationType[precision.upper()]))
        _add_shape(writer, config)
        _add_tokenizer(writer, folder, config)
        for tensor in tensors:
            writer.add_tensor_info(
                tensor.name, tensor.stored.shape, np.dtype(np.float32), tensor.size(), tensor.kind
            )
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        done, total = 0, sum(tensor.size() for tensor in tensors)
        for tensor in tensors:
            pieces = []
            for piece in tensor.pieces():
                pieces.append(piece)
                report(done := done + piece.nbytes, total)
            writer.write_tensor_data(np.concatenate(pieces))
    except (KeyError, TypeError, ValueError) as error:
        raise ConfigError(
            f"The checkpoint in {folder} is damaged or incomplete: {error!r}.", hint="Download it again."
        ) from error
    finally:
        writer.close()


def _tensors(folder: Path, config: dict[str, Any], kind: gguf.GGMLQuantizationType) -> Iterator[_Tensor]:
    kinds = gguf.GGMLQuantizationType
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"attn_q": config["num_attention_heads"], "attn_k": _key_heads(config)}
    files = weight_files(folder)
    if missing := [file.name for file in files if not file.is_file()]:
        raise _unsupported(f"{folder} holds no {missing[0]}")
    for source, stored in (item for file in files for item in _read_safetensors(file)):
        if source.endswith("rotary_emb.inv_freq"):
            continue
        name = names.get_name(source, try_suffixes=(".weight",))
        if name is None:
            raise _unsupported(f"it has the tensor {source}")
        if stored.ndim == 1 or stored.shape[-1] % gguf.GGML_QUANT_SIZES[kind][0]:
            stored_kind = kinds.F32
        else:  # the vocabulary's matrices suffer most from four bits
            stored_kind = kinds.Q8_0 if kind is kinds.Q4_0 and not name.startswith("blk.") else kind
        yield _Tensor(name, stored, stored_kind, heads.get(name.split(".")[-2], 0))
    if (factors := _rope_factors(config)) is not None:
        yield _Tensor("rope_freqs.weight", factors, kinds.F32)


def _read_safetensors(path: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    # The safetensors package cannot give bfloat16 to NumPy. The format is a length, a JSON index, then data.
    content = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    if start > len(content):
        raise ValueError(f"{path.name} is not a safetensors file")
    for name, entry in json.loads(content[8:start].tobytes()).items():
        if name != "__metadata__":
            begin, end = entry["data_offsets"]
            stored = content[start + begin : start + end].view(_STORED_AS[entry["dtype"]])
            yield name, stored.reshape(entry["shape"])


def _widen(stored: NDArray[Any]) -> Floats:
    if stored.dtype == np.uint16:  # bfloat16 is the upper half of a float32
        return (np.array(stored, np.uint32) << 16).view(np.float32)
    return np.array(stored, np.float32)


def _key_heads(config: dict[str, Any]) -> int:
    return int(config.get("num_key_value_heads") or config["num_attention_heads"])


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    """Older checkpoints keep the base beside the scaling, and newer ones within it."""
    scaling = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return {"rope_theta": config.get("rope_theta", 10_000), **scaling}


def _rope_factors(config: dict[str, Any]) -> Floats | None:
    """Llama 3 stretches the slow rotations, leaves the fast ones, and blends those between."""
    rope = _rope(config)
    method = rope.get("rope_type") or rope.get("type") or "default"
    if method == "default":
        return None
    if method != "llama3":
        raise _unsupported(f"it uses {method} position scaling")
    size = _head_size(config)
    wavelengths = 2 * math.pi * rope["rope_theta"] ** (np.arange(0, size, 2) / size)
    turns = rope["original_max_position_embeddings"] / wavelengths
    kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
    return np.array(1 / ((1 - kept) / rope["factor"] + kept), np.float32)


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(_key_heads(config))
    writer.add_key_length(_head_size(config))
    writer.add_value_length(_head_size(config))
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(_rope(config)["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    model, types = tokenizer["model"], gguf.TokenType
    if model["type"] != "BPE":
        raise _unsupported(f"its tokenizer is {model['type']}")
    sentencepiece = bool(model.get("byte_fallback"))
    known = {
        number: (text, types.BYTE if sentencepiece and text.startswith("<0x") else types.NORMAL)
        for text, number in model["vocab"].items()
    }
    for token in tokenizer.get("added_tokens", ()):
        known[token["id"]] = (token["content"], types.CONTROL if token["special"] else types.USER_DEFINED)
    tokens = [known.get(number, (f"[PAD{number}]", types.UNUSED)) for number in range(config["vocab_size"])]
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    writer.add_tokenizer_model("llama" if sentencepiece else "gpt2")
    if sentencepiece:  # its vocabulary is in order of merging, so an earlier token wins
        writer.add_token_scores([-float(number) for number in range(len(tokens))])
    else:
        writer.add_tokenizer_pre(_splitter(tokenizer))
    if not tokenizer.get("post_processor") and not sentencepiece:
        writer.add_add_bos_token(False)
    special = gguf.SpecialVocab(folder, load_merges=not sentencepiece, n_vocab=len(tokens))
    special.chat_template = _CHAT_TEMPLATES.get(config["model_type"], special.chat_template)
    special.add_to_gguf(writer, True)


def _splitter(tokenizer: dict[str, Any]) -> str:
    """llama.cpp's name for how text is cut up before merging. A wrong one quietly spoils every prompt."""
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = splitter.get("pretokenizers", [splitter])
    kinds = [step.get("type") for step in steps]
    if kinds == ["ByteLevel"]:
        return "gpt-2"
    if kinds == ["Digits", "ByteLevel"]:
        return "smollm"
    if kinds == ["Split", "ByteLevel"] and r"?\p{L}+|\p{N}{1,3}| ?" in steps[0]["pattern"].get("Regex", ""):
        return "llama-bpe"
    raise _unsupported("its tokenizer splits text in an unknown way")


def _read_json(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise _unsupported(f"{path} is missing")
    try:
        return dict(json.loads(read_text(path, _TOKENIZER_BYTES)))
    except (TypeError, ValueError) as error:
        raise ConfigError(f"{path} is not a JSON object: {error}", hint="Download it again.") from error


def _unsupported(reason: str) -> ConfigError:
    return ConfigError(
        f"The checkpoint cannot be converted: {reason}.",
        hint="Give local/ a GGUF file or repository, or a Llama-family checkpoint in safetensors.",
    )
