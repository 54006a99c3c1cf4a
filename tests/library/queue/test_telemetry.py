"""Export goes only to a collector that the test started on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from functionz import ConfigError, Functionz, Lam, ModelError, Ref, Reply, ScriptedModel, Usage

messages = pytest.importorskip("opentelemetry.proto.collector.trace.v1.trace_service_pb2")


@pytest.fixture
def collector():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.status)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.status = [], 200
        server.settings = {"FUNCTIONZ_OTEL_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def spans(collector):
    batches = [messages.ExportTraceServiceRequest.FromString(body) for _, body in collector.received]
    return [span for batch in batches for span in batch.resource_spans[0].scope_spans[0].spans]


def facts(span):
    return {item.key: getattr(item.value, item.value.WhichOneof("value")) for item in span.attributes}


def test_a_run_is_one_trace_even_when_resumed_and_its_text_stays_at_home(collector):
    model = ScriptedModel(ModelError("private trouble"), Reply("private reply", usage=Usage(7, 3)))
    with Functionz(model=model, settings=collector.settings) as fz:
        fz.add_function("shout", code="def shout(x): return x.upper()")
        fz.save_term("agent", Ref("shout") >> Lam("think", "private prompt"))
        with pytest.raises(ModelError):
            fz.agent("private input")
        fz.resume(run_id := fz.host.runs.recent(1)[0].id)
    sent = [span for span in spans(collector) if facts(span)["functionz.run_id"] == run_id]
    assert len({span.trace_id for span in sent}) == 1
    roots = [span for span in sent if not span.parent_span_id]
    assert [(span.name, facts(span).get("error.type")) for span in roots] == [
        ("agent", "FZ-4001"),
        ("agent", None),
    ]
    assert {span.parent_span_id for span in sent} - {b""} <= {span.span_id for span in sent}
    assert [facts(span).get("gen_ai.usage.input_tokens") for span in sent if span.name == model.name] == [
        None,
        7,
    ]
    assert all(path == "/v1/traces" and b"private" not in body.lower() for path, body in collector.received)


def test_a_collector_that_refuses_costs_no_result(collector):
    collector.status = 400
    with Functionz(settings=collector.settings) as fz:
        fz.add_function("shout", code="def shout(x): return x.upper()")
        assert fz.shout("works") == "WORKS"
    assert collector.received


def test_an_endpoint_that_is_no_address_is_explained():
    with pytest.raises(ConfigError, match="http or https"):
        Functionz(settings={"FUNCTIONZ_OTEL_ENDPOINT": "yes"})
