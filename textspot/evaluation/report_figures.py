"""The report's charts."""

import base64
import io
import warnings
from collections import Counter

import numpy as np
from matplotlib import rc_context
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from textspot.datasets.degrade import CLEAN, SWEEPS
from textspot.evaluation.comparison import Comparison
from textspot.metrics.protocols import PROTOCOLS

_MOST_CHARACTERS = 70
_MARKERS = "osD^v<>P"


def sweep_curves(comparison: Comparison, sweep: str) -> Figure:
    """A panel per protocol and a curve per system, in a band that is its interval."""
    steps = {condition.level: condition for condition in comparison.conditions if condition.sweep == sweep}
    neutral = SWEEPS[sweep].neutral
    steps = steps if neutral is None else {neutral: CLEAN} | steps
    levels, protocols = sorted(steps), comparison.protocols[:3]
    figure = Figure(figsize=(0.4 + 2.7 * len(protocols), 2.9), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(protocols), squeeze=False)[0], protocols, strict=True):
        rules = PROTOCOLS[name]
        for number, system in enumerate(comparison.systems):
            quotes = [rules.quote(comparison.score(system, steps[level], name)) for level in levels]
            value, low, high = np.transpose(quotes)
            (curve,) = axes.plot(
                levels, value, marker=_MARKERS[number % len(_MARKERS)], markersize=4, label=system
            )
            axes.fill_between(levels, low, high, color=curve.get_color(), alpha=0.12, linewidth=0)
        axes.set(title=f"{name} {rules.title}", xlabel=SWEEPS[sweep].unit)
        axes.set_ylim(0, None if rules.headline == "results_per_image" else 102)
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def confusion_matrix(confusions: Counter[tuple[str, str]]) -> Figure:
    """Each row sums to one over the commonest characters, all others, and none."""
    seen: Counter[str] = Counter()
    for (labelled, _), count in confusions.items():
        seen[labelled] += count
    chars = sorted(char for char, _ in seen.most_common(_MOST_CHARACTERS))
    column_of = {char: column for column, char in enumerate(chars)}
    shares = np.zeros((len(chars), len(chars) + 2))
    for (labelled, read), count in confusions.items():
        if labelled in column_of:
            shares[column_of[labelled], column_of.get(read, -2 if read else -1)] += count / seen[labelled]
    side = 2 + 0.11 * len(chars)
    figure = Figure(figsize=(side + 0.9, side), layout="constrained")
    axes = figure.add_subplot()
    figure.colorbar(axes.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1)), shrink=0.6)
    names = [char if char.isprintable() and char != " " else "␣" for char in chars]
    axes.set_xticks(range(len(chars) + 2), [*names, "…", "∅"], fontsize=7, parse_math=False)
    axes.set_yticks(range(len(chars)), names, fontsize=7, parse_math=False)
    axes.set(xlabel="read as (… another, ∅ nothing)", ylabel="labelled")
    return figure


def as_svg(figure: Figure) -> str:
    """In base64. The browser sets the text, so any script shows."""
    content = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "textspot"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content, format="svg", metadata={"Date": None, "Creator": None})
    return base64.b64encode(content.getvalue()).decode()
