"""What the builder needs of a library, and how it tells the user what it is doing."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol, cast

from functionz.core.context import Context
from functionz.core.ports import Host
from functionz.registry.execution import Executor
from functionz.registry.registry import Registry
from functionz.registry.vault import Vault
from functionz.storage.runs import RunStore
from functionz.storage.wordings import WordingStore

if TYPE_CHECKING:
    from functionz.retrieval.index import SearchIndex


class Workshop(Host, Protocol):
    registry: Registry
    executor: Executor
    vault: Vault
    runs: RunStore
    wordings: WordingStore

    @property
    def index(self) -> SearchIndex: ...


def workshop(ctx: Context) -> Workshop:
    return cast("Workshop", ctx.host)


def announce(ctx: Context, stage: str, message: str, **data: Any) -> None:
    """Send a `stage` event: search, choose, plan, write, code, check, test, repair, register or run."""
    ctx.emit("stage", stage=stage, message=message, **data)
