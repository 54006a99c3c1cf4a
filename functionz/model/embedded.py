"""The embedded model: llama.cpp in this process, serving the one client on loopback."""

from __future__ import annotations

import asyncio
import contextlib
import os
import secrets
import threading
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from functionz.core.blocking import in_thread
from functionz.core.errors import ConfigError, ErrorCode, ModelError
from functionz.core.messages import Reply, Request
from functionz.core.native import native_call
from functionz.core.ports import Emit
from functionz.model.assembly import Assembly
from functionz.model.client import ChatModel
from functionz.model.control_tokens import defused
from functionz.model.endpoint import Address, Key, require_online
from functionz.model.first_download import pending_download
from functionz.model.grammar import call_schema, grammar_for
from functionz.model.hub import Progress
from functionz.model.providers import Provider
from functionz.model.request_body import Body
from functionz.model.weights import obtain_weights

CONTEXT = 8192
MAX_TOKENS = 1024
"""When a request sets none: a small model can repeat itself until its context is full."""

_PROMPT_CACHE_MIB = 1280  # about 18,000 tokens of the default model
_BATCH = 32  # prompt tokens between two chances to cancel; a CPU gains little from more
_CLEANUP_SECONDS = 3


@dataclass(frozen=True)
class _Engine:
    server: Any
    address: Address


# One a process for each file, however many libraries use it.
_engines: dict[tuple[Path, int, int], _Engine] = {}
_loading = threading.Lock()


class EmbeddedModel(ChatModel):
    """Its first request downloads, converts and loads whatever is missing."""

    _started: Address | None = None

    async def respond(self, request: Request, emit: Emit) -> Reply:
        reply = await super().respond(request, emit)
        if request.tool_choice == "required" or all(call.malformed is None for call in reply.tool_calls):
            return reply
        # It chose to call and then slipped. Under a grammar it cannot, which is surer than telling it so.
        forced = await super().respond(replace(request, tool_choice="required"), emit)
        return replace(forced, text=reply.text, usage=reply.usage + forced.usage)

    async def _address(self, emit: Emit) -> Address:
        if self._started is None:
            progress = Progress(emit)
            work = asyncio.ensure_future(in_thread(_start, self, progress))
            try:
                self._started = await asyncio.shield(work)
            except asyncio.CancelledError:
                progress.stop.set()
                work.add_done_callback(lambda done: done.cancelled() or done.exception())
                await asyncio.wait([work], timeout=_CLEANUP_SECONDS)  # it removes its half-made file
                work.cancel()
                raise
        return self._started

    def _body(self, request: Request, provider: Provider) -> Body:
        body = {"max_tokens": MAX_TOKENS, **super()._body(request, provider)}
        if request.tools and request.tool_choice == "required" and not provider.native_tools:
            body["grammar"] = grammar_for(call_schema(request.tools))
        elif request.schema is not None and body.pop("response_format", None):
            body["grammar"] = grammar_for(request.schema)
        return body

    async def _send(self, address: Address, body: Body, assembly: Assembly) -> None:
        messages = await in_thread(defused, body["messages"], address)
        await super()._send(address, {**body, "messages": messages}, assembly)


def require_engine() -> None:
    if find_spec("xllamacpp") is None:
        raise ConfigError(
            "The embedded model needs the xllamacpp package, which has no build for this platform.",
            hint="Set FUNCTIONZ_MODEL, for example to ollama/llama3.2, or set a provider's key.",
            code=ErrorCode.MISSING_MODEL_CONFIG,
        )


def _start(model: EmbeddedModel, progress: Progress) -> Address:
    require_engine()
    name, settings = model.endpoint.model, model.endpoint.settings
    threads = int(min(settings.number("FUNCTIONZ_THREADS", 0), 512))
    context = int(min(settings.number("FUNCTIONZ_CONTEXT", 0), 2**20)) or CONTEXT
    if (download := pending_download(model)) and download.size:
        require_online(settings, f"Downloading {name}")
        download.announce(progress.emit)
    path = obtain_weights(name, settings, progress)
    with _loading, native_call():
        progress.check()
        if (path, threads, context) not in _engines:
            _engines[path, threads, context] = _load(path, threads, context)
        return _engines[path, threads, context].address


def _load(path: Path, threads: int, context: int) -> _Engine:
    import xllamacpp  # type: ignore[import-untyped]

    key = secrets.token_urlsafe(24)
    options = xllamacpp.CommonParams()
    options.model.path = str(path)
    options.n_ctx = context
    options.n_batch = options.n_ubatch = _BATCH
    # One conversation at a time. The others wait in the prompt cache, where every request looks first.
    options.n_parallel = 1
    options.slot_prompt_similarity = 0
    options.cache_ram_mib = _PROMPT_CACHE_MIB
    options.cpuparams.n_threads = options.cpuparams_batch.n_threads = threads or _cores()
    options.default_template_kwargs = {"enable_thinking": "false"}  # on a CPU it would take minutes
    options.api_keys = [key]
    options.ui = options.endpoint_slots = options.warmup = options.fit_params = False
    options.verbosity = -1
    try:
        server = xllamacpp.Server(options)
    except RuntimeError as error:
        raise ModelError(
            f"llama.cpp cannot load {path}: it is damaged, is no GGUF model, or does not fit in memory.",
            hint="Delete it and get it again, lower FUNCTIONZ_CONTEXT, or choose another model.",
        ) from error
    return _Engine(server, Address(f"{server.listening_address}/v1", Key(key, "the embedded server's key")))


def _cores() -> int:
    """The cores that this process can really have. One thread too many stalls all the others."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if count > 4:  # half are likely to be hyperthreads or efficiency cores
        count = min(max(4, count // 2), 16)
    with contextlib.suppress(OSError, ValueError):  # a container's quota
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text("ascii").split())
        count = min(count, max(1, quota // period))
    return count
