"""photos → backgrounds → rendered tiles ┐
photos → cut tiles ───────────────┴→ detector
"""

from textspot.flows.plans import net_examples
from textspot.flows.plans.request import Request
from textspot.nets.training import tiles
from textspot.tasks.step import Step

# Fitting holds all tiles in memory, at 0.8 MB each.
_MAX_RENDERED = 24_000
_MAX_CUT = 5000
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
    photos = request.samples("scenes", "lines", "no-text")
    most = min(total, _MAX_CUT)
    per_photo = min(max(most // max(len(photos), 1), 1), 20)
    batches = net_examples.bounded_batches(photos, most, _TILES_PER_STEP // per_photo, request.seed)
    real = [
        Step(
            "cut-tiles",
            tiles.cut_tiles,
            {"seed": (request.seed, number), "samples": batch, "per_photo": per_photo},
            tiles.DIMENSIONS,
        )
        for number, batch in enumerate(batches)
    ]
    arguments = {"rendered": rendered, "real": real, "start": start, "steps": steps, "seed": request.seed}
    return Step("net-detector", fit_detector, arguments, {"graph": ("byte",)}, version=2, resumable=True)
