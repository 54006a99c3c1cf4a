"""Agents as YAML or JSON: reading a config, checking it, and compiling it to terms.

`agents` and `linting` are the ways in. This module stays light, since every `functionz run` imports it.
"""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from functionz.core.records import Record

TEXT_KEY = "config"
"""Where a stored agent's metadata holds its config."""


def is_config_path(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith((".yml", ".yaml", ".json"))


def tool_name(reference: str) -> str:
    """The name by which the gate knows a tool, however a config spells it: `builtin.run_shell`, `pay@2`."""
    return re.sub(r"^builtin\.|@\d+$", "", reference.strip())


def stored_config(record: Record) -> str | None:
    """The config that `record` was compiled from, as it was written, if it was."""
    text = record.metadata.get(TEXT_KEY)
    return text if isinstance(text, str) and record.kind == "term" else None
