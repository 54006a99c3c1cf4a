"""Real model files, a few kilobytes each, in which synonyms share a direction."""

import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper

MEANINGS = [
    ("car", "automobile", "wagen"),
    ("weather", "rain", "umbrella"),
    ("money", "cash", "invoice"),
    ("fast", "quick"),
    ("slow",),
    ("query", "passage"),
]
SPECIAL = ["[UNK]", "[CLS]", "[SEP]"]
VOCABULARY = SPECIAL + [word for meaning in MEANINGS for word in meaning]


def meaning_of(word):
    return [float(word in meaning) for meaning in MEANINGS]


def write_tokenizer(folder):
    folder.mkdir(parents=True, exist_ok=True)
    model = {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": {word: number for number, word in enumerate(VOCABULARY)},
    }
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": model,
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))


def _write_lookup(folder, table, *, summed=False):
    write_tokenizer(folder)
    nodes = [helper.make_node("Gather", ["table", "input_ids"], ["rows"])]
    if summed:
        nodes.append(helper.make_node("ReduceSum", ["rows"], ["total"], axes=[1], keepdims=0))
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
        [helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.array(table, np.float32), "table")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=8)
    (folder / "onnx").mkdir(exist_ok=True)
    (folder / "onnx" / "model.onnx").write_bytes(model.SerializeToString())
    return folder


def write_embedder(folder, *, backwards=False):
    """`backwards` gives an equally good model whose vectors mean nothing to the other."""
    return _write_lookup(folder, [meaning_of(word)[:: -1 if backwards else 1] for word in VOCABULARY])


def write_reranker(folder, favourite):
    return _write_lookup(folder, [[20.0 * (word == favourite)] for word in VOCABULARY], summed=True)
