"""A tiny Llama checkpoint with random weights, and what it ought to predict."""

import json

import numpy as np

WIDTH, HEADS, KEY_HEADS, HEAD, INNER, THETA = 64, 4, 2, 16, 96, 500.0
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def _byte_level():
    """GPT-2 spells each byte as a visible character."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    hidden = [byte for byte in range(256) if byte not in visible]
    tokens = [chr(byte if byte in visible else 256 + hidden.index(byte)) for byte in range(256)]
    return [*tokens, "hi"], {"merges": ["h i"]}


def _sentencepiece():
    tokens = [*(f"<0x{byte:02X}>" for byte in range(256)), "hi", "▁hi", "▁", "h", "i"]
    return tokens, {"merges": ["h i", "▁ hi"], "byte_fallback": True}


def write_checkpoint(folder, sentencepiece=False, **config):
    """Returns the weights. Token 3 + n is byte n, and token 259 is "hi"."""
    tokens, model = _sentencepiece() if sentencepiece else _byte_level()
    tokens = SPECIAL + tokens
    files = {
        "config": {
            "model_type": "llama",
            "hidden_size": WIDTH,
            "intermediate_size": INNER,
            "num_hidden_layers": 1,
            "num_attention_heads": HEADS,
            "num_key_value_heads": KEY_HEADS,
            "max_position_embeddings": 8192,
            "rms_norm_eps": 1e-5,
            "rope_theta": THETA,
            "vocab_size": len(tokens),
            "bos_token_id": 1,
            "eos_token_id": 2,
            **config,
        },
        "tokenizer": {
            "model": {"type": "BPE", "vocab": {token: n for n, token in enumerate(tokens)}, **model},
            "added_tokens": [{"id": n, "content": token, "special": True} for n, token in enumerate(SPECIAL)],
            "pre_tokenizer": {"type": "ByteLevel"},
        },
        "tokenizer_config": {"chat_template": TEMPLATE, "eos_token": SPECIAL[2]},
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    layer = {
        "self_attn.q_proj": (WIDTH, WIDTH),
        "self_attn.k_proj": (KEY_HEADS * HEAD, WIDTH),
        "self_attn.v_proj": (KEY_HEADS * HEAD, WIDTH),
        "self_attn.o_proj": (WIDTH, WIDTH),
        "mlp.gate_proj": (INNER, WIDTH),
        "mlp.up_proj": (INNER, WIDTH),
        "mlp.down_proj": (WIDTH, INNER),
        "input_layernorm": (WIDTH,),
        "post_attention_layernorm": (WIDTH,),
    }
    shapes = {f"model.layers.0.{name}": shape for name, shape in layer.items()}
    shapes |= {
        "model.embed_tokens": (len(tokens), WIDTH),
        "model.norm": (WIDTH,),
        "lm_head": (len(tokens), WIDTH),
    }
    random, weights, index, data = np.random.default_rng(0), {}, {}, b""
    for name, shape in shapes.items():
        bits = random.normal(len(shape) == 1, 0.2, shape).astype("<f4").view("<u4") >> 16
        weights[name.rpartition(".")[2]] = (bits << 16).view("<f4")
        offsets = [len(data), len(data := data + bits.astype("<u2").tobytes())]
        index[f"{name}.weight"] = {"dtype": "BF16", "shape": shape, "data_offsets": offsets}
    header = json.dumps(index).encode()
    (folder / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + data)
    return weights


def shard(folder):
    """Spread the checkpoint's tensors over two files and an index."""
    whole = folder / "model.safetensors"
    content = whole.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    tensors, places = list(json.loads(content[8:start]).items()), {}
    for number in (1, 2):
        own, name = dict(tensors[number - 1 :: 2]), f"model-{number}.safetensors"
        header = json.dumps(own).encode()
        (folder / name).write_bytes(len(header).to_bytes(8, "little") + header + content[start:])
        places |= dict.fromkeys(own, name)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    whole.unlink()


def next_token_logprobs(w, tokens, slowed=1):
    """The Llama forward pass in the checkpoint's own layout. `slowed` divides each rotation's speed."""

    def norm(x, weight):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-5) * weight

    def heads(x, name, repeat=1):
        return (x @ w[name].T).reshape(len(tokens), -1, HEAD).swapaxes(0, 1).repeat(repeat, 0)

    def rotate(x):
        angles = np.outer(range(len(tokens)), THETA ** -(np.arange(0, HEAD, 2) / HEAD) / slowed)
        (a, b), cos, sin = np.split(x, 2, -1), np.cos(angles), np.sin(angles)
        return np.concatenate([a * cos - b * sin, b * cos + a * sin], -1)

    x = w["embed_tokens"][tokens]
    seen, group = norm(x, w["input_layernorm"]), HEADS // KEY_HEADS
    query, keys = rotate(heads(seen, "q_proj"))[:, -1:], rotate(heads(seen, "k_proj", group))
    scores = np.exp(query @ keys.swapaxes(1, 2) / HEAD**0.5)
    x = (
        x[-1]
        + (scores / scores.sum(-1, keepdims=True) @ heads(seen, "v_proj", group)).ravel() @ w["o_proj"].T
    )
    seen = norm(x, w["post_attention_layernorm"])
    gate = seen @ w["gate_proj"].T
    x = x + (gate / (1 + np.exp(-gate)) * (seen @ w["up_proj"].T)) @ w["down_proj"].T
    logits = norm(x, w["norm"]) @ w["lm_head"].T
    return logits - np.log(np.exp(logits).sum())
