"""From source code and declarations to something that can be saved."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from functionz.core import limits
from functionz.core.errors import InputError, NotAdmitted
from functionz.core.grants import Grants, GrantsLike, PolicyLike, SandboxPolicy
from functionz.core.records import BodyKind, Definition, Draft, Example, Origin, Provenance, Record
from functionz.core.term import Args
from functionz.core.text import shorten
from functionz.registry.registry import Registry, check_name
from functionz.registry.supplying import inheriting
from functionz.storage.secrets import SecretStore

if TYPE_CHECKING:
    from functionz.core.source.analysis import Analysis

ExampleLike = Example | Mapping[str, Any] | tuple[Any, Any]

_BEHAVIOUR = {"imports", "dependencies", "key_dependencies", "grants", "pure"}


def code_draft(
    registry: Registry,
    name: str,
    code: str,
    *,
    metadata: Mapping[str, Any] | None = None,
    imports: Iterable[Any] | None = None,
    dependencies: Iterable[str] | None = None,
    triggers: Iterable[str] | None = None,
    key_dependencies: Iterable[str] | None = None,
    tags: Iterable[str] | None = None,
    examples: Iterable[ExampleLike] = (),
    grants: GrantsLike = None,
    policy: PolicyLike = None,
    pure: bool = False,
    provenance: Provenance = Provenance(),
    parent: int | None = None,
) -> Draft:
    """What the code shows, plus what is declared. Only a user's own draft is granted what it asks for.

    Even then a package has to be among `grants`, since the user may never have read the code.
    """
    from functionz.core.source.analysis import analyse, names_of, several
    from functionz.core.source.extraction import unwrapped

    check_name(name, BodyKind.CODE)
    grants = Grants.of(grants)
    description = _description_in(metadata)
    analysis = analyse(
        name,
        unwrapped(name, code),
        dependencies=dependencies or (),
        imports=imports or (),
        secrets=[*several(key_dependencies), *several((metadata or {}).get("key_dependencies"))],
        needs=grants,
        pure=pure,
        is_record=lambda other: _is_record(registry, other),
        is_secret=lambda other: other in SecretStore(registry.database).tokens(),
    )
    own = provenance.origin is Origin.USER
    draft = Draft(
        name,
        analysis.definition,
        description=description or analysis.description or None,
        metadata=metadata,
        tags=None if tags is None else tuple(sorted(names_of("tags", tags))),
        triggers=None if triggers is None else tuple(sorted(names_of("triggers", triggers))),
        examples=tuple(map(as_example, several(examples))),
        provenance=provenance,
        granted=analysis.definition.wanted.access | grants if own else Grants(),
        policy=SandboxPolicy.of(policy) if own and policy is not None else None,
        parent=parent,
    )
    return inheriting(registry, draft)


def revised_draft(registry: Registry, name: str, code: str | None = None, **declared: Any) -> Draft:
    """An edit of the user's record `name`: whatever is not given stays. Takes the options of `code_draft`.

    What the old code showed by itself, and the new code no longer does, is dropped. Of the access that the
    old version asked for, the new one gets only what had been approved. For a new name, this is `code_draft`.
    """
    check_name(name, BodyKind.TERM)
    old, given = (
        registry.store.get(name),
        {key: value for key, value in declared.items() if value is not None},
    )
    if old is None or (old.kind is not BodyKind.CODE and code is not None):
        if code is None:
            raise InputError(
                f"{name} is not a function of yours yet, so it needs code.", hint="Pass code=..."
            )
        return code_draft(registry, name, code, **given)
    _description_in(given.get("metadata"))
    metadata = {**old.stated_metadata, **given["metadata"]} if "metadata" in given else None
    if code in (None, old.definition.body) and not given.keys() & _BEHAVIOUR:
        return _same_content(old, metadata, given)
    if old.kind is not BodyKind.CODE:
        raise InputError(f"{name} is not Python code, so it has no imports, secrets or grants to declare.")
    code = old.definition.body if code is None else code
    draft = code_draft(registry, name, code, **{**kept_declarations(old, code), **given})
    stated = Grants.of(given.get("grants")) | Grants.of({"secret": given.get("key_dependencies") or ()})
    unapproved = old.definition.wanted - old.granted - stated
    described = old.description in ("", _shown(old).description) or _description_in(given.get("metadata"))
    return replace(
        draft,
        description=draft.description if described else None,
        metadata=metadata,
        granted=draft.granted - unapproved,
    )


def _same_content(old: Record, metadata: Mapping[str, Any] | None, given: Mapping[str, Any]) -> Draft:
    from functionz.core.source.analysis import names_of, several

    provenance = given.get("provenance", Provenance())
    own = provenance.origin is Origin.USER
    tags, triggers = (
        tuple(names_of(key, given[key])) if key in given else None for key in ("tags", "triggers")
    )
    return Draft(
        old.name,
        old.definition,
        description=_description_in(given.get("metadata")),
        metadata=metadata,
        tags=tags,
        triggers=triggers,
        examples=tuple(map(as_example, several(given.get("examples")))),
        provenance=provenance,
        policy=SandboxPolicy.of(given["policy"]) if own and "policy" in given else None,
        parent=given.get("parent"),
    )


def kept_declarations(old: Record, code: str) -> dict[str, Any]:
    """What `old` declared beyond what its code showed, or `code` still leans on: options of `code_draft`."""
    from functionz.core.source.analysis import free_names
    from functionz.core.source.syntax import normalise, parse

    parse(normalise(code), old.name)
    had, shown, used = old.definition, _shown(old).definition, free_names(code)
    return {
        "dependencies": [item for item in had.dependencies if item not in shown.dependencies or item in used],
        "imports": [item for item in had.imports if item not in shown.imports],
        "key_dependencies": [item for item in had.secrets if item not in shown.secrets or item in used],
        "grants": (*had.needs, *(had.packages.grants - shown.packages.grants)),
        "pure": had.pure,
    }


def _shown(record: Record) -> Analysis:
    """What the code shows with nothing declared."""
    from functionz.core.source.analysis import Analysis, analyse

    try:
        return analyse(record.name, record.definition.body)
    except NotAdmitted:  # it was imported as it was, broken
        return Analysis(Definition(BodyKind.CODE, "", {}), "")


def _is_record(registry: Registry, name: str) -> bool:
    """Two built-ins have names that secrets have too. Code means those only where it calls them."""
    found = registry.find(name)
    return found is not None and not (found.builtin and name in ("query", "output_path"))


def _description_in(metadata: Mapping[str, Any] | None) -> str | None:
    if metadata is not None and not isinstance(metadata, Mapping):
        raise InputError(
            f"metadata must be a dict, not {type(metadata).__name__}.",
            hint='Write metadata={"description": "..."}, and pass code as code=...',
        )
    description = (metadata or {}).get("description")
    if description is not None and not isinstance(description, str):
        raise InputError(f"A description must be text, not {type(description).__name__}.")
    limits.check("The description", len(description or ""), limits.REQUEST_CHARS, "characters")
    return description


def as_example(given: ExampleLike) -> Example:
    """From `(arguments, expected)` or `{"arguments": ..., "expected": ...}`.

    Arguments are a mapping of names, a tuple in order, or any other value as the only one.
    """
    if isinstance(given, Example):
        return given
    if isinstance(given, Mapping):
        inputs = [given[key] for key in ("arguments", "args", "kwargs", "input") if key in given]
        outputs = [given[key] for key in ("expected", "result", "output") if key in given]
        if isinstance(given.get("args"), list):
            inputs = [Args(tuple(given["args"]), dict(given.get("kwargs") or {}))]
        pair = [*inputs, *outputs] if len(inputs) == len(outputs) == 1 else []
    else:
        pair = list(given) if isinstance(given, (tuple, list)) else []
    if len(pair) != 2:
        raise InputError(
            f"{shorten(repr(given), 80)} is not an example.",
            hint='Write {"arguments": {"radius": 2}, "expected": 12.57}.',
        )
    arguments, expected = pair
    if isinstance(arguments, Mapping) and all(isinstance(key, str) for key in arguments):
        return Example(Args(kwargs=dict(arguments)), expected)
    if isinstance(arguments, Args):
        return Example(arguments, expected)
    return Example(Args(arguments if isinstance(arguments, tuple) else (arguments,)), expected)
