"""How providers differ, as data. They all speak the OpenAI chat protocol."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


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
    max_tokens_field: str = "max_tokens"
    schemas: bool = True
    """Whether the server holds a reply to `response_format`. Otherwise the schema goes in the prompt."""
    needs_items: bool = False
    """Whether it refuses a schema in which an array does not say what it holds."""
    native_tools: bool = True
    reasons_with_tools: bool = True
    """Otherwise it takes `tools` only with the reasoning turned off."""
    unsent: frozenset[str] = frozenset()
    """Request fields that it refuses."""
    reasoning_in_history: Literal["kept", "dropped", "required"] = "kept"
    """What becomes of `reasoning_content` in the assistant messages that are sent back."""
    timeout: float = 120
    """The longest silence, in seconds, before a request counts as lost."""


_LOADS_ON_THIS_MACHINE = 600
_NO_FORCED_TOOLS = frozenset({"tool_choice"})

LOCAL = Provider("local", default_model="HuggingFaceTB/SmolLM3-3B", native_tools=False, timeout=1800)
COMPATIBLE = Provider("compatible", timeout=_LOADS_ON_THIS_MACHINE)
"""Any other server, given by its URL."""

# With no model set, the first provider here whose key is set serves.
PROVIDERS = {
    provider.name: provider
    for provider in (
        Provider(
            "openai",
            "https://api.openai.com/v1",
            "gpt-6-luna",
            "OPENAI_API_KEY",
            url_variable="OPENAI_BASE_URL",
            prefixes=("gpt-", "chatgpt-", "o1", "o3", "o4"),
            max_tokens_field="max_completion_tokens",
            needs_items=True,
            timeout=300,  # its reasoning models are silent while they think
        ),
        Provider(
            "anthropic",
            "https://api.anthropic.com/v1",
            "claude-sonnet-4-6",
            "ANTHROPIC_API_KEY",
            prefixes=("claude-",),
            schemas=False,
            reasoning_in_history="dropped",
        ),
        Provider(
            "dashscope",
            "https://dashscope.aliyuncs.com/compatible-mode/v1",
            "qwen-max",
            "DASHSCOPE_API_KEY",
            prefixes=("qwen", "qwq"),
            schemas=False,
            unsent=_NO_FORCED_TOOLS,
        ),
        Provider(
            "deepseek",
            "https://api.deepseek.com",
            "deepseek-flash",
            "DEEPSEEK_API_KEY",
            prefixes=("deepseek-",),
            schemas=False,
            unsent=_NO_FORCED_TOOLS,
            reasoning_in_history="required",
        ),
        Provider(
            "ollama",
            "http://127.0.0.1:11434/v1",
            "llama3.2",
            url_variable="OLLAMA_HOST",
            unsent=_NO_FORCED_TOOLS,
            timeout=_LOADS_ON_THIS_MACHINE,
        ),
        LOCAL,
        COMPATIBLE,
    )
}


def provider_of(bare_name: str) -> Provider | None:
    """The provider whose models are named like this, if any."""
    if ":" in bare_name:  # `qwen3:8b` is an Ollama tag, not a DashScope model
        return None
    return next((row for row in PROVIDERS.values() if bare_name.startswith(row.prefixes)), None)
