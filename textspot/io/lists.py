"""Lists that users keep in text files: lexicons and lists of inputs."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from textspot.errors import UsageError

Lexicon = str | os.PathLike[str] | Iterable[str]

# A comma between digits belongs to a number.
_SEPARATORS = re.compile(r"[\s;|]+|(?<!\d),|,(?!\d)")


def read_lines(path: str | os.PathLike[str], *, comments: bool = True) -> list[str]:
    """The trimmed lines of a UTF-8 file, less blank ones and `#` comments."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path}: {str(error.strerror).lower()}") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(f"{path}: the file is not UTF-8 text; save it as UTF-8")
    lines = (line.strip().lstrip("\ufeff") for line in text.rstrip("\x1a").split("\n"))
    return [line for line in lines if line and not (comments and line.startswith("#"))]


def lexicon_words(lexicon: Lexicon) -> tuple[str, ...]:
    """The distinct words of a file or of some phrases, sorted and in lower case."""
    if isinstance(lexicon, str | os.PathLike):
        name, phrases = os.fspath(lexicon), read_lines(lexicon)
    else:
        name, phrases = "lexicon", list(lexicon) if isinstance(lexicon, Iterable) else [lexicon]
    if not all(isinstance(phrase, str) for phrase in phrases):
        raise UsageError("a lexicon must be a file or some strings")
    text = unicodedata.normalize("NFC", "\n".join(phrases)).lower().replace("’", "'")
    words = {word.strip("\"'“”") for word in _SEPARATORS.split(text)} - {""}
    if not words:
        raise UsageError(f"{name}: there are no words in it")
    return tuple(sorted(words))
