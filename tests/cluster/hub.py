"""A model hub on the loopback address that serves one snapshot, and counts its downloads."""

import hashlib
import json
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(name, snapshot):
    """Yields the endpoint, and the downloads of each file."""
    downloads = Counter()
    files = [str(path.relative_to(snapshot)) for path in snapshot.rglob("*") if path.is_file()]
    info = {"id": name, "sha": snapshot.name, "siblings": [{"rfilename": file} for file in files]}

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = self.path.partition(f"/resolve/{snapshot.name}/")[2]
            body = (snapshot / file).read_bytes() if file else json.dumps(info).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", snapshot.name)
            self.end_headers()
            return file, body

        def do_GET(self):
            file, body = self.do_HEAD()
            downloads[file] += 1
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", downloads
        server.shutdown()
