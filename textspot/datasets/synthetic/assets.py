"""The materials that the renderer draws from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.random import Generator

from textspot.datasets.synthetic import text_sampler
from textspot.datasets.synthetic.fonts import Font, can_draw, has_characters
from textspot.datasets.synthetic.sampling import pick
from textspot.errors import UsageError

Phrase = tuple[list[str], Font]

_RARE_STYLES = ("italic", "oblique", "thin", "hairline", "light")


@dataclass(frozen=True)
class Assets:
    """Fonts, RGB photos without text, the characters to draw, and words to use in place of English."""

    fonts: Sequence[Font]
    photos: Sequence[np.ndarray] = field(default=(), repr=False)
    alphabet: str = text_sampler.LATIN
    words: Sequence[str] = field(default=(), repr=False)

    @cached_property
    def _families(self) -> list[list[Font]]:
        """Fonts by the first word of their family, so that a family of sixty styles counts as one."""
        families: dict[str, list[Font]] = defaultdict(list)
        for font in self.fonts:
            rare = any(word in f"{font.family} {font.style}".lower() for word in _RARE_STYLES)
            families[font.family.partition(" ")[0]] += [font] * (1 if rare else 4)
        # Large families are the workhorses that signs use most.
        return [fonts for fonts in families.values() for _ in range(1 + min(len(fonts) // 12, 2))]

    def font_for(self, rng: Generator, text: str) -> Font | None:
        """A random font that can draw `text`."""
        for _ in range(8):
            if can_draw(font := pick(rng, pick(rng, self._families)), text):
                return font
        able = [font for font in self.fonts if has_characters(font, text[:1]) and can_draw(font, text)]
        return pick(rng, able) if able else None

    def phrase(self, rng: Generator, count: int, font: Font | None = None) -> Phrase:
        """`count` tokens in one letter case, and a font for them: `font` if it will do."""
        for _ in range(200):
            case = pick(rng, ("upper", "upper", "upper", "title", "title", "lower", "lower"))
            tokens = [
                text_sampler.token(rng, self.alphabet, self.words, case, 0.35 if count > 1 else 0.02)
                for _ in range(count)
            ]
            text = "".join(tokens)
            if chosen := font if font and can_draw(font, text) else self.font_for(rng, text):
                return tokens, chosen
            count = max(count - 1, 1)
        raise UsageError(f"none of the {len(self.fonts)} fonts can draw the alphabet {self.alphabet[:40]!r}")

    # These give None if the alphabet or the fonts cannot supply such text.

    def plate_phrase(self, rng: Generator) -> Phrase | None:
        groups = text_sampler.plate_groups(rng)
        return self._with_font(rng, groups) if set("".join(groups)) <= set(self.alphabet) else None

    def lone_phrase(self, rng: Generator) -> Phrase | None:
        return self._with_font(rng, [text_sampler.lone_character(rng, self.alphabet)])

    def foreign_phrase(self, rng: Generator) -> Phrase | None:
        return self._outside_alphabet(rng, text_sampler.foreign_token(rng))

    def pictogram_phrase(self, rng: Generator) -> Phrase | None:
        return self._outside_alphabet(rng, text_sampler.pictogram(rng))

    def _outside_alphabet(self, rng: Generator, text: str) -> Phrase | None:
        return None if any(char in self.alphabet for char in text) else self._with_font(rng, [text])

    def _with_font(self, rng: Generator, tokens: list[str]) -> Phrase | None:
        font = self.font_for(rng, "".join(tokens))
        return (tokens, font) if font else None
