"""Starting the processes that these tests talk to. All of them listen on loopback."""

import os
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from functionz import MCPServer

HERE = Path(__file__).parent
ROOT = str(HERE.parent.parent)


def odd(fault="none", **options):
    return MCPServer(
        command=[sys.executable, "-S", HERE / "odd_server.py", fault], name="odd", cwd=Path.cwd(), **options
    )


@contextmanager
def listening(*arguments, **variables):
    """Runs Python with `arguments`, and gives the URL that it prints."""
    environment = {**os.environ, "PYTHONPATH": ROOT, **variables}
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stderr=subprocess.PIPE, text=True, env=environment
    )
    try:
        line = process.stderr.readline()
        assert "http://" in line, line + process.stderr.read()
        threading.Thread(target=process.stderr.read, daemon=True).start()
        yield re.search(r"http://\S+", line)[0]
    finally:
        process.kill()
        process.wait()


@contextmanager
def unanswered(*, accepting):
    """The URL of a port of our own, which refuses connections or else accepts them and says nothing."""
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        if accepting:
            taken.listen()
        yield f"http://127.0.0.1:{taken.getsockname()[1]}"


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)
