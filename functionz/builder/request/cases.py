"""A user's examples: reading them, and turning them into calls of a function that they could not foresee."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from functionz.builder.correct.typed import read_typed
from functionz.builder.question import Case, Job
from functionz.builder.request.grounding import Grounding, fill
from functionz.builder.request.literals import Reading, parse_value, read_request
from functionz.core.blocking import in_thread
from functionz.core.errors import InputError
from functionz.core.messages import Schema
from functionz.core.records import Example
from functionz.core.term import Args
from functionz.core.text import shorten
from functionz.core.values import as_text, dumps, plain
from functionz.registry.drafts import as_example
from functionz.registry.example_files import with_files_kept

_ARROW = re.compile(r"=>|->|→")


def as_case(given: Any) -> Case:
    """From `"100 => 212"`, `(inputs, expected)` or `{"arguments": ..., "expected": ...}`."""
    if isinstance(given, Case):
        return given
    if isinstance(given, str) and not isinstance(parse_value(given), dict):
        return _from_text(given)
    example = as_example(parse_value(given) if isinstance(given, str) else given)
    return Case(example.call.kwargs or example.call.args, example.expected)


def _from_text(text: str) -> Case:
    arrows = list(_ARROW.finditer(text)) or list(re.finditer("=", text))
    left, right = (
        (text[: arrows[-1].start()].strip(), text[arrows[-1].end() :].strip()) if arrows else ("", "")
    )
    if not left or not right:
        raise InputError(
            f"{shorten(text, 80)!r} is not an example.",
            hint='Write the values, an arrow and the answer: "100 => 212".',
        )
    inputs = parse_value(left)
    return Case(inputs if isinstance(inputs, tuple) else (inputs,), read_typed(right))


def case_line(case: Case) -> str:
    """As `as_case` reads it."""
    inputs, expected = plain(case.inputs), plain(case.expected)
    if isinstance(inputs, Mapping):
        return as_text({"arguments": inputs, "expected": expected})
    return f"{', '.join(map(repr, inputs))} => {expected!r}"


def cases_text(cases: Sequence[Case]) -> str:
    """For the model."""
    shown = (
        case.inputs if isinstance(case.inputs, Mapping) else ", ".join(map(repr, case.inputs))
        for case in cases
    )
    pairs = zip(shown, cases, strict=True)
    return "".join(
        f"\nFor {shorten(str(inputs), 300)} the answer is {shorten(repr(case.expected), 300)}."
        for inputs, case in pairs
    )


def as_calls(
    cases: Sequence[Case], parameters: Schema, arguments: Mapping[str, Any], reading: Reading
) -> list[Example]:
    """Each case as a call of the function that takes `arguments` for this request."""
    grounding = Grounding.of(arguments, reading)
    return [Example(_call(case, parameters, grounding), case.expected) for case in cases]


async def kept(job: Job, examples: Sequence[Example]) -> list[Example]:
    """Those of the examples that can be stored, each with the content of the files that it uses."""
    lasting = []
    for example in examples:
        call = dumps(example.call, lenient=True)
        used = [file.location for file in job.reading.files if dumps(file.location) in call]
        lasting.append(await in_thread(with_files_kept, example, used) if used else example)
    return list(filter(None, lasting))


def _call(case: Case, parameters: Schema, grounding: Grounding) -> Args:
    names, reading = parameters.get("properties", {}), grounding.reading
    if isinstance(case.inputs, Mapping) and case.inputs.keys() <= names.keys():
        return Args(kwargs=dict(case.inputs))
    inputs = (dict(case.inputs),) if isinstance(case.inputs, Mapping) else case.inputs
    if len(inputs) == 1 and isinstance(inputs[0], str):  # perhaps the whole request, with other values
        worded = read_request(inputs[0], reading.files)
        inputs = tuple(item.value for item in worded.literals) if worded.shape == reading.shape else inputs
    everything = range(len(reading.literals))
    slots = everything if len(inputs) == len(everything) else sorted({slot for slot, _ in grounding.uses})
    if len(inputs) != len(slots):
        return Args(inputs)
    literals = list(reading.literals)
    for slot, value in zip(slots, inputs, strict=True):
        literals[slot] = replace(literals[slot], value=value, text=str(value))
    try:
        return Args(kwargs={name: fill(part, tuple(literals)) for name, part in grounding.templates.items()})
    except (ValueError, TypeError, ArithmeticError):
        return Args(inputs)
