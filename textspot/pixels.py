"""Any input as RGB pixels, the way a viewer shows it."""

import io
import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from textspot import pdf
from textspot.errors import InputError, TextspotError, Unusable

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Image.Image | np.ndarray

MAX_PIXELS = 256_000_000
# A detector pads a thin image, so its cost follows its length.
MAX_SIDE = 200_000
# Pillow's own guard would refuse a 200-megapixel phone photo.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

# Not all that Pillow knows: it hands EPS to Ghostscript. The first five need no further import.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000")
_VIDEO_BRANDS = (b"ftypisom", b"ftypmp4", b"ftypqt", b"ftypM4V")
_STRIP_PIXELS = 1 << 16
ALL_PAGES = range(1, 2**31)
_ORIENTATION = ExifTags.Base.Orientation


class Page(NamedTuple):
    """`number` counts from 1, and is None if the file has one page. An animation has several `frames`."""

    number: int | None
    rgb: np.ndarray
    frames: int = 1


def name_of(source: Source) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else ""


def load(source: Source, name: str | None = None) -> np.ndarray:
    """Decode an image, or a file's first page, as a viewer shows it.

    Parameters
    ----------
    source : path, bytes, binary file, PIL image or ndarray
        An array is height × width, with 1 to 4 channels in RGB order.
    name : str, optional
        What an error calls the input.

    Returns
    -------
    ndarray
        Contiguous RGB uint8.

    Raises
    ------
    InputError
        If it cannot be decoded, or is too large.

    Examples
    --------
    >>> load("shop.jpg").shape
    (160, 360, 3)
    """
    with closing(pages(source, name)) as each:
        return next(each).rgb


def load_page(source: Source, number: int | None) -> np.ndarray:
    for page in pages(source, numbers=range(number or 1, (number or 1) + 1)):
        return page.rgb
    raise InputError(name_of(source), f"there is no page {number}")


def pdf_page_count(source: Source, name: str) -> int:
    """0 if it is no PDF."""
    with _blaming(name), ExitStack() as stack:
        file = _as_file(source, stack)
        return len(stack.enter_context(closing(pdf.Document(file)))) if pdf.is_pdf(file) else 0


def pages(source: Source, name: str | None = None, numbers: range = ALL_PAGES) -> Generator[Page, None, None]:
    """Those pages of a PDF or a TIFF, each decoded as it is asked for; the one picture of anything else."""
    name = name or name_of(source) or f"<{type(source).__name__}>"
    with _blaming(name), ExitStack() as stack:
        if isinstance(source, np.ndarray):
            yield Page(None, _plain_rgb(source))
        elif isinstance(source, Image.Image):
            yield Page(None, _decode(source))
        elif pdf.is_pdf(file := _as_file(source, stack)):
            document = stack.enter_context(closing(pdf.Document(file)))
            for number, rgb in document.rendered(numbers, _check_size):
                yield Page(number if len(document) > 1 else None, rgb)
        else:
            image = stack.enter_context(_open(file))
            frames, fault = _page_frames(image)
            for number, frame in enumerate(frames[numbers.start - 1 : numbers.stop - 1], numbers.start):
                image.seek(frame)
                rgb = _decode(image, file)
                yield Page(number if len(frames) > 1 or fault else None, rgb, _frame_count(image))
            if fault:
                raise Unusable(f"the file is damaged or cut short after page {len(frames)}") from fault


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except TextspotError:
        raise
    except Exception as error:  # Decoders raise many kinds of error on a damaged file.
        raise InputError(name, _cause(error)) from error


def _cause(error: Exception) -> str:
    message = " ".join(str(error).split())
    if isinstance(error, Unusable):
        return message
    if isinstance(error, Image.DecompressionBombError):
        return f"the image has more than {MAX_PIXELS // 10**6} megapixels"
    if isinstance(error, MemoryError):
        return "there is not enough memory to decode the image"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    if isinstance(error, UnidentifiedImageError):
        return "the file is not an image, or its header is damaged or cut short"
    if "truncated" in message.lower() or "end of file" in message.lower():
        return "the file is cut short"
    return f"the image is damaged or cut short ({message or type(error).__name__})"


def _as_file(source: Any, stack: ExitStack) -> IO[bytes]:
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    if isinstance(source, str | os.PathLike):
        file = stack.enter_context(Path(source).open("rb"))  # noqa: SIM115
        return file if file.seekable() else io.BytesIO(file.read())
    if isinstance(source, io.IOBase) and not isinstance(source, io.TextIOBase):
        return io.BytesIO(source.read())  # type: ignore[attr-defined]
    raise Unusable("an image must be a path, bytes, a binary file, a PIL image or an array")


def _open(file: IO[bytes]) -> Image.Image:
    start = file.read(12)
    if not start:
        raise Unusable("the file is empty")
    if start[4:].startswith(_VIDEO_BRANDS) or start.startswith(b"\x1aE\xdf\xa3"):
        raise Unusable("the file is a video, not an image; use `textspot video`")
    return Image.open(file, formats=(*_FORMATS, _heif_format()) if start[4:8] == b"ftyp" else _FORMATS)


@cache
def _heif_format() -> str:
    import pillow_heif

    pillow_heif.register_heif_opener()
    return "HEIF"


def _page_frames(image: Any) -> tuple[list[int], Exception | None]:
    """The frames that are pages, and what stopped the search for more.

    Further frames of other formats than TIFF are animation, previews or depth maps.
    """
    if image.format != "TIFF" or not image.is_animated:
        return [image.tell()], None
    frames: list[int] = []
    try:
        while True:
            is_preview_or_mask = image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 0b101
            if not is_preview_or_mask:
                frames.append(image.tell())
            image.seek(image.tell() + 1)
    except Exception as error:
        return frames or [0], None if isinstance(error, EOFError) else error


def _frame_count(image: Any) -> int:
    """A TIFF's frames are pages, and a JPEG's are previews and depth maps."""
    if image.format in ("GIF", "PNG", "WEBP", "AVIF", "HEIF"):
        with suppress(Exception):  # The first frame is sound, whatever follows it.
            return image.n_frames
    return 1


def _check_size(width: int, height: int) -> None:
    if not width or not height:
        raise Unusable("the image has no pixels")
    if width * height > MAX_PIXELS:
        raise Unusable(f"the image is {width}×{height}, more than {MAX_PIXELS // 10**6} megapixels")
    if max(width, height) > MAX_SIDE:
        raise Unusable(f"the image is {width}×{height}, more than {MAX_SIDE:,} pixels long")


def _decode(image: Image.Image, file: IO[bytes] | None = None) -> np.ndarray:
    _check_size(*image.size)
    has_deep_colour = _has_deep_colour(image)
    # Even for deep colour, since Pillow says why a file is bad. Both decoders turn a TIFF upright.
    image.load()
    samples = _deep_colour(file, image.tell()) if file and has_deep_colour else _samples(image)
    return _upright(_plain_rgb(samples), _orientation(image))


def _has_deep_colour(image: Any) -> bool:
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "TIFF":
        is_deep = 16 in image.tag_v2.get(ExifTags.Base.BitsPerSample, ())
        # OpenCV scrambles colours that are stored a plane at a time, and so does Pillow without libtiff.
        is_by_plane = image.tag_v2.get(ExifTags.Base.PlanarConfiguration) == 2
        if is_deep and is_by_plane and not image.use_load_libtiff:
            raise Unusable("the TIFF stores 16-bit colour by plane; save it interleaved or compressed")
        return is_deep and not is_by_plane
    return image.format == "PNG" and any(";16" in tile.args for tile in image.tile)


def _deep_colour(file: IO[bytes], frame: int) -> np.ndarray:
    """Pillow keeps the top 8 bits of 16-bit colour, which are nearly blank when only 10 or 12 are used."""
    file.seek(0)
    content = np.frombuffer(file.read(), np.uint8)
    _, (samples,) = cv2.imdecodemulti(content, cv2.IMREAD_UNCHANGED, range=(frame, frame + 1))
    return cv2.cvtColor(samples, cv2.COLOR_BGRA2RGBA if samples.shape[2] == 4 else cv2.COLOR_BGR2RGB)


def _samples(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        grey = np.asarray(image)
        # Pillow turns round only 8-bit TIFFs in which 0 is white.
        if (
            image.mode != "F"
            and getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0
        ):
            return 255 - _eight_bits(grey)
        if "transparency" not in image.info:
            return grey
        return np.dstack([grey, (grey != image.info["transparency"]) * np.uint16(65535)])
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    if image.mode == "La":
        image = image.convert("LA")
    width, height = image.size
    samples = np.empty((height, width, len(mode)), np.uint8)
    # Pillow copies an image twice to export it. Strips keep those copies in the cache, and small.
    rows = max(1, _STRIP_PIXELS // width)
    for top in range(0, height, rows):
        strip = image.crop((0, top, width, min(top + rows, height)))
        content = (strip if strip.mode == mode else strip.convert(mode)).tobytes()
        samples[top : top + rows] = np.frombuffer(content, np.uint8).reshape(-1, width, len(mode))
    return samples


def _orientation(image: Image.Image) -> object:
    try:
        return image.getexif().get(_ORIENTATION)
    except Exception:  # Viewers show a photo whose EXIF block is damaged.
        return None


def _upright(rgb: np.ndarray, orientation: object) -> np.ndarray:
    if orientation in (5, 6, 7, 8):
        rgb = cv2.transpose(rgb)
    for orientations, axis in (((2, 6), 1), ((3, 7), -1), ((4, 8), 0)):
        if orientation in orientations:
            return cv2.flip(rgb, axis)
    return rgb


def _plain_rgb(samples: np.ndarray) -> np.ndarray:
    if samples.dtype.kind not in "buif":
        raise Unusable(f"an array of {samples.dtype} is not an image")
    if samples.ndim != 2 and (samples.ndim != 3 or not 1 <= samples.shape[2] <= 4):
        raise Unusable(f"an array of shape {samples.shape} is not height × width × 1 to 4 channels")
    _check_size(samples.shape[1], samples.shape[0])
    samples = np.atleast_3d(np.asarray(samples))
    has_alpha = samples.shape[2] in (2, 4)
    colour = np.ascontiguousarray(_eight_bits(samples[..., :-1] if has_alpha else samples))
    rgb = cv2.cvtColor(colour, cv2.COLOR_GRAY2RGB) if colour.shape[2] == 1 else colour
    return _flatten(rgb, np.ascontiguousarray(_eight_bits(samples[..., -1]))) if has_alpha else rgb


def _eight_bits(samples: np.ndarray) -> np.ndarray:
    """Scale by the range that the samples use, since cameras put 10, 12 or 14 bits in 16."""
    if samples.dtype == np.uint8:
        return samples
    if samples.dtype == bool:
        return samples * np.uint8(255)
    with np.errstate(over="ignore"):
        levels = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    low, high = float(levels.min()), float(levels.max())
    # Resampling leaves floats a little outside their range.
    slack = 1.25 if samples.dtype.kind == "f" else 1
    white = next((top for top in (1, 255, 1023, 4095, 16383, 65535) if high <= top * slack), high)
    if low < -0.25 * white:
        levels /= 2
        levels -= low / 2
        white = (high - low) / 2 or 1
    levels *= 255 / white
    return np.rint(np.clip(levels, 0, 255, out=levels), out=levels).astype(np.uint8)


def _flatten(rgb: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Lay the image on a background that its ink shows against: white, black, or grey if it has both inks."""
    if alpha.min() == 255:
        return rgb
    visible = (alpha > alpha.max() // 2).view(np.uint8)
    shades = cv2.calcHist([cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)], [0], visible, [3], [0, 256]).ravel()
    has_dark, _, has_light = shades > 0.002 * shades.sum()
    background = 255 if not has_light else 128 if has_dark else 0
    cover = cv2.cvtColor(alpha, cv2.COLOR_GRAY2RGB)
    shown = cv2.multiply(rgb, cover, scale=1 / 255)
    return cv2.add(shown, cv2.convertScaleAbs(cover, alpha=-background / 255, beta=background), dst=shown)
