"""What is said before the embedded model is downloaded, and how the download reports."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub.utils._xet_progress_reporting import XetDownloadProgressReporter

import functionz
from functionz.cli import console
from functionz.core.settings import Settings
from functionz.model import embedded, hub
from functionz.model.choice import Models
from functionz.model.first_download import _log_once, pending_download
from tests.services import needs_posix


@pytest.fixture(autouse=True)
def nothing_downloaded(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    _log_once.cache_clear()


@pytest.fixture
def ollama(monkeypatch):
    """Lists whatever is put in `listing`."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *args):
            pass

        def do_GET(self):
            self.send_response(200 if self.path == "/v1/models" else 404)
            self.end_headers()
            self.wfile.write(server.listing.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def pending(wanted=None, **settings):
    return pending_download(Models(Settings(settings)).get(wanted))


def test_only_an_embedded_model_that_is_not_on_disk_needs_a_download(home, tmp_path):
    assert "6.2 GB" in pending().summary and "OPENAI_API_KEY" in pending().message
    assert pending("local/us/other").size is None  # the hub may not be asked
    (tmp_path / "own.gguf").touch()
    assert pending("local/own.gguf") is pending(OPENAI_API_KEY="k") is None
    assert pending(functionz.ScriptedModel()) is None
    (home / "cache/models").mkdir(parents=True)
    (home / "cache/models/HuggingFaceTB--SmolLM3-3B.q8_0.gguf").touch()
    assert pending() is None


def test_a_running_ollama_and_a_key_that_is_set_are_offered_by_name(ollama):
    ollama.listing = json.dumps({"data": [{"id": "nomic-embed-text:latest"}, {"id": "qwen3:8b"}]})
    assert pending("local", DEEPSEEK_API_KEY="k").alternatives == (
        "Ollama is running: set FUNCTIONZ_MODEL=ollama/qwen3:8b.",
        "You have a key for deepseek: set FUNCTIONZ_MODEL=deepseek.",
    )


@pytest.mark.parametrize("listing", ['{"data": null}', "<html>", '{"data": [{"id": 1}]}', "[]"])
def test_a_server_with_no_model_to_offer_is_not_recommended(ollama, listing):
    ollama.listing = listing
    assert "is running" not in pending().message


@pytest.fixture
def downloads(monkeypatch):
    """The names that would have been fetched."""

    def obtain(name, *_):
        begun.append(name)
        raise functionz.ModelError("The download began.")

    begun = []
    monkeypatch.setenv("FUNCTIONZ_OFFLINE", "0")
    monkeypatch.setattr(embedded, "obtain_weights", obtain)
    return begun


def test_a_program_is_told_in_its_log_and_its_trace_and_goes_on(downloads, caplog):
    ctx = functionz.Context()
    with pytest.raises(functionz.ModelError, match="began"):
        functionz.Lam("greet", "Say hello.")("Hi", ctx)
    (notice,) = (event for event in ctx.trace if event.kind == "notice")
    assert caplog.messages == [notice["message"]] and notice["download"] == pending().size


@needs_posix("a pseudo-terminal")
@pytest.mark.parametrize(("typed", "begins"), [("n\n", False), ("\n", True), ("y\n", True), ("", True)])
def test_at_a_terminal_the_user_may_decline(cli, downloads, monkeypatch, typed, begins):
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed.encode())
    monkeypatch.setattr(console, "interactive", lambda: True)
    monkeypatch.setattr(console, "_PATIENCE", 60 if typed else 0)
    with open(terminal) as stdin, open(keyboard):  # noqa: PTH123
        monkeypatch.setattr(sys, "stdin", stdin)
        done = cli("ask", "Convert 37.5 degrees Celsius to Fahrenheit", "--model", "local")
    assert done.err.count("Download it?") == 1
    assert (bool(downloads), "was not downloaded" not in done.err) == (begins, begins)


def test_progress_over_several_files_never_runs_backwards_with_xet(monkeypatch):
    def download(repository, file, token, tqdm_class):
        options = {"reconstruction_desc": file, "total": 100, "log_level": 30, "tqdm_class": tqdm_class}
        with XetDownloadProgressReporter(**options) as reporter:
            for received, written in ((40, 0), (60, 10), (90, 20), (130, 70), (130, 100)):
                report = SimpleNamespace(
                    total_bytes=100,
                    total_bytes_completed=written,
                    total_transfer_bytes_completed=received,
                    total_bytes_completion_rate=None,
                    total_transfer_bytes_completion_rate=None,
                )
                reporter.update_progress(report)
        return file

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda *_, **__: SimpleNamespace(size=100))
    monkeypatch.setattr(hub, "_SECONDS_BETWEEN_REPORTS", -1)
    told = []
    progress = hub.Progress(lambda kind, **data: told.append((data["done"], data["total"])))
    transfer = hub.Transfer("us/model", ["a", "b"], None)
    transfer.fetch("a", progress)
    transfer.fetch("b", progress)
    assert told == sorted(told)
    assert sorted(set(told)) == [(done, 200) for done in (40, 60, 90, 100, 140, 160, 190, 200)]
