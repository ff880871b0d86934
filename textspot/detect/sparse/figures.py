"""What the sparse coder has learnt, as in the paper's figures."""

import numpy as np
from matplotlib.figure import Figure

from textspot.detect.sparse.coding import PATCH
from textspot.stages import Arrays


def dictionaries(learnt: Arrays) -> Figure:
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    titles = f"text ({learnt['kept'].sum()} kept)", "background"
    strengths = np.where(learnt["kept"], 1, 0.2)[:, None], 1
    for axes, name, title, strength in zip(
        figure.subplots(1, 2), ("text", "background"), titles, strengths, strict=True
    ):
        tiles = (learnt[name].astype(float) * strength).reshape(-1, 8, PATCH, PATCH)
        framed = np.pad(tiles, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=np.nan)
        axes.imshow(
            np.block([list(row) for row in framed]), cmap="gray", vmin=-2, vmax=2, interpolation="nearest"
        )
        axes.set(title=title)
        axes.set_axis_off()
    return figure


def principal_axes(learnt: Arrays) -> Figure:
    figure = Figure(figsize=(4.5, 3.2), layout="constrained")
    axes = figure.add_subplot(projection="3d")
    for name, chosen in ("text", learnt["is_text"]), ("background", ~learnt["is_text"]):
        axes.plot(*learnt["points"][chosen].astype(float).T, ".", markersize=3, label=name)
    axes.legend(loc="upper left")
    return figure
