import datetime
import ipaddress
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.io.test_archives import PICTURES, shard
from textspot import InputError, UsageError
from textspot.io import files
from textspot.io.inputs import expand


def certify(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    pem = serialization.Encoding.PEM
    path.write_bytes(
        builder.add_extension(address, False).sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, headers, body = self.server.answers.get(self.path, (404, {}, b""))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    certify(pem := tmp_path / "site.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url, server.asked, server.answers = f"https://127.0.0.1:{server.server_port}", [], {}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_an_image_costs_one_request_and_a_redirect_within_the_server_is_followed(site):
    site.answers = {"/a?size=[1]": (302, {"Location": "/b"}, b""), "/b": (200, {}, PICTURES[0])}
    (found,) = expand([f"{site.url}/a?size=[1]"])
    assert found.source() == PICTURES[0] and site.asked == list(site.answers)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, {}, b""), "answers 404"),
        ((302, {"Location": "/a"}, b""), "too often"),
        ((200, {"Content-Length": str(2**40)}, b""), "more than the limit"),
        ((200, {}, bytes(2**21)), "more than the limit"),
        ((200, {"Content-Length": "99"}, b"cut"), "cannot download"),
        ((200, {"Content-Encoding": "gzip"}, b""), "compresses"),
    ],
)
def test_a_bad_answer_fails_that_input(site, monkeypatch, answer, cause):
    monkeypatch.setattr(files, "MAX_DOWNLOADED_IMAGE", 2**20)
    site.answers["/a"] = answer
    (found,) = expand([f"{site.url}/a"])
    with pytest.raises(InputError, match=cause):
        found.source()


def test_nothing_is_fetched_that_was_not_named(site):
    site.answers["/a"] = 302, {"Location": site.url.replace("https", "http") + "/b"}, b""
    with pytest.raises(InputError, match="redirects to another server"):
        files.at(f"{site.url}/a").read()
    with pytest.raises(InputError, match="no such file"):
        files.beside(files.at("labels.txt"), f"{site.url}/c").read()
    with pytest.raises(UsageError, match="cannot hold a password"):
        expand([site.url.replace("//", "//me:secret@")])
    assert site.asked == ["/a"]


def test_an_unknown_certificate_is_refused(site, monkeypatch, tmp_path):
    certify(tmp_path / "other.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "other.pem"))
    with pytest.raises(InputError, match="certificate"):
        files.at(f"{site.url}/a").read()


def test_a_shard_is_downloaded_once_and_a_change_shows_without_headers(site):
    site.answers["/s.tar?key=1"] = 200, {"Content-Length": str(len(shard())), "ETag": "1"}, shard()
    found = expand([f"{site.url}/s.tar?key=1"])
    assert [each.source() for each in found] == PICTURES and len(site.asked) == 2
    assert files.locate(found[1].name) == found[1].file
    fingerprints = set()
    for content in (b"one", b"two"):
        site.answers["/a"] = 200, {}, content
        fingerprints.add(files.at(f"{site.url}/a").fingerprint())
    assert len(fingerprints) == 2
