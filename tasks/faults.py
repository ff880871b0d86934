"""Which faults pass with time. Waiting never helps a bad file, a full disk or a bug."""

from collections.abc import Iterator
from contextlib import contextmanager

from textspot.errors import InputError, TextspotError


class Outage(TextspotError):
    """The server that holds an input does not answer. Nothing is known against the input itself."""

    passing = True


def is_passing(error: BaseException) -> bool:
    if isinstance(error, InputError):
        return _is_outage(error)
    return getattr(error, "passing", False) or isinstance(error, ConnectionError | TimeoutError)


@contextmanager
def telling_outages_apart() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if _is_outage(error):
            raise Outage(str(error)) from error
        raise


def _is_outage(error: InputError) -> bool:
    # obstore has other classes for a missing object, a refusal and a bad name.
    return type(error.__cause__).__name__ == "GenericError"
