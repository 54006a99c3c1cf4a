from pathlib import Path
from textwrap import dedent

import pytest


@pytest.fixture
def write():
    """Saves a config in the working directory and gives its path."""

    def save(text, name="agent.yml"):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return save
