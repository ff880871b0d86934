"""Maximally stable extremal regions (Matas et al. 2002), from one pass over the component tree."""

import numpy as np
from numba import njit


def stable_regions(
    depth: np.ndarray, *, min_area: int, max_area: int, max_variation: float, min_diversity: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The stable components of `depth >= t` and of `depth <= -t`, for every t above 0 in an int8 map.

    A region's variation is its relative growth when t falls by one. It is kept if that is at most
    `max_variation`, and no steadier region nested with it is within `min_diversity` of its area.
    Returns `pixels`, `start` and `area` as in a `Layer`, and each region's variation and signed t.
    """
    following, head, area, parent, threshold = _component_tree(depth.ravel(), depth.shape[1], min_area)
    variation = np.where(parent >= 0, area[parent] / area - 1, max_variation).astype(np.float32)
    eligible = (variation <= max_variation) & (area <= max_area)
    kept = _steadiest(area, parent, variation, eligible, min_diversity)
    pixels, start = _lay_out(following, head[kept], area[kept])
    return pixels, start, area[kept], np.column_stack([variation[kept], threshold[kept]]).astype(np.float32)


@njit(cache=True, inline="always")
def _root(link: np.ndarray, pixel: int) -> int:
    while link[pixel] != pixel:
        link[pixel] = link[link[pixel]]
        pixel = link[pixel]
    return pixel


@njit(cache=True, nogil=True)
def _component_tree(depth: np.ndarray, width: int, min_area: int) -> tuple[np.ndarray, ...]:
    """Flood from the deepest pixels. Each component is a linked list that starts at its root, and a
    merge only joins lists end to end, so a node stays a run of `area` pixels from its `head`.
    """
    count = depth.size
    bounds = np.zeros(130, np.int32)
    for pixel in range(count):
        bounds[abs(depth[pixel]) + 1] += 1
    bounds[1] = 0
    for level in range(1, 130):
        bounds[level] += bounds[level - 1]
    by_depth, filled = np.empty(bounds[-1], np.int32), bounds.copy()
    for pixel in range(count):
        level = abs(depth[pixel])
        if level:
            by_depth[filled[level]] = pixel
            filled[level] += 1

    link, following = np.empty(count, np.int32), np.empty(count, np.int32)
    tail, size = np.empty(count, np.int32), np.empty(count, np.int32)
    side = np.zeros(count, np.int8)
    capacity = 1
    for level in range(1, 129):
        if bounds[level + 1] > bounds[level]:
            capacity += (bounds[-1] - bounds[level]) // min_area
    head, area = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
    parent, threshold = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
    node_at = np.full(count, -1, np.int32)
    grown = np.empty(count // min_area + 1, np.int32)
    nodes = older = 0
    for level in range(128, 0, -1):
        if bounds[level + 1] == bounds[level]:
            continue
        newly_large = 0
        for index in range(bounds[level], bounds[level + 1]):
            pixel = root = by_depth[index]
            sign = side[pixel] = 1 if depth[pixel] > 0 else -1
            link[pixel], tail[pixel], size[pixel] = pixel, pixel, 1
            column = pixel % width
            for other in (
                pixel - 1 if column > 0 else -1,
                pixel + 1 if column < width - 1 else -1,
                pixel - width,
                pixel + width,
            ):
                if other < 0 or other >= count or side[other] != sign:
                    continue
                joined = _root(link, other)
                if joined != root:
                    if size[joined] > size[root]:
                        root, joined = joined, root
                    if size[root] < min_area <= size[root] + size[joined]:
                        grown[newly_large] = root
                        newly_large += 1
                    link[joined] = root
                    following[tail[root]] = joined
                    tail[root] = tail[joined]
                    size[root] += size[joined]
        first = nodes
        for index in range(older, first + newly_large):
            root = _root(link, head[index] if index < first else grown[index - first])
            if node_at[root] < first:
                node_at[root] = nodes
                head[nodes], area[nodes], parent[nodes] = root, size[root], -1
                threshold[nodes] = level * side[root]
                nodes += 1
            if index < first:
                parent[index] = node_at[root]
        older = first
    return following, head[:nodes], area[:nodes], parent[:nodes], threshold[:nodes]


@njit(cache=True, nogil=True)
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


@njit(cache=True, nogil=True)
def _lay_out(following: np.ndarray, head: np.ndarray, area: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Write each outermost region's list out once; the regions inside it are runs of it."""
    position = np.full(following.size, -1, np.int32)
    pixels, start = np.empty(following.size, np.int32), np.empty(head.size, np.int32)
    written = 0
    for node in range(head.size - 1, -1, -1):
        pixel = head[node]
        if position[pixel] < 0:
            for _ in range(area[node]):
                position[pixel], pixels[written] = written, pixel
                written += 1
                pixel = following[pixel]
        start[node] = position[head[node]]
    return pixels[:written], start
