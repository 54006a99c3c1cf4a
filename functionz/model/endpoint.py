"""Where a model is served and with which key, worked out afresh for each request."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from functionz.core.errors import ConfigError, ErrorCode
from functionz.core.messages import ModelConfig
from functionz.core.settings import Settings
from functionz.model.providers import AZURE, OPENAI, PROVIDERS, Provider, is_azure_style

StoredSecret = Callable[[str], str | None]
"""Looks a name up among the library's secrets."""

_ROUTE = re.compile(r"/(chat/completions|responses|embeddings)$")


@dataclass(frozen=True)
class Key:
    value: str = field(repr=False)
    source: str
    """Where it comes from, in words for an error or `functionz doctor`."""


@dataclass(frozen=True)
class Address:
    """Where one request goes."""

    url: str = field(repr=False)
    key: Key | None
    key_variable: str = "FUNCTIONZ_API_KEY"
    """What to set, should the server want a key."""
    is_openai: bool = False
    spare_key: Key | None = None
    """A key that goes out only if the server refuses a request without one."""
    advice: str = ""
    """What to type, should the server refuse the key or the model because the name was misread."""

    def route(self, path: str) -> str:
        base, mark, query = self.url.partition("?")
        return f"{base}/{path}{mark}{query}"

    def key_headers(self) -> dict[str, str]:
        """Azure's dated API takes its keys under another name, and only Entra's tokens as a bearer's."""
        is_key = self.key and is_azure_style(self.url) and not self.key.value.startswith("eyJ")
        return {"api-key": self.key.value} if self.key and is_key else {}


@dataclass(frozen=True)
class Endpoint:
    """One model of one provider. `config.name` is not read: `model` is what the server is asked for."""

    provider: Provider
    model: str
    config: ModelConfig
    settings: Settings
    stored_secret: StoredSecret
    other_id: str = ""
    """The name read the other way, with or without its first part, for a server that has no `model`."""
    namesake: Provider | None = None
    """The provider whose name `model` merely begins with."""
    notice: str = ""
    """What the user should know of why this model serves."""

    @property
    def name(self) -> str:
        return f"{self.provider.name}/{self.model}"

    @property
    def is_users_own(self) -> bool:
        """Whether the user chose the server, which may then have a model of any name."""
        variable = self.provider.url_variable
        return bool(
            self.config.base_url or self.provider.self_hosted or (variable and self.settings.get(variable))
        )

    def address(self) -> Address:
        """Raises `ConfigError` where a request could not succeed, or is not allowed."""
        url = self.url()
        key = self._required_key(url)
        if not is_loopback(url):
            require_online(self.settings, f"The model {self.name}")
        variable = self.provider.key_variable or "FUNCTIONZ_API_KEY, or the model's api_key"
        spare = None if key else self._spare_key()
        if key and self._is_leaving_home(key, url):
            key, spare = None, key
        return Address(url, key, variable, self.provider is OPENAI, spare, self._advice())

    def dialect(self) -> Provider:
        """The provider's row, as this config changes it."""
        provider, wish, url = self.provider, self.config.tool_calls, self._given_url()
        if wish not in (None, "native", "text"):
            raise ConfigError(f"tool_calls is {wish!r}, but must be 'native' or 'text'.")
        at_home = url.rstrip("/") == provider.url or (provider is AZURE and self.url().endswith("/openai/v1"))
        if not at_home:  # others may misread these without a word
            provider = replace(provider, max_tokens_field="max_tokens", needs_items=False)
        if url.partition("?")[0].rstrip("/").endswith("/responses"):
            provider = replace(provider, responses="always")
        elif at_home and provider.responses_for and re.match(provider.responses_for, self.model):
            provider = replace(provider, responses="with tools")
        return replace(provider, native_tools=wish == "native") if wish else provider

    def timeout(self) -> float:
        given = self.config.timeout
        if given is not None and not (isinstance(given, int | float) and given > 0):
            raise ConfigError(
                f"The model's timeout is {given!r}, but must be a number of seconds above zero."
            )
        return given or self.settings.number("FUNCTIONZ_TIMEOUT", 0) or self.provider.timeout

    def deadline(self) -> float:
        """For a whole reply. A server that drips it is never silent for `timeout`."""
        return self.settings.number("FUNCTIONZ_DEADLINE", 0) or 10 * self.timeout()

    def extra_body(self) -> dict[str, Any]:
        def expanded(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {key: expanded(item) for key, item in value.items()}
            return self.settings.expand(value) if isinstance(value, str) else value

        return dict(expanded(self.config.extra_body))

    def url(self) -> str:
        """The part that every route begins with, and the query."""
        url = self._given_url()
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            valid = False
        if not valid or not url.isprintable() or " " in url:
            raise ConfigError(
                f"The URL of {self.name} is {shown(url)!r}, which is not an http or https URL.",
                hint="Set FUNCTIONZ_BASE_URL, or the model's base_url, like http://localhost:8000/v1.",
            )
        base, mark, query = url.partition("?")
        base = _ROUTE.sub("", base.rstrip("/"))
        if self.provider is AZURE and not parts.path.strip("/"):  # the endpoint as the portal shows it
            return f"{base}/openai/v1"
        return base + mark + query

    def _advice(self) -> str:
        if not (self.other_id and self.config.base_url):
            return ""
        whole = max(self.model, self.other_id, key=len)
        provider = PROVIDERS[whole.partition("/")[0].lower()]
        advice = (
            f"If {whole} is this server's id, name it compatible/{whole}, with its key in FUNCTIONZ_API_KEY."
        )
        if provider.opt_in and provider is not self.provider:
            advice += f" For {provider.name} itself, give no base URL."
        return advice

    def _is_leaving_home(self, key: Key, url: str) -> bool:
        """Whether a key that the provider issued is bound for another's host, perhaps by a misread name."""
        provider = self.provider
        if self.config.api_key or not (self.config.base_url and provider.key_shape):
            return False
        at_home = provider.name in (urlsplit(url).hostname or "")
        return not at_home and bool(re.match(provider.key_shape, key.value))

    def _spare_key(self) -> Key | None:
        """People keep a gateway's key in OPENAI_API_KEY. One that OpenAI issued stays here."""
        owner = self.namesake
        if owner is None or owner.opt_in:
            return None
        key = provider_key(owner, self.settings, self.stored_secret)
        return _sendable(key) if key and not re.match(owner.key_shape, key.value) else None

    def _key(self) -> Key | None:
        if given := self.config.api_key:
            variable = re.fullmatch(r"\$\{(\w+)\}", given)
            return Key(
                self.settings.expand(given).strip(), variable[1] if variable else "the model's api_key"
            )
        return provider_key(self.provider, self.settings, self.stored_secret)

    def _required_key(self, url: str) -> Key | None:
        key, provider = self._key(), self.provider
        variable = provider.key_variable
        if key is None and variable and url == provider.url and not provider.self_hosted:
            hint = "Set it in the environment or in .env, or use the model `local`, which needs none."
            if self.settings.get("FUNCTIONZ_BASE_URL"):
                hint += " For a model of the server at FUNCTIONZ_BASE_URL, put compatible/ before its id."
            raise ConfigError(
                f"{self.name} needs a key, and {variable} is not set.",
                hint=hint,
                code=ErrorCode.MISSING_API_KEY,
                variable=variable,
            )
        return key and _sendable(key)

    def _given_url(self) -> str:
        return self.settings.expand(self.config.base_url or "") or self._usual_url()

    def _usual_url(self) -> str:
        variable = self.provider.url_variable
        if not (url := variable and self.settings.get(variable)):
            if variable and not self.provider.url:
                raise ConfigError(
                    f"{self.name} needs the address of its server, and {variable} is not set.",
                    hint="Set it in the environment or in .env.",
                    code=ErrorCode.MISSING_MODEL_CONFIG,
                )
            return self.provider.url
        if variable.endswith("_HOST"):  # `host`, `host:port` or a URL without the path
            if "://" not in url:
                url = f"http://{url}" if ":" in url else f"http://{url}:{urlsplit(self.provider.url).port}"
            return url.rstrip("/").removesuffix("/v1").replace("//0.0.0.0", "//127.0.0.1") + "/v1"
        return url


def _sendable(key: Key) -> Key:
    if not (key.value.isascii() and key.value.isprintable()):
        raise ConfigError(
            f"The key in {key.source} holds a line break or a character that no key has.",
            hint="Copy it again.",
        )
    return key


def provider_key(provider: Provider, settings: Settings, stored_secret: StoredSecret) -> Key | None:
    """The provider's key from the settings, or else from the library, where BabyAGI uses lower case."""
    if not (variable := provider.key_variable):
        return None
    if value := settings.get(variable):
        return Key(value, variable)
    for name in (variable.lower(), variable):
        if value := (stored_secret(name) or "").strip():
            return Key(value, f"the library's secret {name}")
    return None


def shown(url: str) -> str:
    """`url` without the password or the query, either of which may be a key."""
    scheme, separator, rest = url.partition("?")[0].rpartition("://")
    return scheme + separator + rest.rpartition("@")[2]


@lru_cache(maxsize=64)
def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def require_online(settings: Settings, purpose: str) -> None:
    """Raise if FUNCTIONZ_OFFLINE is on. Test suites set it, so that no test can reach out by accident."""
    if (settings.get("FUNCTIONZ_OFFLINE") or "0").lower() not in ("0", "false", "no", "off"):
        raise ConfigError(
            f"{purpose} needs the network, and FUNCTIONZ_OFFLINE is set.",
            hint="Unset it, or use a model on this machine.",
        )
