"""Running a skill's script as `python SCRIPT` would, from a copy of the skill's folder."""

from __future__ import annotations

import gc
import hashlib
import io
import os
import re
import runpy
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from functionz.files.outputs import output_path


def run_script(files: dict[str, str], earlier: dict[str, str], command: list[str], stdin: str) -> Any:
    """Its exit status, and the place of each file that it made or changed, by its path in the folder.

    `earlier` is the same for the scripts before it, whose files it finds where they left them.
    """
    root = Path(tempfile.mkdtemp(prefix="skill-"))
    for name in (*files, *earlier):
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # a trial keeps no file
            if name in earlier:
                shutil.copyfile(earlier[name], path)
            else:
                path.write_bytes(files[name].encode(errors="backslashreplace"))
    before = _contents(root)
    os.chdir(root)
    sys.argv[:], sys.stdin = command, io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8")
    status = _status_of(root, command[0], files[command[0]])
    gc.collect()  # which closes the files that it left open
    made = [path for path, state in _contents(root).items() if before.get(path) != state]
    names = [path.relative_to(root).as_posix() for path in made]
    return status, {name: shutil.move(root / name, output_path(name)) for name in names}


def _status_of(root: Path, script: str, source: str) -> int:
    sys.path[:0] = [str((root / script).parent), str(root)]
    try:
        if re.search(r"(?m)^\s*from \.", source):  # it is meant for `python -m`
            runpy.run_module(
                script.removesuffix(".py").replace("/", "."), run_name="__main__", alter_sys=True
            )
        else:
            runpy.run_path(str(root / script), run_name="__main__")
    except SystemExit as ended:
        if ended.code is None or isinstance(ended.code, int):
            return int(ended.code or 0)
        print(ended.code)
        return 1
    return 0


def _contents(root: Path) -> dict[Path, bytes]:
    """Digests, since a quick rewrite can leave both a file's time and its size as they were."""
    files = (path for path in sorted(root.rglob("[!.]*")) if path.is_file() and not path.is_symlink())
    return {path: _digest(path) for path in files}


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
