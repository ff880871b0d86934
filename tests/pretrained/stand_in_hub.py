"""A stand-in for the model hub on loopback, with the two requests that a download makes."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Hub(ThreadingHTTPServer):
    """It serves the models in `folder`. While `stalls`, it sends half of a network and sets `halfway`."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}"
        self.requests, self.stalls, self.halfway = [], False, threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def downloads(self):
        return [path.rpartition("/")[2] for method, path, _ in self.requests if method == "GET"]


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path, self.headers))
        path = self.server.folder / self.path.removeprefix("/PaddlePaddle/").replace("/resolve/main/", "/")
        content = path.read_bytes() if path.is_file() else b""
        self.send_response(200 if content else 404)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return content

    def do_GET(self):
        content = self.do_HEAD()
        if self.server.stalls and self.path.endswith(".onnx"):
            self.wfile.write(content[: len(content) // 2])
            self.server.halfway.set()
            self.rfile.read()
        else:
            self.wfile.write(content)

    def log_message(self, *_):
        pass
