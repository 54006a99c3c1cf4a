"""A sink that exports each run as an OpenTelemetry trace, with a span for each of its own.

Names, times, versions, token counts and error codes are sent. Inputs, results and messages stay in the log.
"""

from __future__ import annotations

import hashlib
import secrets
from contextvars import ContextVar
from typing import Any
from urllib.parse import urlsplit

from functionz.core.errors import ConfigError, missing_extra
from functionz.core.events import ERROR, START, Event
from functionz.core.text import printable

try:
    from opentelemetry import trace
    from opentelemetry.context import Context
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor
    from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
except ImportError as error:
    raise missing_extra("otel", "FUNCTIONZ_OTEL_ENDPOINT") from error

_PATIENCE_SECONDS = 3  # what a collector that is down can add to the end of a command
_FACTS = ("op", "record", "version", "outcome", "function", "model_calls", "tokens", "cancelled")
_starting: ContextVar[str] = ContextVar("starting")


class _TraceForEachRun(RandomIdGenerator):
    """A run that another worker goes on with stays in its trace."""

    def generate_trace_id(self) -> int:
        return int.from_bytes(hashlib.sha256(_starting.get().encode()).digest()[:16])

    def generate_span_id(self) -> int:
        return secrets.randbits(64) or 1  # not `random`, which a program may have seeded


class TraceExporter:
    """`endpoint` is a collector's OTLP/HTTP address. Spans are sent in batches, on another thread."""

    def __init__(self, endpoint: str) -> None:
        if not _is_web_address(endpoint):
            raise ConfigError(
                "FUNCTIONZ_OTEL_ENDPOINT is not an http or https address.",
                hint="Give the collector's OTLP/HTTP address, such as http://localhost:4318.",
            )
        traces = endpoint.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
        resource = Resource.create({"service.name": "functionz"}).merge(OTELResourceDetector().detect())
        self._provider = TracerProvider(resource=resource, id_generator=_TraceForEachRun())
        self._provider.add_span_processor(
            BatchSpanProcessor(OTLPSpanExporter(traces, timeout=_PATIENCE_SECONDS))
        )
        self._tracer = self._provider.get_tracer("functionz")
        self._open: dict[tuple[str, str | None], trace.Span] = {}

    def __call__(self, event: Event) -> None:
        moment = int(event.time * 1e9)
        if event.kind == START:
            _starting.set(event.run_id)
            parent = self._open.get((event.run_id, event.parent_path), trace.INVALID_SPAN)
            within = trace.set_span_in_context(parent, Context())
            span = self._tracer.start_span(printable(event.name), within, start_time=moment)
            self._open[event.run_id, event.path] = span
        elif event.is_span and (ended := self._open.pop((event.run_id, event.path), None)):
            ended.set_attributes(_attributes(event))
            if event.kind == ERROR:
                ended.set_status(trace.StatusCode.ERROR)
            ended.end(moment)

    def close(self) -> None:
        """Send what is left. This also happens when the process exits."""
        self._provider.shutdown()


def _is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)


def _attributes(event: Event) -> dict[str, Any]:
    data = event.data
    found = {f"functionz.{name}": data.get(name) for name in _FACTS}
    found |= {"functionz.run_id": event.run_id, "functionz.path": event.path or "/"}
    if event.kind == ERROR:
        found["error.type"] = f"FZ-{data['code']}" if "code" in data else "_OTHER"
    if data.get("op") == "model":
        usage = data.get("usage")
        found |= {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": event.name,
            "gen_ai.usage.input_tokens": getattr(usage, "prompt_tokens", None),
            "gen_ai.usage.output_tokens": getattr(usage, "completion_tokens", None),
        }
    scalars = {name: value for name, value in found.items() if isinstance(value, (str, int))}
    return {name: printable(value) if isinstance(value, str) else value for name, value in scalars.items()}
