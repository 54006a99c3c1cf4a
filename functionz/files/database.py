"""DuckDB, set up to read only the files that it is given, within the memory that this process has."""

from __future__ import annotations

import glob
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from functionz.core.errors import FunctionzError, InputError, TooLarge
from functionz.core.text import shorten
from functionz.files import remarks
from functionz.files.formats.member import damaged

if TYPE_CHECKING:
    import duckdb
    import pandas as pd

T = TypeVar("T")

_MEMORY = 2**30  # past which it spills to disk, where the process has no limit of its own
_THREADS, _MEMORY_PER_THREAD = 8, 128 * 2**20
_QUIET_BYTES, _TICK_SECONDS = 32 * 2**20, 0.5
_MISFIT = re.compile(r"functionz misfit (\w+) (\d*)")
_CSV_FAULT = re.compile(
    r"CSV Error|CSV Parser|when sniffing file|Invalid unicode|Parallel CSV Reader", re.IGNORECASE
)
_PARQUET_FAULT = re.compile(
    r"Failed to read (Parquet )?file|in Parquet file|magic bytes|not read enough bytes"
)


class SQLError(FunctionzError):
    """The fault is in a query, and not in the files that it reads."""


class Misfit(InputError):
    """A file is not as its sample was."""

    table = ""
    """The tag that it was reported under, or "" where DuckDB could not part some file into cells."""
    column: int | None = None


def misfit(table: str, column: int | None = None) -> str:
    """SQL that stops a query with a `Misfit`, in that column or else in the row as a whole."""
    return f"error('functionz misfit {table} {'' if column is None else column}')"


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Engine:
    def __init__(self, connection: duckdb.DuckDBPyConnection, paths: Mapping[Path, str]) -> None:
        self._connection, self._paths, self._serial = connection, paths, count()
        self._size = sum(path.stat().st_size for path in paths)

    def path(self, file: Path) -> str:
        return literal(self._paths[file])

    def hold(self, frame: pd.DataFrame) -> str:
        """The name under which SQL finds this frame."""
        name = self._name()
        self._guarded(lambda: self._connection.register(name, frame))
        return name

    def pairs(self, values: Mapping[str, Any]) -> str:
        """The name of a new table of each `cell` and its `value`, as text."""
        cells, spelled = (literal(json.dumps(list(part))) for part in (values, values.values()))
        texts = literal('["varchar"]')
        columns = f'unnest(from_json({cells}, {texts})) cell, unnest(from_json({spelled}, {texts})) "value"'
        self.rows(f"create temp table {(name := self._name())} as select {columns}")
        return name

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self._guarded(lambda: self._connection.execute(sql).fetchall())

    def frame(self, sql: str) -> pd.DataFrame:
        """A result, with the dtypes that `read_frame` gives."""
        return ordinary(self.raw_frame(sql))

    def raw_frame(self, sql: str) -> pd.DataFrame:
        def fetch() -> pd.DataFrame:
            if (result := self._connection.sql(sql)) is None:
                raise SQLError("The SQL gives no rows.", hint="End it with a select.")
            # A sum of integers is a hugeint, which pandas would get as a float.
            casts = [
                f"#{at}{'::bigint' * (str(kind) == 'HUGEINT')}" for at, kind in enumerate(result.types, 1)
            ]
            named = [
                f"{cast} as {identifier(name)}" for cast, name in zip(casts, result.columns, strict=True)
            ]
            frame: pd.DataFrame = result.project(", ".join(named)).df()
            return frame

        return self._guarded(fetch)

    def _name(self) -> str:
        return f"functionz_{next(self._serial)}"

    def _guarded(self, work: Callable[[], T]) -> T:
        import duckdb

        try:
            return work() if self._size < _QUIET_BYTES else self._watched(work)
        except duckdb.Error as error:
            raise _explained(error, self._paths) from None

    def _watched(self, work: Callable[[], T]) -> T:
        """DuckDB works on another thread, so that the audience hears of progress on its own."""
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(work)
            try:
                while wait([job], _TICK_SECONDS).not_done:
                    if (percent := self._connection.query_progress()) >= 0:
                        remarks.current.get().progress("Reading", int(self._size * percent / 100), self._size)
            except BaseException:
                self._connection.interrupt()
                raise
            return job.result()


@contextmanager
def connect(files: Iterable[Path] = ()) -> Iterator[Engine]:
    import duckdb

    memory = _memory()
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "memory_limit": f"{memory}B",
        "threads": max(1, min(os.cpu_count() or 1, _THREADS, memory // _MEMORY_PER_THREAD)),
    }
    with (
        tempfile.TemporaryDirectory(prefix="functionz-") as scratch,
        duckdb.connect(config=settings | {"temp_directory": scratch}) as connection,
    ):
        paths = {file: _unglobbed(file, Path(scratch, str(at))) for at, file in enumerate(set(files))}
        connection.execute(
            f"set allowed_paths = [{', '.join(map(literal, paths.values()))}];"
            "set enable_external_access = false; set TimeZone = 'UTC'; set pandas_analyze_sample = 1000000;"
            "set enable_progress_bar_print = false; set enable_progress_bar = true;"
            "set lock_configuration = true"
        )
        yield Engine(connection, paths)


def _unglobbed(file: Path, link: Path) -> str:
    """DuckDB takes every path for a pattern, so `sales [1].csv` would find `sales 1.csv`."""
    if glob.escape(str(file)) == str(file):
        return str(file)
    if sys.platform == "win32":  # where a symlink takes a privilege
        shutil.copyfile(file, link)
    else:
        link.symlink_to(file)
    return str(link)


def _memory() -> int:
    """A part of what the process may use: pandas, the result and DuckDB's own overhead need the rest."""
    if sys.platform == "win32":
        return _MEMORY
    import resource

    limit = resource.getrlimit(resource.RLIMIT_DATA)[0]
    return _MEMORY if limit == resource.RLIM_INFINITY else min(limit * 2 // 5, _MEMORY)


def _explained(error: duckdb.Error, files: Collection[Path]) -> FunctionzError:
    import duckdb

    text = str(error)
    if found := _MISFIT.search(text.partition("\n")[0]):
        signal = Misfit("A file changed while it was being read.", hint="Try again.")
        signal.table, signal.column = found[1], int(found[2]) if found[2] else None
        return signal
    if isinstance(error, duckdb.OutOfMemoryException):
        return TooLarge(
            "The query needs more memory than it has.", hint="Select fewer rows, or raise memory_mb."
        )
    if isinstance(error, duckdb.PermissionException):
        hint = 'Pass each file by a name: query("select * from t", t=path).'
        return SQLError("SQL cannot open files or load extensions by itself.", hint=hint)
    if _CSV_FAULT.search(text):
        return Misfit(shorten(" ".join(text.partition("Possible")[0].split()), 300))
    # The Parquet reader's own errors have no type. Code that is right must not be repaired for them.
    if files and (type(error) is duckdb.Error or _PARQUET_FAULT.search(text)):
        names = [file.name for file in files if str(file) in text] or [file.name for file in files]
        return damaged(shorten(" or ".join(names), 200), text.partition("\n")[0].rpartition('": ')[2])
    return SQLError(shorten(text, 1000))


def ordinary(frame: pd.DataFrame) -> pd.DataFrame:
    """DuckDB gives masked and categorical columns, which SciPy and scikit-learn do not all take."""
    import pandas as pd

    def plain(column: pd.Series[Any]) -> pd.Series[Any]:
        masked = isinstance(column.dtype, pd.api.extensions.ExtensionDtype)
        if column.dtype.kind in "iu" and column.dtype not in ("int64", "uint64"):
            return column.astype("float64" if masked and column.hasnans else "int64")
        if column.dtype.kind == "b" and masked:
            return column.astype(object).where(column.notna(), None)
        if column.dtype == "category" or (column.dtype == object and column.isna().all()):
            return column.astype("str")
        return column

    for name, column in frame.items():
        if (own := plain(column)) is not column:
            frame[name] = own
    return frame


def named(select: str, names: Sequence[str]) -> str:
    """A table's SQL, with these names in place of c0, c1 and so on."""
    columns = ", ".join(f"c{at} as {identifier(name)}" for at, name in enumerate(names))
    return f"select {columns or '*'} from ({select})"
