"""The demonstration: render a few scenes, run `batch` on them, and draw what it read."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from textspot.datasets.synthetic.showcase import showcase_scenes
from textspot.flows.batch_flow import batch
from textspot.flows.runtime.outcome import Outcome
from textspot.io import inputs
from textspot.io.files import Location
from textspot.io.outputs import Stems, check_apart, make_folder
from textspot.io.text import one_line
from textspot.scene import Scene

_MOST_QUOTED = 20


def demo(photos: Sequence[Location] = (), *, out: Location = "textspot-demo", **options: Any) -> Outcome:
    """`options` are those of `batch`."""
    folder = make_folder(out)
    sources = {each.name: each.file for each in inputs.expand(photos or _render(folder / "scenes"))}
    overlays, results = make_folder(folder / "overlays"), folder / "results.jsonl"
    check_apart((file.location for file in sources.values()), folders=[overlays])
    outcome = batch(photos or list(sources), results, **options)
    stems = Stems()
    with results.open(encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            if "lines" in record:
                scene = Scene.from_record(record)
                picture = scene.draw(sources[scene.source].read())
                picture.save(overlays / f"{stems.claim(scene.source, scene.page)}.jpg", quality=90)
                if len(outcome.notes) < _MOST_QUOTED:
                    text = " | ".join(scene.text.splitlines()) or "(no text)"
                    outcome.notes.append(one_line(f"{scene.source}: {text}"))
    outcome.notes.append(
        f"\nThe overlays are in {overlays.resolve()}, and the records in {results.resolve()}"
    )
    return outcome


def _render(folder: Path) -> list[Path]:
    paths = []
    for number, image in enumerate(showcase_scenes(), 1):
        paths.append(make_folder(folder) / f"scene-{number}.jpg")
        Image.fromarray(image).save(paths[-1], quality=92)
    return paths
