"""What a run needs from the layers above it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from functionz.core.messages import ModelConfig, Reply, Request

if TYPE_CHECKING:
    from functionz.core.context import Context
    from functionz.core.journal import Journal
    from functionz.core.term import Term
    from functionz.events import Event, Sink
    from functionz.settings import Settings


class Emit(Protocol):
    """Sends an event from the current span. Safe from any thread."""

    def __call__(self, kind: str, /, **data: Any) -> None: ...


@runtime_checkable
class Model(Protocol):
    @property
    def name(self) -> str:
        """`provider/name`."""

    async def respond(self, request: Request, emit: Emit) -> Reply:
        """Stream the reply as `text` and `reasoning` events, then return it whole, or raise `ModelError`."""


ModelLike = Model | ModelConfig | str | None


class Journals(Protocol):
    """Where the journals of a library's runs are stored."""

    async def begin(self, ctx: Context, term: Term, x: Any, *, required: bool) -> Journal | None:
        """A stored journal for the run that is starting, if it is to have one."""

    def version_of(self, term: Term) -> str | None:
        """`name@3` for a term that `Host.resolve` gave."""


class RunLog(Protocol):
    """The sink that stores runs."""

    def __call__(self, event: Event) -> None: ...

    async def flush(self) -> None:
        """Return once every event so far is stored."""


class Host(Protocol):
    """A library, as a run sees it."""

    @property
    def settings(self) -> Settings: ...

    def model(self, wanted: ModelLike = None) -> Model:
        """Cheap: nothing is loaded or connected before the first request."""

    def resolve(self, reference: str) -> Term:
        """The record `name` or `name@3` as a term, or `NotFound`."""

    def secret_values(self) -> Sequence[str]:
        """What has to be masked."""

    @property
    def log(self) -> RunLog: ...

    @property
    def exporters(self) -> Sequence[Sink]:
        """More sinks for every run that is logged."""

    @property
    def journals(self) -> Journals: ...


class Library(Protocol):
    @property
    def host(self) -> Host: ...
