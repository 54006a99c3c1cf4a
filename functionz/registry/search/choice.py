"""Which models serve search, and how it carries on without them."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from functionz.core.errors import ConfigError, FunctionzError, ModelError
from functionz.core.messages import ModelConfig
from functionz.core.ports import Emit
from functionz.core.settings import Settings
from functionz.model.choice import at_own_url
from functionz.model.endpoint import Endpoint, StoredSecret
from functionz.model.providers import LOCAL, split_name
from functionz.registry.search.checkpoints import obtain
from functionz.registry.search.encoders import Embedder, LocalEmbedder, Reranker
from functionz.registry.search.hosted import HostedEmbedder

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

_RETRY_SECONDS = 120

M = TypeVar("M")
R = TypeVar("R")


def embedder_name(settings: Settings) -> str | None:
    """None when search is by keywords only."""
    name = settings.get("FUNCTIONZ_EMBEDDER") or DEFAULT_EMBEDDER
    return None if name.lower() == "none" else name


def reranker_name(settings: Settings) -> str | None:
    """The default is small and English, so it does not overrule an embedder that the user chose."""
    usual = DEFAULT_RERANKER if embedder_name(settings) == DEFAULT_EMBEDDER else "none"
    name = settings.get("FUNCTIONZ_RERANKER") or usual
    return None if name.lower() == "none" else name


def load_embedder(settings: Settings, stored_secret: StoredSecret, emit: Emit) -> Embedder | None:
    if (name := embedder_name(settings)) is None:
        return None
    (provider, model), url = split_name(name), settings.get("FUNCTIONZ_EMBEDDER_URL")
    if provider is LOCAL or not (provider or url):
        return LocalEmbedder(model, obtain(model, settings, emit))
    if not model or name == DEFAULT_EMBEDDER:
        raise ConfigError(
            "FUNCTIONZ_EMBEDDER must name the server's model, as openai/text-embedding-3-small does."
        )
    key = "${FUNCTIONZ_EMBEDDER_KEY}" if settings.get("FUNCTIONZ_EMBEDDER_KEY") else None
    config = ModelConfig(base_url=url, api_key=key)
    if provider and not url:
        return HostedEmbedder(Endpoint(provider, model, config, settings, stored_secret))
    return HostedEmbedder(at_own_url(name, config, settings, stored_secret))


def load_reranker(settings: Settings, emit: Emit) -> Reranker | None:
    name = reranker_name(settings)
    return Reranker(name, obtain(name, settings, emit, quantize=True)) if name else None


class Dispensable(Generic[M]):
    """A model that is loaded at first use. If it fails, that is said once, and it is tried again later."""

    def __init__(self, load: Callable[[Emit], M | None], *, without: str, hint: str) -> None:
        self._load, self._without, self._hint = load, without, hint
        self._lock = threading.Lock()
        self._model: M | None = None
        self._failed: float | None = None

    def use(self, work: Callable[[M], R], emit: Emit) -> R | None:
        """What `work` makes of the model, or None if it is switched off or failing."""
        try:
            with self._lock:
                if self._failed is not None and time.monotonic() - self._failed < _RETRY_SECONDS:
                    return None
                model = self._model = self._model or self._load(emit)
            return None if model is None else work(model)
        except (ConfigError, ModelError) as error:
            self._fail(error, emit)
            return None

    def _fail(self, error: FunctionzError, emit: Emit) -> None:
        with self._lock:
            first = self._failed is None
            self._model, self._failed = None, time.monotonic()
        if first:
            emit("notice", message=f"{self._without} {error.message} {error.hint or self._hint}")
