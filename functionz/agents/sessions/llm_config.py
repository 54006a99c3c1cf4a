"""`LLMConfig`: a session's model, in terms of the one provider table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from functionz.core.errors import ConfigError, ErrorCode, did_you_mean
from functionz.core.messages import ModelConfig
from functionz.core.ports import ModelLike
from functionz.core.settings import Settings
from functionz.model.providers import COMPATIBLE, PROVIDERS, Provider, split_name
from functionz.runtime.terms.fields import check_seconds, check_type


@dataclass(frozen=True)
class LLMConfig:
    """Which model serves a session. Keys are read for each request, from the environment or `.env`.

    Args:
        model_name: As the server knows it. With no URL or provider, also `provider/name`.
        api_base_url: Any server of the OpenAI chat protocol.
        api_key_env_name: The variable that holds the key, in place of the provider's usual one.
        timeout: The longest silence, in seconds.
        extra_body: Fields to add to every request.
    """

    model_name: str = ""
    _: KW_ONLY
    provider: str = ""
    api_base_url: str | None = None
    api_key_env_name: str | None = None
    api_key: str | None = field(default=None, repr=False)
    timeout: float | None = None
    extra_body: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_type(self, "model_name", str, "text")
        check_seconds(self, "timeout")
        if self.provider and self.provider not in PROVIDERS:
            hint = did_you_mean(self.provider, PROVIDERS) or "For another server, give api_base_url."
            raise ConfigError(f"There is no provider {self.provider!r}.", hint=hint)

    @classmethod
    def deepseek(cls, model_name: str = "", **options: Any) -> LLMConfig:
        """With the key in DEEPSEEK_API_KEY."""
        return cls(model_name, provider="deepseek", **options)

    @classmethod
    def openai(cls, model_name: str = "", **options: Any) -> LLMConfig:
        """With the key in OPENAI_API_KEY."""
        return cls(model_name, provider="openai", **options)

    def as_model_config(self, settings: Settings) -> ModelConfig:
        provider = self.provider or (COMPATIBLE.name if self.api_base_url and self.model_name else "")
        key, variable = self.api_key, self.api_key_env_name
        if variable and not key and not (key := settings.get(variable)):
            raise ConfigError(
                f"The model's key is meant to be in {variable}, which is not set.",
                hint="Set it in the environment or in .env.",
                code=ErrorCode.MISSING_API_KEY,
                variable=variable,
            )
        model = self.model_name
        # Beside a URL, this provider's name would pass for a part of the model's id.
        if self.api_base_url and provider and (row := PROVIDERS[provider]).opt_in:
            provider, model, key = (
                COMPATIBLE.name,
                model or row.default_model,
                key or settings.get(row.key_variable),
            )
        name = f"{provider}/{model}" if provider else model
        return ModelConfig(name or None, self.api_base_url, key, self.timeout, self.extra_body)


AnyConfig = LLMConfig | ModelLike


def serving(config: AnyConfig, wanted: AnyConfig, settings: Settings) -> ModelLike:
    """The model for a request: `wanted`, where a name stands for that model on `config`'s server."""
    if wanted is not None and not isinstance(wanted, str):
        config, wanted = wanted, None
    base = config.as_model_config(settings) if isinstance(config, LLMConfig) else config
    if not wanted or base is None:
        return wanted or base
    if not isinstance(base, (str, ModelConfig)):  # a model object answers to every name
        return base
    base = ModelConfig(base) if isinstance(base, str) else base
    ours, theirs = (_provider(name, base) for name in (base.name or "", wanted))
    is_resold = ours and ours.gateway and theirs and theirs.prefixes and "/" in wanted
    if theirs and theirs is not ours and not (base.base_url or is_resold):
        return wanted  # another provider, which must not be sent this one's key
    return replace(base, name=f"{ours.name}/{wanted}" if ours and theirs is not ours else wanted)


def _provider(name: str, server: ModelConfig) -> Provider | None:
    """Alone, or at a URL of the user's, a word such as `mistral` is a model or a part of its id."""
    provider = split_name(name)[0]
    return None if provider and provider.opt_in and (server.base_url or "/" not in name) else provider
