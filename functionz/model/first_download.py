"""What a user is told before a model is downloaded: its size, and what would serve instead."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from functools import cache

from functionz.core.errors import FunctionzError
from functionz.core.messages import ModelConfig
from functionz.core.ports import Emit, Model
from functionz.core.settings import Settings
from functionz.model.endpoint import Endpoint, provider_key, require_online
from functionz.model.providers import LOCAL, PROVIDERS
from functionz.model.repositories import Repository
from functionz.model.weights import source_of, weights_on_disk

# So that first contact needs no network to say it. The hub is asked about any other model.
_KNOWN_BYTES = {"HuggingFaceTB/SmolLM3-3B": 6_168_000_000}
_OLLAMA_SECONDS = 1


@dataclass(frozen=True)
class Download:
    model: str
    size: int | None
    """In bytes. None where the hub could not be asked."""
    alternatives: tuple[str, ...]
    """A sentence for each way to do without it, the readiest first."""

    @property
    def amount(self) -> str:
        from rich.filesize import decimal

        return f"one {decimal(self.size)} download" if self.size else "one download"

    @property
    def summary(self) -> str:
        return f"{self.model} runs on this machine and needs no key, after {self.amount} from Hugging Face."

    @property
    def message(self) -> str:
        return "\n".join([f"{self.summary} Instead:", *(f"- {way}" for way in self.alternatives)])

    def announce(self, emit: Emit) -> None:
        """On stderr, for whatever program this is, and to the run's sinks, where one may decline."""
        _log_once(self.message)
        emit("notice", message=self.message, download=self.size)


def pending_download(model: Model) -> Download | None:
    """What the model's next request would download, if anything.

    Blocks, and starts no download. Only when one is due does it look for Ollama, for at most a second.
    """
    endpoint = getattr(model, "endpoint", None)
    if not isinstance(endpoint, Endpoint) or endpoint.provider is not LOCAL:
        return None
    name, settings = endpoint.model, endpoint.settings
    source = source_of(name, settings)
    if weights_on_disk(name, settings) or not isinstance(source, Repository) or source.held_checkpoint():
        return None
    size = _KNOWN_BYTES.get(name) or _asked_size(source, settings)
    return None if size == 0 else Download(model.name, size, _alternatives(endpoint))


def _asked_size(repository: Repository, settings: Settings) -> int | None:
    try:
        require_online(settings, f"Downloading {repository.name}")
        return repository.missing_bytes()
    except FunctionzError:  # the download will meet the same, and say so
        return None


def _alternatives(endpoint: Endpoint) -> tuple[str, ...]:
    keyed = [
        f"You have a key for {name}: set FUNCTIONZ_MODEL={name}."
        for name, provider in PROVIDERS.items()
        if provider.default_model and provider_key(provider, endpoint.settings, endpoint.stored_secret)
    ]
    by_key = keyed or ["For a hosted model, set a key such as OPENAI_API_KEY or ANTHROPIC_API_KEY."]
    if served := _ollama_models(endpoint):
        others = f" It also has {', '.join(served[1:4])}." if served[1:] else ""
        return (f"Ollama is running: set FUNCTIONZ_MODEL=ollama/{served[0]}.{others}", *by_key)
    return (*by_key, "For a model that Ollama serves, set FUNCTIONZ_MODEL=ollama/NAME.")


def _ollama_models(beside: Endpoint) -> list[str]:
    """The chat models at OLLAMA_HOST or Ollama's usual address, newest first."""
    import httpx2

    ollama = Endpoint(PROVIDERS["ollama"], "", ModelConfig(), beside.settings, beside.stored_secret)
    try:
        listing = httpx2.get(f"{ollama.address().url}/models", timeout=_OLLAMA_SECONDS, trust_env=False)
        names = [model["id"] for model in listing.json()["data"]]
        return [name for name in names if "embed" not in name and name.isprintable()]
    except (FunctionzError, httpx2.HTTPError, ValueError, LookupError, TypeError, AttributeError):
        return []  # nothing is there, or something else is


@cache
def _log_once(message: str) -> None:
    logging.getLogger("functionz").warning(message)
