"""Reader `net`: a small convolutional network that reads a line at a time."""

from textspot.recognise.net.reader import NetReader, ReaderSettings

__all__ = ["NetReader", "ReaderSettings"]
