"""A real server of the OpenAI chat protocol on loopback, which says what it is told to.

with ModelServer("Paris", ToolCall("add", {"a": 1}), Status(429)) as server:
    Functionz(model=server.config())      # or, for a child process: env=server.environment()
    server.requests[0]["messages"]
"""

import json
import re
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from functionz.core.messages import ModelConfig, Reply, ToolCall, Usage


@dataclass
class Status:
    """A plain HTTP answer. Text is sent as an error's message, a dict as JSON, and bytes as they are."""

    code: int
    body: str | dict | bytes = "It failed."
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    """Exactly these events: a dict is a chunk, bytes go as they are, and a function is called in between."""

    events: list
    end: str = "done"
    """Or "quiet", which leaves out `[DONE]`, or "cut", which drops the connection."""


def chunk(finish_reason=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {"object": "chat.completion.chunk", "choices": [choice]}


class ModelServer(ThreadingHTTPServer):
    """Gives `replies` in order, then `default`, streamed if the request asks for that.

    A reply is text, a dict (sent as JSON text), a `ToolCall` or a list of them, a `Reply`, a `Status`, a
    `Stream`, or a function of the request's body that gives one of those.
    """

    request_queue_size = 128

    routes = ("/v1/chat/completions",)

    def __init__(self, *replies, default=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = deque(replies)
        self.default = Status(400, "The test's script has run out.") if default is None else default
        self.requests, self.headers, self.paths, self.peers = [], [], [], set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def add(self, *replies):
        self.replies.extend(replies)
        return self

    def config(self, name="openai/test", **more):
        return ModelConfig(name, **{"base_url": self.url, "api_key": "test-key", **more})

    def environment(self):
        return {
            "FUNCTIONZ_MODEL": "openai/test",
            "FUNCTIONZ_BASE_URL": self.url,
            "OPENAI_API_KEY": "test-key",
        }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def log_message(self, *args):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def finish(self):
        with suppress(ConnectionError):
            super().finish()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        server.paths.append(self.path)
        if self.path.partition("?")[0] not in server.routes:
            return self._plain(Status(404, "Not found."))
        server.requests.append(body)
        server.headers.append(self.headers)
        server.peers.add(self.client_address)
        try:
            reply = server.replies.popleft()
        except IndexError:
            reply = server.default
        reply = reply(body) if callable(reply) else reply
        if not isinstance(reply, Status | Stream):
            reply = _on_the_wire(reply, body, len(server.requests))
        return self._plain(reply) if isinstance(reply, Status) else self._stream(reply)

    def _begin(self, code, headers):
        self.send_response_only(code)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _plain(self, status):
        body = {"error": {"message": status.body}} if isinstance(status.body, str) else status.body
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self._begin(
            status.code, {"Content-Type": "application/json", "Content-Length": len(data), **status.headers}
        )
        self.wfile.write(data)

    def _stream(self, stream):
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for event in [*stream.events, *([b"data: [DONE]\n\n"] if stream.end == "done" else [])]:
            if callable(event):
                self.wfile.flush()
                event()
            else:
                data = event if isinstance(event, bytes) else f"data: {json.dumps(event)}\n\n".encode()
                self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
        if stream.end == "cut":
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")


def _on_the_wire(reply, body, number):
    if isinstance(reply, str | dict):
        reply = Reply(reply if isinstance(reply, str) else json.dumps(reply))
    elif not isinstance(reply, Reply):
        reply = Reply(
            tool_calls=[reply] if isinstance(reply, ToolCall) else reply, finish_reason="tool_calls"
        )
    calls = [
        {
            "index": index,
            "id": call.id or f"call_{number}_{index}",
            "type": "function",
            "function": {"name": call.name, "arguments": call.malformed or json.dumps(call.arguments)},
        }
        for index, call in enumerate(reply.tool_calls)
    ]
    usage = (reply.usage if reply.usage.total_tokens else Usage(10, 5)).to_dict()
    reasoning = {"reasoning_content": reply.reasoning} if reply.reasoning else {}
    if not body.get("stream"):
        message = {"role": "assistant", "content": reply.text, "tool_calls": calls or None, **reasoning}
        choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
        return Status(200, {"object": "chat.completion", "choices": [choice], "usage": usage})
    words = [chunk(content=word) for word in re.findall(r"\s*\S+|\s+", reply.text)]
    last = {**chunk(reply.finish_reason), "usage": usage}
    return Stream(
        [chunk(role="assistant", **reasoning), *words, *(chunk(tool_calls=[call]) for call in calls), last]
    )
