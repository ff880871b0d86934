"""From logits to probabilities."""

import numpy as np


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """As SciPy's `expit`, whose import would slow every `read`."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)
