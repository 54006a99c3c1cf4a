import subprocess
import sys
from contextlib import nullcontext

import pytest

from functionz.agents.config.models import ModelChoice
from functionz.agents.config.schema import ModelSection
from functionz.agents.sessions.llm_config import LLMConfig, serving
from functionz.core.errors import ConfigError, ModelError
from functionz.core.messages import ModelConfig
from functionz.core.settings import Settings
from functionz.model.choice import Description, Models, describe, is_embedded
from functionz.model.providers import PROVIDERS
from functionz.model.scripted import ScriptedModel
from tests.model_server import Status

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


NEW_KEYS = {row.key_variable: "new" for row in PROVIDERS.values() if row.opt_in}
OLLAMA = {"FUNCTIONZ_MODEL": "ollama/m", "OLLAMA_HOST": "127.0.0.1:9"}
GATEWAY = {"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": OWN}
ROUTER, AZURE = "https://openrouter.ai/api/v1", "https://team.openai.azure.com"
GEMINI = "https://generativelanguage.googleapis.com/v1beta/openai"


@pytest.mark.parametrize(
    ("wanted", "settings", "expected"),
    [
        (None, {}, ("local/HuggingFaceTB/SmolLM3-3B",)),
        (None, {"DEEPSEEK_API_KEY": "d"}, ("deepseek/deepseek-flash", DEEPSEEK, "DEEPSEEK_API_KEY")),
        ("mistral", OLLAMA, ("ollama/mistral", OWN)),
        ("mistral-small", OLLAMA, ("ollama/mistral-small", OWN)),
        ("gemini-3-pro", GATEWAY, ("openai/gemini-3-pro", OWN, "OPENAI_API_KEY")),
        (None, {**GATEWAY, "FUNCTIONZ_MODEL": "mistral"}, ("openai/mistral", OWN, "OPENAI_API_KEY")),
        (None, {**AT_OWN_URL, "FUNCTIONZ_MODEL": "mistral"}, ("compatible/mistral", OWN)),
        (None, {**AT_OWN_URL, "FUNCTIONZ_MODEL": "groq/llama"}, ("compatible/groq/llama", OWN)),
        ("gemini/x", AT_OWN_URL, ("openai/gemini/x", OWN, "OPENAI_API_KEY")),
        ("google/gemma", AT_OWN_URL, ("openai/google/gemma", OWN, "OPENAI_API_KEY")),
    ],
)
def test_newer_providers_and_their_keys_take_nothing_over(wanted, settings, expected):
    assert described(wanted, **NEW_KEYS, **settings) == Description(*expected)


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("gemini", {}, ("gemini/gemini-3.8-flash", GEMINI, "GEMINI_API_KEY")),
        ("gemini-3-pro", {"OPENAI_API_KEY": "k"}, ("gemini/gemini-3-pro", GEMINI, "GEMINI_API_KEY")),
        ("openrouter/a/b", {}, ("openrouter/a/b", ROUTER, "OPENROUTER_API_KEY")),
        ("groq", {}, ("groq/openai/gpt-oss-120b", "https://api.groq.com/openai/v1", "GROQ_API_KEY")),
        ("mistral/m", {}, ("mistral/m", "https://api.mistral.ai/v1", "MISTRAL_API_KEY")),
        (
            "azure/d",
            {"AZURE_OPENAI_ENDPOINT": f"{AZURE}/"},
            ("azure/d", f"{AZURE}/openai/v1", "AZURE_OPENAI_API_KEY"),
        ),
        ("lmstudio/a/b", {"LM_API_TOKEN": ""}, ("lmstudio/a/b", "http://127.0.0.1:1234/v1")),
        ("vllm/a/b", {"VLLM_BASE_URL": OWN}, ("vllm/a/b", OWN, "VLLM_API_KEY")),
        (
            "anthropic/claude-x",
            {"FUNCTIONZ_BASE_URL": ROUTER, "ANTHROPIC_API_KEY": "a"},
            ("openrouter/anthropic/claude-x", ROUTER, "OPENROUTER_API_KEY"),
        ),
        (
            "gemini-x",
            {"FUNCTIONZ_BASE_URL": f"{ROUTER[:-7]}.example/v1"},
            ("compatible/gemini-x", f"{ROUTER[:-7]}.example/v1"),
        ),
    ],
)
def test_a_newer_provider_serves_when_it_is_named(name, settings, expected):
    assert described(**{**NEW_KEYS, "FUNCTIONZ_MODEL": name, **settings}) == Description(*expected)


def test_whoever_has_only_a_newer_key_is_told_how_to_use_it():
    notice = Models(Settings({"GEMINI_API_KEY": "k"})).get().endpoint.notice
    assert "GEMINI_API_KEY" in notice and "FUNCTIONZ_MODEL=gemini." in notice
    assert not Models(Settings({"GEMINI_API_KEY": "k", "FUNCTIONZ_MODEL": "local"})).get().endpoint.notice


def test_compatible_names_a_model_of_the_default_server_whatever_it_begins_with():
    settings = {**AT_OWN_URL, "ANTHROPIC_API_KEY": "a"}
    assert described("compatible/anthropic/c", **settings) == Description("compatible/anthropic/c", OWN)
    assert "put compatible/ before" in described("deepseek/r1", **settings).problem


@pytest.mark.parametrize(
    ("key", "wants_one", "sent"),
    [
        ("any", False, [None]),
        ("the-gateways", True, [None, "Bearer the-gateways"]),
        ("sk-proj-1", True, [None]),
    ],
)
def test_a_key_does_not_follow_an_id_that_only_begins_with_its_provider(server, caller, key, wants_one, sent):
    server.default = lambda body: (
        Status(401) if wants_one and "Authorization" not in server.headers[-1] else "ok"
    )
    ask = caller(
        None, FUNCTIONZ_MODEL="openai/gpt-oss-20b", FUNCTIONZ_BASE_URL=server.url, OPENAI_API_KEY=key
    )
    with pytest.raises(ModelError, match="Set FUNCTIONZ_API_KEY") if key.startswith("sk-") else nullcontext():
        ask()
    assert [headers["Authorization"] for headers in server.headers] == sent


@pytest.mark.parametrize("is_proxy", [False, True])
def test_a_providers_own_key_goes_to_another_host_only_if_that_asks_for_one(server, caller, is_proxy):
    def answer(body):
        if is_proxy:
            return "ok" if "Authorization" in server.headers[-1] else Status(401)
        return "ok" if body["model"] == "anthropic/c" else Status(404, "No such model.")

    server.default = answer
    ask = caller(
        None, FUNCTIONZ_MODEL="anthropic/c", FUNCTIONZ_BASE_URL=server.url, ANTHROPIC_API_KEY="sk-ant-1"
    )
    assert [ask().text, ask().text] == ["ok", "ok"]
    assert ["Authorization" in headers for headers in server.headers] == [False, is_proxy, is_proxy]


def test_where_two_meanings_clash_the_error_says_what_to_type(server, caller):
    server.default = Status(401)
    with pytest.raises(ModelError, match="name it compatible/openai/test, with its key in FUNCTIONZ_API_KEY"):
        caller(None, **server.environment())()


@pytest.mark.parametrize(
    ("session", "wanted", "name"),
    [
        ("ollama/m", "mistral", "ollama/mistral"),
        ("openrouter/a/b", "anthropic/c", "openrouter/anthropic/c"),
        ("openrouter/a/b", "ollama/m", "ollama/m"),
        (LLMConfig("m", provider="vllm", api_base_url=OWN), None, "compatible/m"),
    ],
)
def test_a_sessions_other_model_is_looked_for_on_its_server(session, wanted, name):
    assert described(serving(session, wanted, Settings())).name == name


@pytest.mark.parametrize("section", [{"provider": "groq", "name": "groq/m"}, {"name": "groq/m"}])
def test_a_config_with_a_url_keeps_its_server_and_its_id(section):
    model = ModelChoice().under(ModelSection.model_validate({**section, "baseUrl": OWN})).model
    assert described(model, **NEW_KEYS) == Description("compatible/groq/m", OWN)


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
