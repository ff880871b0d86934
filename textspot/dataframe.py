"""Many images in, one pandas table out."""

import io
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from textspot import export, pixels
from textspot.base import ImageReader, warn_of_unread_frames
from textspot.errors import InputError, UsageError
from textspot.export import table
from textspot.io import inputs
from textspot.scene import Record
from textspot.spotter import Spotter
from textspot.threads import map_in_order

if TYPE_CHECKING:
    from pandas import DataFrame

_Job = tuple[Callable[[], pixels.Source], str]


def read_many(
    images: pixels.Source | Iterable[pixels.Source],
    spotter: ImageReader | None = None,
    *,
    rows: export.Rows = "image",
    cropped: bool = False,
    threads: int = 1,
    **options: Any,
) -> "DataFrame":
    """Read images and PDFs into a table, with the columns that CSV and Parquet have.

    Parameters
    ----------
    images : path or URL, or an iterable of paths, URLs, bytes, PIL images or arrays
        A path may be a folder, an archive or a glob. The `source` of what has no path is its label in a
        pandas Series, or else its position.
    spotter : Spotter or PlateSpotter, optional
        What reads them.
    rows : {"image", "line", "word"}
        With `image`, every input has a row, with its text or its error. Otherwise an error is a warning.
    cropped : bool
        Each image is one word.
    threads : int
        How many images are read side by side.
    **options
        Those of `Spotter`, in place of `spotter`.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> read_many(["shop.jpg", b""])[["source", "text", "error"]].fillna("").values.tolist()
    [['shop.jpg', 'MARKET', ''], ['1', '', 'the file is empty']]
    """
    import pandas
    import pyarrow

    export.check_rows(rows, "parquet")
    if spotter and options:
        raise UsageError(f"give {', '.join(options)} to the spotter itself")
    reader, passed_over = spotter or Spotter(**options), inputs.PassedOver()
    if isinstance(images, str | os.PathLike):
        jobs: Iterable[_Job] = [
            (each.source, each.name) for each in inputs.expand([images], passed_over=passed_over)
        ]
    else:
        jobs = (job for label, image in _labelled(images) for job in _jobs(image, str(label), passed_over))
    read = map_in_order(lambda job: reader.records(*job, cropped=cropped), jobs, threads)
    records = (_remarked(record, rows) for records in read for record in records)
    whole = pyarrow.concat_tables([table.schema_of(rows).empty_table(), *table.tables(records, rows)])
    if passed_over:
        warnings.warn(str(passed_over), stacklevel=2)
    # Without it, one missing value would turn a column of whole numbers into floats.
    return whole.to_pandas(types_mapper={pyarrow.int32(): pandas.Int32Dtype()}.get)


def _labelled(images: Any) -> Iterable[tuple[object, Any]]:
    if isinstance(images, bytes | bytearray | memoryview | Image.Image | io.IOBase):
        return [(0, images)]
    if isinstance(images, np.ndarray) and images.ndim in (2, 3):
        return [(0, images)]
    return images.items() if hasattr(images, "items") else enumerate(images)


def _jobs(image: Any, label: str, passed_over: inputs.PassedOver) -> Iterator[_Job]:
    """One missing path among many fails alone."""
    if not isinstance(image, str | os.PathLike):
        yield lambda: image, label
        return
    name = os.fspath(image)
    try:
        found = list(inputs.inputs_at(name, False, passed_over))
    except UsageError as error:
        yield partial(_fail, name, str(error).removeprefix(f"{name}: ")), name
    else:
        yield from ((each.source, each.name) for each in found)


def _fail(name: str, cause: str) -> pixels.Source:
    raise InputError(name, cause)


def _remarked(record: Record, rows: export.Rows) -> Record:
    warn_of_unread_frames(record["source"], record)
    if "error" in record and rows != "image":
        warnings.warn(f"{record['source']}: {record['error']}", stacklevel=1)
    return record
