"""Objects on S3, through botocore: it finds credentials as the AWS command does, and takes any key.

Every fault is an `OSError` whose `strerror` is one line that names the cause.
"""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import lru_cache
from typing import IO, Any, NamedTuple

# A transfer may take any time, but not stand still for this many seconds.
_STALL_SECONDS, _CONNECT_SECONDS = 20, 5
_ATTEMPTS = 4
_CONNECTIONS = 32
_PART_BYTES = 2**26
_TRANSIENT_CODES = ("RequestTimeout", "SlowDown", "Throttling", "ThrottlingException", "OperationAborted")
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)


class Entry(NamedTuple):
    """`version` is the ETag, or the time if the server gives none."""

    key: str
    size: int
    modified: datetime
    version: str


class Bucket:
    """Keys are taken as they are: `a//b` and `a/b` are two objects."""

    def __init__(self, name: str) -> None:
        self.name = name

    def head(self, key: str) -> Entry:
        try:
            answer = self._call("head_object", Key=key)
        except (FileNotFoundError, ConnectionError):
            raise
        except OSError:
            self.get(key, 0, 1)  # the answer to HEAD has no body to name the cause
            raise
        modified = answer["LastModified"]
        return Entry(key, answer["ContentLength"], modified, answer.get("ETag") or str(modified))

    def get(self, key: str, start: int = 0, length: int | None = None) -> bytes:
        extent = {} if length is None else {"Range": f"bytes={start}-{start + length - 1}"}
        attempts_left = _ATTEMPTS
        while True:
            body = self._call("get_object", Key=key, **extent)["Body"]
            try:
                with _faults(), body:
                    return body.read()
            except ConnectionError:  # botocore tries again only until the body begins
                if not (attempts_left := attempts_left - 1):
                    raise

    def put(self, key: str, content: bytes | memoryview) -> None:
        self._call("put_object", Key=key, Body=bytes(content))

    def upload(self, key: str, content: IO[bytes]) -> None:
        """It is sent in parts if it is large, and appears when the last has arrived."""
        part = content.read(_PART_BYTES)
        if len(part) < _PART_BYTES:
            self.put(key, part)
            return
        upload = {"Key": key, "UploadId": self._call("create_multipart_upload", Key=key)["UploadId"]}
        sent: list[dict[str, Any]] = []
        try:
            while part:
                number = {"PartNumber": len(sent) + 1}
                sent.append(
                    number | {"ETag": self._call("upload_part", Body=part, **number, **upload)["ETag"]}
                )
                part = content.read(_PART_BYTES)
            self._call("complete_multipart_upload", MultipartUpload={"Parts": sent}, **upload)
        except BaseException:
            with suppress(OSError):
                self._call("abort_multipart_upload", **upload)
            raise

    def copy(self, source: str, key: str) -> None:
        self._call("copy_object", Key=key, CopySource={"Bucket": self.name, "Key": source})

    def delete(self, key: str) -> None:
        self._call("delete_object", Key=key)

    def entries(self, folder: str) -> Iterator[Entry]:
        """Every object under a folder, but for the empty ones that only stand for folders."""
        for page in self._pages(folder):
            for each in page.get("Contents", ()):
                if not each["Key"].endswith("/"):
                    modified = each["LastModified"]
                    yield Entry(each["Key"], each["Size"], modified, each.get("ETag") or str(modified))

    def folders(self, folder: str) -> list[str]:
        pages = self._pages(folder, Delimiter="/")
        return [each["Prefix"].removesuffix("/") for page in pages for each in page.get("CommonPrefixes", ())]

    def _pages(self, folder: str, **options: str) -> Iterator[dict[str, Any]]:
        options["Prefix"] = folder and folder.removesuffix("/") + "/"
        while True:
            yield (page := self._call("list_objects_v2", **options))
            if not page.get("IsTruncated"):
                return
            options["ContinuationToken"] = page["NextContinuationToken"]

    def _call(self, operation: str, **parameters: Any) -> Any:
        settings = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
        with _faults():
            client, is_signed = _client(settings, os.getpid())
        with _faults(is_signed):
            return getattr(client, operation)(Bucket=self.name, **parameters)


@lru_cache(maxsize=4)
def _client(settings: frozenset[tuple[str, str]], process: int) -> tuple[Any, bool]:
    """And whether it signs. Without credentials it does not, which is how a public bucket is read."""
    import botocore.session
    from botocore.config import Config
    from botocore.handlers import add_expect_header

    variables, session = dict(settings), botocore.session.Session()
    session.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=_time)
    # It would cost each write another round trip.
    session.unregister("before-call.s3", add_expect_header)
    is_anonymous = variables.get("AWS_SKIP_SIGNATURE", "").lower() in ("true", "1", "yes", "on")
    is_signed = not is_anonymous and session.get_credentials() is not None
    config = Config(
        signature_version=None if is_signed else botocore.UNSIGNED,
        connect_timeout=_CONNECT_SECONDS,
        read_timeout=_STALL_SECONDS,
        retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
        max_pool_connections=_CONNECTIONS,
        # Many servers other than Amazon's refuse the newer checksums.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    endpoint = None if "AWS_ENDPOINT_URL" in variables else variables.get("AWS_ENDPOINT")
    region = variables.get("AWS_REGION")
    return session.create_client("s3", region, endpoint_url=endpoint, config=config), is_signed


def _time(text: str) -> datetime:
    """botocore's own parser would take most of a listing's time."""
    from botocore.utils import parse_timestamp

    with suppress(ValueError, TypeError):
        return datetime.fromisoformat(text)
    return parse_timestamp(text)


@contextmanager
def _faults(is_signed: bool = True) -> Iterator[None]:
    """A `ConnectionError` is a fault that may pass, and no other is."""
    from botocore import exceptions
    from urllib3.exceptions import HTTPError

    try:
        yield
    except exceptions.ClientError as error:
        raise _refusal(error.response, is_signed) from error
    except exceptions.SSLError as error:
        raise OSError(errno.EIO, _line(error)) from error
    except (
        exceptions.ConnectionError,
        exceptions.HTTPClientError,
        exceptions.IncompleteReadError,
        HTTPError,
    ) as error:
        raise ConnectionError(errno.EIO, f"the S3 server does not answer ({type(error).__name__})") from error
    except (exceptions.BotoCoreError, ValueError) as error:
        raise OSError(errno.EINVAL, _line(error)) from error


def _refusal(response: dict[str, Any], is_signed: bool) -> OSError:
    status, error = response.get("ResponseMetadata", {}).get("HTTPStatusCode"), response.get("Error", {})
    code = error.get("Code") or str(status)
    cause = _line(f"{'HTTP ' * code.isdigit()}{code}: {error.get('Message') or ''}").rstrip(":.")
    if status in _TRANSIENT_STATUSES or code in _TRANSIENT_CODES:
        return ConnectionError(errno.EIO, cause)
    if status in (401, 403):
        return PermissionError(errno.EACCES, cause + "; no AWS credentials were used" * (not is_signed))
    return OSError(errno.ENOENT if code in ("NoSuchKey", "404") else errno.EIO, cause)


def _line(message: object) -> str:
    return " ".join(str(message).split())
