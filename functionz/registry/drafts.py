"""From source code and declarations to something that can be saved."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from functionz.core.grants import Grants, GrantsLike, PolicyLike, SandboxPolicy
from functionz.core.records import BodyKind, Draft, Example, Origin, Provenance
from functionz.core.term import Args
from functionz.errors import InputError
from functionz.registry.registry import Registry, check_name
from functionz.text import shorten

ExampleLike = Example | Mapping[str, Any] | tuple[Any, Any]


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
    """What the code shows, plus what is declared. Only a user's own draft is granted what it asks for."""
    from functionz.source.analysis import analyse

    check_name(name, BodyKind.CODE)
    analysis = analyse(
        name,
        code,
        dependencies=dependencies or (),
        imports=imports or (),
        secrets=key_dependencies or (),
        needs=Grants.of(grants),
        pure=pure,
        is_record=lambda other: registry.find(other) is not None,
    )
    own = provenance.origin is Origin.USER
    return Draft(
        name,
        analysis.definition,
        description=(metadata or {}).get("description") or analysis.description or None,
        metadata=metadata,
        tags=None if tags is None else tuple(tags),
        triggers=None if triggers is None else tuple(triggers),
        examples=tuple(map(as_example, examples)),
        provenance=provenance,
        granted=analysis.definition.wanted if own else Grants(),
        policy=SandboxPolicy.of(policy) if own and policy is not None else None,
        parent=parent,
    )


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
