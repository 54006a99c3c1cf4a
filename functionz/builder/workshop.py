"""What the builder needs of a library, and how it tells the user what it is doing."""

from __future__ import annotations

from typing import Any

from functionz.core.context import Context
from functionz.registry.ports import Stores, library_of


def workshop(ctx: Context) -> Stores:
    return library_of(ctx).host


def announce(ctx: Context, stage: str, message: str, **data: Any) -> None:
    """Send a `stage` event: look, search, choose, plan, write, code, check, test, repair, register or run."""
    ctx.emit("stage", stage=stage, message=message, **data)
