"""Who gets in: tokens and sign-ins, the Host, Origin and CSRF checks, and the browser's limits."""

from __future__ import annotations

import contextlib
import hashlib
import hmac
import logging
import os
import secrets
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from flask import Request, Response, current_app
from itsdangerous import BadSignature, TimestampSigner
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, ServiceUnavailable, Unauthorized
from werkzeug.sansio.utils import host_is_trusted

from functionz.core import limits
from functionz.core.errors import ConfigError, StorageError
from functionz.core.settings import Settings
from functionz.core.text import read_text, shorten, trying_to
from functionz.dashboard.guards.visitors import TokenHolder, Visitor
from functionz.library.host import LibraryHost
from functionz.storage.credentials import SIGN_IN_SECONDS, CredentialStore
from functionz.storage.database import Database

Authorize = Callable[[Request], bool]

BODY_BYTES = limits.TEXT_FILE_BYTES
UPLOAD_BYTES = limits.DATA_FILE_BYTES

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_READING = ("GET", "HEAD", "OPTIONS")


class StaleForm(Forbidden):
    """Someone who may come in sent a form without the CSRF field of today's pages."""


@dataclass(frozen=True)
class Door:
    token: str = field(repr=False)
    authorize: Authorize | None
    hosts: tuple[str, ...]
    library: LibraryHost = field(repr=False)

    @classmethod
    def of(
        cls, library: LibraryHost, token: str | None, authorize: Authorize | None, hosts: Iterable[str]
    ) -> Door:
        settings = library.settings
        token = token or settings.get("FUNCTIONZ_TOKEN")
        if not token:
            token = kept_token(settings)
            if authorize is None:
                logging.getLogger("functionz").warning(
                    "The dashboard's token is in %s", _token_file(settings)
                )
        named = [hosts] if isinstance(hosts, str) else list(hosts)
        named += (settings.get("FUNCTIONZ_HOSTS") or "").replace(",", " ").split()
        return cls(token, authorize, (*_LOOPBACK, *(name.lower() for name in named)), library)

    @property
    def csrf(self) -> str:
        """What a form has to send back. Only one of our own pages can have read it."""
        return self._derived("csrf")

    def is_token(self, given: str | None) -> bool:
        return _same(given, self.token)

    def check_place(self, request: Request) -> None:
        """Refuse a request that another site caused, or that reached us under a name that is not ours."""
        if not self._knows(request.host):
            raise Forbidden(
                f"This server does not answer as {shorten(request.host, 80)!r}. "
                "If that is its name, add it to FUNCTIONZ_HOSTS."
            )
        origin = request.headers.get("Origin")
        # Not the scheme: behind a proxy that ends TLS, ours is not the browser's.
        if origin is not None and origin.partition("://")[2].lower() != request.host.lower():
            raise Forbidden("Requests from other sites are refused.")

    def check(self, request: Request) -> None:
        """Return if `request` may be served, or raise the HTTP error that says why not."""
        self.check_place(request)
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        has_bearer = scheme.lower() == "bearer"
        if self.authorize is not None:
            if self.authorize(request) is not True:
                raise Forbidden("This app has not let you in.")
            visitor: Visitor | None = Visitor()
        else:
            visitor = self._by_token(bearer.strip()) if has_bearer else self._by_cookie(request)
        if visitor is None:
            raise Unauthorized(
                "This needs the token. Send it as: Authorization: Bearer TOKEN",
                www_authenticate=WWWAuthenticate("bearer"),
            )
        visitor.enter(request)
        request.max_content_length = UPLOAD_BYTES if request.mimetype == "multipart/form-data" else BODY_BYTES
        request.max_form_memory_size = BODY_BYTES
        # Another site cannot make a browser send a Bearer header or JSON without asking us first.
        if request.method in _READING or has_bearer or (self.authorize and request.is_json):
            return
        if not _same(request.headers.get("X-CSRF-Token") or request.form.get("csrf"), self.csrf):
            raise StaleForm(
                "This did not come from one of the dashboard's pages. Reload the page and try again."
            )

    def sign_in(self, request: Request, response: Response) -> None:
        """Set a cookie that proves the token was shown. It does not hold the token, and ends with it."""
        self._end_sign_in(request)  # or a copy of the cookie that this one replaces would outlive signing out
        response.set_cookie(
            self._cookie,
            self._signer.sign(self._sign_ins.sign_in()).decode(),
            max_age=SIGN_IN_SECONDS,
            httponly=True,
            samesite="Lax",
            secure=request.is_secure,
        )

    def sign_out(self, request: Request, response: Response) -> None:
        """End this sign-in for every copy of its cookie, in every process."""
        self._end_sign_in(request)
        response.delete_cookie(self._cookie)

    def _by_token(self, given: str) -> Visitor | None:
        if self.is_token(given):
            return Visitor()
        try:
            token = CredentialStore(self.library.database).token(given)
        except StorageError as error:  # whose text says where the database is, and this may be a stranger
            raise ServiceUnavailable("The token cannot be checked, since the database is down.") from error
        return TokenHolder(token, self.library) if token else None

    def _by_cookie(self, request: Request) -> Visitor | None:
        secret = self._secret_in(request)
        return Visitor() if secret and self._sign_ins.is_signed_in(secret) else None

    def _end_sign_in(self, request: Request) -> None:
        if secret := self._secret_in(request):
            self._sign_ins.sign_out(secret)

    @cached_property
    def _sign_ins(self) -> CredentialStore:
        """For a library that cannot be written, they last as long as this process."""
        database = self.library.database
        return CredentialStore(Database(":memory:") if database.unwritable else database)

    @property
    def _cookie(self) -> str:
        return f"functionz_{self._derived('name')[:6]}"  # servers on two ports of one host share cookies

    @property
    def _signer(self) -> TimestampSigner:
        return TimestampSigner(self._derived("cookie"), digest_method=hashlib.sha256)

    def _secret_in(self, request: Request) -> str | None:
        try:
            return self._signer.unsign(request.cookies.get(self._cookie, ""), SIGN_IN_SECONDS).decode()
        except BadSignature:
            return None

    def _knows(self, host: str) -> bool:
        name = (host if host.endswith("]") else host.rpartition(":")[0] or host).lower()
        trusted = current_app.config.get("TRUSTED_HOSTS")  # to werkzeug, none means any
        return name in self.hosts or (bool(trusted) and host_is_trusted(host, trusted))

    def _derived(self, purpose: str) -> str:
        return hmac.new(self.token.encode(errors="replace"), purpose.encode(), "sha256").hexdigest()


def harden(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", POLICY)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["X-Frame-Options"] = "DENY"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    return response


def kept_token(settings: Settings) -> str:
    """The token in FUNCTIONZ_HOME, made at first use, so that a sign-in outlasts a restart."""
    path = _token_file(settings)
    with trying_to(f"write {path}", ConfigError, "Set FUNCTIONZ_TOKEN."):
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Written whole with mode 0600, then linked: of two processes that race, one token wins.
            with tempfile.NamedTemporaryFile(dir=path.parent, buffering=0) as file:
                file.write(secrets.token_urlsafe(24).encode())
                with contextlib.suppress(FileExistsError):
                    os.link(file.name, path)
    if not (token := read_text(path).strip()):
        raise ConfigError(f"{path} is empty.", hint="Delete it, and a new token is made.")
    return token


def _token_file(settings: Settings) -> Path:
    return settings.home / "dashboard.token"


def _same(given: str | None, right: str) -> bool:
    return hmac.compare_digest((given or "").encode(errors="replace"), right.encode(errors="replace"))
