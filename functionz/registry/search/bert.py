"""Turns a BERT-family checkpoint into an ONNX graph, so that a model need not be published as ONNX."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from safetensors.numpy import load_file

from functionz.core.errors import ConfigError

_RUNTIME = "com.microsoft"


def convert(folder: Path, *, quantize: bool) -> bytes:
    """The checkpoint in `folder` as ONNX. It takes one unpadded text at a time.

    An encoder gives a vector a token; a cross-encoder gives its logits. `quantize` stores the layers'
    matrices as integers.
    """
    config = json.loads((folder / "config.json").read_bytes())
    family = (config.get("model_type"), config.get("hidden_act"), config.get("position_embedding_type"))
    if family not in (("bert", "gelu", "absolute"), ("bert", "gelu", None)):
        raise ConfigError(f"The model is a {family[0]}, and only plain BERT can be converted to ONNX here.")
    weights = {
        name.removeprefix("bert."): tensor.astype(np.float32)
        for name, tensor in load_file(folder / "model.safetensors").items()
    }
    graph = _Graph(weights, config.get("layer_norm_eps", 1e-12), quantize)
    state = graph.embed()
    for number in range(config["num_hidden_layers"]):
        state = graph.layer(state, f"encoder.layer.{number}", config["num_attention_heads"])
    if "classifier.weight" in weights:
        first = graph.op("Gather", state, graph.constant(np.array(0, np.int64)), axis=1)
        state = graph.dense(graph.op("Tanh", graph.dense(first, "pooler.dense")), "classifier")
    return graph.finish(state)


class _Graph:
    """Collects nodes. Each method returns the name of the value that it computes."""

    def __init__(self, weights: dict[str, Any], epsilon: float, quantize: bool) -> None:
        self._weights, self._epsilon, self._quantize = weights, epsilon, quantize
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(value, name := f"c{len(self._constants)}"))
        return name

    def weight(self, name: str) -> str:
        return self.constant(self._weights[name])

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        self._nodes.append(helper.make_node(kind, inputs, [name := f"v{len(self._nodes)}"], **attributes))
        return name

    def dense(self, x: str, name: str) -> str:
        matrix, bias = self._weights[f"{name}.weight"].T, self.weight(f"{name}.bias")
        if not (self._quantize and name.startswith("encoder.")):
            return self.op("Add", self.op("MatMul", x, self.constant(matrix)), bias)
        # Seven bits, not eight: without VNNI, x86 sums pairs of products in 16 bits, which would overflow.
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / 63
        integers = self.constant(np.rint(matrix / scale).astype(np.int8))
        return self.op("DynamicQuantizeMatMul", x, integers, self.constant(scale), "", bias, domain=_RUNTIME)

    def add_and_norm(self, x: str, y: str, name: str) -> str:
        scale, bias = self.weight(f"{name}.LayerNorm.weight"), self.weight(f"{name}.LayerNorm.bias")
        return self.op("LayerNormalization", self.op("Add", x, y), scale, bias, epsilon=self._epsilon)

    def embed(self) -> str:
        length = self.op("Shape", "input_ids", start=1)
        start = self.constant(np.zeros(1, np.int64))
        places = self.op("Slice", self.weight("embeddings.position_embeddings.weight"), start, length)
        tokens = self.op("Gather", self.weight("embeddings.word_embeddings.weight"), "input_ids")
        types = self.op("Gather", self.weight("embeddings.token_type_embeddings.weight"), "token_type_ids")
        return self.add_and_norm(self.op("Add", tokens, types), places, "embeddings")

    def layer(self, x: str, name: str, heads: int) -> str:
        parts = [self.dense(x, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self.op("MultiHeadAttention", *parts, num_heads=heads, domain=_RUNTIME)
        x = self.add_and_norm(
            self.dense(attended, f"{name}.attention.output.dense"), x, f"{name}.attention.output"
        )
        inner = self.op("Gelu", self.dense(x, f"{name}.intermediate.dense"), domain=_RUNTIME)
        return self.add_and_norm(self.dense(inner, f"{name}.output.dense"), x, f"{name}.output")

    def finish(self, output: str) -> bytes:
        inputs = [
            helper.make_tensor_value_info(name, onnx.TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        outputs = [helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())
