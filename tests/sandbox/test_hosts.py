"""What a `host:` grant opens. Every server is the test's own, on loopback; another port is another host."""

import datetime
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from functionz.core import limits
from functionz.core.context import Context
from functionz.core.errors import FunctionError, SandboxViolation

CLIENTS = """
    import asyncio, ssl, urllib.request

    def fetch(client, url, trusted):
        context = ssl.create_default_context(cafile=trusted) if url.startswith("https") else None
        if client == "urllib":
            return urllib.request.urlopen(url, context=context).read().decode()
        if client == "requests":
            import requests
            return requests.get(url, verify=trusted or True, timeout=20).text
        import httpx
        options = {"verify": context or False, "follow_redirects": True, "timeout": 20}
        if client == "httpx":
            return httpx.get(url, **options).text

        async def later():
            async with httpx.AsyncClient(**options) as session:
                return (await session.get(url)).text

        return asyncio.run(later())

    def f(clients, urls, trusted=None):
        return [fetch(client, url, trusted) for client in clients for url in urls]
"""
LIBRARIES = ["urllib", "requests", "httpx", "async httpx"]
EACH = [LIBRARIES[0], *(pytest.param(name, marks=pytest.mark.slow) for name in LIBRARIES[1:])]
SOCKET = "import socket\ndef f(port):\n    "


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.path)
        _, _, onward = self.path.partition("/go?")
        self.send_response(302 if onward else 200)
        self.send_header("location", onward)
        self.send_header("content-length", "5")
        self.end_headers()
        self.wfile.write(b"hello")

    def log_message(self, *_):
        pass


@contextmanager
def serving(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.seen, server.origin = [], f"{'localhost' if tls else '127.0.0.1'}:{server.server_port}"
        server.url, server.grant = f"http{'s' if tls else ''}://{server.origin}", f"host:{server.origin}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def site():
    with serving() as server:
        yield server


@pytest.fixture
def other():
    with serving() as server:
        yield server


@pytest.fixture
def secure():
    """A server for `localhost`, whose certificate is in `trusted.pem`."""
    key, now, pem = (
        ec.generate_private_key(ec.SECP256R1()),
        datetime.datetime.now(),
        serialization.Encoding.PEM,
    )
    name, days = x509.Name.from_rfc4514_string("CN=localhost"), datetime.timedelta(2)
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - days, now + days)
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    Path("trusted.pem").write_bytes(draft.sign(key, hashes.SHA256()).public_bytes(pem))
    plain = serialization.NoEncryption()
    Path("key.pem").write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("trusted.pem", "key.pem")
    with serving(tls) as server:
        yield server


def connections(trace):
    return [event["input"] for event in trace if event.get("op") == "connect" and event.kind != "start"]


@pytest.mark.parametrize("client", EACH)
def test_a_library_reaches_granted_hosts_plainly_by_tls_and_through_redirects(either, site, secure, client):
    urls = [site.url, f"{secure.url}/go?{site.url}/end"]
    grants = [site.grant, secure.grant, "read:trusted.pem"]
    assert either.run(CLIENTS, [client], urls, "trusted.pem", grants=grants) == ["hello"] * 2
    assert site.seen == ["/", "/end"]
    assert connections(either.ctx.trace) == [site.origin, secure.origin, site.origin]


@pytest.mark.parametrize("client", EACH)
def test_a_redirect_to_another_host_is_refused_with_its_grant(either, site, other, client):
    with pytest.raises(SandboxViolation, match=f"functionz grant f {other.grant}") as caught:
        either.run(CLIENTS, [client], [f"{site.url}/go?{other.url}"], grants=site.grant)
    assert (caught.value.context["grant"], len(site.seen), other.seen) == (other.grant, 1, [])
    assert [event["grant"] for event in either.ctx.trace if event.kind == "gate"] == [other.grant]


def test_a_certificate_is_verified(box, secure):
    with pytest.raises(FunctionError, match="CERTIFICATE_VERIFY_FAILED"):
        box.run(CLIENTS, ["urllib"], [secure.url], grants=secure.grant)


def test_a_grant_is_for_a_name_and_not_for_its_address(box, site):
    port = site.server_port
    with pytest.raises(SandboxViolation, match=f"host:localhost:{port}"):
        box.run(f"{SOCKET}socket.create_connection(('LocalHost', port))", port, grants="host:127.0.0.1")
    with pytest.raises(FunctionError, match="not a host's name"):
        box.run(f"{SOCKET}socket.create_connection(('127.0.0.1:1', port))", port, grants="host:127.0.0.1")


@pytest.mark.parametrize("answer", [True, False])
def test_the_user_is_asked_once_for_a_host(fz, site, answer):
    source = f"{SOCKET}return [socket.socket().connect_ex(('127.0.0.1', port)) == 0 for _ in 'abc']"
    fz.add_function("f", code=source)
    asked = []
    ctx = Context(fz, confirm=lambda call, decision: asked.append(decision.details["grant"]) or answer)
    assert fz.host.resolve("f")(site.server_port, ctx) == [answer] * 3
    assert (asked, len(connections(ctx.trace))) == ([site.grant], 3)


def test_a_granted_host_that_is_down_is_an_ordinary_error(either):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port, source = unused.getsockname()[1], f"{SOCKET}socket.create_connection(('127.0.0.1', port))"
        with pytest.raises(FunctionError, match="ConnectionRefusedError"):
            either.run(source, port, grants="host:127.0.0.1")


@pytest.mark.parametrize(
    "attempt",
    [
        "socket.create_server(('127.0.0.1', 0))",
        "socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('127.0.0.1', port))",
        "socket.SocketType().connect(('127.0.0.1', port))",
    ],
)
def test_a_grant_gives_no_socket_of_its_own(either, site, attempt):
    with pytest.raises(SandboxViolation) as caught:
        either.run(SOCKET + attempt, site.server_port, grants="host:127.0.0.1")
    assert caught.value.context["policy"] == "permissive"


def test_what_was_sent_last_arrives_and_the_connection_ends_with_the_call(either):
    source = f"{SOCKET}f.kept = socket.create_connection(('127.0.0.1', port)); f.kept.sendall(bytes(2**23))"
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:

        def count():
            with server.accept()[0] as connection, connection.makefile("rb") as stream:
                return len(stream.read())

        server.settimeout(30)
        received = pool.submit(count)
        either.run(source, server.getsockname()[1], grants="host:127.0.0.1")
        assert received.result() == 2**23


def test_only_open_connections_count_towards_the_limit(box, monkeypatch):
    monkeypatch.setattr(limits, "CONNECTIONS", 4)
    connect = "socket.create_connection(('127.0.0.1', port))"
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        box.run(f"{SOCKET}for _ in range(12): {connect}.close()", port, grants="host:127.0.0.1")
        with pytest.raises(FunctionError, match="4 connections are open"):
            box.run(f"{SOCKET}[{connect} for _ in range(5)]", port, grants="host:127.0.0.1")
