"""What terms cost: a logged chain beside the bare client, a wide fan-out, and a long loop.

python -m benchmarks.terms
"""

import json
import multiprocessing
import tempfile
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from socketserver import ThreadingMixIn

import openai

from benchmarks.measure import ms, report, side_by_side
from functionz import Compose, Context, Functionz, Lam, Loop, ModelConfig, Par, Tool

STEPS = 10


class _Instant(BaseHTTPRequestHandler):
    """Answers every chat request at once, in one write."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self) -> None:
        streamed = json.loads(self.rfile.read(int(self.headers["Content-Length"]))).get("stream")
        message = {"role": "assistant", "content": "ok"}
        choice = {"index": 0, "finish_reason": "stop", "delta" if streamed else "message": message}
        usage = {"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 10}
        text = json.dumps({"id": "1", "created": 0, "model": "instant", "choices": [choice], "usage": usage})
        body = (f"data: {text}\n\ndata: [DONE]\n\n" if streamed else text).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class _Server(ThreadingMixIn, HTTPServer):
    daemon_threads = True


def _serve(ports: "multiprocessing.Queue[int]") -> None:
    server = _Server(("127.0.0.1", 0), _Instant)
    ports.put(server.server_port)
    server.serve_forever()


def chain(library: Functionz, url: str) -> None:
    client = openai.OpenAI(base_url=url, api_key="none")

    def bare() -> str:
        text = "hello"
        for step in range(STEPS):
            messages = [{"role": "system", "content": f"Step {step}."}, {"role": "user", "content": text}]
            text = (
                client.chat.completions.create(model="instant", messages=messages).choices[0].message.content
            )
        return text

    term = Compose(*(Lam(f"step{step}", f"Step {step}.") for step in range(STEPS)))
    library.save_term("chain", term)
    contenders = {
        "bare": bare,
        "logged": lambda: term("hello", Context(library)),
        "stored": lambda: library.execute_function("chain", "hello"),
    }
    assert {call() for call in contenders.values()} == {"ok"}
    took = side_by_side(contenders, rounds=60)
    for name, what, target in (("logged", "logged", 1.5), ("stored", "stored, logged and journalled", None)):
        note = f"{ms(took[name])} against {ms(took['bare'])}"
        report(f"{STEPS} Lams, {what} / bare openai", took[name] / took["bare"], at_most=target, note=note)


def fan_out(library: Functionz) -> None:
    term = Par(*[Tool("wait", lambda x: time.sleep(1))] * 50)
    took = side_by_side({"par": lambda: term("", Context(library))}, rounds=3)
    report("Fifty parallel one-second tools, seconds", took["par"], at_most=1.5)


def loop(library: Functionz) -> None:
    def count_to(steps: int) -> None:
        assert Loop(lambda n: n + 1, max_steps=steps)(0, Context(library)) == steps

    took = side_by_side({"short": lambda: count_to(1_000), "long": lambda: count_to(10_000)}, rounds=3)
    note = f"1 is linear; 10,000 logged steps take {ms(took['long'])}"
    report(
        "Time a step in a 10,000-step loop / in a 1,000-step one",
        took["long"] / took["short"] / 10,
        note=note,
    )


def main() -> None:
    # In a process of its own, so that the server shares no lock with what is measured.
    processes = multiprocessing.get_context("spawn")
    ports = processes.Queue()
    server = processes.Process(target=_serve, args=(ports,), daemon=True)
    server.start()
    url = f"http://127.0.0.1:{ports.get()}/v1"
    model = ModelConfig("openai/instant", base_url=url, api_key="none")
    with tempfile.TemporaryDirectory() as home, Functionz(Path(home, "library.db"), model) as library:
        chain(library, url)
        fan_out(library)
        loop(library)
    server.terminate()


if __name__ == "__main__":
    main()
