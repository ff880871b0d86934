"""photos → backgrounds → rendered patches ┐
labelled words → cut patches ───────┴→ reader
"""

from collections.abc import Callable, Iterator, Sequence

from textspot.datasets.habits import habits_of
from textspot.datasets.labels import Dataset, Sample
from textspot.flows.plans import net_examples
from textspot.flows.plans.request import Request
from textspot.models import Model
from textspot.nets.training import patches
from textspot.page_labels import with_boxes
from textspot.spotter import Spotter
from textspot.stages import Arrays
from textspot.tasks.step import Step

# Unless more are asked for, since the store keeps them, at about 6 kB each.
_MAX_RENDERED = 1_500_000
_SAMPLES_PER_STEP = {"words": 2000, "characters": 2000, "pages": 20}
_NETWORKS = "net_detector", "net_reader"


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
    real = list(cut(request, request.datasets, alphabet))
    arguments = {
        "rendered": rendered,
        "real": [step for _, step in real],
        "sources": tuple(source for source, _ in real),
        "held_out": [step for _, step in cut(request, request.held_out, alphabet)],
        "alphabet": alphabet,
        "start": start,
        "steps": steps,
        "seed": request.seed,
    }
    return net_examples.fitting("net-reader", fit_reader, arguments, steps, {"alphabet": ("character",)})


def cut(request: Request, datasets: Sequence[Dataset], alphabet: str) -> Iterator[tuple[int, Step]]:
    """Steps, each with the number of its data set."""
    for source, dataset in enumerate(datasets):
        if not any(label.text for sample in dataset.samples for label in sample.labels):
            continue
        shared: dict[str, object] = {"habits": int(habits_of(dataset)), "alphabet": alphabet}
        function: Callable[..., Arrays] = patches.cut_patches
        if dataset.kind != "pages":
            shared["kind"] = dataset.kind
        elif request.start and request.start.files.keys() >= {*_NETWORKS}:
            function = cut_pages
            shared["model"] = Model("net", "net", {part: request.start.files[part] for part in _NETWORKS})
        else:
            continue
        size = _SAMPLES_PER_STEP.get(dataset.kind, 100)
        for start in range(0, len(dataset.samples), size):
            own = {
                "seed": (request.seed, source, start // size),
                "samples": list(dataset.samples[start : start + size]),
            }
            yield source, Step("cut-patches", function, own | shared, patches.DIMENSIONS, version=2)


def cut_pages(
    seed: Sequence[int], samples: Sequence[Sample], model: Model, habits: int, alphabet: str
) -> Arrays:
    spotter = Spotter(model=model, correct=False)
    return patches.cut_patches(
        seed, [with_boxes(spotter, page) for page in samples], "scenes", habits, alphabet
    )
