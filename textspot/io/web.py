"""Files at `https://` URLs. Every fault is an `OSError` whose `strerror` is one line that names the cause."""

import errno
import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

# A download may not stand still for this many seconds, nor run slower than this over its whole time.
_STALL_SECONDS, _MIN_BYTES_PER_SECOND = 20, 2000
_MOST_REDIRECTS = 5
_TRUST = ("SSL_CERT_FILE", "SSL_CERT_DIR")


def fingerprint(url: str, limit: int) -> str:
    """`size:version`, from the headers if they say enough. Signed URLs refuse HEAD, so it begins a GET."""
    with _response(url, limit) as response:
        size, headers = response.headers.get("content-length"), response.headers
        if size and (version := headers.get("etag") or headers.get("last-modified")):
            return f"{size}:{version}"
        digest = hashlib.sha256()
        for piece in _body(response, limit):
            digest.update(piece)
        return f"{response.num_bytes_downloaded}:{digest.hexdigest()}"


def pieces(url: str, limit: int) -> Iterator[bytes]:
    with _response(url, limit) as response:
        yield from _body(response, limit)


def _body(response: Any, limit: int) -> Iterator[bytes]:
    deadline = time.monotonic() + _STALL_SECONDS
    for piece in response.iter_raw():
        _check_size(response.num_bytes_downloaded, limit)
        if time.monotonic() > (deadline := deadline + len(piece) / _MIN_BYTES_PER_SECOND):
            raise OSError(errno.EIO, "the server sends too slowly")
        yield piece


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise OSError(errno.EFBIG, f"it has more than the limit of {limit >> 20:,} MiB; download it first")


@contextmanager
def _response(url: str, limit: int) -> Iterator[Any]:
    """A redirect is followed only within the server that the user named."""
    import httpx

    try:
        client, target = _client(os.getpid(), *map(os.environ.get, _TRUST)), httpx.URL(url)
        for _ in range(_MOST_REDIRECTS + 1):
            with client.stream("GET", target) as response:
                if response.next_request is None:
                    _check(response, limit)
                    yield response
                    return
            named, target = target, response.next_request.url
            if (target.scheme, target.netloc, target.userinfo) != (named.scheme, named.netloc, b""):
                raise OSError(errno.EACCES, f"it redirects to another server; to read that, name {target}")
        raise OSError(errno.ELOOP, "it redirects too often")
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise OSError(
            errno.EIO, f"cannot download it ({' '.join(str(error).split()) or type(error).__name__})"
        ) from error


def _check(response: Any, limit: int) -> None:
    if response.status_code != 200:
        raise OSError(errno.EIO, f"the server answers {response.status_code} {response.reason_phrase}")
    # A small body may unpack to any size.
    if response.headers.get("content-encoding", "identity") != "identity":
        raise OSError(errno.EIO, "the server compresses it, though asked not to; download it first")
    _check_size(int(response.headers.get("content-length", 0)), limit)


@lru_cache(maxsize=2)
def _client(process: int, *trust: str | None) -> Any:
    import httpx

    return httpx.Client(
        timeout=_STALL_SECONDS, headers={"accept-encoding": "identity", "user-agent": "textspot"}
    )
