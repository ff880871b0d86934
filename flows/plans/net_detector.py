"""photos → backgrounds → rendered tiles ┐
photos → cut tiles ───────────────┴→ detector
"""

from collections.abc import Iterator, Sequence

import numpy as np

from textspot.datasets.labels import Dataset
from textspot.flows.plans import net_examples
from textspot.flows.plans.request import Request
from textspot.nets.training import tiles
from textspot.tasks.step import Step

# Unless more are asked for, since the store keeps them, at 0.8 MB each.
_MAX_RENDERED = 24_000
_MOST_HELD_OUT = 200
_TILES_PER_STEP = 100


def plan(request: Request) -> Step:
    net_examples.require_pytorch()
    from textspot.nets.training.fit_detector import fit_detector

    start = net_examples.starting_weights(request, "net_detector")
    steps = net_examples.step_count(request, start is not None)
    total = max(min(steps * 2 // 3, _MAX_RENDERED) if request.scenes is None else request.scenes, 24)
    rendered = net_examples.rendering(
        request, "rendered-tiles", tiles.render_tiles, tiles.DIMENSIONS, total=total, per_step=_TILES_PER_STEP
    )
    arguments = {
        "rendered": rendered,
        "real": list(_cut(request.datasets, 2 * total, request.seed)),
        "held_out": list(_cut(request.held_out, min(total, _MOST_HELD_OUT), request.seed)),
        "start": start,
        "steps": steps,
        "seed": request.seed,
    }
    return net_examples.fitting("net-detector", fit_detector, arguments, steps, {})


def _cut(datasets: Sequence[Dataset], total: int, seed: int) -> Iterator[Step]:
    placed = [each for each in datasets if each.samples and each.kind not in ("pages", "words", "characters")]
    # A data set counts as the root of its size, so that a large one does not crowd out other kinds of image.
    shares = np.sqrt([len(dataset.samples) for dataset in placed])
    quotas = np.ceil(shares / max(shares.sum(), 1) * total).astype(int).tolist()
    for source, (dataset, quota) in enumerate(zip(placed, quotas, strict=True)):
        per_photo = min(max(round(quota / len(dataset.samples)), 1), 20)
        batches = net_examples.bounded_batches(
            dataset.samples, 3 * quota // 2, _TILES_PER_STEP // per_photo, seed
        )
        for number, batch in enumerate(batches):
            cut = {
                "seed": (seed, source, number),
                "samples": batch,
                "kind": dataset.kind,
                "per_photo": per_photo,
            }
            yield Step("cut-tiles", tiles.cut_tiles, cut, tiles.DIMENSIONS, version=2)
