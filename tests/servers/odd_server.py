"""An MCP server from before the SDKs, with one fault: `python odd_server.py FAULT [PORT]`.

It starts in milliseconds. On HTTP it answers in SSE, checks `Accept`, and keeps a session.
"""

import json
import os
import sys
import time
from pathlib import Path

fault = sys.argv[1]
NEWEST = "2026-07-28"
NAMES = ["echo", "process_id", "quit", "picture"]
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}


def result_of(method, params):
    if method == "initialize":
        about = {"name": "odd", "version": "1"}
        return {"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "server/discover":
        return {"supportedVersions": [NEWEST], "capabilities": {"tools": {}}}
    if method == "tools/list":
        tools = [{"name": name, "description": f"The {name} tool.", "inputSchema": SCHEMA} for name in NAMES]
        if fault == "stuck":
            return {"tools": tools, "nextCursor": "same"}
        at = int(params.get("cursor", 0))
        more = fault == "endless" or at + 1 < len(NAMES)
        return {"tools": [tools[at % len(NAMES)]], **({"nextCursor": str(at + 1)} if more else {})}
    if params["arguments"].get("text") == "freeze":
        time.sleep(60)
    if fault == "misshapen":
        return {"content": "not a list"}
    if params["name"] == "quit" or (fault == "once" and not Path("crashed").exists()):
        Path("crashed").touch()
        sys.exit("out of cheese")
    if params["name"] == "picture":
        given = params["arguments"]
        image = {"type": "image", "data": given.get("text", "AA=="), "mimeType": "image/png"}
        structured = {"structuredContent": {"dots": given["dots"]}} if "dots" in given else {}
        return {"content": [{"type": "text", "text": "a dot"}, image], **structured}
    text = str(os.getpid()) if params["name"] == "process_id" else params["arguments"].get("text", "")
    return {"content": [{"type": "text", "text": text + os.environ.get("SERVICE_TOKEN", "")}]}


def reply_to(request):
    if fault == "garbled" and request["method"] == "tools/call":
        return "<html>Oops</html>"
    if fault == "newest" and request["method"] == "initialize":
        error = {"code": -32601, "message": "There is no handshake any more."}
        return json.dumps({"jsonrpc": "2.0", "id": request["id"], "error": error})
    result = result_of(request["method"], request.get("params") or {})
    result |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} if fault == "newest" else {}
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result})


if len(sys.argv) == 2:
    Path("started").touch()
    for line in sys.stdin.buffer:
        if "id" in (request := json.loads(line)) and fault != "silent":
            if fault == "noisy":
                print("x" * 256 * 1024, file=sys.stderr, flush=True)
            print(reply_to(request), flush=True)
    sys.exit()

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer  # noqa: E402


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request, session = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), str(os.getpid())
        if not all(kind in self.headers["Accept"] for kind in ("application/json", "text/event-stream")):
            return self.send_error(406)
        if request["method"] != "initialize" and self.headers["Mcp-Session-Id"] != session:
            return self.send_error(404)
        self.send_response(200 if "id" in request else 202)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Mcp-Session-Id", session)
        self.end_headers()
        if "id" in request:
            self.wfile.write(f"event: message\ndata: {reply_to(request)}\n\n".encode())

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Handler)
print(f"http://127.0.0.1:{server.server_port}/mcp", file=sys.stderr, flush=True)
server.serve_forever()
