"""Reading a BabyAGI database as it is, faults included."""

from __future__ import annotations

import json
import os
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any

from functionz.core.errors import InputError, SecretError
from functionz.core.records import Import
from functionz.core.schemas import json_or
from functionz.core.text import read_text, trying_to

DATABASE_FILE = "funztionz.db"  # BabyAGI's own spelling
KEY_FILE = "encryption_key.json"

_WANTED = f"Give the {DATABASE_FILE} that BabyAGI wrote in its working directory."


@dataclass(frozen=True)
class OldVersion:
    number: int
    code: str
    metadata: Mapping[str, Any]
    active: bool
    created: datetime | None
    dependencies: tuple[str, ...]
    imports: tuple[Import, ...]
    triggers: tuple[str, ...]


@dataclass(frozen=True)
class OldCall:
    id: int
    function: str
    status: str
    """started, success or error."""
    message: str
    started: float
    seconds: float
    arguments: Any
    result: Any
    parent: int | None
    triggered: bool


@contextmanager
def open_babyagi(path: Path) -> Iterator[BabyAgiDatabase]:
    """Read a copy, since SQLite may write to a file that it only reads: to finish a journal, say."""
    with tempfile.TemporaryDirectory(prefix="functionz-") as folder:
        copy = Path(folder, "copy.db")
        path = path / DATABASE_FILE if os.path.isdir(path) else path  # noqa: PTH112 - never raises
        with trying_to(f"read {path}", hint=_WANTED):
            with path.open("rb") as file:
                if file.read(16) != b"SQLite format 3\x00":
                    raise InputError(f"{path} is not a SQLite database.", hint=_WANTED)
            for suffix in ("", "-wal", "-journal"):
                if Path(f"{path}{suffix}").exists():
                    shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
        with closing(sqlite3.connect(copy)) as connection:
            yield BabyAgiDatabase(path, connection)


class BabyAgiDatabase:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._connection = connection
        connection.row_factory = sqlite3.Row
        connection.text_factory = lambda data: data.decode(errors="replace")
        self._tables = {row["name"] for row in self._rows("SELECT name FROM sqlite_master")}
        if not {"functions", "function_versions"} <= self._tables:
            raise InputError(f"{path} is not a BabyAGI database.", hint=_WANTED)

    def functions(self) -> dict[str, list[OldVersion]]:
        """Each function's versions, in the order saved. Numbers may repeat, and any number may be active."""
        dependencies, imports = defaultdict(list), defaultdict(list)
        for version, name in self._rows(
            "SELECT function_version_id, name FROM function_dependency JOIN functions ON id = dependency_id"
        ):
            dependencies[version].append(str(name))
        for version, name, lib in self._rows(
            "SELECT function_version_id, name, lib FROM function_version_imports "
            "JOIN imports ON id = import_id"
        ):
            imports[version].append(Import(str(name), lib if lib and lib != name else ""))
        found = defaultdict(list)
        for row in self._rows(
            "SELECT name, v.* FROM function_versions v JOIN functions f ON f.id = function_id ORDER BY v.id"
        ):
            metadata, triggers = _json(row["function_metadata"]), _json(row["triggers"])
            found[str(row["name"])].append(
                OldVersion(
                    number=row["version"],
                    code=str(row["code"] or ""),
                    metadata=metadata if isinstance(metadata, dict) else {},
                    active=bool(row["is_active"]),
                    created=_moment(row["created_date"], UTC),
                    dependencies=tuple(dependencies[row["id"]]),
                    imports=tuple(imports[row["id"]]),
                    triggers=_names(triggers),
                )
            )
        return dict(found)

    def calls(self) -> Iterator[OldCall]:
        """The log, oldest first, so a parent comes before its children."""
        for row in self._rows("SELECT * FROM logs ORDER BY id") if "logs" in self._tables else ():
            moment = _moment(row["timestamp"], None)  # unlike `created_date`, in local time
            yield OldCall(
                id=row["id"],
                function=str(row["function_name"]),
                status=row["log_type"],
                message=str(row["message"]),
                started=moment.timestamp() if moment else 0,
                seconds=row["time_spent"] or 0,
                arguments=_json(row["params"]),
                result=_json(row["output"]),
                parent=row["parent_log_id"] or row["triggered_by_log_id"],
                triggered=row["triggered_by_log_id"] is not None,
            )

    def secrets(self, key_file: Path | None = None) -> dict[str, str | None]:
        """Each secret's value, or `None` where the key is missing or does not open it."""
        from cryptography.fernet import Fernet, InvalidToken

        query = "SELECT name, _encrypted_value FROM secret_keys ORDER BY id"
        tokens = dict(map(tuple, self._rows(query))) if "secret_keys" in self._tables else {}
        found: dict[str, str | None] = dict.fromkeys(tokens)
        path = key_file or self.path.with_name(KEY_FILE)
        if not tokens or (key_file is None and not path.exists()):
            return found
        text = read_text(path)
        try:
            fernet = Fernet(json.loads(text)["key"])
        except (ValueError, LookupError, TypeError) as error:
            raise SecretError(
                f"{path} does not hold a BabyAGI key.",
                hint='It should read {"key": "..."}. Move it away to import all but the secrets.',
            ) from error
        for name, token in tokens.items():
            try:
                found[name] = fernet.decrypt(token).decode()
            except (InvalidToken, TypeError, UnicodeError):
                continue
        return found

    def _rows(self, query: str) -> Iterator[sqlite3.Row]:
        try:
            yield from self._connection.execute(query)
        except sqlite3.Error as error:
            raise InputError(f"Cannot read {self.path}: {error}.", hint=_WANTED) from error


def _json(stored: Any) -> Any:
    """The columns have numeric affinity, so a number comes back as itself rather than as text."""
    return json_or(stored, stored) if isinstance(stored, str) else stored


def _names(listed: Any) -> tuple[str, ...]:
    items = listed if isinstance(listed, list) else ()
    return tuple(item for item in items if item and isinstance(item, str))


def _moment(stored: Any, zone: tzinfo | None) -> datetime | None:
    try:
        return datetime.fromisoformat(stored).replace(tzinfo=zone)
    except (TypeError, ValueError):
        return None
