"""Maximally stable extremal regions (Matas et al. 2002), from one pass over the component tree.

scikit-image's `max_tree` gives the same tree, and takes about 200 times as long (`benchmarks.scikit_image`).
"""

from typing import Any

import numpy as np

from textspot.jit import njit


def stable_regions(
    depth: np.ndarray, *, min_area: int, max_area: int, max_variation: float, min_diversity: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The stable components of `depth >= t` and of `depth <= -t`, for every t above 0 in an int8 map.

    A region's variation is its relative growth when t falls by one. It is kept if that is at most
    `max_variation`, and no steadier region nested with it is within `min_diversity` of its area.
    Returns `pixels`, `start` and `area` as in a `Layer`, and each region's variation and signed t.
    """
    pixels, start, area, parent, threshold = _component_tree(np.pad(depth, 1), min_area)
    variation = np.where(parent >= 0, area[parent] / area - 1, max_variation).astype(np.float32)
    eligible = (variation <= max_variation) & (area <= max_area)
    kept = _steadiest(area, parent, variation, eligible, min_diversity)
    extra_features = np.column_stack([variation[kept], threshold[kept]]).astype(np.float32)
    pixels, start = _only_kept(pixels, start[kept], area[kept], depth.shape[1])
    return pixels, start, area[kept], extra_features


# Indices are unsigned here: numba would test each signed one for counting from the end.
@njit(inline="always")
def _root(link: np.ndarray, component: Any) -> Any:
    while link[component] != component:
        link[component] = link[link[component]]
        component = link[component]
    return component


@njit(nogil=True)
def _by_depth(depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pixels in order of their depth as a byte, and where each value's begin."""
    bounds = np.zeros(257, np.uint32)
    for value in depth:
        bounds[value + 1] += 1
    bounds = np.cumsum(bounds).astype(np.uint32)
    ordered, filled = np.empty(depth.size, np.uint32), bounds.copy()
    for pixel in range(depth.size):
        ordered[filled[depth[pixel]]] = pixel
        filled[depth[pixel]] += 1
    return ordered, bounds


@njit(nogil=True)
def _component_tree(depth: np.ndarray, min_area: int) -> tuple[np.ndarray, ...]:
    """Flood from the deepest pixels of a map with a rim of zeros, first on one side of zero, then the other.

    A component is a run of pixels, and a merge puts one run behind another. So each node of the tree
    stays a run, whose `start` is known once all merges are.
    """
    one, row = np.uint32(1), np.uint32(depth.shape[1])
    ordered, bounds = _by_depth(depth.ravel().view(np.uint8))
    # Component 0 stands for none.
    label, rank = np.zeros(depth.size, np.uint32), np.empty(depth.size, np.uint32)
    link, size, host, offset, node_of = np.zeros((5, depth.size + 1), np.uint32)
    merged, grown = np.empty((2, link.size), np.uint32)
    capacity = 0
    for value in range(1, 256):
        deeper = bounds[128] - bounds[value] if value < 128 else bounds[value + 1] - bounds[128]
        capacity += deeper // min_area * (bounds[value + 1] > bounds[value])
    owner, area, parent, threshold = np.empty((4, capacity), np.int32)
    components = merges = nodes = 0
    for sign in (1, -1):
        link[: components + 1], older = 0, nodes
        for level in range(127 * sign - (sign < 0), 0, -sign):
            begin, end, newly_large = bounds[level % 256], bounds[level % 256 + 1], 0
            if begin == end:
                continue
            for index in range(begin, end):
                pixel = ordered[index]
                near = (
                    link[label[pixel - one]],
                    link[label[pixel + one]],
                    link[label[pixel - row]],
                    link[label[pixel + row]],
                )
                root = max(near)
                is_plain = link[root] == root
                for other in near:
                    is_plain &= (other == root) | (other == 0)
                if not root:
                    components += 1
                    root = link[components] = np.uint32(components)
                elif not is_plain:
                    root = _root(link, root)
                    for other in near:
                        joined = _root(link, other)
                        if joined and joined != root:
                            if size[joined] > size[root]:
                                root, joined = joined, root
                            grown[newly_large] = root
                            newly_large += size[root] < min_area <= size[root] + size[joined]
                            link[joined], host[joined], offset[joined] = root, root, size[root]
                            size[root] += size[joined]
                            merged[merges] = joined
                            merges += 1
                    for beside in (pixel - one, pixel + one, pixel - row, pixel + row):
                        link[label[beside]] = root if link[label[beside]] else 0
                label[pixel], rank[index] = root, size[root]
                size[root] += one
                grown[newly_large] = root
                newly_large += size[root] == min_area
            first = nodes
            for index in range(older, first + newly_large):
                root = _root(link, np.uint32(owner[index]) if index < first else grown[index - first])
                if node_of[root] <= first:
                    owner[nodes], area[nodes], parent[nodes], threshold[nodes] = root, size[root], -1, level
                    node_of[root] = nodes = nodes + 1
                if index < first:
                    parent[index] = node_of[root] - 1
            older = first

    laid = 0
    for component in range(1, components + 1):
        if not host[component]:
            offset[component], laid = laid, laid + size[component]
    for component in merged[:merges][::-1]:
        offset[component] += offset[host[component]]
    pixels = np.empty(laid, np.uint32)
    for index in range(bounds[1], bounds[-1]):
        pixels[offset[label[ordered[index]]] + rank[index]] = ordered[index]
    start = offset[owner[:nodes]].astype(np.int32)
    return pixels, start, area[:nodes], parent[:nodes], threshold[:nodes]


@njit(nogil=True)
def _steadiest(
    area: np.ndarray, parent: np.ndarray, variation: np.ndarray, eligible: np.ndarray, min_diversity: float
) -> np.ndarray:
    kept = eligible.copy()
    for node in range(area.size):
        outer = parent[node]
        while eligible[node] and outer >= 0 and area[outer] - area[node] < min_diversity * area[outer]:
            if eligible[outer]:
                kept[node if variation[outer] <= variation[node] else outer] = False
            outer = parent[outer]
    return kept


@njit(nogil=True)
def _only_kept(
    padded: np.ndarray, start: np.ndarray, area: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """The pixels of these regions alone, as indices into the map without its rim, and their new starts."""
    pixels, moved = np.empty(padded.size, np.int32), np.empty_like(start)
    written = reached = 0
    for region in np.argsort(start):
        reached = max(reached, start[region])
        moved[region] = written - (reached - start[region])
        for pixel in padded[reached : start[region] + area[region]]:
            pixels[written] = pixel - width - 1 - 2 * (pixel // np.uint32(width + 2))
            written, reached = written + 1, reached + 1
    return pixels[:written], moved
