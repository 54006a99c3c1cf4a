"""From a search model's name to an ONNX file on disk: found, downloaded or converted."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from functionz.core.errors import ConfigError, FunctionzError, ModelError
from functionz.core.ports import Emit
from functionz.core.settings import Settings
from functionz.model.endpoint import require_online
from functionz.model.hub import Progress, Transfer, only_maker, quiet
from functionz.registry.search.encoders import cause_of, folder_of

_WEIGHTS = ("onnx/model.onnx", "model.onnx", "model.safetensors")
_BESIDE_THE_WEIGHTS = (
    "tokenizer.json",
    "config.json",
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
)
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def obtain(name: str, settings: Settings, emit: Emit, *, quantize: bool = False) -> Path:
    """The ONNX file of a folder or a hub repository. Once it is cached, the network is left alone."""
    try:
        own = Path(os.path.expanduser(name))  # noqa: PTH111 - never raises, unlike Path.expanduser
        source = _weights_in(own) if own.is_dir() else None
        if source and source.suffix == ".onnx":
            return source
        if not source and not _REPOSITORY.fullmatch(name):
            raise ConfigError(f"{name} is neither a folder nor a Hugging Face repository.")
        target = settings.cache / "search" / (_label(name, source) + ("-int8" if quantize else ""))
        if not (target / "model.onnx").is_file():
            progress = Progress(emit)
            with only_maker(target, progress), quiet("huggingface_hub"):
                if not (target / "model.onnx").is_file():
                    _install(source or _download(name, settings, progress), target, quantize)
        return target / "model.onnx"
    except FunctionzError:
        raise
    except Exception as error:  # the hub's client, its HTTP library, safetensors and the disk
        raise ModelError(f"Cannot get {name}: {cause_of(error)}.") from error


def _label(name: str, source: Path | None) -> str:
    if source is None:
        return name.replace("/", "--")
    state = (source.resolve(), source.stat().st_size, source.stat().st_mtime_ns)
    return f"{source.parent.name}-{hashlib.sha256(ascii(state).encode()).hexdigest()[:12]}"


def _weights_in(folder: Path) -> Path:
    present = [file for file in (*_WEIGHTS, "tokenizer.json") if (folder / file).is_file()]
    return folder / _choose(str(folder), present)


def _choose(name: str, files: Collection[str]) -> str:
    weights = next((file for file in _WEIGHTS if file in files), None)
    if weights is None or "tokenizer.json" not in files:
        raise ConfigError(f"{name} must hold tokenizer.json and one of {', '.join(_WEIGHTS)}.")
    return weights


def _download(name: str, settings: Settings, progress: Progress) -> Path:
    from huggingface_hub import model_info, try_to_load_from_cache

    token = settings.get("HF_TOKEN")
    try:
        require_online(settings, f"Downloading {name}")
        files = [file.rfilename for file in model_info(name, token=token, timeout=10).siblings or ()]
    except Exception:  # with no network, what another program downloaded still serves
        if isinstance(held := try_to_load_from_cache(name, "tokenizer.json"), str):
            return _weights_in(Path(held).parent)
        raise
    weights = _choose(name, files)
    needed = [file for file in files if file in _BESIDE_THE_WEIGHTS or file.startswith(weights)]
    transfer = Transfer(name, needed, token)
    return {file: transfer.fetch(file, progress) for file in needed}[weights]


def _install(weights: Path, target: Path, quantize: bool) -> None:
    """`target` appears whole or not at all."""
    folder, partial = folder_of(weights), target.with_name(f"{target.name}.partial")
    for leftover in (partial, target):
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        for file in _BESIDE_THE_WEIGHTS:
            if (folder / file).exists():
                _link(folder / file, partial / file)
        if weights.suffix == ".onnx":
            for part in weights.parent.glob("model.onnx*"):  # large graphs keep their tensors beside them
                _link(part, partial / part.name)
        else:
            from functionz.registry.search.bert import convert

            (partial / "model.onnx").write_bytes(convert(folder, quantize=quantize))
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source.resolve())
    except OSError:
        shutil.copyfile(source, target)
