import gzip
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from functionz.core import limits
from functionz.core.errors import Denied, InputError, PeerError, TimedOut, TooLarge


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, query = urlsplit(self.path).path, dict(parse_qsl(urlsplit(self.path).query))
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        seen = {"method": self.command, "query": query, "body": body, "key": self.headers["x-api-key"]}
        self.server.seen.append(seen)
        if path == "/go":
            self.reply(int(query.get("status", 302)), b"", location=query.get("to", "/go"))
        elif path == "/latin":
            self.reply(200, "né".encode("latin-1"), content_type="text/plain; charset=latin-1")
        elif path == "/packed":
            self.reply(200, gzip.compress(b"x" * int(query["size"])), content_encoding="gzip")
        elif path == "/slow":
            self.server.finished.wait()
        elif path == "/missing":
            self.reply(404, b"no such page")
        else:
            self.reply(200, json.dumps(seen).encode(), content_type="application/json")

    do_POST = do_GET

    def reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in {**headers, "content_length": len(body)}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.finished = [], threading.Event()
        server.grant = f"host:127.0.0.1:{server.server_port}"
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


site, other = pytest.fixture(serve, name="site"), pytest.fixture(serve, name="other")


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def test_a_reply_comes_as_its_value(holding, site):
    call = holding(site.grant)
    assert call("http_get", f"{site.url}/?a=1", {"q": "x&y=é"})["query"] == {"a": "1", "q": "x&y=é"}
    assert call("http_get", f"{site.url}/latin") == "né"
    assert call("http_get", f"{site.url}/packed?size=3") == "xxx"
    reply = call("http_request", site.url, "POST", json={"n": 1})
    assert (reply["status"], json.loads(reply["body"]["body"])) == (200, {"n": 1})
    assert call("http_request", site.url, "POST", data={"a": "b c"})["body"]["body"] == "a=b+c"


def test_an_error_status_fails_a_get_but_not_a_request(fz, site):
    assert fz.execute_function("http_request", f"{site.url}/missing")["status"] == 404
    with pytest.raises(PeerError, match="404: no such page"):
        fz.execute_function("http_get", f"{site.url}/missing")


def test_stored_code_reaches_only_its_granted_host(fz, site, other):
    fz.add_function("fetch", code="def fetch(url):\n    return http_get(url)['method']", grants=site.grant)
    assert fz.execute_function("fetch", site.url) == "GET"
    for url in (other.url, f"{site.url}/go?to={other.url}"):
        with pytest.raises(Denied, match=f"functionz grant fetch {other.grant}"):
            fz.execute_function("fetch", url)
    assert other.seen == []


def test_credentials_follow_a_redirect_only_within_a_site(holding, site, other):
    call, headers = holding(site.grant, other.grant), {"X-Api-Key": "made-up"}
    assert call("http_get", f"{site.url}/go?to=/", headers=headers)["key"] == "made-up"
    assert call("http_get", f"{site.url}/go?to={other.url}", headers=headers)["key"] is None


@pytest.mark.parametrize(("status", "method", "body"), [(303, "GET", ""), (307, "POST", "hi")])
def test_a_redirect_keeps_or_drops_the_body_as_its_status_says(fz, site, status, method, body):
    seen = fz.execute_function("http_request", f"{site.url}/go?to=/&status={status}", "POST", data="hi")[
        "body"
    ]
    assert (seen["method"], seen["body"]) == (method, body)


def test_redirects_time_and_size_are_bounded(fz, site):
    with pytest.raises(PeerError, match="redirected more than"):
        fz.execute_function("http_get", f"{site.url}/go")
    with pytest.raises(TimedOut):
        fz.execute_function("http_request", f"{site.url}/slow", timeout=0.2)
    with pytest.raises(TooLarge):
        fz.execute_function("http_get", f"{site.url}/packed?size={limits.TEXT_FILE_BYTES + 1}")


def test_only_http_is_spoken(fz, site, tmp_path):
    page = (tmp_path / "page.txt").as_uri()
    for url in (page, f"{site.url}/go?to={page}", "no-scheme"):
        with pytest.raises(InputError, match="not an http"):
            fz.execute_function("http_get", url)


@pytest.mark.parametrize("headers", [{"Host": "elsewhere"}, {"X-Note": "a\r\nX-More: b"}])
def test_a_header_cannot_reshape_the_request(fz, site, headers):
    with pytest.raises(InputError, match="cannot be sent"):
        fz.execute_function("http_get", site.url, headers=headers)
    assert site.seen == []
