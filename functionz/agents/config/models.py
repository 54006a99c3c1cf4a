"""An agent's model: what it inherits, what an override changes, and how it is asked."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from functionz.agents.config.schema import ModelSection
from functionz.core.messages import ModelConfig, Sampling
from functionz.core.ports import ModelLike
from functionz.model.providers import COMPATIBLE, PROVIDERS, provider_of

_OF_ONE_PROVIDER = ("name", "base_url", "api_key", "extra_body", "tool_calls")
_RESOLD = {("dashscope", "deepseek")}


@dataclass(frozen=True)
class ModelChoice:
    settings: ModelSection = field(default_factory=ModelSection)
    given: ModelLike = None
    """An object that was passed in, which stands for the name and the address in `settings`."""

    def under(self, own: ModelSection | None) -> ModelChoice:
        """The choice of an agent that inherits this one and sets `own`."""
        if own is None:
            return self
        changes = {name: getattr(own, name) for name in ModelSection.model_fields if own.given(name)}
        provider = own.provider if "${" in own.provider else own.provider.lower()
        head, slash, rest = own.name.partition("/")
        # Behind a URL of its own, a name such as openai/gpt-6-luna may be the server's own spelling.
        is_named = head in PROVIDERS and not (
            PROVIDERS[head].opt_in and (own.base_url or self.settings.base_url)
        )
        if slash and is_named and (not provider or (provider == head and not own.base_url)):
            provider, changes["name"] = head, rest
        moved = "" if provider or own.base_url else self._other_provider(own.name)
        if provider or (moved and self.settings.provider):
            changes["provider"] = provider or moved
        if moved or provider not in ("", self.settings.provider):  # one provider's key must not go to another
            changes = {name: getattr(own, name) for name in _OF_ONE_PROVIDER} | changes
        names_another = own.name or own.provider or own.base_url
        return ModelChoice(self.settings.model_copy(update=changes), None if names_another else self.given)

    def _other_provider(self, name: str) -> str:
        """Whose model this is, if the present provider cannot have it. A server of your own may have any."""
        settings = self.settings
        present = PROVIDERS.get(settings.provider) if settings.provider else provider_of(settings.name)
        maker = provider_of(name)
        if settings.base_url or not (maker and present and present.prefixes) or maker is present:
            return ""
        may_have_it = (present.name, maker.name) in _RESOLD or (maker.opt_in and present.url_variable)
        return "" if may_have_it else maker.name

    def overridden(self, model: ModelLike, temperature: float | None) -> ModelChoice:
        choice = (
            self.under(ModelSection(name=model)) if isinstance(model, str) else replace(self, given=model)
        )
        if temperature is None:
            return choice
        return replace(choice, settings=choice.settings.model_copy(update={"temperature": temperature}))

    @property
    def model(self) -> ModelLike:
        """None, where the config leaves it to the run."""
        if self.given is not None:
            return self.given
        settings, provider = self.settings, self.settings.provider
        row = PROVIDERS.get(provider)
        # Beside a URL, the name of a provider that is `opt_in` would pass for a part of the model's id.
        if (row.opt_in and settings.base_url) if row else (provider and "${" not in provider):
            provider = COMPATIBLE.name
        config = ModelConfig(
            f"{provider}/{settings.name}" if provider else settings.name or None,
            settings.base_url or None,
            settings.api_key or None,
            settings.timeout,
            settings.extra_body,
            settings.tool_calls,
        )
        return config.name if config == ModelConfig(config.name) else config

    @property
    def sampling(self) -> Sampling:
        settings = self.settings
        return Sampling(
            settings.temperature, settings.max_tokens, settings.top_p, tuple(settings.stop_sequences)
        )
