"""A record as an Agent Skills folder, whose script needs only Python.

SKILL.md                  what it does, and how to call it
scripts/run.py            `skill_script`, as it is
scripts/functions.json    what each function expects to find defined
scripts/functions/*.py    the function and all that it calls, unchanged
scripts/readers/          the file readers, if it uses one
"""

from __future__ import annotations

import json
import re
import shlex
import shutil
import sys
import tempfile
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import packages_distributions
from importlib.resources import files
from pathlib import Path
from typing import Any

from functionz.agents.skills.instructions import SkillInstructions
from functionz.core.errors import Conflict, InputError
from functionz.core.grants import package_name
from functionz.core.packages import name_in
from functionz.core.prompts import prompt
from functionz.core.records import BUILTIN, BodyKind, Record
from functionz.core.schemas import types_of
from functionz.core.text import printable, shorten
from functionz.library import Functionz, default_library
from functionz.library.transfer.skill_import import ABOUT, DESCRIPTION_CHARS, NAME_CHARS
from functionz.library.transfer.skill_text import front_matter, json_text, markdown
from functionz.registry.registry import Registry, split_reference
from functionz.runtime.terms import load_term
from functionz.sandbox.program import READERS, READERS_NEED

_READERS = {BUILTIN + name for name in READERS}
_EXAMPLES_SHOWN, _EXAMPLE_CHARS, _COMPATIBILITY_CHARS = 3, 500, 500


@dataclass(frozen=True)
class ExportedSkill:
    folder: Path
    notes: list[str]


def export_skill(
    name: str, parent: str | Path = ".", library: Functionz | None = None, *, force: bool = False
) -> ExportedSkill:
    """Write a function with all that it calls, or an imported skill, as a new folder inside `parent`.

    `force` replaces a skill that is there. The script has no sandbox, and reads secrets from variables.
    """
    library = library or default_library()
    registry = library.host.registry
    record = registry.get(name)
    title = _title(record.name)
    term = load_term(record.definition.body) if record.kind is BodyKind.TERM else None
    notes: list[str] = []
    if isinstance(term, SkillInstructions):
        front = {**_front(title, record), **record.metadata.get(ABOUT, {})}
        contents = {**term.files, "SKILL.md": _document(front, term.text)}
    else:
        contents, notes = _function_files(registry, record, title)
    mask = library.host.masker(record.ref)
    for path, text in contents.items():
        if not path.startswith(("scripts/readers/", "scripts/run.py")) and mask(text) != text:
            raise InputError(
                f"{record.name} was not exported: {path} would hold a secret's value.",
                hint="Take it out first.",
            )
    return ExportedSkill(_write(Path(parent) / title, contents, force), notes)


def _title(name: str) -> str:
    """The format's name: lower case, with single hyphens."""
    words = re.findall(
        r"[^\W_]+", unicodedata.normalize("NFKC", re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name)).lower()
    )
    return "-".join(words)[:NAME_CHARS].strip("-") or "function"


def _front(title: str, record: Record) -> dict[str, Any]:
    about = " ".join(record.description.split()) or f"Runs the Python function {record.name}."
    return {"name": title, "description": shorten(printable(about), DESCRIPTION_CHARS)}


def _document(front: Mapping[str, Any], text: str) -> str:
    return f"{front_matter(front)}\n{text}\n"


def _function_files(registry: Registry, record: Record, title: str) -> tuple[dict[str, str], list[str]]:
    contents: dict[str, str] = {}
    manifest: dict[str, Any] = {}
    reached = [record]
    for item in reached:
        if item.kind is not BodyKind.CODE:
            what = "It" if item is record else f"It calls {item.name}, which"
            raise InputError(
                f"{record.name} cannot be exported. {what} is not Python code, and runs only in functionz."
            )
        calls: dict[str, str] = {}
        for reference in item.definition.dependencies:
            needed = registry.get(BUILTIN + reference if item.builtin else reference)
            bare = split_reference(reference)[0].removeprefix(BUILTIN)
            calls[bare] = f"readers:{needed.name}" if needed.ref in _READERS else _key(needed)
            if needed.ref not in _READERS and _key(needed) not in map(_key, reached):
                reached.append(needed)
        file = f"functions/{item.name}.py"
        if f"scripts/{file}".casefold() in map(str.casefold, contents):
            file = f"functions/{item.name}-{len(contents)}.py"
        contents[f"scripts/{file}"] = item.definition.body.rstrip("\n") + "\n"
        manifest[_key(item)] = {
            "name": item.name,
            "file": file,
            "imports": [module.name for module in item.definition.imports],
            "secrets": list(item.definition.secrets),
            "calls": calls,
            "parameters": item.definition.parameters.get("properties", {}),
        }
    uses_readers = any(
        key.startswith("readers:") for entry in manifest.values() for key in entry["calls"].values()
    )
    uses_readers |= any(re.search(r"\bfunctionz\b", line) for item in reached for line in _import_lines(item))
    contents |= dict(_reader_files()) if uses_readers else {}
    contents["scripts/functions.json"] = (
        json.dumps({"entry": _key(record), "functions": manifest}, indent=2) + "\n"
    )
    contents["scripts/run.py"] = (files("functionz.library.transfer") / "skill_script.py").read_text("utf-8")

    needs = _needs(reached)
    front = _front(title, record) | {
        "compatibility": shorten(" ".join(["Needs Python 3.11 or later.", *needs]), _COMPATIBILITY_CHARS),
        "metadata": {
            "function": record.name,
            "version": str(record.version),
            "evidence": record.evidence.value,
        },
    }
    contents["SKILL.md"] = _document(front, _instructions(registry, record, needs))
    return contents, needs


def _key(record: Record) -> str:
    return f"{record.ref}@{record.version}"


def _import_lines(record: Record) -> list[str]:
    return re.findall(r"(?m)^\s*(?:from|import) .*", record.definition.body)


def _reader_files() -> Iterator[tuple[str, str]]:
    """A cut-down functionz. The readers are written to run in the sandbox, so they need little else of it."""
    package = Path(str(files("functionz")))
    core = [
        package / "core" / f"{name}.py"
        for name in ("__init__", "errors", "grants", "limits", "text", "values", "dataframes")
    ]
    yield (
        "scripts/functionz/__init__.py",
        '"""The file readers of functionz (MIT licence)."""\n\nimport functionz._moved\n',
    )
    for path in (package / "_moved.py", package / "tables.py", *core, *sorted(package.glob("files/**/*.py"))):
        yield f"scripts/functionz/{path.relative_to(package).as_posix()}", path.read_text("utf-8")


def _needs(records: list[Record]) -> list[str]:
    imports = [item for record in records for item in record.definition.imports]
    providers = packages_distributions()
    own = {*sys.stdlib_module_names, "functionz"}
    tops = {item.name.partition(".")[0] for item in imports if not item.lib} - own
    declared = {item for record in records for item in record.definition.packages.exact}
    known = {item.lib for item in imports if item.lib}
    known |= {name for top in tops for name in providers.get(top, ())}
    packages = sorted(declared | set(map(package_name, known)).difference(map(name_in, declared)))
    unknown = [] if declared else sorted(tops - providers.keys())
    if any(
        name.removeprefix(BUILTIN) in READERS for record in records for name in record.definition.dependencies
    ):
        packages = sorted({*packages, *READERS_NEED})
    secrets = sorted({name for record in records for name in record.definition.secrets})
    needs = [f"Install first: pip install {shlex.join(packages)}."] if packages else []
    needs += [f"It imports {', '.join(unknown)}, whose package is not known."] if unknown else []
    return needs + ([f"Set these environment variables: {', '.join(secrets)}."] if secrets else [])


def _instructions(registry: Registry, record: Record, needs: list[str]) -> str:
    schema = record.definition.parameters
    parameters = []
    for name, part in schema.get("properties", {}).items():
        facts = [
            " or ".join(sorted(types_of(part))) or "any",
            *(["required"] * (name in schema.get("required", ()))),
        ]
        facts += [f"{key}: {json_text(part[key])}" for key in ("enum", "format", "default") if key in part]
        about = f"({', '.join(facts)}) {' '.join(part.get('description', '').split())}"
        parameters.append(f"- `{name}` {markdown(about)}")
    shown = [
        f"$ python scripts/run.py {shlex.quote(json_text(item.call.named(schema)))}\n"
        + json_text(item.expected)
        for item in registry.store.examples(record.ref)
        if not item.files
    ]
    examples = "\n".join([text for text in shown if len(text) < _EXAMPLE_CHARS][:_EXAMPLES_SHOWN])
    return prompt(
        "exported_skill",
        name=markdown(record.name),
        description=markdown("\n\n".join(filter(None, [record.description, *needs]))),
        parameters="\n".join(parameters) or "None.",
        examples=f"## Examples\n\n```console\n{examples}\n```" if examples else "",
    ).strip()


def _write(folder: Path, contents: Mapping[str, str], force: bool) -> Path:
    """All of it or nothing: it is written beside its place, then moved in."""
    try:
        if folder.exists() and any(folder.iterdir()):
            if not (folder / "SKILL.md").is_file():
                raise Conflict(f"{folder} holds files, and is not a skill.", hint="Name another folder.")
            if not force:
                raise Conflict(f"{folder} already exists.", hint="Replace it with --force (force=True).")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
            for path, text in contents.items():
                (file := Path(scratch, "new", path)).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(text.encode(errors="backslashreplace"))
            if folder.exists():
                shutil.move(folder, Path(scratch, "old"))
            Path(scratch, "new").rename(folder)
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error.strerror}.") from error
    return folder
