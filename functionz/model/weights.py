"""From what follows `local/` to a GGUF file on disk: found, downloaded or converted."""

from __future__ import annotations

import contextlib
import hashlib
import re
from pathlib import Path

from functionz.core.errors import ConfigError, ModelError
from functionz.core.settings import Settings
from functionz.model.endpoint import require_online
from functionz.model.hub import Progress, only_maker, quiet
from functionz.model.providers import LOCAL
from functionz.model.repositories import Repository

PRECISIONS = ("q4_0", "q8_0", "f16")
DEFAULT_PRECISION = "q8_0"  # q4_0 is faster, but writes wrong code more often

_ON_THE_HUB = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:/(\w[\w./-]*\.gguf))?", re.ASCII)
_EARLIER_DEFAULT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def default_model(settings: Settings) -> str:
    """Whoever has only the earlier default keeps it, so that an upgrade starts no download of gigabytes."""
    folder = settings.cache / "models"
    names = (LOCAL.default_model, _EARLIER_DEFAULT)
    return next((name for name in names if any(folder.glob(f"{name.replace('/', '--')}.*.gguf"))), names[0])


def weights_on_disk(name: str, settings: Settings) -> Path | None:
    """The file that would be loaded, if no download or conversion has to come first."""
    path = _own_path(name)
    path = path if path and path.is_file() else _cached(name, settings)
    return path if path.is_file() else None


def source_of(name: str, settings: Settings) -> Path | Repository:
    return _own_path(name) or Repository(name, _precision(settings), settings.get("HF_TOKEN"))


def obtain_weights(name: str, settings: Settings, progress: Progress) -> Path:
    """Blocks. The file appears whole or not at all, and only one process makes it."""
    if ready := weights_on_disk(name, settings):
        return ready
    target, source = _cached(name, settings), source_of(name, settings)
    if isinstance(source, Repository):
        require_online(settings, f"Downloading {name}")
    partial = target.with_suffix(".partial")  # one name, so that what a killed process left is written over
    try:
        with only_maker(target, progress):
            if target.is_file():
                return target
            try:
                found = source.download(progress) if isinstance(source, Repository) else source
                _make(found, partial, name, settings, progress)
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)
    except OSError as error:
        raise ModelError(
            f"Cannot write the model to {target.parent}: {error.strerror or error}.",
            hint="Make room there, or set FUNCTIONZ_CACHE to another folder.",
        ) from error
    return target


def _make(source: Path, partial: Path, name: str, settings: Settings, progress: Progress) -> None:
    partial.unlink(missing_ok=True)
    if source.is_file():  # a GGUF in the hub's cache, which need not be held twice
        try:
            partial.hardlink_to(source.resolve())
        except OSError:
            import shutil

            shutil.copyfile(source, partial)
        return
    from functionz.model.conversion import convert

    task = f"Converting {Path(name).name}"
    with quiet("gguf"):
        convert(source, partial, _precision(settings), lambda done, total: progress(task, done, total))


def _precision(settings: Settings) -> str:
    return settings.choice("FUNCTIONZ_PRECISION", PRECISIONS, DEFAULT_PRECISION)


def _own_path(name: str) -> Path | None:
    """The user's file or checkpoint folder, or None for a name on the hub."""
    path = Path(name).expanduser()
    with contextlib.suppress(OSError):
        if (
            path.is_dir()
            and not (path / "config.json").exists()
            and len(found := [*path.glob("*.gguf")]) == 1
        ):
            return found[0].resolve()
        if path.exists():
            return path.resolve()
    on_the_hub = _ON_THE_HUB.fullmatch(name)
    if on_the_hub and not on_the_hub[1].endswith(".gguf"):
        return None
    raise ConfigError(
        f"The model local/{name} is neither a path that exists nor a Hugging Face repository.",
        hint="Write local/OWNER/REPOSITORY, local/./model.gguf, or a provider first, as in ollama/NAME.",
    )


def _cached(name: str, settings: Settings) -> Path:
    if folder := _own_path(name):  # a checkpoint that is trained further is converted again
        files = [
            (file.name, file.stat().st_size, file.stat().st_mtime_ns)
            for file in folder.iterdir()
            if file.suffix in (".json", ".jinja", ".safetensors") and file.is_file()
        ]
        name = f"{folder.name}-{hashlib.sha256(ascii((folder, sorted(files))).encode()).hexdigest()[:12]}"
    name = name.replace("/", "--")
    return (
        settings.cache
        / "models"
        / (name if name.endswith(".gguf") else f"{name}.{_precision(settings)}.gguf")
    )
