"""photos → backgrounds → rendered patches ┐
labelled words → cut patches ───────┴→ reader
"""

from textspot.flows.plans import net_examples
from textspot.flows.plans.request import Request
from textspot.nets.training import patches
from textspot.tasks.step import Step

# Fitting holds all patches in memory, at about 6 kB each.
_MAX_RENDERED = 1_500_000
_MAX_CROPS = 300_000
_MAX_PHOTOS = 20_000


def plan(request: Request) -> Step:
    net_examples.require_pytorch()
    from textspot.nets.training.fit_reader import fit_reader

    start = net_examples.starting_weights(request, "net_reader")
    steps = net_examples.step_count(request, start is not None)
    alphabet = net_examples.alphabet_for(request)
    total = min(max(steps * (16 if steps <= 1000 else 50), 300), _MAX_RENDERED)
    rendered = net_examples.rendering(
        request, "rendered-patches", patches.render_patches, patches.DIMENSIONS, total=total, per_step=10_000
    )
    batches = net_examples.bounded_batches(
        request.samples("words", "characters"), _MAX_CROPS, 2000, request.seed
    )
    batches += net_examples.bounded_batches(request.samples("scenes"), _MAX_PHOTOS, 100, request.seed)
    real = [
        Step(
            "cut-patches",
            patches.cut_patches,
            {"seed": (request.seed, number), "samples": batch, "alphabet": alphabet},
            patches.DIMENSIONS,
        )
        for number, batch in enumerate(batches)
    ]
    arguments = {
        "rendered": rendered,
        "real": real,
        "alphabet": alphabet,
        "start": start,
        "steps": steps,
        "seed": request.seed,
    }
    dimensions = {"graph": ("byte",), "alphabet": ("character",)}
    return Step("net-reader", fit_reader, arguments, dimensions, version=2, resumable=True)
