"""photos → backgrounds → rendered patches ┐
labelled words → cut patches ───────┴→ reader
"""

from collections.abc import Iterator, Sequence

from textspot.datasets.habits import habits_of
from textspot.datasets.labels import Dataset
from textspot.flows.plans import net_examples
from textspot.flows.plans.request import Request
from textspot.nets.training import patches
from textspot.tasks.step import Step

# Unless more are asked for, since the store keeps them, at about 6 kB each.
_MAX_RENDERED = 1_500_000


def plan(request: Request) -> Step:
    net_examples.require_pytorch()
    from textspot.nets.training.fit_reader import fit_reader

    start = net_examples.starting_weights(request, "net_reader")
    steps = net_examples.step_count(request, start is not None)
    alphabet = net_examples.alphabet_for(request)
    by_steps = min(steps * (16 if steps <= 1000 else 50), _MAX_RENDERED)
    # A scene holds about as much text as thirty patches.
    total = max(by_steps if request.scenes is None else 30 * request.scenes, 300)
    rendered = net_examples.rendering(
        request, "rendered-patches", patches.render_patches, patches.DIMENSIONS, total=total, per_step=10_000
    )
    real = list(_cut(request.datasets, alphabet, request.seed))
    arguments = {
        "rendered": rendered,
        "real": [step for _, step in real],
        "sources": tuple(source for source, _ in real),
        "held_out": [step for _, step in _cut(request.held_out, alphabet, request.seed)],
        "alphabet": alphabet,
        "start": start,
        "steps": steps,
        "seed": request.seed,
    }
    return net_examples.fitting("net-reader", fit_reader, arguments, steps, {"alphabet": ("character",)})


def _cut(datasets: Sequence[Dataset], alphabet: str, seed: int) -> Iterator[tuple[int, Step]]:
    """Steps, each with the number of its data set."""
    for source, dataset in enumerate(datasets):
        texts = (label.text for sample in dataset.samples for label in sample.labels)
        if dataset.kind == "pages" or not any(texts):
            continue
        size = 2000 if dataset.kind in ("words", "characters") else 100
        shared = {"kind": dataset.kind, "habits": int(habits_of(dataset)), "alphabet": alphabet}
        for start in range(0, len(dataset.samples), size):
            samples = list(dataset.samples[start : start + size])
            cut = {"seed": (seed, source, start // size), "samples": samples, **shared}
            yield source, Step("cut-patches", patches.cut_patches, cut, patches.DIMENSIONS, version=2)
