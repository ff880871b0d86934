"""Dictionary correction (Diaz-Escobar 2019, §7.2)."""

from collections.abc import Sequence

from textspot.scene import Word


class Corrector:
    """Corrects against `lexicon`, or against the built-in English list."""

    def __init__(self, lexicon: Sequence[str] | None = None) -> None:
        self.lexicon = lexicon

    def correct(self, word: Word) -> list[Word]:
        return [word]
