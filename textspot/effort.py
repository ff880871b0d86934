"""How far to trade time for recall. It imports nothing, so that `--help` stays quick."""

from typing import Literal

Effort = Literal["fast", "normal", "thorough"]
