"""Any tool's result files, scored against label files. Only MSRA-TD500 needs its images."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from textspot.datasets.formats import masks, read_entries
from textspot.datasets.formats.tree import Entry, Role, Tree, without_suffix
from textspot.errors import InputError, UsageError
from textspot.io import files
from textspot.io.inputs import IMAGE_SUFFIXES
from textspot.metrics.annotations import GroundTruth, Prediction
from textspot.metrics.overlap import upright_boxes
from textspot.metrics.protocols import Protocol, check_labels, held_by, protocol_named
from textspot.metrics.totals import MatchCounts, Score, Totals

_UNTURNED = (
    "without the photos, MSRA-TD500 labels are wrong for any that EXIF turns; put the photos beside them"
)


def score_files(
    labels: files.Location, results: files.Location, protocol: str
) -> tuple[Score, dict[str, MatchCounts]]:
    """The score, and each labelled image's own tally. An image without a result counts as nothing found."""
    rules = protocol_named(protocol)
    try:
        truths = _entries(labels, rules, role="labels")
        check_labels(protocol, labels, held_by(truths))
        if any(truth.origin.location.lower().endswith(".gt") and truth.image is None for truth in truths):
            warnings.warn(f"{labels}: {_UNTURNED}", stacklevel=2)
        submitted = _entries(results, rules, role="results")
        _check_results(protocol, results, truths, submitted)
        result_of = _join(truths, submitted, results)
        tallies = {truth.name: _tally(rules, truth, result_of.get(truth.name)) for truth in truths}
    except InputError as error:
        raise UsageError(str(error)) from error
    totals = Totals()
    for name, tally in tallies.items():
        totals.add(name, tally)
    return totals.score(averaged=rules.averaged), tallies


def _entries(location: files.Location, rules: Protocol, role: Role) -> list[Entry]:
    tree, entries = read_entries(location, role)
    if "masks" in rules.needs and not any(entry.mask for entry in entries):
        entries = entries if entries and role == "labels" else list(_bare_masks(tree))
    if not entries:
        wanted = "masks" if "masks" in rules.needs else role
        raise UsageError(f"{location}: it holds no {wanted} in a known format")
    return entries


def _bare_masks(tree: Tree) -> Iterator[Entry]:
    for name, file in tree.named(*IMAGE_SUFFIXES):
        folder, slash, _ = name.rpartition("/")
        yield Entry(folder + slash + masks.image_stem(name), file, "scenes", (), mask=file)


def _check_results(protocol: str, location: object, truths: list[Entry], results: list[Entry]) -> None:
    placed = "places" in held_by(truths) or "places" in protocol_named(protocol).needs
    if placed and any(not label.polygon for result in results for label in result.labels):
        raise UsageError(f"{location}: the labels say where each text is, and these results do not")


def _join(truths: Sequence[Entry], results: Sequence[Entry], location: object) -> dict[str, Entry]:
    """Each result goes to the image with which it shares the longest end of a path, down to the bare stem."""
    labelled, seen = defaultdict(list), set()
    for truth in truths:
        if truth.name in seen:
            raise UsageError(f"{truth.origin.location}: {truth.name} is labelled a second time")
        seen.add(truth.name)
        for ending in _endings(truth.image.location if truth.image else truth.name):
            labelled[ending].append(truth.name)

    claims = defaultdict(list)
    for result in results:
        if ending := next((ending for ending in _endings(result.name) if ending in labelled), ""):
            name, *others = labelled[ending]
            if others:
                raise UsageError(f"{location}: {result.name} could be {name} or {others[0]}; give its folder")
            claims[name].append((len(ending), result))
    if not claims:
        raise UsageError(
            f"{location}: no result names a labelled image ({results[0].name}, {truths[0].name})"
        )

    joined = {}
    for name, rivals in claims.items():
        longest = max(length for length, _ in rivals)
        joined[name], *ties = (result for length, result in rivals if length == longest)
        if ties:
            raise UsageError(f"{location}: {name} has two results, {joined[name].name} and {ties[0].name}")
    if spare := len(results) - len(joined):
        warnings.warn(f"{location}: left out {spare} results for unlabelled images", stacklevel=1)
    if missing := len(truths) - len(joined):
        warnings.warn(f"{location}: {missing} labelled images have no result", stacklevel=1)
    return joined


def _endings(path: str) -> list[str]:
    """Longest first, each with and without the image's suffix."""
    parts = path.split("/")
    endings = ("/".join(parts[start:]) for start in range(len(parts)))
    return list(dict.fromkeys(form for ending in endings for form in (ending, without_suffix(ending))))


def _tally(rules: Protocol, truth: Entry, result: Entry | None) -> MatchCounts:
    words = result.labels if result else ()
    lines = words if result is None or result.lines is None else result.lines
    true_mask = mask = candidates = None
    if "masks" in rules.needs:
        if not truth.mask:
            raise InputError(truth.origin.location, f"{truth.name} has no mask")
        true_mask = masks.load_mask(truth.mask)
        mask = masks.load_mask(result.mask) if result and result.mask else np.zeros_like(true_mask)
        if result and mask.shape != true_mask.shape:
            raise InputError(result.origin.location, f"its size differs from that of {truth.mask.location}")
    if "characters" in rules.needs:
        candidates = upright_boxes([part for word in words for part in word.chars or [word]])
    return rules.tally(
        GroundTruth(truth.labels, truth.kind, true_mask), Prediction(words, lines, mask, candidates)
    )
