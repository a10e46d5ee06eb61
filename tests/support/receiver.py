"""A webhook receiver on loopback, which records what it is sent."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

ANSWER_TEXT = "the receiver's own words"


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def payload(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """Set `status` and `location` to choose the answer, or `drips` for one that never ends."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received, self.status, self.location, self.drips = [], 200, None, False
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def events(self, kind):
        return [sent.payload["data"] for sent in self.received if sent.payload["type"] == kind]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.received.append(Received(self.path, dict(self.headers), body))
        with suppress(ConnectionError):
            self.send_response(self.server.status, ANSWER_TEXT)
            while self.server.drips and not self.server.closing.wait(0.05):
                self.send_header("X-Still-Here", "yes")
                self.flush_headers()
            if self.server.location:
                self.send_header("Location", self.server.location)
            self.end_headers()
            self.wfile.write(ANSWER_TEXT.encode())

    do_GET = do_POST  # noqa: N815

    def log_message(self, *_):
        pass
