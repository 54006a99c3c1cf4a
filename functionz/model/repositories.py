"""A language model on Hugging Face: which of its files are needed, and fetching them."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from functionz.core.errors import ConfigError, ModelError
from functionz.model.hub import Progress, Transfer, quiet

_TOKENIZER = ("tokenizer.json", "tokenizer_config.json")
_BESIDE_THE_WEIGHTS = (*_TOKENIZER, "chat_template.jinja", "model.safetensors.index.json")


@dataclass(frozen=True)
class Repository:
    name: str
    """`OWNER/REPOSITORY`, or `OWNER/REPOSITORY/FILE.gguf`."""
    precision: str
    token: str | None = field(repr=False)

    @property
    def id(self) -> str:
        return "/".join(self.name.split("/")[:2])

    def missing_bytes(self) -> int:
        """Asks the hub."""
        with self._explained():
            return Transfer(self.id, self._needed(), self.token).size

    def download(self, progress: Progress) -> Path:
        """A GGUF file or a checkpoint's folder, in the hub's own cache."""
        from functionz.model.conversion import read_config

        with self._explained():
            first, *others = files = self._needed()
            transfer = Transfer(self.id, files, self.token)
            path = transfer.fetch(first, progress)
            if not others:
                return path
            read_config(path)  # refuse another family before its gigabytes are fetched
            for file in others:
                transfer.fetch(file, progress)
            return path.parent

    def held_checkpoint(self) -> Path | None:
        """Its folder in the hub's cache, if an earlier download left it whole. Asks nobody."""
        from huggingface_hub import try_to_load_from_cache

        if not isinstance(config := try_to_load_from_cache(self.id, "config.json"), str):
            return None
        from functionz.model.conversion import weight_files

        folder = Path(config).parent
        needed = (*weight_files(folder), *map(folder.joinpath, _TOKENIZER))
        return folder if all(file.is_file() for file in needed) else None

    def _needed(self) -> list[str]:
        """One GGUF file, or a checkpoint's files with its config first."""
        if self.name != self.id:
            return [self.name.removeprefix(f"{self.id}/")]
        files = self._files()
        weights = [file for file in files if re.fullmatch(r"model[^/]*\.safetensors", file)]
        if not weights:
            return [_best_gguf(self.name, files, self.precision)]
        return ["config.json", *(file for file in _BESIDE_THE_WEIGHTS if file in files), *weights]

    def _files(self) -> list[str]:
        from huggingface_hub import model_info

        try:
            info = model_info(self.id, token=self.token, timeout=30)
        except Exception:  # with no network, a checkpoint that was downloaded before still serves
            if folder := self.held_checkpoint():
                return [file.name for file in folder.iterdir()]
            raise
        return [file.rfilename for file in info.siblings or ()]

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        import httpx2
        from huggingface_hub import errors

        try:
            with quiet("huggingface_hub"):
                yield
        except (
            errors.RepositoryNotFoundError,
            errors.RemoteEntryNotFoundError,
            errors.HFValidationError,
        ) as error:
            raise ConfigError(
                f"Hugging Face has no model {self.name} that is open to you.",
                hint="Check the name. A gated or private model needs HF_TOKEN.",
            ) from error
        except (OSError, RuntimeError, httpx2.HTTPError) as error:
            cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
            raise ModelError(
                f"Cannot download {self.name}: {cause}.",
                hint="Check the network and the disk and try again, or set FUNCTIONZ_MODEL to another model.",
            ) from error


def _best_gguf(name: str, files: list[str], precision: str) -> str:
    whole = [file for file in files if file.endswith(".gguf") and not re.search(r"-of-\d+|mmproj", file)]
    for wanted in (precision, "q4_k_m", ".gguf"):
        if len(matching := [file for file in whole if wanted in file.lower()]) == 1:
            return matching[0]
    raise ConfigError(
        f"{name} holds {'several GGUF files' if whole else 'neither safetensors nor a single-file GGUF'}.",
        hint=f"Name one, as in local/{name}/{whole[0]}." if whole else "Choose another repository.",
    )
