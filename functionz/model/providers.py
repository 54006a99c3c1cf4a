"""How providers differ, as data. They all speak the OpenAI chat protocol."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Provider:
    """One row of the table. A quirk that is not listed is learned from the server's first refusal."""

    name: str
    url: str = ""
    default_model: str = ""
    key_variable: str = ""
    url_variable: str = ""
    """The provider's own usual setting for another URL."""
    prefixes: tuple[str, ...] = ()
    """How its models' names begin, which places a bare name."""
    opt_in: bool = True
    """Its key never makes it the default, and its name never takes a model from a server of the user's own.

    Either would send an existing user's data somewhere new, so every row added after release 0.1 has this.
    """
    hosts: str = ""
    """A pattern for the hosts that are this provider's, however the model is named."""
    key_shape: str = ""
    """A pattern for the keys that it issues, which tells them from another's key in its variable."""
    self_hosted: bool = False
    gateway: bool = False
    """Its ids begin with the model's maker, as `openai/gpt-oss-20b` does."""
    timeout: float = 120
    """The longest silence, in seconds, before a request counts as lost."""

    # The request

    responses: Literal["untried", "with tools", "always", "absent"] = "untried"
    """When the Responses API is spoken in place of chat completions."""
    responses_for: str = ""
    """A pattern for the models that keep their reasoning between tool calls only there."""
    unsent: frozenset[str] = frozenset()
    """Request fields that it refuses."""
    max_tokens_field: str = "max_tokens"
    schemas: bool = True
    """Whether the server holds a reply to `response_format`. Otherwise the schema goes in the prompt."""
    needs_items: bool = False
    """Whether it refuses a schema in which an array does not say what it holds."""
    plain_schemas: bool = False
    """Whether it takes only the most common keywords in a tool's schema."""
    native_tools: bool = True
    reasons_with_tools: bool = True
    """Otherwise chat completions take `tools` only with the reasoning turned off."""
    cache_marks_for: tuple[str, ...] = ()
    """How the names begin of the models that cache only up to a `cache_control` mark."""
    cache_key: bool = False
    """Whether it caches only among requests with the same `prompt_cache_key`."""
    other_id: bool = False
    spare_key: bool = False
    """Both are only ever learned: that the server wants the endpoint's `other_id`, or its spare key."""

    # The history

    reasoning_in_history: Literal["kept", "dropped", "required"] = "kept"
    """What becomes of the reasoning in the assistant messages that are sent back."""
    reasoning_field: str = "reasoning_content"
    unsent_in_history: frozenset[str] = frozenset()
    """Fields that it refuses in a message or a call."""
    signed_calls: bool = False
    """Whether a call that it did not make needs a stand-in for its signature."""
    short_ids: bool = False
    """Whether a call's id must be nine letters or digits."""
    alternates: bool = False
    """Whether the user and the assistant must take turns, where a tool's result is no turn."""
    system_role: bool = True
    sees: bool = True
    abilities_route: str = ""
    """Where to ask whether a model sees, for a server that would drop a picture without a word."""


_LOADS_ON_THIS_MACHINE = 600
_THINKS_IN_SILENCE = 300
_REASONING_MODELS = r"o\d|gpt-[5-9]"
_NO_FORCED_TOOLS = frozenset({"tool_choice"})

LOCAL = Provider(
    "local",
    default_model="HuggingFaceTB/SmolLM3-3B",
    opt_in=False,
    native_tools=False,
    sees=False,
    timeout=1800,
)
COMPATIBLE = Provider("compatible", opt_in=False, self_hosted=True, timeout=_LOADS_ON_THIS_MACHINE)
"""Any other server, given by its URL."""

OPENAI = Provider(
    "openai",
    "https://api.openai.com/v1",
    "gpt-6-luna",
    "OPENAI_API_KEY",
    url_variable="OPENAI_BASE_URL",
    prefixes=("gpt-", "chatgpt-", "o1", "o3", "o4"),
    opt_in=False,
    key_shape=r"sk-(proj|svcacct|admin)-|sk-.*T3BlbkFJ",
    timeout=_THINKS_IN_SILENCE,
    responses_for=_REASONING_MODELS,
    max_tokens_field="max_completion_tokens",
    needs_items=True,
)
AZURE = Provider(
    "azure",
    key_variable="AZURE_OPENAI_API_KEY",
    url_variable="AZURE_OPENAI_ENDPOINT",
    hosts=r".+\.(openai|services\.ai|cognitiveservices)\.azure\.(com|us|cn)",
    timeout=_THINKS_IN_SILENCE,
    responses_for=_REASONING_MODELS,
    max_tokens_field="max_completion_tokens",
    needs_items=True,
)

# With no model set, the first provider here that is not `opt_in` and whose key is set serves.
PROVIDERS = {
    provider.name: provider
    for provider in (
        OPENAI,
        Provider(
            "anthropic",
            "https://api.anthropic.com/v1",
            "claude-sonnet-4-6",
            "ANTHROPIC_API_KEY",
            prefixes=("claude-",),
            opt_in=False,
            key_shape="sk-ant-",
            schemas=False,
            reasoning_in_history="dropped",
        ),
        Provider(
            "dashscope",
            "https://dashscope.aliyuncs.com/compatible-mode/v1",
            "qwen-max",
            "DASHSCOPE_API_KEY",
            prefixes=("qwen", "qwq"),
            opt_in=False,
            key_shape="sk-[0-9a-f]{32}$",
            schemas=False,
            unsent=_NO_FORCED_TOOLS,
        ),
        Provider(
            "deepseek",
            "https://api.deepseek.com",
            "deepseek-flash",
            "DEEPSEEK_API_KEY",
            prefixes=("deepseek-",),
            opt_in=False,
            key_shape="sk-[0-9a-f]{32}$",
            schemas=False,
            unsent=_NO_FORCED_TOOLS,
            reasoning_in_history="required",
        ),
        Provider(
            "gemini",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            "gemini-3.8-flash",
            "GEMINI_API_KEY",
            prefixes=("gemini-",),
            hosts=r"generativelanguage\.googleapis\.com",
            timeout=_THINKS_IN_SILENCE,
            unsent=frozenset({"seed"}),
            needs_items=True,
            reasoning_in_history="dropped",
            signed_calls=True,
        ),
        Provider(
            "openrouter",
            "https://openrouter.ai/api/v1",
            "openrouter/auto",
            "OPENROUTER_API_KEY",
            hosts=r"(.+\.)?openrouter\.ai",
            gateway=True,
            timeout=_THINKS_IN_SILENCE,
            needs_items=True,
            cache_marks_for=("anthropic/", "~anthropic/"),
            reasoning_field="reasoning",
        ),
        AZURE,
        Provider(
            "groq",
            "https://api.groq.com/openai/v1",
            "openai/gpt-oss-120b",
            "GROQ_API_KEY",
            hosts=r"api\.groq\.com",
            gateway=True,
            max_tokens_field="max_completion_tokens",
            reasoning_in_history="dropped",
        ),
        Provider(
            "mistral",
            "https://api.mistral.ai/v1",
            "mistral-medium-latest",
            "MISTRAL_API_KEY",
            prefixes=("mistral-", "ministral-", "magistral-", "codestral-", "devstral-"),
            hosts=r"api\.mistral\.ai",
            unsent=frozenset({"seed", "stream_options"}),
            cache_key=True,
            reasoning_in_history="dropped",
            short_ids=True,
            alternates=True,
        ),
        Provider(
            "ollama",
            "http://127.0.0.1:11434/v1",
            "llama3.2",
            url_variable="OLLAMA_HOST",
            opt_in=False,
            self_hosted=True,
            timeout=_LOADS_ON_THIS_MACHINE,
            unsent=_NO_FORCED_TOOLS,
            reasoning_field="reasoning",
            abilities_route="/api/show",
        ),
        Provider(
            "lmstudio",
            "http://127.0.0.1:1234/v1",
            key_variable="LM_API_TOKEN",
            url_variable="LMSTUDIO_HOST",
            self_hosted=True,
            timeout=_LOADS_ON_THIS_MACHINE,
        ),
        Provider(
            "vllm",
            "http://127.0.0.1:8000/v1",
            key_variable="VLLM_API_KEY",
            url_variable="VLLM_BASE_URL",
            self_hosted=True,
            timeout=_LOADS_ON_THIS_MACHINE,
            reasoning_field="reasoning",
        ),
        LOCAL,
        COMPATIBLE,
    )
}


def split_name(name: str) -> tuple[Provider | None, str]:
    """The provider that `name` begins with, if any, and the rest."""
    head, _, rest = name.partition("/")
    provider = PROVIDERS.get(head.lower())
    return provider, rest if provider else name


def provider_of(bare_name: str) -> Provider | None:
    """The provider whose models are named like this, if any."""
    if ":" in bare_name:  # `qwen3:8b` is an Ollama tag, not a DashScope model
        return None
    return next((row for row in PROVIDERS.values() if bare_name.startswith(row.prefixes)), None)


def provider_at(url: str) -> Provider | None:
    """The provider whose own server this is, if any."""
    try:
        host = (urlsplit(url).hostname or "") if url.startswith("https://") else ""
    except ValueError:
        return None
    return next((row for row in PROVIDERS.values() if host and re.fullmatch(row.hosts, host)), None)


def is_azure_style(url: str) -> bool:
    """Azure's own hosts, and the gateways in front of them that keep its addresses."""
    return "api-version=" in url or "/openai/deployments/" in url or provider_at(url) is AZURE
