"""`functionz import`: a BabyAGI database's functions, secrets and log, with what it lost put back."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from shlex import quote
from typing import Any

from functionz.core.errors import FunctionzError, NotFound
from functionz.core.events import END, ERROR, START, Event
from functionz.core.masking import MASK, Masker
from functionz.core.records import BUILTIN, BodyKind, Definition, Import, Provenance, Record
from functionz.core.source.access import likely_access
from functionz.core.source.analysis import analyse, free_names
from functionz.core.source.extraction import unwrapped
from functionz.core.source.syntax import normalise, parse
from functionz.library import Functionz
from functionz.library.transfer.adding import Added, outcome
from functionz.library.transfer.babyagi_database import (
    KEY_FILE,
    BabyAgiDatabase,
    OldCall,
    OldVersion,
    open_babyagi,
)
from functionz.library.transfer.histories import History, merge
from functionz.registry.registry import check_name

# BabyAGI writes these into every database when it is imported.
_DEFAULTS = """
    activate_function_version_wrapper add_key_wrapper add_new_function add_trigger_wrapper
    ai_description_generator chat_with_functions choose_function description_writer display_functions_wrapper
    embed_function_description embed_input execute_function_wrapper find_similar_function
    function_added_or_updated generate_missing_descriptions generate_missing_embeddings
    get_all_functions_wrapper get_all_imports_wrapper get_all_secret_keys get_full_directory_contents_cleaned
    get_function_versions_wrapper get_function_wrapper get_logs_wrapper gpt_call
"""
# And these, when the packs of its README are loaded.
_DRAFTS = """
    break_down_task check_existing_functions create_function decide_imports_and_apis
    extract_function_parameters generate_function_code generate_functions generate_queries
    get_functions_that_depend_on process_user_input run_final_function self_build
"""
_ITS_OWN = frozenset((_DEFAULTS + _DRAFTS).split())
_LOG_BATCH = 2000


@dataclass(frozen=True)
class Imported:
    functions: list[Added]
    versions: int
    replaced: list[str]
    """BabyAGI's own functions, which were left out."""
    secrets: list[str]
    calls: int
    notes: list[str]


def import_babyagi(
    library: Functionz, path: Path, key_file: Path | None = None, *, force: bool = False
) -> Imported:
    """Bring in a BabyAGI database, which is never changed. Doing it again adds only what is new there."""
    with open_babyagi(path) as database:
        functions, secrets = database.functions(), database.secrets(key_file)
        mask = Masker(
            [*filter(None, secrets.values()), *_logged_keys(database), *library.host.vault.readable()]
        )
        replaced = sorted(name for name in functions.keys() & _ITS_OWN if _is_unedited(functions[name]))
        repairer = _Repairer(library, functions, secrets.keys())
        histories, notes = [], []
        for name in sorted(functions.keys() - set(replaced)):
            try:
                check_name(name, BodyKind.TERM)
            except FunctionzError as error:
                notes.append(f"Left out: {error.message}")
            else:
                histories.append(repairer.history(name))
        stored = _import_secrets(library, secrets, notes)
        added = _merge_new(library, histories, force)
        calls = _import_calls(library, database, mask)
    return Imported(added, sum(len(item.versions) for item in histories), replaced, stored, calls, notes)


def _is_unedited(versions: list[OldVersion]) -> bool:
    return len({version.code for version in versions}) == 1


def _merge_new(library: Functionz, histories: list[History], force: bool) -> list[Added]:
    """A function that has nothing new is left alone, whatever was done with it here since."""
    store, news, same = library.host.registry.store, [], []
    for history in histories:
        present = store.versions(history.active.name)
        if {item.definition.body for item in history.versions} <= {item.definition.body for item in present}:
            active = next(item for item in present if item.active)
            same.append(outcome(library, active, active))
        else:
            news.append(history)
    return sorted([*merge(library, news, force=force), *same], key=lambda item: item.name)


class _Repairer:
    def __init__(
        self, library: Functionz, functions: Mapping[str, list[OldVersion]], secrets: Collection[str]
    ) -> None:
        self._registry, self._functions, self._secrets = library.host.registry, functions, secrets
        # BabyAGI ran a function and its dependencies in one namespace, so any of their imports served.
        versions = [version for history in functions.values() for version in history]
        self._imports = {item.name: item for version in versions for item in version.imports}

    def history(self, name: str) -> History:
        old, notes = self._functions[name], list[str]()
        records: list[Record] = []
        broken = {}
        for number, version in enumerate(old, 1):
            try:
                definition, docstring = self._definition(name, version)
            except FunctionzError as error:
                definition, docstring = Definition(BodyKind.CODE, version.code, {}), ""
                broken[number] = error.message
            earlier = records[-1].description if records else ""
            records.append(_record(name, number, version, definition, docstring or earlier))
        if [version.number for version in old] != [record.version for record in records]:
            notes.append(
                "versions were renumbered in the order saved, since their numbers repeated or skipped"
            )
        notes += [f"version {number} cannot run: {reason}" for number, reason in broken.items()]
        active = _active_number(old, broken.keys(), notes)
        shelved = active in broken or name in _ITS_OWN
        if shelved:
            why = "no version can run" if active in broken else "it is an edited copy of one of BabyAGI's own"
            notes.append(f"archived, since {why}")
        else:
            notes += _repairs(old[active - 1], records[active - 1].definition)
            notes += _lost_triggers(name, old[: active - 1], old[active - 1])
            notes += _access(name, records[active - 1].definition)
        shared = {"archived": shelved, "triggers": old[active - 1].triggers}
        versions = tuple(replace(item, active=item.version == active, **shared) for item in records)  # type: ignore[arg-type]
        return History(versions, notes=tuple(notes))

    def _definition(self, name: str, version: OldVersion) -> tuple[Definition, str]:
        parse(normalise(version.code), "it")
        code = unwrapped(name, version.code)
        used = free_names(code)
        secrets = used & set(self._secrets)
        imports = [*version.imports, *(self._imports[item] for item in used & self._imports.keys() - secrets)]
        found = analyse(
            name,
            code,
            dependencies=version.dependencies,
            imports=[item for item in imports if _is_module(item, version)],
            secrets=secrets,
            is_record=lambda other: other in self._functions or bool(self._registry.find(BUILTIN + other)),
        )
        return found.definition, found.description


def _is_module(item: Import, version: OldVersion) -> bool:
    # Undeclared, `datetime` was the class. Another function's import of the module must not change that.
    return all(map(str.isidentifier, item.name.split("."))) and (
        item.name != "datetime" or item in version.imports
    )


def _record(name: str, number: int, version: OldVersion, definition: Definition, otherwise: str) -> Record:
    description = version.metadata.get("description")
    return Record(
        name,
        number,
        definition,
        description if description and isinstance(description, str) else otherwise,
        version.metadata,
        provenance=Provenance(author="BabyAGI"),
        granted=definition.wanted.access,
        created=version.created,
    )


def _active_number(old: list[OldVersion], broken: Collection[int], notes: list[str]) -> int:
    marked = [number for number, version in enumerate(old, 1) if version.active]
    working = [number for number in range(1, len(old) + 1) if number not in broken]
    active = max([number for number in marked if number in working] or working or [len(old)])
    if marked != [active] and working:
        notes.append(
            f"version {active} is now the active one; it had {', '.join(map(str, marked)) or 'none'} active"
        )
    return active


def _repairs(old: OldVersion, new: Definition) -> list[str]:
    lost = [f"the dependency {name}" for name in new.dependencies if name not in old.dependencies]
    unimported = free_names(new.body) - {item.name for item in old.imports}
    lost += [f"the import {item.name}" for item in new.imports if item.name in unimported]
    lost += [f"the secret {name}" for name in new.secrets]
    return [f"restored from its code: {', '.join(lost)}"] if lost else []


def _lost_triggers(name: str, earlier: list[OldVersion], active: OldVersion) -> list[str]:
    """Saving code erased triggers. The code cannot show whether that was meant, so the user decides."""
    lost = sorted({source for version in earlier for source in version.triggers} - set(active.triggers))
    return [
        f"an earlier version ran after {source}; to have that back: add_trigger({name!r}, {source!r})"
        for source in lost
    ]


def _access(name: str, definition: Definition) -> list[str]:
    access, notes = likely_access(name, definition), []
    words = [quote(grant) for grant in access.paths]
    words += ["--network"] * access.network + ["--subprocess"] * access.subprocess
    if words:
        hosts = f" (it names {', '.join(access.hosts)})" if access.hosts else ""
        notes.append(f"will need access{hosts}: functionz grant {name} {' '.join(words)}")
    if access.environment:
        notes.append("reads environment variables, which a sandbox does not have: use a secret instead")
    return notes


def _import_secrets(library: Functionz, secrets: Mapping[str, str | None], notes: list[str]) -> list[str]:
    vault, stored = library.host.vault, []
    for name, value in secrets.items():
        try:
            if name in vault.names() and name not in vault.unreadable():
                if value not in (None, vault.get(name)):
                    notes.append(f"The secret {name} already has another value here, which was kept.")
            elif value is None:
                notes.append(
                    f"The secret {name} could not be decrypted. Import again with --key PATH/{KEY_FILE}, "
                    f"or store it with: functionz secret set {quote(name)}"
                )
            else:
                vault.set(name, value)
                stored.append(name)
        except FunctionzError as error:
            notes.append(f"The secret {name} was left out: {error.explain()}")
    return stored


def _logged_keys(database: BabyAgiDatabase) -> Iterator[str]:
    """BabyAGI logged secrets in clear, those since replaced among them."""
    for call in database.calls():
        if call.function == "add_key_wrapper" and isinstance(call.arguments, dict):
            yield str(call.arguments.get("key_value", ""))


def _import_calls(library: Functionz, database: BabyAgiDatabase, mask: Masker) -> int:
    host, count = library.host, 0
    places: dict[int | None, tuple[str, str, str]] = {}  # a call's run, path and function
    known: set[str] = set()
    for call in database.calls():
        if call.parent in places:
            run_id, above, caller = places[call.parent]
            path = f"{above}/{call.id}"
        else:
            run_id, path, caller = _run_id(call), "", ""
            known.update([run_id] if _is_logged(library, run_id) else ())
        places[call.id] = (run_id, path, call.function)
        if run_id not in known:
            ref = BUILTIN + call.function if call.function in _ITS_OWN else call.function
            said = {key: mask(value) for key, value in _said(call, caller).items()}
            data = {"op": "code", "record": ref, **said}
            kind = {"success": END, "error": ERROR}.get(call.status, START)
            host.log(Event(kind, run_id, path, call.function, call.started + data.get("seconds", 0), data))
            if (count := count + 1) % _LOG_BATCH == 0:
                host.log.drain()
    host.log.drain()
    return count


def _run_id(call: OldCall) -> str:
    """The same at every import, and sorted by time like any other."""
    digest = hashlib.sha256(f"{call.id} {call.function}".encode()).hexdigest()
    return f"{max(0, int(call.started * 1000)):011x}{digest[:10]}"


def _is_logged(library: Functionz, run_id: str) -> bool:
    try:
        return bool(library.host.runs.get(run_id))
    except NotFound:
        return False


def _said(call: OldCall, caller: str) -> dict[str, Any]:
    data = {"input": call.arguments or {}, **({"triggered_by": caller} if call.triggered and caller else {})}
    if call.status == "success":
        result = MASK if call.function == "get_all_secret_keys" else call.result
        return {**data, "seconds": call.seconds, "result": result}
    if call.status == "error":
        error = call.message.removeprefix("Execution failed. Error: ")
        return {**data, "seconds": call.seconds, "error": error}
    return data
