"""photos → backgrounds → rendered tiles ┐
photos → cut tiles ───────────────┴→ detector
"""

import numpy as np

from textspot.flows.plans import net_examples
from textspot.flows.plans.request import Request
from textspot.nets.training import tiles
from textspot.tasks.step import Step

# Fitting holds all tiles in memory, at 0.8 MB each.
_MAX_RENDERED = 24_000
_MAX_CUT = 8000
_TILES_PER_STEP = 200


def plan(request: Request) -> Step:
    net_examples.require_pytorch()
    from textspot.nets.training.fit_detector import fit_detector

    start = net_examples.starting_weights(request, "net_detector")
    steps = net_examples.step_count(request, start is not None)
    total = min(max(steps * 2 // 3 if request.scenes is None else request.scenes, 24), _MAX_RENDERED)
    rendered = net_examples.rendering(
        request, "rendered-tiles", tiles.render_tiles, tiles.DIMENSIONS, total=total, per_step=_TILES_PER_STEP
    )
    datasets = [
        each
        for each in request.datasets
        if each.samples and each.kind not in ("pages", "words", "characters")
    ]
    # A data set counts as the root of its size, so that a large one does not crowd out other kinds of image.
    shares = np.sqrt([len(dataset.samples) for dataset in datasets])
    quotas = np.ceil(shares / max(shares.sum(), 1) * min(2 * total, _MAX_CUT)).astype(int).tolist()
    real = []
    for source, (dataset, quota) in enumerate(zip(datasets, quotas, strict=True)):
        per_photo = min(max(round(quota / len(dataset.samples)), 1), 20)
        batches = net_examples.bounded_batches(
            dataset.samples, 3 * quota // 2, _TILES_PER_STEP // per_photo, request.seed
        )
        for number, batch in enumerate(batches):
            cut = {
                "seed": (request.seed, source, number),
                "samples": batch,
                "kind": dataset.kind,
                "per_photo": per_photo,
            }
            real.append(Step("cut-tiles", tiles.cut_tiles, cut, tiles.DIMENSIONS, version=2))
    arguments = {"rendered": rendered, "real": real, "start": start, "steps": steps, "seed": request.seed}
    return Step("net-detector", fit_detector, arguments, {"graph": ("byte",)}, version=4, resumable=True)
