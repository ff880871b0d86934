"""What a command says on stderr."""

import sys


def complain(problem: object) -> None:
    """Print one line, whatever line breaks or terminal escapes a file's name holds."""
    line = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(problem))
    print(f"textspot: {line}", file=sys.stderr)
