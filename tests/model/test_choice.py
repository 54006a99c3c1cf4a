import subprocess
import sys

import pytest

from functionz.core.errors import ConfigError
from functionz.core.messages import ModelConfig
from functionz.core.settings import Settings
from functionz.model.choice import Description, Models, describe, is_embedded
from functionz.model.scripted import ScriptedModel

OWN = "http://127.0.0.1:9/v1"
AT_OWN_URL = {"FUNCTIONZ_MODEL": "openai/mine", "FUNCTIONZ_BASE_URL": OWN, "OPENAI_API_KEY": "k"}
OPENAI, DEEPSEEK = "https://api.openai.com/v1", "https://api.deepseek.com"


def described(wanted=None, default=None, stored=None, **settings):
    """`describe` sends nothing, so it may be shown the providers' own URLs."""
    models = Models(Settings({"FUNCTIONZ_OFFLINE": "0", **settings}), default, (stored or {}).get)
    return describe(models.get(wanted))


@pytest.mark.parametrize(
    ("wanted", "settings", "expected"),
    [
        (None, {}, ("local/HuggingFaceTB/SmolLM3-3B",)),
        ("local", AT_OWN_URL, ("local/HuggingFaceTB/SmolLM3-3B",)),
        (None, {"OPENAI_API_KEY": "k"}, ("openai/gpt-6-luna", OPENAI, "OPENAI_API_KEY")),
        (None, AT_OWN_URL, ("openai/mine", OWN, "OPENAI_API_KEY")),
        ("openai/mine", AT_OWN_URL, ("openai/mine", OWN, "OPENAI_API_KEY")),
        ("unheard-of", AT_OWN_URL, ("openai/unheard-of", OWN, "OPENAI_API_KEY")),
        ("gpt-6-luna", AT_OWN_URL, ("openai/gpt-6-luna", OPENAI, "OPENAI_API_KEY")),
        (
            "deepseek-x",
            {**AT_OWN_URL, "DEEPSEEK_API_KEY": "d"},
            ("deepseek/deepseek-x", DEEPSEEK, "DEEPSEEK_API_KEY"),
        ),
        (None, {**AT_OWN_URL, "FUNCTIONZ_MODEL": "meta/llama"}, ("compatible/meta/llama", OWN)),
        (None, {**AT_OWN_URL, "FUNCTIONZ_API_KEY": "f"}, ("openai/mine", OWN, "FUNCTIONZ_API_KEY")),
        (ModelConfig(base_url=OWN), {"OPENAI_API_KEY": "k"}, ("compatible/gpt-6-luna", OWN)),
        (ModelConfig("m", "${U}/chat/completions", "${K}"), {"U": OWN, "K": "k"}, ("compatible/m", OWN, "K")),
        ("qwen3:8b", {"FUNCTIONZ_MODEL": "ollama"}, ("ollama/qwen3:8b", "http://127.0.0.1:11434/v1")),
        ("ollama/m", {"OLLAMA_HOST": "0.0.0.0:9"}, ("ollama/m", OWN)),
    ],
)
def test_which_model_serves_where_and_with_which_key(wanted, settings, expected, monkeypatch):
    monkeypatch.delenv("OLLAMA_HOST")
    assert described(wanted, **settings) == Description(*expected)


def test_an_upgrade_keeps_the_embedded_model_that_is_on_disk_until_the_new_one_is(tmp_path):
    (tmp_path / "models").mkdir()
    for name in ("HuggingFaceTB/SmolLM2-1.7B-Instruct", "HuggingFaceTB/SmolLM3-3B"):
        (weights := tmp_path / "models" / f"{name.replace('/', '--')}.q8_0.gguf").touch()
        assert described(FUNCTIONZ_CACHE=str(tmp_path)) == Description(f"local/{name}", weights=str(weights))


def test_the_base_url_is_not_lent_to_another_default():
    assert described(default="openai/gpt-6-luna", **AT_OWN_URL).url == OPENAI


def test_a_key_stored_in_the_library_counts_from_then_on():
    stored = {}
    models = Models(Settings(), stored_secret=stored.get)
    assert is_embedded(models.get())
    stored["openai_api_key"] = "k"
    assert models.get().name == "openai/gpt-6-luna"
    assert described(stored=stored).key == "the library's secret openai_api_key"


def test_a_model_object_serves_every_name_without_a_url():
    scripted = ScriptedModel()
    models = Models(Settings(), scripted)
    assert models.get() is models.get("gpt-6-luna") is models.get(ModelConfig("dashscope/")) is scripted
    assert models.get(ModelConfig("m", OWN)) is models.get(ModelConfig("m", OWN)) is not scripted
    assert models.get(ModelConfig("m", OWN, "one")) is not models.get(ModelConfig("m", OWN, "two"))


@pytest.mark.parametrize(
    ("wanted", "settings", "words"),
    [
        ("opnai/gpt-6-luna", {}, "Did you mean openai"),
        (None, {"FUNCTIONZ_BASE_URL": OWN}, "Set FUNCTIONZ_MODEL"),
        (7, {}, "cannot be a int"),
    ],
)
def test_a_wrong_choice_is_explained(wanted, settings, words):
    with pytest.raises(ConfigError, match=words):
        described(wanted, **settings)


@pytest.mark.parametrize(
    ("wanted", "settings", "words"),
    [
        ("claude-x", {}, "ANTHROPIC_API_KEY is not set"),
        ("gpt-6-luna", {"OPENAI_API_KEY": "sk-…"}, "Copy it again"),
        ("gpt-6-luna", {"OPENAI_API_KEY": "k", "FUNCTIONZ_OFFLINE": "1"}, "FUNCTIONZ_OFFLINE is set"),
        (ModelConfig("m", "localhost:8000"), {}, "not an http or https URL"),
        ("local/missing.gguf", {}, "neither a path that exists"),
    ],
)
def test_what_would_fail_is_known_without_a_request(wanted, settings, words):
    assert words in described(wanted, **settings).problem


def test_choosing_loads_nothing_heavy():
    code = """
import sys
from functionz.model.choice import Models, Settings, describe
for name in ("local", "gpt-6-luna"):
    describe(Models(Settings()).get(name))
assert not {"openai", "numpy", "xllamacpp", "huggingface_hub", "pydantic"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
