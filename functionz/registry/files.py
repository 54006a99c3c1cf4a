"""The functions of a Python file as drafts. The file is read, never run."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from functionz.core import limits
from functionz.core.errors import FunctionzError, NotAdmitted, did_you_mean
from functionz.core.grants import Grants
from functionz.core.records import Draft, Provenance
from functionz.core.source.analysis import several
from functionz.core.source.extraction import Extracted, library_calls, split_module
from functionz.core.text import read_text
from functionz.registry.drafts import code_draft
from functionz.registry.registry import Registry
from functionz.registry.supplying import inheriting
from functionz.storage.changes import limits_only

_OPTIONS = (
    *("metadata", "imports", "dependencies", "triggers", "key_dependencies"),
    *("tags", "examples", "grants", "policy", "pure"),
)


@dataclass(frozen=True)
class FileDrafts:
    drafts: list[Draft]
    remarks: list[str]
    """What the file says that was not done."""


def file_drafts(registry: Registry, path: Path, *, approve: bool = False) -> FileDrafts:
    """A file cannot grant itself files, hosts or packages: without `approve`, it only asks for them."""
    text = read_text(path, 4 * limits.SOURCE_CHARS)
    parts = split_module(text, str(path))
    if not parts:
        raise NotAdmitted(
            f"{path} defines no public function.",
            hint="Write each one as a top-level `def`, not starting with _.",
        )
    drafts = [_draft(registry, path, part) for part in parts]
    remarks = [
        f"{path}, line {line}: {call}(...) was skipped, since a file is read and not run."
        for line, call in library_calls(text)
    ]
    if approve:
        drafts = [replace(draft, granted=draft.definition.wanted) for draft in drafts]
    else:
        remarks += [
            f"{draft.name} asks for a wider sandbox: functionz grant {draft.name} --policy permissive"
            for draft in drafts
            if draft.policy and draft.policy != limits_only(draft.policy)
        ]
        drafts = [_unapproved(registry, draft) for draft in drafts]
    return FileDrafts(drafts, remarks)


def _draft(registry: Registry, path: Path, part: Extracted) -> Draft:
    try:
        if unknown := sorted(part.options.keys() - set(_OPTIONS)):
            raise NotAdmitted(
                f"register_function takes no {unknown[0]!r}.", hint=did_you_mean(unknown[0], _OPTIONS)
            )
        options = {**part.options, "dependencies": with_siblings(part, part.options.get("dependencies"))}
        return code_draft(registry, part.name, part.code, provenance=Provenance(author=path.name), **options)
    except FunctionzError as error:
        error.message = f"{path}, line {part.line}: {error.message}"
        raise


def with_siblings(part: Extracted, declared: Iterable[str] | None) -> list[str]:
    """The declared dependencies, and the records beside `part` that it uses, unless a version is pinned."""
    names = several(declared)
    pinned = {str(name).partition("@")[0] for name in names}
    return [*names, *(name for name in part.dependencies if name not in pinned)]


def _unapproved(registry: Registry, draft: Draft) -> Draft:
    policy = draft.policy if draft.policy is None or draft.policy == limits_only(draft.policy) else None
    granted = draft.granted.access - Grants(frozenset(draft.definition.needs))
    return inheriting(registry, replace(draft, granted=granted, policy=policy))
