"""Where outputs go: checked before the work, and named so that none replaces another."""

import os
import posixpath
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath

from textspot.errors import UsageError
from textspot.io import archives
from textspot.io.atomic import is_device
from textspot.io.files import Location, is_remote


class Stems:
    """Gives each input its own file stem: its name, else with its folder's name, else with a number."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._uses = {stem.casefold(): 1 for stem in taken}

    def claim(self, source: str, page: int | None = None) -> str:
        path = PurePath("stdin" if source == "-" else source or "image")
        stem = path.stem + (f".page{page}" if page else "")
        if stem.casefold() in self._uses and path.parent.name.strip("."):
            stem = f"{path.parent.name}-{stem}"
        # File systems allow 255 bytes.
        stem = base = stem.encode(errors="replace")[-200:].decode(errors="ignore")
        while stem.casefold() in self._uses:
            self._uses[base.casefold()] += 1
            stem = f"{base}-{self._uses[base.casefold()]}"
        self._uses[stem.casefold()] = 1
        return stem


def check_apart(
    inputs: Iterable[str], *, files: Sequence[Location | None] = (), folders: Sequence[Location | None] = ()
) -> None:
    """Refuse `files` that are an input or its archive, and `folders` that hold an input."""
    targets = {Path(path).resolve(): path for path in (*files, *folders) if path and os.path.lexists(path)}
    objects = [os.fspath(path) for path in files if path and is_remote(path)]
    for location in inputs if targets or objects else ():
        given = Path(location)
        if is_remote(location):
            clashes: list[Location] = [url for url in objects if _is_or_zips(url, location)]
        else:
            real = given.resolve()
            clashes = [
                path
                for place, path in targets.items()
                if _is_or_zips(str(place), str(real))
                or (path in folders and place in (real.parent, given.parent.resolve()))
            ]
        if clashes:
            raise UsageError(f"{clashes[0]}: writing there could replace the input {given.name}")


def _is_or_zips(output: str, location: str) -> bool:
    output, location = posixpath.normpath(output), posixpath.normpath(location)
    return output == location or (
        output.lower().endswith(archives.SUFFIXES) and location.startswith(f"{output}/")
    )


def check_writable(path: Location) -> None:
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        raise UsageError(f"{path}: cannot write there (it is a folder)")
    with _refusing(path):
        if Path(path).exists() and not os.access(path, os.W_OK):
            raise UsageError(f"{path}: cannot write there (the file is read-only)")
        if not is_device(path):
            _probe(Path(path).resolve().parent)


def make_folder(path: Location) -> Path:
    with _refusing(path):
        _probe(Path(path))
    return Path(path)


def _probe(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


@contextmanager
def _refusing(path: Location) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = "a file is in the way" if isinstance(error, FileExistsError) else str(error.strerror).lower()
        raise UsageError(f"{path}: cannot write there ({cause})") from error
