"""Bounded samples of training examples that lie in many stored batches."""

from collections.abc import Mapping, Sequence

import numpy as np

from textspot.stages import Arrays


def draw(
    batches: Sequence[Arrays],
    names: Sequence[str],
    *,
    by: str,
    limit: int,
    seed: int,
    other_limits: Mapping[int, int] = {},
) -> Arrays:
    """At most `limit` random rows for each value of the array `by`; a negative value is never drawn.

    Only one batch is in memory at a time, beside the rows drawn so far.
    """
    labels = [batch[by] for batch in batches]
    everything, rng = np.concatenate(labels), np.random.default_rng(seed)
    drawn = np.zeros(len(everything), bool)
    for label in np.unique(everything[everything >= 0]):
        drawn[rng.permutation(np.flatnonzero(everything == label))[: other_limits.get(label, limit)]] = True
    masks = np.split(drawn, np.cumsum([len(label) for label in labels])[:-1])
    return {
        name: np.concatenate([batch[name][mask] for batch, mask in zip(batches, masks, strict=True)])
        for name in (by, *names)
    }


def pack(items: Sequence[Arrays]) -> Arrays:
    """Several images' arrays as one flat array per name, with `<name>_shape` saying how to cut it."""
    packed = {}
    for name in dict.fromkeys(name for item in items for name in item):
        present = [item[name] for item in items if name in item]
        absent = (-1,) * present[0].ndim
        packed[name] = np.concatenate([array.ravel() for array in present])
        packed[f"{name}_shape"] = np.array([item[name].shape if name in item else absent for item in items])
    return packed


def unpack(packed: Arrays, names: Sequence[str] | None = None) -> list[dict[str, np.ndarray]]:
    """Cut the flat arrays of a stored group into each image's own.

    Parameters
    ----------
    packed : mapping of str to ndarray
        Flat arrays, each with its `<name>_shape`.
    names : sequence of str, optional
        The arrays wanted. The default is all.

    Returns
    -------
    list of dict
        The arrays of each image.

    Examples
    --------
    >>> packed = pack([{"phase": np.zeros((2, 3))}, {"phase": np.zeros((4, 5))}])
    >>> [image["phase"].shape for image in unpack(packed)]
    [(2, 3), (4, 5)]
    """

    items: list[dict[str, np.ndarray]] = []
    for name in names or [name.removesuffix("_shape") for name in packed if name.endswith("_shape")]:
        flat, shapes, start = packed[name], packed[f"{name}_shape"], 0
        items = items or [{} for _ in shapes]
        for item, shape in zip(items, shapes, strict=True):
            if shape[0] >= 0:
                item[name] = flat[start : (start := start + shape.prod())].reshape(shape)
    return items
