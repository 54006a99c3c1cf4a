"""A look at an attached file before anything is asked of it. The sandbox opens it, never this process."""

from __future__ import annotations

from pydantic import TypeAdapter

from functionz.builder.request.attachments import examine, read_grants
from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.files.facts import FileProfile
from functionz.library import Functionz


def profile_of(library: Functionz, location: str) -> FileProfile:
    ctx = Context(library, grants=read_grants([location]), journal=False, log=False, trace=False)
    return TypeAdapter(FileProfile).validate_python(block(examine(ctx, "profile", location)))
