"""Where a model is served and with which key, worked out afresh for each request."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from functionz.core.messages import ModelConfig
from functionz.errors import ConfigError, ErrorCode
from functionz.model.providers import Provider
from functionz.settings import Settings

StoredSecret = Callable[[str], str | None]
"""Looks a name up among the library's secrets."""


@dataclass(frozen=True)
class Key:
    value: str = field(repr=False)
    source: str
    """Where it comes from, in words for an error or `functionz doctor`."""


@dataclass(frozen=True)
class Endpoint:
    """One model of one provider. `config.name` is not read: `model` is what the server is asked for."""

    provider: Provider
    model: str
    config: ModelConfig
    settings: Settings
    stored_secret: StoredSecret

    @property
    def name(self) -> str:
        return f"{self.provider.name}/{self.model}"

    def url(self) -> str:
        url = self.settings.expand(self.config.base_url or "") or self._usual_url()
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
        return url.rstrip("/").removesuffix("/chat/completions")

    def key(self) -> Key | None:
        """The key to send, if there is one."""
        if given := self.config.api_key:
            variable = re.fullmatch(r"\$\{(\w+)\}", given)
            return Key(
                self.settings.expand(given).strip(), variable[1] if variable else "the model's api_key"
            )
        return provider_key(self.provider, self.settings, self.stored_secret)

    def required_key(self) -> Key | None:
        """As `key`, but an error where the request is sure to be refused."""
        key, variable = self.key(), self.provider.key_variable
        if key is None and variable and self.url() == self.provider.url:
            raise ConfigError(
                f"{self.name} needs a key, and {variable} is not set.",
                hint="Set it in the environment or in .env, or use the model `local`, which needs none.",
                code=ErrorCode.MISSING_API_KEY,
                variable=variable,
            )
        if key and not (key.value.isascii() and key.value.isprintable()):
            raise ConfigError(
                f"The key in {key.source} holds a line break or a character that no key has.",
                hint="Copy it again.",
            )
        return key

    def _usual_url(self) -> str:
        url = self.provider.url_variable and self.settings.get(self.provider.url_variable)
        if not url:
            return self.provider.url
        if self.provider.url_variable.endswith("_HOST"):  # `host`, `host:port` or a URL without the path
            if "://" not in url:
                url = f"http://{url}" if ":" in url else f"http://{url}:{urlsplit(self.provider.url).port}"
            return url.rstrip("/").removesuffix("/v1").replace("//0.0.0.0", "//127.0.0.1") + "/v1"
        return url


def provider_key(provider: Provider, settings: Settings, stored_secret: StoredSecret) -> Key | None:
    """The provider's key from the settings, or else from the library, where BabyAGI names it in lower case."""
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
