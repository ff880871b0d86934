"""photos → backgrounds → rendered patches ┐
labelled words → cut patches ───────┴→ reader
"""

from textspot.datasets.habits import habits_of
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
    # A scene holds about as much text as thirty patches.
    total = min(
        max(steps * (16 if steps <= 1000 else 50) if request.scenes is None else 30 * request.scenes, 300),
        _MAX_RENDERED,
    )
    rendered = net_examples.rendering(
        request, "rendered-patches", patches.render_patches, patches.DIMENSIONS, total=total, per_step=10_000
    )
    real, sources = [], []
    for source, dataset in enumerate(request.datasets):
        if dataset.kind == "pages" or not any(
            label.text for sample in dataset.samples for label in sample.labels
        ):
            continue
        most, size = (_MAX_CROPS, 2000) if dataset.kind in ("words", "characters") else (_MAX_PHOTOS, 100)
        shared = {"kind": dataset.kind, "habits": int(habits_of(dataset)), "alphabet": alphabet}
        for number, batch in enumerate(
            net_examples.bounded_batches(dataset.samples, most, size, request.seed)
        ):
            cut = {"seed": (request.seed, source, number), "samples": batch, **shared}
            real.append(Step("cut-patches", patches.cut_patches, cut, patches.DIMENSIONS, version=2))
            sources.append(source)
    arguments = {
        "rendered": rendered,
        "real": real,
        "sources": tuple(sources),
        "alphabet": alphabet,
        "start": start,
        "steps": steps,
        "seed": request.seed,
    }
    dimensions = {"graph": ("byte",), "alphabet": ("character",)}
    return Step("net-reader", fit_reader, arguments, dimensions, version=4, resumable=True)
