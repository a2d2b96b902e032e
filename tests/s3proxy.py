"""Stands between a client and the test's S3 server, to count requests and to spoil some."""

import http.client
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Proxy(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = upstream.removeprefix("http://")
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.fault = lambda method, path: None
        """Returns None, a status to answer with, "cut" or "lose reply"."""

    def handle_error(self, request, client_address):
        pass


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path))
        fault = self.server.fault(self.command, self.path)
        if isinstance(fault, int):
            code = {403: "AccessDenied", 503: "SlowDown"}[fault]
            text = f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode()
            self.answer(
                fault, [("Content-Length", str(len(text)))], text * (self.command != "HEAD")
            )
            return
        upstream = http.client.HTTPConnection(self.server.upstream)
        upstream.request(self.command, self.path, body, dict(self.headers))
        reply = upstream.getresponse()
        data = reply.read()
        upstream.close()
        headers = [pair for pair in reply.getheaders() if pair[0] != "Transfer-Encoding"]
        if not reply.getheader("Content-Length"):
            headers.append(("Content-Length", str(len(data))))
        self.close_connection = bool(fault)
        if fault != "lose reply":
            self.answer(reply.status, headers, data[: len(data) // 2] if fault == "cut" else data)

    def answer(self, status, headers, data):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_PUT = do_POST = do_HEAD = do_DELETE = forward


@contextmanager
def proxy(upstream):
    with Proxy(upstream) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
