"""Reuse for a request in new words: one model call picks among the best matches, or none, with arguments."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from functionz.builder import models
from functionz.builder.request.arguments import (
    complete,
    drops_a_qualifier,
    options_of,
    with_paths,
    with_sole_value,
)
from functionz.builder.request.describing import request_text
from functionz.builder.request.grounding import Grounding
from functionz.builder.request.literals import Reading
from functionz.builder.request.percentages import Scale, in_scale, scale_in
from functionz.builder.reuse.likeness import Acquaintance
from functionz.builder.reuse.offering import describe, listed
from functionz.builder.reuse.wordings import Match, is_outdated, suits_files
from functionz.builder.workshop import announce, workshop
from functionz.builder.write.replies import Objection
from functionz.core.context import Context
from functionz.core.errors import InvalidArguments, UnusableReply
from functionz.core.messages import Schema
from functionz.core.prompts import conversation
from functionz.core.records import BodyKind, Record
from functionz.core.schemas import checked_arguments, revive, types_of
from functionz.model.structured import ask_json

_SHOWN = 3
_FORMAT_OF = {"date": "date", "datetime": "date-time", "decimal": "decimal"}


def chooses_first(ctx: Context) -> bool:
    """Whether choosing is a step of its own. The agent sees the nearest functions, and may call one."""
    return models.maker_is_small(ctx) or _is_wary(ctx) or models.maker(ctx).name != ctx.model().name


def _is_wary(ctx: Context) -> bool:
    """Whether the model is shown only what the request names. A small one calls whatever it sees."""
    settings = ctx.host.settings
    usual = "wary" if models.is_small(ctx.model(), settings) else "trusting"
    return settings.choice("FUNCTIONZ_MATCHING", ("wary", "trusting"), usual) == "wary"


async def choose(
    ctx: Context, reading: Reading, found: Sequence[Acquaintance], *, need_values: bool
) -> Match | None:
    """The stored function that does exactly this, if one does. May raise `MissingArgument`."""
    wary = _is_wary(ctx)
    offered = [known for known in found if suits_files(known.record, reading)]
    if wary or models.is_small(ctx.model(), ctx.host.settings):
        offered = [known for known in offered if not known.is_near_miss(reading)]
    offered = [known for known in offered if not wary or known.is_named_by(reading)][:_SHOWN]
    if not offered:
        return None
    announce(ctx, "choose", f"Asking the model whether one fits: {listed(offered)}")
    picked = await _pick(ctx, reading, offered, may_decline=True)
    if picked is None:
        return None
    known, given = picked
    return (
        await _matched(ctx, reading, known, given, wary) if need_values else Match(known.record, {}, "model")
    )


async def arguments_for(ctx: Context, reading: Reading, record: Record) -> dict[str, Any]:
    """The request's arguments for a function that is already chosen, or `MissingArgument`."""
    known = Acquaintance(record, workshop(ctx).wordings.of(record.ref))
    given = await extract_arguments(ctx, reading, record)
    arguments = await complete(
        ctx,
        record.name,
        record.definition.parameters,
        _grounded(reading, known, given, _is_wary(ctx))[0],
    )
    return dict(as_match(known, arguments).arguments)


async def extract_arguments(ctx: Context, reading: Reading, record: Record) -> dict[str, Any]:
    """What the model reads from the request as the function's arguments. Nothing is checked yet."""
    picked = await _pick(ctx, reading, [Acquaintance(record, [])], may_decline=False)
    return picked[1] if picked else {}


async def _pick(
    ctx: Context, reading: Reading, offered: Sequence[Acquaintance], *, may_decline: bool
) -> tuple[Acquaintance, dict[str, Any]] | None:
    functions = "\n\n".join(describe(known.record) for known in offered)
    messages = conversation("choose", functions=functions, request=request_text(reading))
    schema, sampling = _choice_schema(offered, may_decline), models.sampling(ctx.model(), 300)
    try:
        call = (await ask_json(ctx, messages, schema, sampling=sampling, attempts=2))["call"]
    except UnusableReply:  # building is the safe way on
        return None
    if "arguments" not in call or call["function"] == "none":
        return None
    known = next(known for known in offered if known.record.name == call["function"])
    given = {name: value for name, value in call["arguments"].items() if value is not None}
    return known, with_paths(given, reading)


async def _matched(
    ctx: Context, reading: Reading, known: Acquaintance, given: dict[str, Any], wary: bool
) -> Match | None:
    record = known.record
    parameters = record.definition.parameters
    arguments, grounding, notes = _grounded(reading, known, given, wary)
    # Running on a default, in place of what a model that can be trusted meant, would answer something else.
    overruled = not wary and not set(grounding.invented) <= set(parameters.get("required", ()))
    if overruled or drops_a_qualifier(grounding):
        return None
    lacking = set(parameters.get("required", ())) - arguments.keys()
    # A value that is left over belongs to some other task, or to a conversion that the model did in its head.
    spare = [literal for literal in grounding.unused if wary or lacking or literal.is_file]
    if any(not any(literal.text in wording.request for wording in known.wordings) for literal in spare):
        return None
    if lacking and not known.is_named_by(reading):
        return None
    arguments = await complete(ctx, record.name, parameters, arguments)
    try:
        return replace(as_match(known, arguments), notes=notes)
    except Objection:
        return None


def as_match(known: Acquaintance, arguments: Mapping[str, Any]) -> Match:
    """The call, with the types that the function takes, or an `Objection`."""
    typed = {name: _typed_as_before(known, name, value) for name, value in arguments.items()}
    try:
        return Match(known.record, checked_arguments(typed, known.record.signature()), "model")
    except InvalidArguments as error:
        raise Objection(error.message) from None


def _grounded(
    reading: Reading, known: Acquaintance, given: dict[str, Any], wary: bool
) -> tuple[dict[str, Any], Grounding, list[str]]:
    """Those of the model's arguments that the request really gives."""
    definition = known.record.definition
    if definition.kind is BodyKind.TERM and list(definition.parameters.get("properties", ())) == ["input"]:
        # A skill or an agent reads words for itself, so it can be given the request.
        if not given or Grounding.of(given, reading).invented:
            given = {"input": reading.text}
    elif wary or not given:  # only a small model miscopies
        given = with_sole_value(given, definition.parameters, reading) or given
    grounding = Grounding.of(given, reading, options_of(definition))
    real = {name: value for name, value in given.items() if name not in grounding.invented}
    scaled, notes = in_scale(real, grounding, partial(scale_of, known))
    return scaled, grounding, notes


def scale_of(known: Acquaintance, name: str) -> Scale | None:
    """Whether this version was given 4% as 4 or as 0.04 before, or else what its code shows."""
    record = known.record
    if form := _form_before(known, name, ("itself", "percent")):
        return "itself" if form == "itself" else "percent"
    return scale_in(record.definition.body, name) if record.kind is BodyKind.CODE else None


def _typed_as_before(known: Acquaintance, name: str, value: Any) -> Any:
    """JSON has no dates or decimals, and a parameter with no annotation does not say that it needs one."""
    schema = known.record.definition.parameters.get("properties", {}).get(name)
    form = None if types_of(schema) else _form_before(known, name, _FORMAT_OF)
    if form is None or type(value) not in (str, int, float):
        return value
    return revive(str(value), {"format": _FORMAT_OF[form]})


def _form_before(known: Acquaintance, name: str, forms: Container[str]) -> str | None:
    """In which of these forms this version has been given the parameter from a request."""
    for wording in known.wordings:
        before = wording.pattern["arguments"].get(name, {})
        is_open = before.get("as") in forms and before["slot"] not in wording.pattern["fixed"]
        if is_open and not is_outdated(wording, known.record):
            return str(before["as"])
    return None


def _choice_schema(offered: Sequence[Acquaintance], may_decline: bool) -> Schema:
    def option(name: str, arguments: Schema | None) -> Schema:
        properties = {"function": {"const": name}, **({"arguments": arguments} if arguments else {})}
        return {"type": "object", "properties": properties, "required": list(properties)}

    calls = [option(known.record.name, _arguments_schema(known.record)) for known in offered]
    return {
        "type": "object",
        "properties": {"call": {"anyOf": [*calls, option("none", None)] if may_decline else calls}},
        "required": ["call"],
    }


def _arguments_schema(record: Record) -> Schema:
    """Each argument may be null, so that a constrained model is never forced to invent one."""
    parameters = record.definition.parameters
    properties = {
        name: {"anyOf": [_shape_only(schema), {"type": "null"}]}
        for name, schema in parameters.get("properties", {}).items()
    }
    required = list(parameters.get("required", ()))
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _shape_only(schema: Any) -> Schema:
    """Loose, so that a constrained model copies 2.5 rather than cut it to 2. Validation comes after."""
    kept = {key: schema[key] for key in ("type", "enum") if isinstance(schema, Mapping) and key in schema}
    return {**kept, "type": "number"} if kept.get("type") == "integer" else kept
