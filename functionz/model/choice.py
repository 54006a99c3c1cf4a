"""Which model serves: from a name, a config, the settings, or nothing at all."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace

from functionz.core.errors import ConfigError, ErrorCode, did_you_mean
from functionz.core.messages import ModelConfig
from functionz.core.ports import Model, ModelLike
from functionz.core.settings import Settings
from functionz.model.endpoint import Endpoint, StoredSecret, provider_key, shown
from functionz.model.providers import (
    AZURE,
    COMPATIBLE,
    LOCAL,
    PROVIDERS,
    Provider,
    is_azure_style,
    provider_at,
    provider_of,
    split_name,
)

_OPEN_WEIGHTS = re.compile(r"openai/gpt-oss[^:]*")  # an id that many servers have, and OpenAI's has not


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
        provider, model = split_name(name)
        if (
            provider
            and not provider.opt_in
            and not self._settings.get("FUNCTIONZ_BASE_URL")
            and self._default is None
        ):
            return self._new(provider, model, config)
        default = self._default_endpoint()
        if name in ("", default.model, default.name) or (provider is default.provider and not model):
            return _adjusted(default, config)
        if provider is COMPATIBLE and default.config.base_url:
            return self._at_own_url(name, _adjusted(default, config).config)
        if provider := self._meant(name, default):
            return self._new(provider, split_name(name)[1], config)
        if "/" in name and not (
            default.config.base_url or default.provider.gateway or default.provider.self_hosted
        ):
            raise _unknown_provider(name)
        return replace(_adjusted(default, config), model=name, other_id="")

    def _meant(self, name: str, default: Endpoint) -> Provider | None:
        """The provider that `name` stands for, unless it could as well be a model of the default's server."""
        provider = split_name(name)[0] or provider_of(name)
        if provider is None or not provider.opt_in:
            return provider
        if "/" in name:
            return None if default.config.base_url else provider
        is_file = default.provider is LOCAL and os.path.exists(name)  # noqa: PTH110 - never raises
        return None if default.is_users_own or is_file else provider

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
        provider, model = split_name(name)
        if provider is None and "/" in name:
            raise _unknown_provider(name)
        if (provider := provider or provider_of(name)) and ("/" in name or not provider.opt_in):
            return self._new(provider, model, config)
        usual = self._new(self._first_with_key(), name, config)
        if provider and self._meant(name, usual):
            return self._new(provider, model, config)
        if usual.provider is LOCAL and not name:
            return replace(usual, notice=" ".join(unused_keys(settings)))
        return usual

    def _at_own_url(self, name: str, config: ModelConfig) -> Endpoint:
        return at_own_url(name, config, self._settings, self._stored_secret)

    def _first_with_key(self) -> Provider:
        for stored_secret in (lambda name: None, self._stored_secret):  # the settings beat the library
            for provider in PROVIDERS.values():
                if not provider.opt_in and provider_key(provider, self._settings, stored_secret):
                    return provider
        return LOCAL

    def _new(self, provider: Provider, model: str, config: ModelConfig) -> Endpoint:
        if provider is LOCAL and not model:
            from functionz.model.weights import default_model

            model = default_model(self._settings)
        model, config = _named(provider, model, config), replace(config, name=None)
        # A gateway's own models, such as groq/compound, have its name in their id.
        other_id = f"{provider.name}/{model}" if provider.gateway and "/" not in model else ""
        return Endpoint(provider, model, config, self._settings, self._stored_secret, other_id)


def at_own_url(name: str, config: ModelConfig, settings: Settings, stored_secret: StoredSecret) -> Endpoint:
    """The model `name` at `config.base_url`, where `openai/x` may be a provider and a model, or one id.

    The likelier reading comes first, and the other is tried if the server has no such model. The named
    provider's key goes with the first reading only if that takes the name for the provider's.
    """
    named, rest = split_name(name)
    try:
        url = settings.expand(config.base_url or "")
    except ConfigError:  # the first request says so
        url = ""
    host = provider_at(url) or (AZURE if named is AZURE and is_azure_style(url) else COMPATIBLE)
    config = replace(config, name=None)

    def endpoint(
        provider: Provider, model: str, other_id: str = "", namesake: Provider | None = None
    ) -> Endpoint:
        return Endpoint(provider, model, config, settings, stored_secret, other_id, namesake)

    if named is None or named in (COMPATIBLE, LOCAL):  # a server of the user's own, not the embedded one
        return endpoint(host, _named(named or host, rest, config))
    if named.opt_in and "/" not in name:  # `mistral` is a model too
        return endpoint(host, name)
    rest = _named(named, rest, config)
    whole = name if name.partition("/")[2] else ""
    if named is host:
        return endpoint(host, rest, whole)
    if whole and (named.opt_in or _OPEN_WEIGHTS.fullmatch(name) or (host.gateway and "/" not in rest)):
        return endpoint(host, whole, rest, named)
    if named.opt_in or host.gateway:
        return endpoint(host, rest, whole, named)
    return endpoint(named, rest, whole)


def unused_keys(settings: Settings) -> list[str]:
    """How to use each key that is set, but never picks the default."""
    return [
        f"{row.key_variable} is set, but is not used unless you ask: "
        f"set FUNCTIONZ_MODEL={row.name}{'' if row.default_model else '/NAME'}."
        for row in PROVIDERS.values()
        if row.opt_in and settings.get(row.key_variable)
    ]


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
        key = address.key or address.spare_key
        return Description(model.name, shown(address.url), key.source if key else None)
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


def _named(provider: Provider, model: str, config: ModelConfig) -> str:
    if model := model or provider.default_model:
        return model
    server = f"the server at {shown(config.base_url)}" if config.base_url else provider.name
    raise ConfigError(
        f"No model is named for {server}.",
        hint="Set FUNCTIONZ_MODEL to the name that the server knows it by"
        + ("." if config.base_url else f", as {provider.name}/NAME."),
        code=ErrorCode.MISSING_MODEL_CONFIG,
    )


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
