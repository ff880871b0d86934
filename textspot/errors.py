"""The errors that a user can cause. Each message is one line that names the file and the cause."""


class TextspotError(Exception):
    """Base of every error that textspot raises on purpose."""


class UsageError(TextspotError):
    """The request cannot work as given: a wrong option, model, store or output. Exit code 2."""


class InputError(TextspotError):
    """One input cannot be used; the others can. Exit code 1."""

    def __init__(self, source: str, cause: str) -> None:
        super().__init__(source, cause)
        self.source = source
        self.cause = cause

    @property
    def is_outage(self) -> bool:
        """Its server does not answer. obstore has other classes for a missing object and a refusal."""
        return type(self.__cause__).__name__ == "GenericError"

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"
