"""What programs may rely on: names, arguments, flags, routes, tools and error codes.

    python -m tests.release.surface

adds what is new to surface.json. It refuses to write a change that would break a program.
"""

import enum
import inspect
import json
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import get_origin

import typer

import functionz
from functionz.cli.app import build_app
from functionz.runtime.terms.ops import OPS
from functionz.servers.mcp_tools import LibraryTools

PINNED = Path(__file__).with_name("surface.json")
MODULES = ("functionz", "functionz.kernel", "functionz.sessions")
# Members that only the runtime's own parts call on each other. They may change.
INTERNAL = {
    *("accept", "acting_for", "anchored", "as_data", "as_model_config", "as_tool", "bound_to", "callers"),
    *("charge", "check_storable", "chosen_model", "host", "invoke", "joining", "lending", "narrowed"),
    *("outline", "own_library", "pass_gate", "place_in", "program", "providing", "reaches", "resolving"),
    *("restore", "revived", "span_data", "watched_by"),
}


def surface(library):
    """Each public thing with its parameters: "name", "name=" if optional, and "*" before named-only ones."""
    found = {}
    for module in map(import_module, MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            found[f"{module.__name__}.{name}"] = _parameters(value)
            if inspect.isclass(value) and (module is functionz or value not in _exported()):
                found |= _members(f"{module.__name__}.{name}", value)
    found |= _commands("functionz", typer.main.get_command(build_app()))
    for rule in functionz.create_app(library=library, token="t" * 32).url_map.iter_rules():
        found |= {f"{method} {rule.rule}": [] for method in rule.methods - {"HEAD", "OPTIONS"}}
    for record in library.host.registry.all():
        found[record.ref] = _properties(record.definition.parameters)
    for tool in LibraryTools(library).offered():
        found[f"mcp {tool.name}"] = _properties(tool.parameters)
    for op, place in OPS.items():
        found[f"op {op}"] = _parameters(resolve_name(place))
    return found


def breaks(old, new):
    """Why a program written against the surface `old` could fail on `new`."""
    reasons = []
    for name, before in old.items():
        if name not in new:
            reasons.append(f"{name} is gone")
        elif not _accepts_the_same(before, new[name]):
            reasons.append(f"{name} took {before}, and now takes {new[name]}")
    return reasons


def _accepts_the_same(before, after):
    def in_order(parameters):
        return [name.rstrip("=") for name in parameters[: [*parameters, "*"].index("*")]]

    kept = all(name in after or f"{name}=" in after for name in before if name != "*")
    asks_no_more = all(name in before or name.endswith("=") or name.startswith("*") for name in after)
    return kept and asks_no_more and in_order(after)[: len(in_order(before))] == in_order(before)


def _exported():
    return [getattr(functionz, name) for name in functionz.__all__]


def _parameters(value):
    # The signature of a type alias differs between versions of Python.
    if not callable(value) or isinstance(value, enum.EnumMeta) or get_origin(value):
        return []
    try:
        parameters = inspect.signature(value).parameters.values()
    except ValueError:  # the constructor is a built-in type's
        return []
    names = []
    for one in parameters:
        if one.name == "self" or one.name.startswith("_"):
            continue
        if one.kind is one.KEYWORD_ONLY and "*" not in names:
            names.append("*")
        if one.kind is one.VAR_POSITIONAL:
            names += ["*args", "*"]
        elif one.kind is one.VAR_KEYWORD:
            names += ["**kwargs"] if "*" in names else ["*", "**kwargs"]
        else:
            names.append(one.name + "=" * (one.default is not one.empty))
    return names


def _properties(schema):
    return [name + "=" * (name not in schema.get("required", ())) for name in schema.get("properties", ())]


def _members(prefix, cls):
    if issubclass(cls, enum.Enum):
        return {f"{prefix}.{member.name} = {member.value}": [] for member in cls}
    # What a public base class gives is pinned there, and what another package's gives is not ours.
    bases = [base for base in cls.__mro__[1:] if base in _exported() or "functionz" not in base.__module__]
    names = {*dir(cls), *getattr(cls, "__dataclass_fields__", ())} - INTERNAL
    names = {name for name in names if name[0] != "_" and not any(hasattr(base, name) for base in bases)}
    return {
        f"{prefix}.{name}": _parameters(member)
        if inspect.isroutine(member := getattr(cls, name, None))
        else []
        for name in names
    }


def _commands(prefix, command):
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    options = [one for one in command.params if one.param_type_name == "option"]
    flags = [flag + "=" * (not one.required) for one in options for flag in (*one.opts, *one.secondary_opts)]
    found = {f"$ {prefix}": [*(one.name + "=" * (not one.required) for one in arguments), "*", *flags]}
    for name, member in getattr(command, "commands", {}).items():
        found |= _commands(f"{prefix} {name}", member)
    return found


def pinned():
    return json.loads(PINNED.read_text("utf-8"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, functionz.Functionz(Path(home, "library.db")) as fresh:
        now = surface(fresh)
    if problems := breaks(pinned(), now):
        sys.exit("\n".join(problems))
    lines = (f"{json.dumps(name)}: {json.dumps(now[name])}" for name in sorted(now))
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
