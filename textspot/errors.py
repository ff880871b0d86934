"""The errors that a user can cause. Each message is one line that names the file and the cause."""


class TextspotError(Exception):
    """Base of every error that textspot raises on purpose."""


class UsageError(TextspotError):
    """The request cannot work as given: a wrong option, model, store or output. Exit code 2.

    Examples
    --------
    >>> textspot.Spotter(reader="psychic")
    Traceback (most recent call last):
    textspot.errors.UsageError: there is no reader 'psychic'; choose from ...
    """


class InputError(TextspotError):
    """One input cannot be used; the others can. Exit code 1.

    Parameters
    ----------
    source : str
        The input's path or name.
    cause : str
        What is wrong with it, in one line.

    Examples
    --------
    >>> textspot.read(b"")
    Traceback (most recent call last):
    textspot.errors.InputError: <bytes>: the file is empty
    """

    def __init__(self, source: str, cause: str) -> None:
        super().__init__(source, cause)
        self.source = source
        self.cause = cause

    @property
    def is_outage(self) -> bool:
        """Its server does not answer, or says that it cannot for now."""
        return isinstance(self.__cause__, ConnectionError)

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


class Unusable(Exception):
    """Why an input cannot be used, in a user's words, from code that does not know the input's name."""
