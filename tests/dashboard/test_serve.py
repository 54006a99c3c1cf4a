import json
import signal
import socket
import subprocess
import sys
from http.cookiejar import CookieJar
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from tests.services import needs_posix


@needs_posix("SIGTERM")
def test_serve_prints_a_link_that_signs_in_and_leaves_no_run_running_when_stopped(fz, python):
    fz.add_function("wait", code="import time\ndef wait():\n    time.sleep(25)\n")
    command = [sys.executable, "-m", "functionz", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = server.stdout.readline().strip()
            address, _, token = link.partition("/dashboard?token=")
            assert address.startswith("http://127.0.0.1:")
            browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
            with browser.open(link) as page:
                assert (page.url, b">wait<" in page.read()) == (f"{address}/dashboard", True)
            start = Request(
                f"{address}/api/runs", b'{"function": "wait"}', {"Authorization": f"Bearer {token}"}
            )
            with browser.open(start) as started:
                run_id = json.load(started)["run_id"]
            server.send_signal(signal.SIGTERM)
            assert server.wait(60) == 0
        finally:
            server.kill()
    assert fz.host.runs.get(run_id).status == "cancelled"


def test_a_port_that_is_taken_is_explained(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("serve", "--port", taken.getsockname()[1])
    assert done.code == 1 and "--port" in done.err
