"""Wordings in which plain words are a column's value, so that "for Paris" reuses "for Berlin" with no model.

Only the file says which words are values, so this holds in any language.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from functionz.builder.request.attachments import examine
from functionz.builder.request.literals import Reading, read_request
from functionz.builder.reuse.wordings import Match, learn, recall
from functionz.builder.workshop import workshop
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import FunctionzError
from functionz.storage.wordings import Wording

_SHAPE = "values of a column"  # they are tried one by one, since a shape is a digest of all the words
_GAP = r"((?:[^\x00<][^\x00]*\x00){1,8}?)"


async def learn_values(ctx: Context, match: Match, reading: Reading) -> None:
    """Keep a second wording, in which each argument that is a value of one column may be any other."""
    wording = learn(match, reading)
    said = {
        name: text
        for name, template in wording.pattern["arguments"].items()
        if isinstance(text := template.get("constant"), str) and len(_places(text, reading.text)) == 1
    }
    if not (said and reading.files) or match.derived:
        return
    words, gaps = "".join(f"{word.casefold()}\x00" for word in reading.words), []
    for name, text in said.items():
        own = "".join(f"{word.casefold()}\x00" for word in read_request(text).words)
        start, columns = f"\x00{words}".find(f"\x00{own}"), await _columns_holding(ctx, reading, text)
        if start >= 0 and "<" not in own and len(columns) == 1:
            gaps.append(
                (start, start + len(own), {"parameter": name, "column": next(iter(columns)), "was": text})
            )
    gaps.sort(key=lambda gap: gap[0])
    ends = [0, *(end for _, end, _ in gaps)]
    between = [words[end:start] for end, (start, _, _) in zip(ends, gaps, strict=False)] + [words[ends[-1] :]]
    if gaps and all(between[1:-1]):  # two values side by side could be parted anywhere
        pattern = {**wording.pattern, "between": between, "gaps": [gap for _, _, gap in gaps]}
        key = hashlib.sha256(repr((between, wording.pattern["fixed"], wording.ref)).encode()).hexdigest()[:32]
        await in_thread(
            workshop(ctx).wordings.keep, Wording(key, _SHAPE, wording.ref, wording.request, pattern)
        )


async def recall_values(ctx: Context, reading: Reading) -> Match | None:
    """The function that solved this wording with other values of the same columns."""
    shop, words = workshop(ctx), "".join(f"{word.casefold()}\x00" for word in reading.words)
    for wording in reversed(shop.wordings.with_shape(_SHAPE)) if reading.files else ():
        found = re.fullmatch(_GAP.join(map(re.escape, wording.pattern["between"])), words)
        if found and (match := await _filled(ctx, reading, wording, found.groups())):
            return match
    return None


async def _filled(ctx: Context, reading: Reading, wording: Wording, said: tuple[str, ...]) -> Match | None:
    text, arguments = reading.text, {}
    for gap, words in zip(wording.pattern["gaps"], said, strict=True):
        places = _places(words.replace("\x00", " ").strip(), text)
        columns = await _columns_holding(ctx, reading, places[0][0]) if len(places) == 1 else {}
        if gap["column"] not in columns:
            return None
        arguments[gap["parameter"]] = columns[gap["column"]]
        text = text[: places[0].start()] + gap["was"] + text[places[0].end() :]
    # With the first values put back, it is the solved wording, and its other values are read as usual.
    match = recall(workshop(ctx), read_request(text, reading.files))
    if match is None or match.record.ref != wording.ref:
        return None
    return replace(match, arguments={**match.arguments, **arguments})


def _places(words: str, text: str) -> list[re.Match[str]]:
    """Where these words stand in a text, in any case and spacing."""
    spelled = r"\s*".join(map(re.escape, words.split()))
    return list(re.finditer(rf"(?<![A-Za-z0-9]){spelled}(?![A-Za-z0-9])", text, re.I)) if spelled else []


async def _columns_holding(ctx: Context, reading: Reading, text: str) -> Mapping[str, Any]:
    """The value as each column that has it spells it."""
    found: dict[str, Any] = {}
    for file in reading.files:
        try:
            found |= await examine(ctx, "spellings", file.location, text) if file.shape == "table" else {}
        except FunctionzError:  # a model is asked instead
            return {}
    return found
