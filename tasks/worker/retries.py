"""Which faults pass with time. Waiting never helps a bad file, a full disk or a bug."""

from collections.abc import Iterator
from contextlib import contextmanager

from textspot.errors import InputError, TextspotError


class Outage(TextspotError):
    """The server that holds an input does not answer. Nothing is known against the input itself."""

    transient = True


def is_transient(error: BaseException) -> bool:
    if isinstance(error, InputError):
        return error.is_outage
    return getattr(error, "transient", False) or isinstance(error, ConnectionError | TimeoutError)


@contextmanager
def telling_outages_apart() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if error.is_outage:
            raise Outage(str(error)) from error
        raise
