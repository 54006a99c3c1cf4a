import json
import logging
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from safetensors.numpy import save_file

from functionz.registry.search.bert import convert
from functionz.registry.search.duplicates import lookalikes
from tests.registry.search import tiny


def test_a_synonym_is_found_with_its_cosine(stocked, embedder):
    hits = stocked.index(embedder=embedder).search("wagen")
    assert hits[0].name == "rent"
    assert [hit.similarity for hit in hits] == pytest.approx([1, 0, 0], abs=1e-3)


def test_a_solved_request_has_a_vector_of_its_own(stocked, embedder):
    stocked.add("loan", "money money money", request="quick")
    best = stocked.index(embedder=embedder).search("fast")[0]
    assert (best.name, best.similarity) == ("loan", pytest.approx(1, abs=1e-3))


def test_a_script_that_the_model_cannot_read_is_searched_by_keywords(stocked, embedder):
    stocked.add("quicksort", "快速排序")
    hits = stocked.index(embedder=embedder).search("排序")
    assert [(hit.name, hit.similarity) for hit in hits] == [("quicksort", None)]


def test_a_query_may_quote_a_little_of_such_a_script(stocked, embedder):
    assert stocked.find(stocked.index(embedder=embedder), "umbrella 北京", 1) == ["forecast"]


def test_a_model_replaced_in_its_folder_does_not_meet_the_old_vectors(stocked, embedder):
    assert stocked.find(stocked.index(embedder=embedder), "car", 1) == ["rent"]
    tiny.write_embedder(embedder, backwards=True)
    assert stocked.index(embedder=embedder).search("car")[0].similarity == pytest.approx(1, abs=1e-3)


def test_a_models_own_prompts_are_used(shelf, embedder):
    shelf.add("rent", "car")
    (embedder / "config_sentence_transformers.json").write_text('{"prompts": {"query": "query "}}')
    assert shelf.index(embedder=embedder).search("car")[0].similarity == pytest.approx(0.5**0.5, abs=1e-3)


def test_the_reranker_orders_close_contenders_only(shelf, embedder, tmp_path):
    shelf.add("first", "car car car car fast")
    shelf.add("second", "car car car slow")
    shelf.add("far", "slow slow slow")
    index = shelf.index(embedder=embedder, reranker=tiny.write_reranker(tmp_path / "reranker", "slow"))
    assert shelf.find(index, "car", rerank=False) == ["first", "second", "far"]
    assert shelf.find(index, "car") == ["second", "first", "far"]
    assert shelf.find(index, "car", 1) == ["second"]


def test_a_reranker_that_is_none_leaves_the_order_and_says_so(shelf, embedder):
    shelf.add("first", "car car fast")
    shelf.add("second", "car slow")
    assert shelf.find(shelf.index(embedder=embedder, reranker=embedder), "car") == ["first", "second"]
    assert ["not a reranker" in notice for notice in shelf.notices] == [True]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "onnx/model.onnx").write_bytes(b"cut short"), "Cannot run"),
        (lambda folder: (folder / "tokenizer.json").write_text("{"), "Cannot run"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "must hold tokenizer.json"),
        (lambda folder: folder.rename(folder.with_name("moved")), "neither a folder nor"),
    ],
)
def test_keywords_serve_without_the_embedder_and_say_so_once(stocked, embedder, damage, cause):
    damage(embedder)
    index = stocked.index(embedder=embedder)
    assert stocked.find(index, "invoice") == stocked.find(index, "invoice") == ["bill"]
    (notice,) = stocked.notices
    assert notice.startswith("Searching by keywords only.") and cause in notice


def test_with_no_listener_the_notice_is_a_warning(stocked, caplog):
    assert stocked.index(embedder="nobody/nothing").search("invoice")[0].name == "bill"
    (record,) = caplog.records
    assert record.levelno == logging.WARNING and "FUNCTIONZ_OFFLINE" in record.message


def test_a_hub_model_is_downloaded_once(fz, embedder, serve, python, monkeypatch, tmp_path):
    files, asked, commit = ["tokenizer.json", "onnx/model.onnx"], [], "a" * 40

    def hub(request):
        asked.append(request.path)
        if file := request.path.partition("/resolve/")[2].partition("/")[2]:
            return 200, {"X-Repo-Commit": commit, "ETag": Path(file).stem}, (embedder / file).read_bytes()
        return 200, {}, {"id": "tiny/model", "sha": commit, "siblings": [{"rfilename": f} for f in files]}

    fz.add_function("rent", code="def rent():\n    'automobile'\n    return 1")
    monkeypatch.delenv("FUNCTIONZ_OFFLINE")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setenv("FUNCTIONZ_EMBEDDER", "tiny/model")
    monkeypatch.setenv("HF_ENDPOINT", serve(hub))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    for downloads in (True, False):
        asked.clear()
        done = python("-c", "import functionz; print(functionz.Functionz().search('wagen')[0].name)")
        assert (done.out, done.err, bool(asked)) == ("rent\n", "", downloads)


def test_lookalikes_are_found_by_words_or_by_meaning(shelf, embedder):
    shelf.add("sum_rows", "adds up the rows of a table")
    shelf.add("sum_table_rows", "adds up a table's rows")
    shelf.add("car", "automobile")
    shelf.add("wagen", "wagen")
    shelf.add("rain1", "weather", builtin=True)
    shelf.add("rain2", "weather", builtin=True)

    def pairs(index):
        return {frozenset((pair.first.name, pair.second.name)) for pair in lookalikes(index)}

    by_words = {frozenset(("sum_rows", "sum_table_rows"))}
    assert pairs(shelf.index()) == by_words
    assert pairs(shelf.index(embedder=embedder)) == by_words | {frozenset(("car", "wagen"))}


WIDTH, HEADS = 16, 2


def write_checkpoint(folder, *, classifier=False, model_type="bert"):
    random, layer = np.random.default_rng(0), "encoder.layer.0"
    tables = {"word": len(tiny.VOCABULARY), "position": 32, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, WIDTH) for name, rows in tables.items()}
    dense = ["self.query", "self.key", "self.value", "output.dense"]
    dense = [*(f"{layer}.attention.{name}" for name in dense), f"{layer}.intermediate.dense"]
    for name in (*dense, f"{layer}.output.dense", "pooler.dense"):
        shapes |= {f"{name}.weight": (WIDTH, WIDTH), f"{name}.bias": (WIDTH,)}
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        shapes |= {f"{name}.LayerNorm.weight": (WIDTH,), f"{name}.LayerNorm.bias": (WIDTH,)}
    if classifier:
        shapes |= {"classifier.weight": (1, WIDTH), "classifier.bias": (1,)}
    weights = {name: random.normal(0, 0.5, shape).astype(np.float32) for name, shape in shapes.items()}
    tiny.write_tokenizer(folder)
    save_file(weights, folder / "model.safetensors")
    config = {"model_type": model_type, "hidden_act": "gelu", "num_hidden_layers": 1}
    (folder / "config.json").write_text(json.dumps(config | {"num_attention_heads": HEADS}))
    return weights


def plain_bert(weights, ids, types):
    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows, layer = {"word": ids, "position": range(len(ids)), "token_type": types}, "encoder.layer.0"
    x = norm(sum(weights[f"embeddings.{n}_embeddings.weight"][at] for n, at in rows.items()), "embeddings")
    q, k, v = (
        dense(x, f"{layer}.attention.self.{part}").reshape(len(ids), HEADS, -1).swapaxes(0, 1)
        for part in ("query", "key", "value")
    )
    attention = np.exp(q @ k.swapaxes(1, 2) / math.sqrt(WIDTH / HEADS))
    attended = (attention / attention.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(x.shape)
    x = norm(x + dense(attended, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
    inner = dense(x, f"{layer}.intermediate.dense")
    inner = inner * (1 + np.vectorize(math.erf)(inner / math.sqrt(2))) / 2
    x = norm(x + dense(inner, f"{layer}.output.dense"), f"{layer}.output")
    return dense(np.tanh(dense(x[0], "pooler.dense")), "classifier") if "classifier.bias" in weights else x


@pytest.mark.parametrize("classifier", [False, True])
@pytest.mark.parametrize(("quantize", "tolerance"), [(False, 1e-4), (True, 0.1)])
def test_a_converted_checkpoint_computes_what_bert_does(tmp_path, classifier, quantize, tolerance):
    weights, ids, types = write_checkpoint(tmp_path, classifier=classifier), [1, 5, 2, 9, 2], [0, 0, 0, 1, 1]
    session = onnxruntime.InferenceSession(convert(tmp_path, quantize=quantize))
    (output,) = session.run(None, {"input_ids": [ids], "token_type_ids": [types]})
    expected = plain_bert(weights, ids, types)
    assert np.linalg.norm(output[0] - expected) < tolerance * np.linalg.norm(expected)


def test_a_checkpoint_folder_serves_as_an_embedder(shelf, tmp_path):
    write_checkpoint(tmp_path / "checkpoint")
    shelf.add("loan", request="quick cash")
    hit = shelf.index(embedder=tmp_path / "checkpoint").search("quick cash")[0]
    assert hit.similarity == pytest.approx(1, abs=1e-3)


def test_another_family_is_refused_and_leaves_nothing_half_made(stocked, tmp_path, home):
    write_checkpoint(tmp_path / "checkpoint", model_type="mpnet")
    assert stocked.find(stocked.index(embedder=tmp_path / "checkpoint"), "invoice") == ["bill"]
    assert "mpnet" in stocked.notices[0]
    assert not any(path.is_dir() for path in (home / "cache" / "search").iterdir())


ABANDONED = """
import sys, threading
from pathlib import Path
from functionz.registry.search.encoders import LocalEmbedder

def embed():
    embedder = LocalEmbedder("tiny", next(Path(sys.argv[1]).rglob("*.onnx")))
    while True:
        embedder.query("car")
        begun.set()

begun = threading.Event()
for _ in range(4):
    threading.Thread(target=embed, daemon=True).start()
assert begun.wait(60)
"""


def test_a_process_exits_cleanly_with_a_cancelled_search_still_running(embedder):
    ended = subprocess.run([sys.executable, "-c", ABANDONED, embedder], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
