"""Kept stages as xarray Datasets: one photo's, or all of a stage's, lazily."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import dask.array
import numpy as np
import xarray

from textspot.datasets.examples import unpack
from textspot.errors import InputError, UsageError
from textspot.io import files
from textspot.io.files import Location
from textspot.storage import hashes
from textspot.storage.fingerprints import content_key
from textspot.storage.groups import Group
from textspot.storage.index import key_list, read_each
from textspot.storage.store import KEPT, Store

_DIMENSIONS = {
    "regions": {
        "features": ("region", "feature"),
        "traits": ("region", "trait"),
        "outline": ("region", "corner", "xy"),
        "layer": ("region",),
        "index": ("region",),
    },
    "descriptors": {"cells": ("patch", "y", "x", "orientation"), "contour": ("patch", "y", "x")},
}
_PYRAMID_LEVEL = re.compile(r"(?:colour_phase|phase|congruency)_(\d+)")


class _Row(NamedTuple):
    """One pass of a photo through a stage: a page, or a call of the reader. `shapes` are its arrays'."""

    path: str
    number: int
    shapes: dict[str, tuple[int, ...]]


def open_kept(photo: Location, stage: str, store: Location | None = None) -> xarray.Dataset:
    """One photo's arrays of a stage that `batch --keep` stored, as the latest settings computed them.

    Parameters
    ----------
    photo : path or URL
        The file, or the end of the path that it had when it was read.
    stage : str
        Such as "phase", "regions" or "descriptors".
    store : path or URL, optional
        The Zarr store. The default is `$TEXTSPOT_STORE`, or else the cache folder's.

    Returns
    -------
    xarray.Dataset
        Phase maps have `y` and `x`, and smaller levels `y_1`, `x_1` and so on, all in the pixels of the
        largest, which is the photo as the detector scaled it. Those of a file with several pages have a
        `page` too, and are padded with NaN.

    Examples
    --------
    >>> _ = textspot.flows.batch("shop.jpg", "out.jsonl", detector="phase", keep="phase", store="store")
    >>> open_kept("shop.jpg", "phase", "store").phase_0.dims
    ('y', 'x')
    """
    opened = Store.open(store, create=False)
    rows = _rows(opened, stage).get(_key_of(opened, os.fspath(photo)))
    if not rows:
        raise UsageError(f"{photo}: {opened.location} has no {stage} of it; run batch with --keep {stage}")
    variables = {}
    for name, shape in _largest(rows).items():
        dimensions = _dimensions(stage, name, len(shape))
        arrays = [_array(opened.location, row, name) for row in rows]
        if len(rows) == 1 or stage in _DIMENSIONS:
            present = [array for array in arrays if array is not None]
            variables[name] = dimensions, np.concatenate(present) if present[1:] else present[0].copy()
        else:
            dtype = _floating(opened, rows, name)
            variables[name] = ("page", *dimensions), np.stack([_padded(a, shape, dtype) for a in arrays])
    attributes = {**opened.group(rows[0].path).attributes, "source": os.fspath(photo)}
    del attributes["arrays"]
    return _with_coordinates(xarray.Dataset(variables, attrs=attributes))


def open_stage(stage: str, store: Location | None = None) -> xarray.Dataset:
    """All that `batch --keep` stored of a stage, as Dask arrays with a chunk for each photo.

    Parameters
    ----------
    stage : str
        Such as "phase", "regions" or "descriptors".
    store : path or URL, optional
        The Zarr store. The default is `$TEXTSPOT_STORE`, or else the cache folder's.

    Returns
    -------
    xarray.Dataset
        The dimensions are those of `open_kept`, after `source`, the photo's absolute path. That repeats for
        each page, and for each call of a reader. Arrays are padded to the largest with NaN.

    Examples
    --------
    >>> _ = textspot.flows.batch("shop.jpg", "out.jsonl", detector="phase", keep="phase", store="store")
    >>> open_stage("phase", "store").phase_0.mean(["y", "x"]).compute().shape
    (1,)
    """
    opened = Store.open(store, create=False)
    found = _rows(opened, stage)
    if not found:
        raise UsageError(f"{opened.location} has no {stage}; run batch with --keep {stage}")
    locations = {row.key: row.location for row in hashes.all_rows(opened) if row.key in found}
    sources = {key: locations.get(key) or key.hex() for key in found}
    keys = sorted(found, key=sources.__getitem__)
    rows = [row for key in keys for row in found[key]]
    variables = {}
    for name, shape in _largest(rows).items():
        dtype = _floating(opened, rows, name)
        values = dask.array.arange(len(rows), chunks=1).map_blocks(
            partial(_chunk, opened.location, rows, name, shape, dtype),
            chunks=(1, *shape),
            new_axis=list(range(1, len(shape) + 1)),
            meta=np.empty((0,) * (len(shape) + 1), dtype),
        )
        variables[name] = ("source", *_dimensions(stage, name, len(shape))), values
    coordinates = {"source": [sources[key] for key in keys for _ in found[key]]}
    return _with_coordinates(xarray.Dataset(variables, coordinates))


def _rows(store: Store, stage: str) -> dict[bytes, list[_Row]]:
    """Each photo's rows, under the config hash that wrote its newest."""

    def read(group: Group) -> list[tuple[bytes, bytes, _Row]]:
        shapes = {
            name.removesuffix("_shape"): group[name].tolist() for name in group if name.endswith("_shape")
        }
        keys = zip(key_list(group["key"]), key_list(group["stage_key"]), strict=True)
        return [
            (*pair, _Row(group.path, n, {name: tuple(s[n]) for name, s in shapes.items() if -1 not in s[n]}))
            for n, pair in enumerate(keys)
        ]

    groups = [group for group in store.groups(stage) if group.path.startswith(f"{stage}/{KEPT}")]
    groups.sort(key=lambda group: group.path.rpartition("/")[2])
    prefixes: dict[bytes, str] = {}
    rows: dict[bytes, dict[bytes, _Row]] = {}
    for group, own in read_each(store, groups, read, lambda path: None):
        prefix = group.path.rpartition("/")[0]
        for key, stage_key, row in own:
            if prefixes.get(key) != prefix:
                prefixes[key], rows[key] = prefix, {}
            rows[key][stage_key] = row
    return {key: list(own.values()) for key, own in rows.items()}


def _key_of(store: Store, photo: str) -> bytes:
    location = files.at(photo).location
    try:
        return content_key(files.locate(location))
    except InputError as error:
        if error.is_outage:
            raise
    rows = hashes.all_rows(store)
    keys = {row.location: row.key for row in rows if row.location.endswith((location, f"/{photo}"))}
    if location not in keys and len(set(keys.values())) > 1:
        raise UsageError(f"{photo}: several photos have that name, such as {' and '.join(sorted(keys)[:2])}")
    return keys.get(location) or next(iter(keys.values()), b"")


def _largest(rows: Sequence[_Row]) -> dict[str, tuple[int, ...]]:
    largest: dict[str, tuple[int, ...]] = {}
    for row in rows:
        for name, shape in row.shapes.items():
            largest[name] = tuple(map(max, shape, largest.get(name, shape)))
    return largest


def _dimensions(stage: str, name: str, count: int) -> tuple[str, ...]:
    if level := _PYRAMID_LEVEL.fullmatch(name):
        return ("y", "x") if level[1] == "0" else (f"y_{level[1]}", f"x_{level[1]}")
    return _DIMENSIONS.get(stage, {}).get(name) or tuple(f"{name}_{axis}" for axis in range(count))


def _with_coordinates(dataset: xarray.Dataset) -> xarray.Dataset:
    axes = (axis for name in dataset.dims if (axis := re.fullmatch(r"[yx](?:_(\d+))?", str(name))))
    scaled = {axis[0]: np.arange(dataset.sizes[axis[0]]) * 2 ** int(axis[1] or 0) for axis in axes}
    pages = {"page": np.arange(dataset.sizes["page"]) + 1} if "page" in dataset.dims else {}
    return dataset.assign_coords(scaled | pages)


def _floating(store: Store, rows: Sequence[_Row], name: str) -> np.dtype:
    """A type that holds an array's values and NaN."""
    path = next(row.path for row in rows if name in row.shapes)
    return np.result_type(store.group(path).dtype(name), np.float32)


def _chunk(
    store: str, rows: Sequence[_Row], name: str, shape: tuple[int, ...], dtype: np.dtype, number: np.ndarray
) -> np.ndarray:
    return _padded(_array(store, rows[number[0]], name), shape, dtype)[None]


def _padded(array: np.ndarray | None, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    padded = np.full(shape, np.nan, dtype)
    if array is not None:
        padded[tuple(map(slice, array.shape))] = array
    return padded


def _array(store: str, row: _Row, name: str) -> np.ndarray | None:
    return _unpacked(store, row.path, name)[row.number][name] if name in row.shapes else None


@lru_cache(maxsize=4)
def _unpacked(store: str, path: str, name: str) -> list[dict[str, np.ndarray]]:
    return unpack(Store(store).group(path), [name])
