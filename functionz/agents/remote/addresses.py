"""Where a peer is and how one signs in: checking that, and keeping its secrets out of storage and logs."""

from __future__ import annotations

import ipaddress
import json
import re
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from functionz.core.context import Context
from functionz.core.errors import ConfigError, missing_extra
from functionz.core.grants import host_of
from functionz.core.masking import Masker
from functionz.core.values import plain
from functionz.core.variables import expand
from functionz.runtime.terms import NotData

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
_SECRET_NAME = re.compile(r"auth|cookie|credential|key|passw|secret|token", re.I)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t -~]*")
_MODULES = {"mcp": ("mcp",), "a2a": ("a2a", "starlette", "uvicorn")}


def require_extra(extra: str, purpose: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise missing_extra(extra, purpose)


def check_url(url: str, peer: str) -> None:
    """Raise unless `url` is an HTTP address. One that holds a variable is checked once that is filled in."""
    if isinstance(url, str) and (_VARIABLE.search(url) or (url.isprintable() and host_of(url))):
        return
    raise ConfigError(f"The URL of {peer} is not an HTTP address.", hint="Write it as https://HOST/PATH.")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def text_pairs(given: Mapping[str, Any] | None, what: str) -> dict[str, str]:
    if not isinstance(given or {}, Mapping):
        raise ConfigError(f"{what} must be a mapping of names to text, not a {type(given).__name__}.")
    return {str(name): str(value) for name, value in (given or {}).items()}


def refuse_literal_secrets(peer: str, url: str, named: Iterable[tuple[str, str]]) -> None:
    """A record is kept for good, shown and exported, so it may hold a secret only as `${VAR}`."""
    parts = urlsplit(url if host_of(url) else "")
    for name, value in (*named, *parse_qsl(parts.query), ("password", parts.password or "")):
        if value and _SECRET_NAME.search(name) and not _VARIABLE.search(value):
            raise NotData(
                f"{peer} cannot be stored, since its {name} is written out.",
                hint="Write ${NAME} there (single-quoted in a shell), and set NAME in the environment.",
                node=peer,
            )


def filled_url(ctx: Context, url: str, peer: str) -> str:
    if not host_of(filled := expand(ctx, url)) or not filled.isprintable():
        raise ConfigError(f"The URL of {peer} is not an HTTP address.", hint=f"Check the variables in {url}.")
    return filled


def filled_headers(ctx: Context, headers: Mapping[str, str], peer: str) -> dict[str, str]:
    filled = {name: expand(ctx, value).strip() for name, value in headers.items()}
    for name, value in filled.items():
        if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            raise ConfigError(f"The header {name!r} for {peer} holds a character that HTTP does not allow.")
    return filled


def credentials_mask(ctx: Context, named: Mapping[str, str]) -> Masker:
    """Masks what signs us in, which a peer may echo. A variable such as a folder's name stays readable."""
    settings = ctx.host.settings
    secrets = [
        settings.expand(found[0])
        for name, value in named.items()
        for found in _VARIABLE.finditer(value)
        if _SECRET_NAME.search(name + found[1])
    ]
    secrets += [
        settings.expand(value).rpartition(" ")[2]  # the token of "Bearer TOKEN"
        for name, value in named.items()
        if _SECRET_NAME.search(name)
    ]
    ctx.run.mask.add(secrets)
    return Masker(secrets)


def sendable(value: Any) -> Any:
    """`value` as JSON data that UTF-8 can carry. Half a surrogate pair would break the whole connection."""
    data = plain(value)
    text = json.dumps(data, ensure_ascii=False)
    return data if text.isascii() else json.loads(text.encode(errors="replace"))


def root_cause(error: BaseException) -> BaseException:
    """The first real error inside the groups that the SDKs' task groups raise."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
