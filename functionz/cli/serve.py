"""`functionz serve`."""

import logging
import signal
from typing import Annotated
from urllib.parse import quote

import typer

from functionz.cli import console
from functionz.core.errors import ConfigError

_THREADS = 48  # each waits on a sandbox or a model far longer than it computes
_CONNECTIONS = 500
_EVERYWHERE = ("0.0.0.0", "::")


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8080,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    as_json: console.AsJson = False,
) -> None:
    """Serve the dashboard and the REST API, and print a link that signs you in.

    functionz serve

    functionz serve --port 9000
    """
    import socket
    import sys

    from waitress.server import create_server

    from functionz.dashboard.app import create_app
    from functionz.dashboard.guards.access import UPLOAD_BYTES, kept_token
    from functionz.dashboard.site import EXTENSION
    from functionz.routines.ticking import ticking
    from functionz.sandbox.runner import warm_up

    library = console.library()
    settings = library.host.settings
    token = settings.get("FUNCTIONZ_TOKEN") or kept_token(settings)
    name = "localhost" if host in _EVERYWHERE else f"[{host}]" if ":" in host else host
    app = create_app(library=library, token=token, hosts=[name])
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, UnicodeError) as error:
        raise ConfigError(
            f"Cannot listen on {host}, port {port}: {error}.", hint="Choose another with --port or --host."
        ) from error
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        app,
        sockets=[listener],
        threads=_THREADS,
        connection_limit=_CONNECTIONS,
        max_request_body_size=UPLOAD_BYTES,
        asyncore_use_poll=True,
        ident="functionz",
    )
    warm_up(settings)
    address = f"http://{name}:{listener.getsockname()[1]}"
    link = f"{address}/dashboard?token={quote(token, safe='')}"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        console.say(f"Serving {library.host.database.location}. Ctrl-C stops it. This link signs you in:")
        console.outcome({"url": link, "api": f"{address}/api", "token": token}, link, as_json)
        sys.stdout.flush()
        console.say(
            "REST callers share one memory of each agent, unless each sends its own X-Conversation: ID. "
            "For a caller who should only run things: functionz token add NAME --run RECORD"
        )
        if name not in ("127.0.0.1", "[::1]") and host != "localhost":
            console.say(
                "This is plain HTTP beyond loopback: put TLS in front, and its name in FUNCTIONZ_HOSTS."
            )
        with ticking(library, console.say, works=True):
            server.run()
    finally:
        app.extensions[EXTENSION].launcher.stop()
        library.close()
