"""Hits as one HTML page: each cut out of its image, with a link to its file."""

import base64
import io
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from textspot import pixels
from textspot.errors import TextspotError
from textspot.io import files, html
from textspot.io.inputs import image_source
from textspot.io.outputs import make_folder
from textspot.search.hits import Hit

MOST_SHOWN = 200
_LARGEST_CROP = (720, 240)
_OUTLINE = "#e69f00"


def write_report(hits: Iterable[Hit], folder: files.Location, phrase: str = "") -> Path:
    """Write a page that shows the first 200 hits, and needs no other file.

    Parameters
    ----------
    hits : iterable of Hit
        Their sources are found from the working folder.
    folder : path
        Gets `index.html`.
    phrase : str
        For the title.

    Examples
    --------
    >>> write_report([], "hits", "market").name
    'index.html'
    """
    path, hits = make_folder(folder) / "index.html", iter(hits)
    picture = lru_cache(maxsize=2)(_picture)
    shown = [_exhibit(hit, picture) for hit in islice(hits, MOST_SHOWN)]
    total = len(shown) + sum(1 for _ in hits)
    return html.write_report(__package__, path, phrase=phrase, shown=shown, total=total)


def place_of(hit: Hit) -> str:
    if hit.start is None:
        return f"page {hit.page or 1}"
    minutes, seconds = divmod(round(hit.start, 1), 60)
    return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:04.1f}"


def _exhibit(hit: Hit, picture: Callable[[str, int | None, float | None], np.ndarray]) -> dict[str, object]:
    exhibit: dict[str, object] = {
        "hit": hit,
        "place": place_of(hit),
        "link": _link(hit),
        "crop": None,
        "fault": None,
    }
    # Results are data: a URL in them is not one that the user has named.
    if not files.is_on_web(hit.source):
        try:
            time = None if hit.start is None else (hit.start + (hit.end or hit.start)) / 2
            exhibit["crop"] = _crop(picture(hit.source, hit.page, time), hit)
        except (TextspotError, ValueError) as error:
            exhibit["fault"] = getattr(error, "cause", str(error))
    return exhibit


def _link(hit: Hit) -> str | None:
    if files.is_remote(hit.source):
        return hit.source if files.is_on_web(hit.source) else None
    file = files.locate(hit.source)
    if isinstance(file, files.Member):
        return Path(file.archive.location).as_uri()
    fragment = f"#t={hit.start}" if hit.start is not None else f"#page={hit.page}" * ((hit.page or 1) > 1)
    return Path(file.location).as_uri() + fragment


def _picture(source: str, page: int | None, time: float | None) -> np.ndarray:
    file = files.locate(source)
    if time is None:
        return pixels.load_page(image_source(file), page)
    from textspot.video.frames import Segment, frames

    with closing(frames(file, Segment(max(time - 1, 0)))) as each:
        for frame in each:
            if frame.end > time or frame.is_last:
                return frame.rgb()
    raise TextspotError("the video has no frame at that time")


def _crop(rgb: np.ndarray, hit: Hit) -> str:
    corners = np.concatenate(hit.polygons) if hit.polygons else np.array([(0, 0), rgb.shape[1::-1]])
    height = np.ptp(hit.polygons[0], axis=0).min() if hit.polygons else 0
    margin = np.array([3, 1]) * height + 4
    (left, top), (right, bottom) = np.clip(
        [corners.min(0) - margin, corners.max(0) + margin], 0, None
    ).astype(int)
    crop = Image.fromarray(rgb[top:bottom, left:right])
    width = crop.width
    if not width or not crop.height:
        raise TextspotError("the file has changed since it was read")
    crop.thumbnail(_LARGEST_CROP)
    for polygon in hit.polygons:
        points = (np.array(polygon) - (left, top)) * crop.width / width
        outward = 2 * np.sign(points - points.mean(0))
        ImageDraw.Draw(crop).polygon((points + outward).ravel().tolist(), outline=_OUTLINE, width=2)
    with io.BytesIO() as saved:
        crop.save(saved, "JPEG", quality=88, subsampling=0)
        return base64.b64encode(saved.getvalue()).decode()
