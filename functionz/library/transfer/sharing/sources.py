"""New versions from source text that was edited by hand, or merged by lines."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from functionz.core.packages import Requirements
from functionz.core.records import BodyKind, Definition, Record
from functionz.core.source.analysis import analyse
from functionz.registry.drafts import kept_declarations
from functionz.registry.registry import check_name


def as_file(body: str) -> str:
    """What a body's file holds. An editor's line ends, and blank lines at the end, make no new version."""
    return body.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n") + "\n"


def merged_lines(base: str, ours: str, theirs: str) -> str | None:
    """What git makes of the two edits, so that a later pull agrees. None if they overlap, or without git."""
    texts = {"ours": as_file(ours), "base": as_file(base), "theirs": as_file(theirs)}
    if len(changed := {*texts.values()} - {texts["base"]}) < 2:
        return changed.pop() if changed else texts["base"]
    if not (git := shutil.which("git")):
        return None
    with tempfile.TemporaryDirectory(prefix="functionz-") as folder:
        for name, text in texts.items():
            Path(folder, name).write_bytes(text.encode())
        done = subprocess.run([git, "merge-file", "--stdout", *texts], cwd=folder, capture_output=True)
    return None if done.returncode else done.stdout.decode()


def definition_of(
    name: str,
    kind: BodyKind,
    text: str,
    parents: Sequence[Record],
    base: Record | None,
    is_record: Callable[[str], bool],
) -> Definition:
    """`text`, with what its parents declared. Of two parents, each one's changes since `base` count."""
    check_name(name, kind)
    parents = [parent for parent in parents if parent.kind is kind]
    same = [parent for parent in parents if as_file(parent.definition.body) == as_file(text)]
    if kind is BodyKind.TERM:
        return same[0].definition if same else _term_definition(text)
    base = base if base and base.kind is kind else None
    declared = _merged([_declared(parent, text) for parent in parents], _declared(base, text) if base else {})
    locks = [parent.definition.packages for parent in parents]
    locks.sort(key=lambda had: (bool(had.lock), not base or had != base.definition.packages, had.lock))

    def locked(wanted: Requirements) -> Requirements:
        return next((had for had in reversed(locks) if had.declared == wanted.declared), wanted)

    for parent in same:
        definition = parent.definition
        if _declared(parent, text) == declared and locked(definition.packages) == definition.packages:
            return definition
    options = {"secrets": declared.pop("key_dependencies", ()), "needs": declared.pop("grants", ())}
    options |= {"pure": bool(declared.pop("pure", ())), **declared}
    definition = analyse(
        name, same[0].definition.body if same else text, **options, is_record=is_record
    ).definition
    return replace(definition, packages=locked(definition.packages))


def _declared(record: Record, text: str) -> dict[str, Any]:
    """Every declaration as a set."""
    kept = kept_declarations(record, text)
    return {key: {*value} if key != "pure" else {True} & {value} for key, value in kept.items()}


def _merged(sides: Sequence[dict[str, Any]], base: dict[str, Any]) -> dict[str, Any]:
    return {
        key: {
            item
            for side in sides
            for item in side[key]
            if item not in base.get(key, ()) or all(item in other[key] for other in sides)
        }
        for key in (sides[0] if sides else ())
    }


def _term_definition(text: str) -> Definition:
    from functionz.runtime.terms.codec import load_term
    from functionz.runtime.terms.tree import reach, references

    signature = (term := load_term(text)).signature()
    return Definition(
        BodyKind.TERM,
        text,
        signature.parameters,
        references(term),
        needs=(*reach(term),),
        pure=signature.pure,
    )
