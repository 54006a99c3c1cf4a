"""Downloads, by the hub's own client, from a hub on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.model.checkpoint import shard, write_checkpoint

# The hub's client reads its settings as it is imported, so it runs in a process of its own.
OBTAIN = """
import sys
from functionz.core.errors import FunctionzError
from functionz.model.hub import Progress
from functionz.model.weights import Settings, obtain_weights

def emit(kind, task, **data):
    print(task)
    if action == "cancel":
        progress.stop.set()

for step in sys.argv[1:]:
    action, name = step.split()
    try:
        print(obtain_weights(name, Settings(), progress := Progress(emit)).name)
    except FunctionzError as error:
        print(error.message)
    print("---")
"""


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Serves the repository `us/NAME` from the folder NAME."""
    root = tmp_path / "hub"

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *args):
            pass

        def do_GET(self):
            name, _, file = self.path.partition("?")[0].partition("/us/")[2].partition("/resolve/main/")
            found, data = bool(name) and (root / name).is_dir(), b""
            if found and file:
                data = (root / name / file).read_bytes()
            elif found:
                files = [{"rfilename": path.name} for path in (root / name).iterdir()]
                data = json.dumps({"id": f"us/{name}", "siblings": files}).encode()
            self.send_response(200 if found else 404)
            headers = {"ETag": hashlib.sha256(data).hexdigest(), "X-Repo-Commit": "a" * 40}
            for header in {
                "Content-Length": len(data),
                **(headers if found else {"X-Error-Code": "RepoNotFound"}),
            }.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data if self.command == "GET" else b"")

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "hf"),
            "HF_HUB_CACHE": str(tmp_path / "hf"),
            "HF_HUB_OFFLINE": "0",
            "no_proxy": "127.0.0.1",
            "FUNCTIONZ_OFFLINE": "0",
        }.items():
            monkeypatch.setenv(name, value)
        yield root
        server.shutdown()


def test_what_the_hub_holds_becomes_a_file_or_a_reason(hub, python, home, tmp_path):
    write_checkpoint(hub / "llama")
    write_checkpoint(hub / "other", model_type="gpt2")
    (hub / "ready").mkdir()
    for precision in ("Q4_0", "Q8_0"):
        (hub / "ready" / f"m-{precision}.gguf").write_text(precision)
    names = ["llama", "llama", "ready", "ready/m-Q4_0.gguf", "other", "absent"]
    done = python("-c", OBTAIN, "cancel us/llama", *(f"get us/{name}" for name in names))
    cancelled, first, again, _, _, other, absent, _ = done.out.split("---\n")
    assert done.err == ""
    assert "cancelled" in cancelled and "Downloading llama" in cancelled and "Converting" not in cancelled
    assert "Converting llama" in first and again == "us--llama.q8_0.gguf\n"
    assert "gpt2" in other and not any((tmp_path / "hf").glob("*other/snapshots/*/model.safetensors"))
    assert "has no model us/absent" in absent
    made = {
        path.name: path.read_bytes()[:4]
        for path in (home / "cache/models").iterdir()
        if path.suffix != ".lock"
    }
    assert made == {
        "us--llama.q8_0.gguf": b"GGUF",
        "us--ready.q8_0.gguf": b"Q8_0",
        "us--ready--m-Q4_0.gguf": b"Q4_0",
    }


def test_downloaded_shards_are_converted_with_the_hub_out_of_reach(hub, python, monkeypatch, tmp_path):
    for name in ("whole", "half"):
        write_checkpoint(hub / name)
        shard(hub / name)
    python("-c", OBTAIN, "get us/whole", "get us/half")
    next((tmp_path / "hf").glob("*half/snapshots/*/model-2.safetensors")).unlink()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("FUNCTIONZ_PRECISION", "f16")
    whole, half, _ = python("-c", OBTAIN, "get us/whole", "get us/half").out.split("---\n")
    assert whole.endswith("us--whole.f16.gguf\n") and half.startswith("Cannot download us/half")
