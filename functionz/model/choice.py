"""Which model serves: from a name, a config, the settings, or nothing at all."""

from __future__ import annotations

from dataclasses import dataclass, replace

from functionz.core.errors import ConfigError, ErrorCode, did_you_mean
from functionz.core.messages import ModelConfig
from functionz.core.ports import Model, ModelLike
from functionz.core.settings import Settings
from functionz.model.endpoint import Endpoint, StoredSecret, provider_key, shown
from functionz.model.providers import COMPATIBLE, LOCAL, PROVIDERS, Provider, provider_of


class Models:
    """A library's models. Nothing is loaded or connected, and no key is needed, before the first request.

    The default is `default`, or else FUNCTIONZ_MODEL, or else the first provider whose key is set, or else
    the embedded model. When `default` is a model object, such as a `ScriptedModel`, it also serves every
    name and every config without a `base_url`, so that code which names a model runs under test.
    """

    def __init__(
        self, settings: Settings, default: ModelLike = None, stored_secret: StoredSecret = lambda name: None
    ) -> None:
        self._settings = settings
        self._default = default
        self._stored_secret = stored_secret
        self._made: dict[str, Model] = {}

    def get(self, wanted: ModelLike = None) -> Model:
        """The same object for the same model, so that what it learned about its server is kept."""
        if not isinstance(wanted, str | ModelConfig | None):
            return _checked(wanted)
        config = _as_config(wanted)
        if not isinstance(self._default, str | ModelConfig | None) and not config.base_url:
            return _checked(self._default)
        endpoint = self._endpoint(config)
        identity = repr((endpoint.name, endpoint.config, endpoint.config.api_key))
        return self._made.get(identity) or self._made.setdefault(identity, _make(endpoint))

    def _endpoint(self, config: ModelConfig) -> Endpoint:
        name = self._settings.expand(config.name or "").strip()
        if config.base_url:
            return self._at_own_url(name or self._default_endpoint().model, config)
        provider, model = _split(name)
        if provider is not None and not self._settings.get("FUNCTIONZ_BASE_URL") and self._default is None:
            return self._new(provider, model, config)
        default = self._default_endpoint()
        if name in ("", default.model, default.name) or (provider is default.provider and not model):
            return _adjusted(default, config)
        if provider := provider or provider_of(name):
            return self._new(provider, model, config)
        if "/" in name and not default.config.base_url:
            raise _unknown_provider(name)
        return replace(_adjusted(default, config), model=name)

    def _default_endpoint(self) -> Endpoint:
        settings = self._settings
        config = _as_config(self._default if isinstance(self._default, str | ModelConfig) else None)
        configured = settings.get("FUNCTIONZ_MODEL")
        name = settings.expand(config.name or "").strip() or configured or ""
        if configured in (None, name) and not config.base_url:
            config = replace(config, base_url=settings.get("FUNCTIONZ_BASE_URL"))
            if not config.api_key and settings.get("FUNCTIONZ_API_KEY"):
                config = replace(config, api_key="${FUNCTIONZ_API_KEY}")
        if config.base_url:
            return self._at_own_url(name, config)
        provider, model = _split(name)
        if provider is None and "/" in name:
            raise _unknown_provider(name)
        return self._new(provider or provider_of(name) or self._first_with_key(), model, config)

    def _at_own_url(self, name: str, config: ModelConfig) -> Endpoint:
        # A provider's key goes to another URL only when the user names both the provider and the URL.
        provider, model = _split(name)
        return self._new(provider or COMPATIBLE, model, config)

    def _first_with_key(self) -> Provider:
        for stored_secret in (lambda name: None, self._stored_secret):  # the settings beat the library
            for provider in PROVIDERS.values():
                if provider_key(provider, self._settings, stored_secret):
                    return provider
        return LOCAL

    def _new(self, provider: Provider, model: str, config: ModelConfig) -> Endpoint:
        if provider is LOCAL and not (model or config.base_url):
            from functionz.model.weights import default_model

            model = default_model(self._settings)
        if not (model := model or provider.default_model):
            raise ConfigError(
                f"No model is named for the server at {shown(config.base_url or 'an unknown URL')}.",
                hint="Set FUNCTIONZ_MODEL to the name that the server knows it by.",
                code=ErrorCode.MISSING_MODEL_CONFIG,
            )
        if provider is LOCAL and config.base_url:  # a server of the user's own, not the embedded one
            provider = COMPATIBLE
        return Endpoint(provider, model, replace(config, name=None), self._settings, self._stored_secret)


@dataclass(frozen=True)
class Description:
    """What `functionz doctor` says of a model."""

    name: str
    url: str | None = None
    key: str | None = None
    """Where the key comes from, never the key."""
    weights: str | None = None
    """The embedded model's file, if it is on disk already."""
    problem: str | None = None
    """Why a request would fail, where that is known without making one."""


def is_embedded(model: Model) -> bool:
    """Whether the model runs in this process, where every token costs CPU time."""
    endpoint = getattr(model, "endpoint", None)
    return isinstance(endpoint, Endpoint) and endpoint.provider is LOCAL


def describe(model: Model) -> Description:
    """Sends no request and loads nothing."""
    endpoint = getattr(model, "endpoint", None)
    if not isinstance(endpoint, Endpoint):
        return Description(model.name)
    try:
        if is_embedded(model):
            from functionz.model.embedded import require_engine
            from functionz.model.weights import weights_on_disk

            require_engine()
            path = weights_on_disk(endpoint.model, endpoint.settings)
            return Description(model.name, weights=str(path) if path else None)
        address = endpoint.address()
        return Description(model.name, shown(address.url), address.key.source if address.key else None)
    except ConfigError as error:
        return Description(model.name, problem=error.explain())


def _make(endpoint: Endpoint) -> Model:
    if endpoint.provider is LOCAL:
        from functionz.model.embedded import EmbeddedModel

        return EmbeddedModel(endpoint)
    from functionz.model.client import ChatModel

    return ChatModel(endpoint)


def _as_config(wanted: str | ModelConfig | None) -> ModelConfig:
    return wanted if isinstance(wanted, ModelConfig) else ModelConfig(wanted)


def _split(name: str) -> tuple[Provider | None, str]:
    head, _, rest = name.partition("/")
    provider = PROVIDERS.get(head.lower())
    return provider, rest if provider else name


def _adjusted(default: Endpoint, wanted: ModelConfig) -> Endpoint:
    """The default, with whatever `wanted` sets."""
    changes = {field: value for field, value in vars(wanted).items() if value and field != "name"}
    changes["extra_body"] = {**default.config.extra_body, **wanted.extra_body}
    return replace(default, config=replace(default.config, **changes))


def _checked(model: Model) -> Model:
    if not callable(getattr(model, "respond", None)):
        raise ConfigError(
            f"A model cannot be a {type(model).__name__}.",
            hint='Give a name such as "openai/gpt-6-luna", a ModelConfig, or an object with `respond`.',
        )
    return model


def _unknown_provider(name: str) -> ConfigError:
    head = name.partition("/")[0]
    known = ", ".join(provider for provider in PROVIDERS if provider != COMPATIBLE.name)
    return ConfigError(
        f"The model {name!r} names the provider {head!r}, which is not one of: {known}.",
        hint=did_you_mean(head, PROVIDERS)
        or f"For another server set FUNCTIONZ_BASE_URL; for a Hugging Face model write local/{name}.",
    )
