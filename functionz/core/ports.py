"""What a run needs from the layers above it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import functionz
from functionz.core.arguments import Args
from functionz.core.events import Event, Sink
from functionz.core.journal import Journal
from functionz.core.masking import Masker
from functionz.core.messages import ModelConfig, Reply, Request, Signature
from functionz.core.settings import Settings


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


class Callee(Protocol):
    """A term, as the context that runs it sees it. `Term` explains each member."""

    @property
    def label(self) -> str: ...

    @property
    def own_library(self) -> Library | None: ...

    def signature(self) -> Signature: ...

    def accept(self, call: Args) -> Any: ...

    def span_data(self, x: Any) -> dict[str, Any]: ...

    async def apply(self, x: Any, ctx: Any) -> Any: ...


class Journals(Protocol):
    """Where the journals of a library's runs are stored."""

    async def begin(self, ctx: Any, term: Callee, x: Any, *, required: bool) -> Journal | None:
        """A stored journal for the run that `ctx` is starting, if it is to have one."""

    def version_of(self, term: Callee) -> str | None:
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

    def resolve(self, reference: str) -> Callee:
        """The record `name` or `name@3` as a term, or `NotFound`."""

    def masker(self, *references: str) -> Masker:
        """Masks the library's secrets in what concerns these records."""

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


class Package(Protocol):
    """What `term(x)`, `a >> b` and `a | b` need, though they have no argument that could bring it."""

    def default_library(self) -> Library: ...

    @property
    def Compose(self) -> Any: ...

    @property
    def Par(self) -> Any: ...


package: Package = functionz
"""The root puts the layers together, and loads each part when it is first asked for."""
