"""Who sent a request, what a run-only token may do, and whose conversation a run belongs to."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any, TypeVar

from flask import Request, current_app, request
from werkzeug.exceptions import Forbidden

from functionz.core.briefing import ConversationId
from functionz.core.errors import InputError, NotFound
from functionz.core.grants import Grants
from functionz.core.schemas import conform
from functionz.core.text import shorten
from functionz.library.host import LibraryHost
from functionz.storage.credentials import CredentialStore, RunToken

View = TypeVar("View", bound=Callable[..., Any])

_KEY = "functionz.visitor"
_CONVERSATION_CHARS = 200
_PATH_CHARS = 4096
_open_views: set[object] = set()


def for_run_tokens(view: View) -> View:
    """Open a route to run-only tokens, which are refused any other. Put it under the route's decorator.

    A `<run_id>` in its path then has to be one of the token's own runs, and a `<name>` one of its records.
    """
    _open_views.add(view)
    return view


class Visitor:
    """The owner, who may do anything."""

    @staticmethod
    def current() -> Visitor:
        """Whoever the door let in. Outside a request, it is the program that owns the library."""
        visitor: Visitor = request.environ[_KEY] if request else Visitor()
        return visitor

    def enter(self, request: Request) -> None:
        """Become the request's visitor, or raise if its route is not for them."""
        request.environ[_KEY] = self

    def check_call(self, name: str, arguments: Mapping[str, Any]) -> None:
        """Raise unless they may run this record on these arguments."""

    def owns(self, run_id: str) -> None:
        """Note that they began this run."""

    @property
    def conversation(self) -> str | None:
        """Whose memory an agent is to use. `None` is the one that the agent's config names."""
        given = request.headers.get("X-Conversation") if request else None
        # An empty one is most likely an unset variable, and must not put its caller among everyone else.
        if given is not None and not 0 < len(given.strip()) <= _CONVERSATION_CHARS:
            raise InputError(f"X-Conversation has to be an id of 1 to {_CONVERSATION_CHARS} characters.")
        return given

    def environment(self) -> list[object]:
        """For the context of a run of theirs."""
        return [] if (chosen := self.conversation) is None else [ConversationId(chosen)]


@dataclass(frozen=True)
class TokenHolder(Visitor):
    """A client with a run-only token."""

    token: RunToken
    host: LibraryHost

    def enter(self, request: Request) -> None:
        if current_app.view_functions.get(request.endpoint or "") not in _open_views:
            raise self._refusal()
        asked = request.view_args or {}
        if "name" in asked and asked["name"] not in self.token.records:
            raise self._refusal()
        if "run_id" in asked and not self._store.has_run(self.token, asked["run_id"]):
            raise NotFound(f"This token began no run {shorten(asked['run_id'], 80)!r}.")
        super().enter(request)

    def check_call(self, name: str, arguments: Mapping[str, Any]) -> None:
        if name not in self.token.records:
            raise self._refusal()
        reached = list(self.host.registry.with_callees(name))
        held = reduce(or_, (record.granted for record in reached), Grants())
        if held.targets("read") or held.targets("write"):
            # As the record will get them: a list may come as its JSON.
            given = conform(dict(arguments), reached[0].definition.parameters)
            for text in dict.fromkeys(_texts(list(given.values()))):
                if _names_a_file(text.partition("::")[0].strip(), held):
                    raise Forbidden(f"This token cannot name a path on the server: {shorten(text, 80)!r}.")

    def owns(self, run_id: str) -> None:
        self._store.add_run(self.token, run_id)

    @property
    def conversation(self) -> str:
        return f"{self.token.digest}:{super().conversation or ''}"

    @property
    def _store(self) -> CredentialStore:
        return CredentialStore(self.host.database)

    def _refusal(self) -> Forbidden:
        return Forbidden(f"This token may only run {', '.join(self.token.records)}, and follow its own runs.")


def _texts(value: Any) -> Iterator[str]:
    """Every one, keys and those that do not print included."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list, tuple)):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _texts(item)


def _names_a_file(text: str, held: Grants) -> bool:
    """Whether it leads to something that these grants open. The sandbox refuses any other path."""
    try:
        if len(text) > _PATH_CHARS or not held.covers(f"read:{text}"):
            return False
    except InputError:  # no file can have that name
        return False
    path = os.path.expanduser(text)  # noqa: PTH111 - Path raises on ~nobody
    return os.path.lexists(path) or any(glob.iglob(path, recursive=True))  # noqa: PTH207 - it may be absolute
