"""What `read` and `plates` share: images in; records, overlays and masks out."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from textspot import export, overlay
from textspot.base import ForeignText, ImageReader, warn_of_unread_frames
from textspot.cli.messages import complain
from textspot.cli.output import Output
from textspot.errors import UsageError
from textspot.export.masks import ink_mask
from textspot.io import inputs
from textspot.io.inputs import Input
from textspot.io.outputs import Stems, check_apart, make_folder
from textspot.scene import Record, Scene
from textspot.threads import limit_threads, map_in_order, thread_count

_JPEG_LONGEST_SIDE = 65_500


class ImageJob:
    """Make it before the model is loaded: it checks the inputs and outputs, and shares out the threads."""

    def __init__(
        self,
        arguments: Sequence[str],
        *,
        format: str | None,
        out: Path | None,
        rows: export.Rows,
        draw: Path | None,
        masks: Path | None = None,
        lexicon: Path | None = None,
        threads: int | None,
    ) -> None:
        self.passed_over = inputs.PassedOver()
        self.inputs = inputs.expand(arguments, pipes=True, passed_over=self.passed_over)
        lists = [*inputs.lists_in(arguments), *([str(lexicon)] if lexicon else [])]
        check_apart(lists, files=[out])
        check_apart([each.file.location for each in self.inputs], files=[out], folders=[draw, masks])
        self.output = Output(out, format, export.IMAGE_FORMATS, "text", rows)
        self.draw = draw and make_folder(draw)
        self.masks = masks and make_folder(masks)
        if export.FORMATS[self.output.format].needs_local_images and not all(
            Path(each.name).is_file() for each in self.inputs
        ):
            raise UsageError(f"{self.output.format} needs each image as a local file")
        # Several images side by side keep the cores busier than several threads on one.
        threads = threads or thread_count()
        self.side_by_side = min(threads, len(self.inputs))
        limit_threads(threads // self.side_by_side)

    def run(self, spotter: ImageReader, *, cropped: bool = False) -> None:
        self.output.format = export.format_for(self.output.format, reads_text=spotter.reads_text)
        foreign = ForeignText()
        self.output.write(foreign.watch(self._records(spotter, cropped)))
        for note in filter(None, (self.passed_over, foreign)):
            complain(note)
        self.output.finish()

    def _records(self, spotter: ImageReader, cropped: bool) -> Iterator[Record]:
        stems = Stems()
        named = ((each, stems.claim(each.name)) for each in self.inputs)
        for records in map_in_order(lambda job: self._read(spotter, *job, cropped), named, self.side_by_side):
            for record in records:
                warn_of_unread_frames(record["source"], record)
                yield record

    def _read(self, spotter: ImageReader, each: Input, stem: str, cropped: bool) -> list[Record]:
        return spotter.records(each.source, each.name, cropped=cropped, on_page=partial(self._picture, stem))

    def _picture(self, stem: str, rgb: np.ndarray, scene: Scene) -> None:
        stem += f".page{scene.page}" if scene.page else ""
        if self.draw:
            suffix = ".jpg" if max(rgb.shape) <= _JPEG_LONGEST_SIDE else ".overlay.png"
            Image.fromarray(overlay.draw(rgb, scene.words)).save(
                self.draw / (stem + suffix), quality=90, subsampling=0
            )
        if self.masks:
            Image.fromarray(ink_mask(rgb, scene)).save(self.masks / f"{stem}.png", compress_level=1)
