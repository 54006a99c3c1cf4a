"""From a term to something that can be saved: a record of its data, and one for each of its functions."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from functionz.core.errors import InputError
from functionz.core.grants import Grants, GrantsLike, PolicyLike
from functionz.core.records import PART, BodyKind, Definition, Draft, Origin, Provenance
from functionz.core.source.extraction import Extracted, extract, is_registered
from functionz.core.term import Ref, Term
from functionz.registry.drafts import ExampleLike, as_example, code_draft
from functionz.registry.execution import RecordTerm
from functionz.registry.registry import Registry, check_name
from functionz.runtime.terms import NotData, Tool, as_term, dump_term, references, rewrite
from functionz.runtime.terms.tree import reach
from functionz.runtime.turn.lam import Lam


def term_drafts(
    registry: Registry,
    name: str,
    term: Term,
    *,
    description: str | None = None,
    tags: Iterable[str] | None = None,
    examples: Iterable[ExampleLike] = (),
    metadata: Mapping[str, Any] | None = None,
    triggers: Iterable[str] | None = None,
    grants: GrantsLike = None,
    policy: PolicyLike = None,
    provenance: Provenance = Provenance(),
    parent: int | None = None,
) -> list[Draft]:
    """The drafts of the functions in `term`, each named `NAME__FUNCTION`, and last the term's own.

    `grants` and `policy` are for those functions. A term that is only a `Tool` becomes one code record.
    """
    check_name(name, BodyKind.TERM)
    functions = _Functions(registry, name, grants=grants, policy=policy, provenance=provenance)
    if (
        type(term) is Tool
        and name.isidentifier()
        and not (isinstance(term.fn, Term) or is_registered(term.fn))
    ):
        own = functions.draft(name, term)
    else:
        data = rewrite(term, functions.as_data)
        signature = data.signature()
        definition = Definition(BodyKind.TERM, dump_term(data), signature.parameters, references(data))
        definition = replace(definition, needs=tuple(reach(data)), pure=signature.pure)
        granted = definition.wanted if provenance.origin is Origin.USER else Grants()
        own = Draft(name, definition, signature.description or None, granted=granted)
    own = replace(
        own,
        description=own.description if description is None else description,
        metadata=metadata,
        tags=None if tags is None else tuple([tags] if isinstance(tags, str) else tags),
        triggers=None if triggers is None else tuple(triggers),
        examples=tuple(map(as_example, examples)),
        provenance=provenance,
        parent=parent,
    )
    return [*functions.drafts.values(), own]


def refuse_cycles(registry: Registry, drafts: Sequence[Draft]) -> None:
    """Raise if saving `drafts` would make a stored term reach itself through stored terms alone."""
    drafted = {draft.name: draft.definition for draft in drafts}
    for start in (name for name, definition in drafted.items() if definition.kind is BodyKind.TERM):
        paths: list[tuple[str, ...]] = [(start,)]
        seen = set()
        for path in paths:
            record = None if path[-1] in drafted else registry.find(path[-1])
            definition = record.definition if record else drafted.get(path[-1])
            for name in definition.dependencies if definition and definition.kind is BodyKind.TERM else ():
                if name == start:
                    raise InputError(
                        f"{start} cannot be stored: it would make a cycle, {' > '.join((*path, name))}.",
                        hint=f"Repeat with Loop, or pin an earlier version, such as {start}@1.",
                    )
                if name not in seen:
                    seen.add(name)
                    paths.append((*path, name))


class _Functions:
    """Turns the functions of one term into code records."""

    def __init__(self, registry: Registry, owner: str, **options: Any) -> None:
        self.drafts: dict[tuple[int, bool], Draft] = {}
        self._registry, self._options = registry, options
        self._prefix = re.sub(r"\W|^(?=\d)", "_", owner)

    def as_data(self, node: Term) -> Term:
        if isinstance(node, RecordTerm):
            return Ref(node.record.ref)
        if isinstance(node, Lam) and node.output_parser and not isinstance(node.output_parser, Term):
            parser = as_term(node.output_parser)
            assert isinstance(parser, Tool)
            return replace(
                node, output_parser=self.as_data(replace(parser, name=f"{node.name}.output_parser"))
            )
        if type(node) is not Tool or isinstance(node.fn, Term):
            return node.as_data()
        if is_registered(node.fn):
            signature = node.signature()
            return replace(
                node,
                fn=Ref(node.fn.__name__),
                description=signature.description,
                parameters=signature.parameters,
            )
        if (key := (id(node.fn), node.pure)) not in self.drafts:
            self.drafts[key] = replace(self.draft(self._free_name(node.fn), node), tags=(PART,))
        draft = self.drafts[key]
        parameters = draft.definition.parameters if node.parameters is None else node.parameters
        return replace(node, fn=Ref(draft.name), description=draft.description or "", parameters=parameters)

    def draft(self, name: str, tool: Tool) -> Draft:
        try:
            found = _standard_function(tool.fn) or extract(tool.fn)
        except InputError as error:
            node = f"Tool({tool.name!r})"
            raise NotData(f"At {node}: {error.message}", hint=error.hint, node=node) from None
        code = _renamed(found, name)
        draft = code_draft(
            self._registry, name, code, dependencies=found.dependencies, pure=tool.pure, **self._options
        )
        return replace(draft, description=tool.description or draft.description)

    def _free_name(self, function: Callable[..., Any]) -> str:
        base = name = re.sub(r"\W", "", f"{self._prefix}__{getattr(function, '__name__', '')}")
        taken, number = {draft.name for draft in self.drafts.values()}, 1
        while name in taken:
            name = f"{base}_{(number := number + 1)}"
        return name


def _renamed(found: Extracted, name: str) -> str:
    if name == found.name:
        return found.code
    definition = list(re.finditer(rf"^(?:async )?def +({found.name})\b", found.code, re.MULTILINE))[-1]
    code = found.code[: definition.start(1)] + name + found.code[definition.end(1) :]
    calls_itself = re.search(rf"(?<![\w.]){found.name}\(", code)
    return f"{code}\n\n{found.name} = {name}\n" if calls_itself else code


def _standard_function(function: Callable[..., Any]) -> Extracted | None:
    """A module that calls `int`, `str.upper`, `json.loads` or the like, which have no source to copy."""
    home = getattr(getattr(function, "__objclass__", function), "__module__", None) or ""
    name = getattr(function, "__qualname__", "")
    if home.partition(".")[0] not in sys.stdlib_module_names or inspect.ismethod(function):
        return None
    found: Any = sys.modules[home]
    for part in name.split("."):
        found = getattr(found, part, None)
    if found is not function:
        return None
    head, called = ("", name) if home == "builtins" else (f"import {home}\n\n\n", f"{home}.{name}")
    return Extracted("_call", f"{head}def _call(x):\n    return {called}(x)\n")
