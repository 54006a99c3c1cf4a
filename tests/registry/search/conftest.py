import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from functionz.core.records import BodyKind, Definition, Draft, Origin, Provenance
from functionz.core.settings import Settings
from functionz.registry.search.index import SearchIndex
from functionz.storage.changes import changing
from functionz.storage.database import Database
from tests.registry.search import tiny


class Shelf:
    """A library without the built-ins, so that a test sees only what it stored."""

    def __init__(self, database):
        self.database = database
        self.events = []

    def add(self, name, description="", *, parameters=None, builtin=False, request="", **more):
        provenance = Provenance(Origin.BUILTIN if builtin else Origin.USER, request=request)
        definition = Definition(BodyKind.CODE, "", {"type": "object", "properties": parameters or {}})
        draft = Draft(name, definition, description, provenance=provenance, **more)
        with changing(self.database) as change:
            change.save(draft, change.current(draft.ref))

    def archive(self, ref, archived=True):
        with changing(self.database) as change:
            change.mark(ref, archived=archived)

    def index(self, **settings):
        named = {f"FUNCTIONZ_{name.upper()}": str(value) for name, value in settings.items()}
        return SearchIndex(self.database, Settings(named))

    def find(self, index, query, k=5, **options):
        return [hit.ref for hit in index.search(query, k, emit=self.emit, **options)]

    def emit(self, kind, **data):
        self.events.append({"kind": kind, **data})

    @property
    def notices(self):
        return [event["message"] for event in self.events if event["kind"] == "notice"]


@pytest.fixture
def shelf(new_database):
    database = Database(new_database(holding="tables"))
    yield Shelf(database)
    database.close()


@pytest.fixture
def stocked(shelf):
    shelf.add("rent", "hire an automobile")
    shelf.add("forecast", "tomorrow's weather")
    shelf.add("bill", "send an invoice")
    return shelf


@pytest.fixture
def embedder(tmp_path):
    return tiny.write_embedder(tmp_path / "embedder")


@pytest.fixture
def serve():
    """Starts a loopback server from a function of the request that gives (status, headers, body)."""
    servers = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                status, headers, body = answer(self)
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                usual = {"Content-Type": "application/json", "Content-Length": len(body)}
                for name, value in (usual | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else body)

            do_GET = do_HEAD = do_POST = respond

            def log_message(self, *_):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
