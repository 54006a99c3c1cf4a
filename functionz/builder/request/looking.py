"""Looking at a request's files before a model does. A repeat never gets here."""

from __future__ import annotations

import re
from dataclasses import replace

from pydantic import TypeAdapter

from functionz.builder.question import Job
from functionz.builder.request.attachments import Attachment, examine
from functionz.builder.workshop import announce
from functionz.core.context import Context
from functionz.files.facts import ColumnProfile, FileProfile, TableProfile

_ADDRESS = re.compile(r"\b[A-Z]{1,2}\d+:[A-Z]{1,2}\d+\b")


async def looked_at(ctx: Context, job: Job) -> Job:
    """The job, with a profile of each file."""
    by_address = bool(_ADDRESS.search(job.reading.text))
    files = [file if file.profile else await profiled(ctx, file, by_address) for file in job.reading.files]
    return replace(job, reading=replace(job.reading, files=tuple(files)))


async def profiled(ctx: Context, file: Attachment, by_address: bool = False) -> Attachment:
    announce(ctx, "look", f"Looking at {file.name}")
    profile = TypeAdapter(FileProfile).validate_python(await examine(ctx, "profile", file.location))
    if file.is_private:
        tables = tuple(map(_names_and_types, profile.tables))
        return replace(file, profile=replace(profile, tables=tables, sample=()))
    odd = next((table for table in profile.tables if by_address or not table.is_plain), None)
    layout = await examine(ctx, "look", file.location, odd.sheet) if odd and profile.shape == "table" else ""
    return replace(file, profile=profile, layout=layout)


def _names_and_types(table: TableProfile) -> TableProfile:
    columns = tuple(ColumnProfile(column.name, column.type) for column in table.columns)
    return TableProfile(table.sheet, table.rows, columns, table.more_columns, is_plain=table.is_plain)
