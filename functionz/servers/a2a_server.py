"""`A2AServer`: records, skills or terms as an agent that other programs can call."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from functionz.agents.remote import AgentCard
from functionz.agents.remote.addresses import check_url, is_loopback, require_extra
from functionz.core.errors import ConfigError
from functionz.core.grants import Grants, GrantsLike
from functionz.library import Functionz, default_library
from functionz.servers.clients import Clients
from functionz.servers.publication import Publication, Publishable

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from functionz.servers.listener import Listener

TOKEN_SETTING = "FUNCTIONZ_A2A_TOKEN"


class A2AServer:
    """Speaks A2A 1.0 and 0.3. Use `with A2AServer("area") as server`, or `serve()` to block.

    Args:
        published: A record's name, a `Skill`, a `SkillPack` or any term, or a list of them.
        tags: Also publish the records that have one of these, such as the name of a registered pack.
        port: 0 takes any free one: see `url`.
        token: What clients must send, which may be a `${VAR}`. By default FUNCTIONZ_A2A_TOKEN. Only a server
            on loopback can do without.
        url: The address on the card, for a server behind a proxy.
        grants: Lent to every task.
    """

    def __init__(
        self,
        published: Publishable | Iterable[Publishable] = (),
        library: Functionz | None = None,
        *,
        tags: Iterable[str] = (),
        name: str = "",
        description: str = "",
        host: str = "127.0.0.1",
        port: int = 0,
        token: str | None = None,
        url: str = "",
        grants: GrantsLike = None,
    ) -> None:
        require_extra("a2a", "Serving an A2A agent")
        library = library or default_library()
        settings = library.host.settings
        self._token = settings.expand(token) if token else settings.get(TOKEN_SETTING)
        if url:
            check_url(url, "this agent")
        if not self._token and not is_loopback(host):
            raise ConfigError(
                f"An agent on {host} can be reached from other machines, so it needs a token.",
                hint=f"Set {TOKEN_SETTING} to a long random text.",
            )
        self._publication = Publication.of(library, published, tags, name, description)
        self._clients = Clients(library, "an A2A client", Grants.of(grants))
        self._address, self._public_url = (host, port), url
        self._listener: Listener | None = None

    @property
    def url(self) -> str:
        """Where it listens. Asking takes the port."""
        return self._listening().url

    @property
    def card(self) -> AgentCard:
        """Made from the library as it is now."""
        return self._publication.card(self._public_url or f"{self.url}/", needs_token=bool(self._token))

    def serve(self) -> None:
        """Serve until the process is interrupted."""
        try:
            self._listening().serve(*self._app())
        finally:
            self.stop()

    def start(self) -> Self:
        """Serve in the background."""
        self._listening().start(*self._app())
        return self

    def stop(self) -> None:
        """Cancel the tasks that are running, and release the port."""
        if self._listener is not None:
            self._listener.stop()
        self._listener = None

    __enter__ = start

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _listening(self) -> Listener:
        from functionz.servers.listener import Listener

        self._listener = self._listener or Listener(*self._address, self._token)
        return self._listener

    def _app(self) -> tuple[ASGIApp, tuple[str, ...]]:
        from functionz.servers.a2a_tasks import CARD_PATHS, agent_app

        return agent_app(self._publication, self._clients, self.card, self._public_url), CARD_PATHS
