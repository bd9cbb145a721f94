"""A loopback server that answers as the OpenAI, Ollama and Anthropic APIs are documented to."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "made-up-key"
REPLIES = {
    "/v1/responses": {"object": "response", "status": "incomplete", "error": None, "output": []},
    "/v1/chat/completions": {
        "object": "chat.completion",
        "choices": [{"index": 0, "message": {"role": "assistant", "content": "OK"}}],
    },
    "/v1/messages": {"type": "message", "content": [{"type": "text", "text": "OK"}]},
}


class Seen(NamedTuple):
    path: str
    headers: dict
    body: dict


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(Seen(self.path, headers, body))
        with contextlib.suppress(ConnectionError):
            self._answer(headers, body)

    def _answer(self, headers, body):
        server, is_anthropic = self.server, self.path.endswith("/messages")
        key = headers.get("x-api-key") if is_anthropic else headers.get("authorization", "")[7:]
        if server.fault == "silence":
            server.closing.wait()
        elif server.fault == "drip":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n")
            while not server.closing.wait(0.05):
                self.wfile.write(b" ")
        elif isinstance(server.fault, bytes):
            self.wfile.write(server.fault)
        elif isinstance(server.fault, int):
            self._error(server.fault, "Scripted failure.")
        elif self.path not in REPLIES:
            self._error(404, "Unknown path.")
        elif server.key and key != server.key:
            self._error(401, f"Incorrect API key provided: {key}.")
        elif is_anthropic and not ("anthropic-version" in headers and "max_tokens" in body):
            self._error(400, "anthropic-version and max_tokens are required.")
        elif body.get("max_output_tokens", 16) < 16:
            self._error(400, "max_output_tokens is below the minimum.")
        elif body["model"] == "reasoner" and "max_tokens" in body:
            self._error(400, "Unsupported parameter. Use 'max_completion_tokens' instead.")
        else:
            self._send(200, REPLIES[self.path])

    def _error(self, status, message):
        kind = {401: "authentication_error", 429: "rate_limit_error"}.get(status, "api_error")
        self._send(status, {"type": "error", "error": {"type": kind, "message": message}})

    def _send(self, status, reply):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        if status in (302, 307):
            self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def do_GET(self):
        self.server.requests.append(Seen(self.path, {}, {}))
        self._error(404, "Unknown path.")

    def log_message(self, *arguments):
        pass


class ModelApi(ThreadingHTTPServer):
    """`fault` is a status, raw bytes, "silence" or "drip". With `key` None, none is asked for."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key, self.fault, self.requests = KEY, None, []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self.closing.set()
        self.shutdown()
        self.server_close()
