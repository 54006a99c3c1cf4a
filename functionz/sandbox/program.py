"""What a sandbox is asked to run."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from functionz.core.grants import Grants, SandboxPolicy
from functionz.core.records import Import

READERS = ("read_table", "read_frame", "query", "read_text", "read_json", "read_cells", "output_path")
"""The functions of `functionz.files` that code may call by their bare names."""
READERS_NEED = ("chardet", "duckdb", "pandas", "pdfplumber", "python-calamine", "python-docx")


@dataclass(frozen=True)
class Program:
    """A module whose entry is the function `name`, with all that it may reach.

    The code sees each import, dependency and secret under its bare name, unless it defines that name
    itself. It also sees `datetime` (the class) and `func`, whose attributes call the library's functions.
    """

    name: str
    source: str
    dependencies: tuple[str, ...] = ()
    imports: tuple[Import, ...] = ()
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    grants: Grants = Grants()
    policy: SandboxPolicy = SandboxPolicy()  # noqa: RUF009 - frozen
    readers: tuple[str, ...] = ()
    """Which of `READERS` it takes straight from `functionz.files`.

    A file's rows then stay `Row`s, and neither cross to the host and back nor land in the log.
    """
    files: Mapping[str, list[str]] | None = None
    """The locations among its arguments, by parameter. Unless it is None, what it reads is observed."""
    parameters: tuple[str, ...] = ()
    around: str = ""
    """The code of its callers and of all that they call, which may use the columns that it only reads."""
    stored: bool = True
    """Whether it is a record, so that `functionz grant` is the way to allow what it is refused."""
    environment: str = ""
    """A folder of packages that it may read, and that come before the host's."""
    table_from: Callable[[str], str] = field(default=lambda _: "", repr=False, compare=False)
    """The pandas or NumPy class, if any, that a function which it has called says it returns."""
    is_launcher: bool = False
    """Whether the source is ours and only starts a script, which RestrictedPython could not then see."""

    def trusts(self, other: Program) -> bool:
        """Whether the two may share a process: neither could take from the other what it lacks."""
        alike = (self.secrets, self.grants, self.policy) == (other.secrets, other.grants, other.policy)
        return alike and self.environment == other.environment
