"""Atomic writes: a file appears whole or not at all."""

import errno
import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from textspot.io.files import Location


@contextmanager
def replacing(path: Location) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is complete."""
    if is_device(path):
        with Path(path).open("wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("w+b") as stream:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and not error.filename:
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def is_device(path: Location) -> bool:
    """Such as a pipe, or /dev/stdout, which may lead to a file that the shell holds open."""
    path = Path(path)
    return path.as_posix().startswith(("/dev/std", "/dev/fd/")) or (path.exists() and not path.is_file())
