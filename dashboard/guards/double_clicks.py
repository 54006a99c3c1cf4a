"""A form that is sent twice, as by a double click, is acted on once.

Each form of a page carries a `once` field. A second request with the same field and the same content waits
for the first, and is led where that one was. A form that was refused is not remembered, so it can be resent.
"""

from __future__ import annotations

import hashlib
import secrets
import threading
from concurrent.futures import Future

from flask import Blueprint, Response, redirect, request
from flask.typing import ResponseReturnValue

FIELD = "once"

_REMEMBERED = 1000
_KEY = "functionz.once"


def once() -> str:
    """The value for a form's field."""
    return secrets.token_hex(8)


class Repeats:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._led_to: dict[str, Future[str | None]] = {}

    def guard(self, pages: Blueprint) -> Blueprint:
        pages.before_request(self._admit)
        pages.after_request(self._remember)
        pages.teardown_request(lambda _: self._settle(None))
        return pages

    def _admit(self) -> ResponseReturnValue | None:
        if request.method != "POST" or not request.form.get(FIELD):
            return None
        key, own = _fingerprint(), Future[str | None]()
        while (first := self._claim(key, own)) is not own:
            if address := first.result():
                return redirect(address, 303)
        request.environ[_KEY] = key, own
        return None

    def _claim(self, key: str, own: Future[str | None]) -> Future[str | None]:
        with self._lock:
            if len(self._led_to) > _REMEMBERED:
                del self._led_to[next(iter(self._led_to))]
            return self._led_to.setdefault(key, own)

    def _remember(self, response: Response) -> Response:
        self._settle(response.location if response.status_code in (302, 303) else None)
        return response

    def _settle(self, address: str | None) -> None:
        if claimed := request.environ.pop(_KEY, None):
            key, own = claimed
            with self._lock:
                if address is None:
                    self._led_to.pop(key, None)
            own.set_result(address)


def _fingerprint() -> str:
    digest = hashlib.sha256(ascii([request.full_path, *request.form.items(multi=True)]).encode())
    for field, file in request.files.items(multi=True):
        digest.update(ascii([field, file.filename]).encode())
        while chunk := file.stream.read(2**20):
            digest.update(chunk)
        file.stream.seek(0)
    return digest.hexdigest()
