"""The materials that the renderer draws from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.random import Generator

from textspot.alphabet import shapes_of
from textspot.datasets.synthetic import text_sampler
from textspot.datasets.synthetic.fonts import Font, can_draw, has_characters, is_monospaced
from textspot.datasets.synthetic.languages import LANGUAGES
from textspot.datasets.synthetic.sampling import pick
from textspot.errors import UsageError

Phrase = tuple[list[str], Font]
# "text" is a face for running text, as against one for titles. "office" is one that most documents use.
FontKind = Literal["any", "text", "mono", "office"]

_RARE_STYLES = ("italic", "oblique", "thin", "hairline", "light")
# Times, Arial, Calibri, Cambria, Courier and Verdana, their free twins, and the faces of phones.
_OFFICE = (
    "Times Arial Helvetica Calibri Cambria Courier Verdana Liberation Nimbus Carlito Caladea DejaVu Roboto"
)


@dataclass(frozen=True)
class Assets:
    """Fonts, RGB photos without text, the characters to draw, and words to use in place of English."""

    fonts: Sequence[Font]
    photos: Sequence[np.ndarray] = field(default=(), repr=False)
    alphabet: str = text_sampler.WESTERN
    words: Sequence[str] = field(default=(), repr=False)

    @cached_property
    def _families(self) -> dict[FontKind, list[list[Font]]]:
        """Fonts by the first word of their family, so that a family of sixty styles counts as one."""
        named: dict[str, list[Font]] = defaultdict(list)
        for font in self.fonts:
            rare = any(word in f"{font.family} {font.style}".lower() for word in _RARE_STYLES)
            named[font.family.partition(" ")[0]] += [font] * (1 if rare else 4)
        # Large families are the workhorses that signs use most.
        families = [fonts for fonts in named.values() for _ in range(1 + min(len(fonts) // 12, 2))]
        text = [fonts for fonts in families if len({font.style for font in fonts}) > 3]
        mono = [own for fonts in families if (own := list(filter(is_monospaced, fonts)))]
        office = [named[name] for name in _OFFICE.split() if name in named]
        # Large families count for more here too.
        office = [fonts for fonts in office for _ in range(1 + (len({font.family for font in fonts}) > 2))]
        mono += 2 * [own for fonts in office if (own := list(filter(is_monospaced, fonts)))]
        return {
            "any": families,
            "text": text or families,
            "mono": mono or families,
            "office": office or families,
        }

    @cached_property
    def _languages(self) -> list[str]:
        return [
            name
            for name, (letters, share) in LANGUAGES.items()
            if not letters or (not self.words and self.can_spell(letters))
            for _ in range(share)
        ]

    def language(self, rng: Generator, *, abroad: bool = False) -> str:
        """With `abroad`, any but English, if the alphabet allows one."""
        others = [name for name in self._languages if name != "english"] if abroad else []
        return pick(rng, others or self._languages)

    def can_spell(self, text: str) -> bool:
        return all(char in self.alphabet for char in shapes_of(text, self.alphabet))

    def font_for(self, rng: Generator, text: str, kind: FontKind = "any") -> Font | None:
        """A random font that can draw `text`, of that kind if one is soon found."""
        for _ in range(30):
            if can_draw(font := pick(rng, pick(rng, self._families[kind])), text):
                return font
        able = [font for font in self.fonts if has_characters(font, text[:1]) and can_draw(font, text)]
        return pick(rng, able) if able else None

    def phrase(
        self,
        rng: Generator,
        count: int,
        font: Font | None = None,
        language: str | None = None,
        case: str | None = None,
        kind: FontKind = "any",
    ) -> Phrase:
        """`count` tokens in one language and letter case, and a font for them: `font` if it will do."""
        for _ in range(200):
            language = language or self.language(rng)
            case = case or pick(rng, ("upper", "upper", "upper", "title", "title", "lower", "lower"))
            tokens = [
                text_sampler.token(rng, self.alphabet, self.words, language, case, 0.3 if count > 1 else 0.02)
                for _ in range(count)
            ]
            text = "".join(tokens)
            if chosen := font if font and can_draw(font, text) else self.font_for(rng, text, kind):
                return tokens, chosen
            count, language, case = max(count - 1, 1), None, None
        raise UsageError(f"none of the {len(self.fonts)} fonts can draw the alphabet {self.alphabet[:40]!r}")

    # These give None if the alphabet or the fonts cannot supply such text.

    def plate_phrase(self, rng: Generator) -> Phrase | None:
        groups = text_sampler.plate_groups(rng)
        return self._with_font(rng, groups) if self.can_spell("".join(groups)) else None

    def lone_phrase(self, rng: Generator) -> Phrase | None:
        return self._with_font(rng, [text_sampler.lone_character(rng, self.alphabet)])

    def tricky_phrase(self, rng: Generator) -> Phrase | None:
        tokens, is_mono = text_sampler.tricky_tokens(rng)
        text = "".join(tokens)
        font = self.can_spell(text) and self.font_for(rng, text, "mono" if is_mono else "text")
        return (tokens, font) if font else None

    def stacked_phrase(self, rng: Generator) -> Phrase | None:
        """Letters, to stand one above another. Digits that stand so are a table's column."""
        text = self.phrase(rng, 1, None, "english", "upper")[0][0][:8]
        # Turned on its side, I is easily taken for a dash.
        text = pick(rng, (text, text, text[:-1] + "I"))
        is_fit = len(text) > 2 and text.isalpha() and text == text.upper() and self.can_spell(text)
        return self._with_font(rng, [text]) if is_fit else None

    def meter_phrase(self, rng: Generator) -> Phrase | None:
        reading = text_sampler.meter_reading(rng)
        return self._with_font(rng, [reading]) if self.can_spell(reading) else None

    def foreign_phrase(self, rng: Generator) -> Phrase | None:
        return self._outside_alphabet(rng, text_sampler.foreign_token(rng))

    def pictogram_phrase(self, rng: Generator) -> Phrase | None:
        return self._outside_alphabet(rng, text_sampler.pictogram(rng))

    def _outside_alphabet(self, rng: Generator, text: str) -> Phrase | None:
        return None if any(char in self.alphabet for char in text) else self._with_font(rng, [text])

    def _with_font(self, rng: Generator, tokens: list[str]) -> Phrase | None:
        font = self.font_for(rng, "".join(tokens))
        return (tokens, font) if font else None
