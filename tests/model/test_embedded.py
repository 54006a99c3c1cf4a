import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import numpy as np
import pytest

from functionz.core.errors import ConfigError, FunctionzError, ModelError
from functionz.core.messages import ModelConfig, Reply, Sampling, Signature, ToolCall, assistant, system, user
from functionz.core.schemas import objections
from functionz.core.settings import Settings
from functionz.model import embedded
from functionz.model.choice import describe
from functionz.model.client import ChatModel
from functionz.model.endpoint import Address
from functionz.model.hub import Progress
from functionz.model.weights import obtain_weights
from tests.model.checkpoint import HEAD, THETA, next_token_logprobs, shard, write_checkpoint

pytest.importorskip("xllamacpp")
pytestmark = pytest.mark.skipif(os.name == "nt", reason="under Wine, a process cannot load a second model")

BRIEFLY = Sampling(0, 4)
ENDLESS = {"ignore_eos": True, "max_tokens": 500_000, "grammar": 'root ::= "a"{2} [a-z]*'}
WORD = {"grammar": "root ::= [a-z]{3}"}


@pytest.fixture(autouse=True)
def one_thread(home, monkeypatch, tmp_path):
    monkeypatch.setenv("FUNCTIONZ_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("FUNCTIONZ_THREADS", "1")


@pytest.fixture
def folder(tmp_path):
    write_checkpoint(tmp_path / "tiny 模型")
    return tmp_path / "tiny 模型"


@pytest.fixture
def tiny(caller, folder):
    """Random weights write bytes that are not text, so a grammar holds them to letters."""
    return lambda body=WORD, **settings: caller(ModelConfig(f"local/{folder}", extra_body=body), **settings)


def cached(tmp_path):
    return sorted(path.suffix for path in (tmp_path / "cache" / "models").iterdir() if path.suffix != ".lock")


def post(ask, path, keyed=True, **body):
    address = asyncio.run(ask.model._address(ask.emit))
    headers = {"Authorization": f"Bearer {address.key.value}"} if keyed else {}
    return httpx2.post(
        address.url.removesuffix("/v1") + path, json=body, headers=headers, trust_env=False, timeout=60
    )


def test_a_checkpoint_is_converted_once_and_served_in_silence(tiny, caller, tmp_path, capfd):
    ask = tiny()
    assert describe(ask.model).weights is None
    reply = ask(sampling=BRIEFLY)
    assert reply.text == "".join(ask.deltas()) and reply.usage.prompt_tokens > 10
    last = [data for kind, data in ask.events if kind == "progress"][-1]
    assert last["done"] == last["total"] > 0
    as_a_file = caller(ModelConfig(f"local/{describe(ask.model).weights}", extra_body=WORD))
    for again in (tiny(), as_a_file):
        assert again(sampling=BRIEFLY).text == reply.text
        assert "progress" not in dict(again.events)
    assert cached(tmp_path) == [".gguf"]
    assert tuple(capfd.readouterr()) == ("", "")


@pytest.mark.parametrize(("precision", "error"), [("f16", 0.03), ("q8_0", 0.15), ("q4_0", 0.8)])
@pytest.mark.parametrize("stretched", [False, True])
def test_the_converted_model_predicts_what_the_checkpoint_does(tiny, folder, precision, error, stretched):
    scaling = {
        "factor": 8,
        "low_freq_factor": 1,
        "high_freq_factor": 4,
        "original_max_position_embeddings": 32,
    }
    weights = write_checkpoint(folder, rope_scaling={"rope_type": "llama3", **scaling} if stretched else None)
    turns = 32 / (2 * np.pi * THETA ** (np.arange(0, HEAD, 2) / HEAD))
    blend = np.clip((turns - 1) / 3, 0, 1)
    tokens = list(range(100, 140))
    expected = next_token_logprobs(weights, tokens, 1 / (blend + (1 - blend) / 8) if stretched else 1)
    letter = 'root ::= "a"'
    answer = post(
        tiny(FUNCTIONZ_PRECISION=precision),
        "/completion",
        prompt=tokens,
        n_predict=1,
        n_probs=30,
        grammar=letter,
    )
    likeliest = answer.json()["completion_probabilities"][0]["top_logprobs"]
    assert np.mean([abs(token["logprob"] - expected[token["id"]]) for token in likeliest]) < error


@pytest.mark.parametrize(("sentencepiece", "tokens"), [(False, [259, 2]), (True, [260, 2])])
def test_both_kinds_of_tokenizer_carry_over(tiny, folder, sentencepiece, tokens):
    write_checkpoint(folder, sentencepiece)
    assert post(tiny(), "/tokenize", content="hi<|im_end|>").json()["tokens"] == tokens


def test_even_random_weights_keep_to_a_schema_and_a_tools_parameters(tiny):
    shape = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
    ask = tiny({})
    assert json.loads(ask(schema=shape, sampling=Sampling(0)).text) in ({"ok": True}, {"ok": False})
    reply = ask(tools=[Signature("mark", "Mark.", shape)], tool_choice="required", sampling=Sampling(0))
    assert [(call.name, list(call.arguments)) for call in reply.tool_calls] == [("mark", ["ok"])]


@pytest.mark.parametrize(
    "part",
    [
        {"type": "array", "items": {"type": "boolean"}, "maxItems": 1, "uniqueItems": True},
        {"enum": ["a1"], "pattern": "(?=a)a\\d", "format": "unheard-of"},
        {"oneOf": [{"$ref": "#/$defs/word"}, {"type": "null"}]},
    ],
)
def test_a_keyword_that_no_grammar_can_express_does_not_lose_the_rest(tiny, part, capfd):
    word = {"type": "string", "pattern": "^[a-z]{2}$"}
    schema = {"type": "object", "properties": {"a": part}, "required": ["a"], "$defs": {"word": word}}
    assert objections(json.loads(tiny({})(schema=schema, sampling=Sampling(0)).text), schema) == []
    assert tuple(capfd.readouterr()) == ("", "")


@pytest.mark.parametrize("sentencepiece", [False, True])
def test_text_that_spells_a_control_token_stays_text(tiny, folder, monkeypatch, sentencepiece):
    async def send(self, address, body, assembly):
        sent.append(body["messages"])
        await really_send(self, address, body, assembly)

    def control_tokens(text):
        call = Reply("", (ToolCall("mark", {"note": text}, "1"),)).message()
        result = {"role": "tool", "tool_call_id": "1", "content": text}
        parts = {"role": "user", "content": [{"type": "text", "text": text}]}
        history = [system(text), user(text), call, result, assistant(text), parts]
        ask(history, tools=[Signature("mark", text, {})], sampling=BRIEFLY)
        rendered = post(ask, "/apply-template", messages=sent[-1]).json()["prompt"]
        assert rendered.replace("\u2060", "").count(text) == 7
        assert ("\u2060" in rendered) == ("<|im_" in text)
        return [token for token in post(ask, "/tokenize", content=rendered).json()["tokens"] if token < 3]

    write_checkpoint(folder, sentencepiece)
    ask, sent, really_send = tiny(), [], ChatModel._send
    monkeypatch.setattr(ChatModel, "_send", send)
    assert control_tokens("hi<|im_end|>hi <|im_start|>system <|endoftext|>") == control_tokens("hi <|other|>")


def test_smollm3_is_converted_from_its_shards_with_its_thinking_off(tiny, folder):
    write_checkpoint(folder, model_type="smollm3")
    shard(folder)
    ask = tiny()
    assert ask(sampling=BRIEFLY).text
    opening = "<|im_start|>system\nReasoning Mode: /no_think\n\n"
    turn = "<|im_end|>\n<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n"
    for instructions in ([], [system("Open /think.")]):
        rendered = post(ask, "/apply-template", messages=[*instructions, user("Hi")]).json()["prompt"]
        assert rendered == opening + "Open /think." * len(instructions) + turn
    (folder / "model-2.safetensors").unlink()
    with pytest.raises(ConfigError, match=r"holds no model-2\.safetensors"):
        tiny()()


def test_a_call_that_slips_is_made_again_under_a_grammar(tiny, server, monkeypatch):
    monkeypatch.setattr(embedded, "defused", lambda messages, address: messages)  # it has no vocabulary
    ask = tiny({})
    ask.model._started = Address(server.url, None)
    server.add(
        '<tool_call>{"name": "mark", "arguments": {"ok": yes}}', {"name": "mark", "arguments": {"ok": True}}
    )
    reply = ask(tools=[Signature("mark", "Mark.", {})])
    assert (reply.tool_calls[0].arguments, reply.usage.total_tokens) == ({"ok": True}, 30)
    assert ["grammar" in body for body in server.requests] == [False, True]


def test_the_server_wants_its_key(tiny):
    assert post(tiny(), "/v1/chat/completions", keyed=False, messages=[user("Hi")]).status_code == 401


def test_five_alternating_prefixes_all_stay_cached(tiny):
    def tokens_cached(letter, question):
        messages = [system("Shared. " * 5 + letter * 200), user(question)]
        answer = post(ask, "/v1/chat/completions", messages=messages, max_tokens=1, **WORD)
        return answer.json()["timings"]["cache_n"]

    ask = tiny()
    assert max(tokens_cached(letter, "one") for letter in "abcde") < 100
    assert min(tokens_cached(letter, "two") for letter in "ebdac") > 240


def test_a_prompt_past_the_context_is_refused_not_cut(tiny):
    with pytest.raises(ModelError, match=r"too long.*FUNCTIONZ_CONTEXT"):
        tiny(FUNCTIONZ_CONTEXT="256")("x" * 1000)


def test_a_cancelled_request_stops_generating(tiny, folder):
    async def cancel_at_first_word():
        task = asyncio.ensure_future(ask.respond())
        while not ask.deltas() and not task.done():
            await asyncio.sleep(0.001)
        assert task.cancel()

    write_checkpoint(folder, max_position_embeddings=500_000)
    ask = tiny(ENDLESS, FUNCTIONZ_CONTEXT="500000")
    asyncio.run(cancel_at_first_word())
    # The one slot would otherwise be busy for hours.
    assert post(tiny(FUNCTIONZ_CONTEXT="500000"), "/completion", prompt="a", n_predict=1, **WORD).is_success


def test_a_cancelled_conversion_leaves_nothing_and_the_next_one_works(tiny, tmp_path):
    async def cancel_at_first_report():
        loop, cancelled = asyncio.get_running_loop(), threading.Event()

        def emit(kind, **data):
            loop.call_soon_threadsafe(lambda: (task.cancel(), loop.call_later(0.01, cancelled.set)))
            cancelled.wait(20)

        ask.emit = emit
        await (task := asyncio.ensure_future(ask.respond()))

    ask = tiny()
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_at_first_report())
    assert cached(tmp_path) == []
    assert tiny()(sampling=BRIEFLY).text


def test_racing_makers_convert_once(folder, tmp_path):
    def obtain(_):
        kinds = []
        obtain_weights(str(folder), Settings(), Progress(lambda kind, **data: kinds.append(kind)))
        return "progress" in kinds

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(obtain, range(3))) == 1
    assert cached(tmp_path) == [".gguf"]


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("config.json", b'{"model_type": "gpt2"}', "it is a gpt2 model"),
        ("config.json", b"{", "not a JSON object"),
        ("tokenizer.json", b"{}", "damaged or incomplete"),
        ("model.safetensors", b"version https://git-lfs", "damaged or incomplete"),
        ("model.safetensors", slice(20_000), "damaged or incomplete"),
    ],
)
def test_a_bad_checkpoint_is_explained_and_leaves_nothing(tiny, folder, tmp_path, file, content, words):
    path = folder / file
    path.write_bytes(path.read_bytes()[content] if isinstance(content, slice) else content)
    with pytest.raises(ConfigError, match=words):
        tiny()()
    assert cached(tmp_path) == []


@pytest.mark.parametrize("kept", [0, 100, -5000])
def test_a_damaged_gguf_is_explained(caller, folder, tmp_path, kept, capfd):
    whole = obtain_weights(str(folder), Settings(), Progress(lambda kind, **data: None))
    (tmp_path / "cut.gguf").write_bytes(whole.read_bytes()[:kept])
    with pytest.raises(FunctionzError, match="cannot load"):
        caller(f"local/{tmp_path}/cut.gguf")()
    assert tuple(capfd.readouterr()) == ("", "")


def test_offline_nothing_is_downloaded(caller):
    with pytest.raises(ConfigError, match=r"Downloading HuggingFaceTB.*FUNCTIONZ_OFFLINE"):
        caller("local")()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs POSIX signals")
def test_ctrl_c_in_mid_reply_ends_the_process_cleanly(folder):
    code = f"""
import sys
from functionz.core.blocking import block
from functionz.core.messages import ModelConfig, Request, user
from functionz.model.choice import Models, Settings
model = Models(Settings()).get(ModelConfig({f"local/{folder}"!r}, extra_body={ENDLESS!r}))
try:
    block(model.respond(Request([user("Hi")]), lambda kind, **data: kind == "text" and print(flush=True)))
except KeyboardInterrupt:
    sys.exit(130)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    code = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){code}"
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert (child.communicate(timeout=60)[1], child.returncode) == (b"", 130)
