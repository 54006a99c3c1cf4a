import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from functionz.routines import notifying

pytestmark = pytest.mark.slow  # Apprise takes seconds to load

TOKEN = "s3cr3t-t0ken"


@pytest.fixture
def hook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.heard += [(self.path, body)] * (server.status == 200)
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.status, server.url = [], 200, f"json://127.0.0.1:{server.server_port}/{TOKEN}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_results_and_failures_are_told_and_the_url_stays_secret(
    fz, cli, routine, inbox, sums, tick, hook, stored_bytes, monkeypatch, caplog
):
    sums("--notify", hook.url)
    (inbox / "jan.csv").write_text("n\n1")
    (inbox / "bad.csv").write_text("n\n7")
    tick()
    told = {body["title"]: body for path, body in hook.heard if path == f"/{TOKEN}"}
    assert "out/jan.csv" in told["sums: jan.csv done"]["message"] and len(hook.heard) == 2
    assert "ValueError" in told["sums: bad.csv failed"]["message"]

    monkeypatch.setattr(notifying, "_RETRY_SECONDS", 0)
    hook.status = 500
    (inbox / "feb.csv").write_text("n\n2")
    assert tick() == {"feb.csv": "done"} and "was not sent" in caplog.text
    hook.status = 200
    assert (tick(), tick(), len(hook.heard)) == ({}, {}, 3)

    said = [cli("routine", "show", "sums", *flags) for flags in ([], ["--json"])]
    assert TOKEN not in f"{said}{caplog.text}{stored_bytes()}"
    fz.add_key("alerts", hook.url)
    sums("--notify", "alerts", "--notify-on", "failed", "--replace")
    (inbox / "mar.csv").write_text("n\n3")
    assert (tick(), len(hook.heard)) == ({"mar.csv": "done"}, 3)
    routine("remove", "sums")
    assert fz.host.vault.names() == ["alerts"]


def test_a_url_that_cannot_work_is_refused_without_being_repeated(fz, cli, inbox, hook, monkeypatch, caplog):
    def refusal(url):
        return cli("routine", "add", "r", "total", "--watch", inbox, "--notify", url).err

    said = refusal(f"nosuch://{TOKEN}") + refusal(TOKEN)
    assert "Apprise understands" in said and "stored secret" in said and TOKEN not in said + caplog.text
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert "functionz[notify]" in refusal(hook.url) and fz.host.vault.names() == []
