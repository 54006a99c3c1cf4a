"""Settings: from flags or arguments, then the environment, then the nearest `.env`."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from functionz.core.errors import ConfigError, InputError
from functionz.core.text import read_text

_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")


@dataclass(frozen=True)
class Settings:
    """Looks names up without ever changing `os.environ`. An empty value counts as unset."""

    overrides: Mapping[str, str] = field(default_factory=dict, repr=False)
    dotenv: Mapping[str, str] = field(default_factory=dict, repr=False)
    dotenv_path: Path | None = None

    @classmethod
    def load(cls, **overrides: str | None) -> Settings:
        """Read the nearest `.env`, at or above the working directory. `overrides` beat everything."""
        given = {name: value for name, value in overrides.items() if value is not None}
        try:
            here = Path.cwd()
        except OSError:  # the working directory was deleted
            return cls(given)
        for folder in (here, *here.parents):
            if os.path.isfile(path := folder / ".env"):  # noqa: PTH113 - never raises, unlike Path.is_file
                try:
                    return cls(given, read_dotenv(path), path)
                except InputError as error:  # one further up that we may not read is somebody else's
                    if folder == here or not isinstance(error.__cause__, PermissionError):
                        raise
        return cls(given)

    def get(self, name: str) -> str | None:
        for source in (self.overrides, os.environ, self.dotenv):
            if value := source.get(name, "").strip():
                return value
        return None

    def number(self, name: str, default: float) -> float:
        """A setting that is a number, zero or above."""
        text = self.get(name)
        try:
            value = default if text is None else float(text)
        except ValueError:
            value = -1
        if not value >= 0:
            raise ConfigError(f"{name} is {text!r}, but must be a number, zero or above.")
        return value

    def choice(self, name: str, choices: tuple[str, ...], default: str) -> str:
        value = (self.get(name) or default).lower()
        if value not in choices:
            raise ConfigError(f"{name} is {value!r}, but must be one of: {', '.join(choices)}.")
        return value

    def expand(self, text: str) -> str:
        """`text` with each `${NAME}` replaced by that setting."""

        def value(found: re.Match[str]) -> str:
            if (setting := self.get(found[1])) is None:
                raise ConfigError(f"{found[1]} is not set.", hint="Set it in the environment or in .env.")
            return setting

        return _VARIABLE.sub(value, text)

    @property
    def home(self) -> Path:
        """Where the default library and the secret key live."""
        if home := self.get("FUNCTIONZ_HOME"):
            return Path(home).expanduser().absolute()
        import platformdirs

        return platformdirs.user_data_path("functionz", appauthor=False)

    @property
    def cache(self) -> Path:
        """Where converted models live: per user, so that a new library costs no new download."""
        if cache := self.get("FUNCTIONZ_CACHE"):
            return Path(cache).expanduser().absolute()
        import platformdirs

        return platformdirs.user_cache_path("functionz", appauthor=False)

    @property
    def database_url(self) -> str:
        return self.get("FUNCTIONZ_DB") or str(self.home / "library.db")


def read_dotenv(path: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    pairs = dotenv_values(stream=io.StringIO(read_text(path)))
    return {name: value for name, value in pairs.items() if value is not None}
