"""A small S3 server for what SeaweedFS cannot do: hold odd keys, refuse on cue, and be slow."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, unquote, urlsplit


class S3Stub(ThreadingHTTPServer):
    """`refusals` maps a key, or "" for listing, to a status and a code. Bodies flow in ten pieces."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.objects, self.refusals, self.requests = {}, {}, []
        self.pause, self.cuts_left = 0.0, 0
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, stub = urlsplit(self.path), self.server
        key = unquote(url.path[1:].partition("/")[2])
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        stub.requests.append((self.command, key, self.headers))
        if key in stub.refusals:
            self._refuse(*stub.refusals[key])
        elif self.command == "PUT":
            stub.objects[key] = body
            self._answer(200, b"")
        elif self.command == "DELETE":
            stub.objects.pop(key, None)
            self._answer(204, b"")
        elif not key:
            self._list(parse_qs(url.query))
        elif key in stub.objects:
            self._answer(200, stub.objects[key])
        else:
            self._refuse(404, "NoSuchKey")

    do_HEAD = do_PUT = do_DELETE = do_GET

    def log_message(self, *_):
        pass

    def _list(self, query):
        """Two keys to a page."""
        objects, start = self.server.objects, int(query.get("continuation-token", [0])[0])
        keys = sorted(key for key in objects if key.startswith(query.get("prefix", [""])[0]))
        rows = "".join(
            f"<Contents><Key>{quote(key)}</Key><Size>{len(objects[key])}</Size><ETag>{hash(objects[key])}</ETag>"
            "<LastModified>2020-01-01T00:00:00.000Z</LastModified></Contents>"
            for key in keys[start : start + 2]
        )
        more = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{start + 2}</NextContinuationToken>"
        page = f"<EncodingType>url</EncodingType>{rows}{more * (len(keys) > start + 2)}"
        self._answer(200, f"<ListBucketResult>{page}</ListBucketResult>".encode())

    def _refuse(self, status, code):
        xml = f'<?xml version="1.0"?>\n<Error><Code>{code}</Code><Message>It is\nso.</Message></Error>'
        self._answer(status, xml.encode())

    def _answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", str(hash(body)))
        self.send_header("Last-Modified", "Wed, 01 Jan 2020 00:00:00 GMT")
        self.end_headers()
        if self.command == "HEAD":
            return
        if self.server.cuts_left:
            self.server.cuts_left -= 1
            body = body[: len(body) // 2]
        size = len(body) // 10 + 1
        for start in range(0, len(body), size):
            time.sleep(self.server.pause)
            self.wfile.write(body[start : start + size])
