"""What a run needs from the layers above it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from functionz.core.messages import ModelConfig, Reply, Request

if TYPE_CHECKING:
    from functionz.core.term import Term
    from functionz.events import Event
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


class Journal(Protocol):
    """What a run's effects gave, keyed by path in the term tree, so that the run can go on after a crash."""

    async def once(
        self, path: str, action: Callable[[], Awaitable[Any]], request: Any, *, repeatable: bool
    ) -> Any:
        """The result kept at `path`, or else that of `action`, which is then kept."""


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


class Library(Protocol):
    @property
    def host(self) -> Host: ...
