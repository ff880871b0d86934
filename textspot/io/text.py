"""Untrusted text, made safe to print."""


def one_line(text: str) -> str:
    """Tabs, line breaks and terminal escapes become spaces."""
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)
