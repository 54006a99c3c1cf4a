"""From a model's code to drafts: each public function becomes one, under a name that is free."""

from __future__ import annotations

import builtins
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

from functionz.builder import models
from functionz.builder.check.checks import check_code, check_names
from functionz.builder.question import Job
from functionz.builder.request.attachments import Attachment, columns_used
from functionz.builder.workshop import workshop
from functionz.builder.write.replies import Objection, Written, without_imports_of
from functionz.core import limits
from functionz.core.context import Context
from functionz.core.errors import InputError, NotAdmitted
from functionz.core.records import Draft, Evidence, Origin, Provenance
from functionz.core.source.extraction import split_module
from functionz.core.text import shorten
from functionz.registry.drafts import code_draft

_ASSUMES = re.compile(r"^[ \t]*Assumes: *(.+?)(?:\"{3}|'{3})?$", re.M)


def draft(
    ctx: Context, job: Job, written: Written, *, name: str | None = None, pending: Sequence[Draft] = ()
) -> tuple[Draft, ...]:
    """The entry and the helpers that it reaches, as checked drafts. Each takes a free name, or `name`."""
    shop, known = workshop(ctx), {item.name: item for item in pending}

    def exists(name: str) -> bool:
        return name in known or bool(shop.registry.find(name))

    written = replace(written, code=without_imports_of(written.code, exists))
    names = {written.entry: name} if name else {}
    for own in written.functions:
        if own not in names and own not in known:
            names[own] = free_name(ctx, own, {*known, *names.values(), *written.functions} - {own})
    written = written.renamed({old: new for old, new in names.items() if old != new})
    try:
        for part in split_module(written.code, "The code"):
            if part.name in written.functions:
                known[part.name] = _described(
                    _generated(ctx, job, part.name, part.code, part.dependencies), job
                )
    except (NotAdmitted, InputError) as error:
        raise Objection(error.message) from None
    if written.entry not in known:
        raise Objection(f"{written.entry} must be a plain function, with no decorator.")
    drafts = _reached(written.entry, known)
    for item in drafts:
        check_names(item, exists, shop.vault.names())
        check_code(item)
    return drafts


def facts_in(code: str, files: Sequence[Attachment]) -> dict[str, list[str]]:
    """For a function's metadata: the columns of `files` that it reads, and what its docstring assumes."""
    facts = {"columns": columns_used(code, files), "assumptions": _ASSUMES.findall(code)}
    return {name: items for name, items in facts.items() if items}


def free_name(ctx: Context, wish: str, taken: set[str]) -> str:
    """`wish`, numbered if need be. It may hide nothing: no record, no Python built-in and no module."""
    registry, base = workshop(ctx).registry, wish[: limits.NAME_CHARS - 8]
    names = (base if number == 1 else f"{base}_{number}" for number in count(1))
    reserved = {*taken, *vars(builtins), *sys.stdlib_module_names, "func"}
    return next(name for name in names if name not in reserved and registry.is_free(name))


def _generated(ctx: Context, job: Job, name: str, code: str, dependencies: Sequence[str]) -> Draft:
    provenance = Provenance(Origin.GENERATED, models.maker(ctx).name, job.question.text, ctx.run_id)
    return code_draft(workshop(ctx).registry, name, code, dependencies=dependencies, provenance=provenance)


def _described(made: Draft, job: Job) -> Draft:
    return replace(
        made,
        description=made.description or shorten(job.question.text, 200),
        metadata=facts_in(made.definition.body, job.reading.files),
        evidence=Evidence.CHECKED,
        provisional=job.question.imagined,
        parent=0,
    )


def _reached(entry: str, known: Mapping[str, Draft]) -> tuple[Draft, ...]:
    order = [entry]
    for name in order:
        order += [item for item in known[name].definition.dependencies if item in known and item not in order]
    return tuple(known[name] for name in reversed(order))
