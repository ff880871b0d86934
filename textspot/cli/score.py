"""`textspot score`: any tool's results against labels, in this process."""

import json
from typing import Annotated

from typer import Argument, Option

from textspot.cli import options


def score(
    labels: Annotated[str, Argument(help="A folder, zip or file of labels.")],
    results: Annotated[str, Argument(help="A folder, zip or file of results, in any label format.")],
    protocol: Annotated[
        str,
        Option(
            metavar="NAME", help="deteval, iou, end-to-end, word-spotting, td500, word-accuracy and more."
        ),
    ] = "deteval",
    per_image: Annotated[bool, Option("--per-image", help="Give each image's score too.")] = False,
    as_json: options.Json = False,
) -> None:
    """Score results against labels, by the official rules."""
    from textspot.metrics import MatchCounts, Score, protocol_named
    from textspot.metrics.submissions import score_files

    total, tallies = score_files(labels, results, protocol)
    shown = tallies if per_image else {}
    if as_json:
        images = {
            name: {"precision": tally.precision, "recall": tally.recall, "hmean": tally.hmean}
            for name, tally in shown.items()
        }
        print(json.dumps(total.to_record() | ({"per_image": images} if per_image else {})))
        return
    rows: list[tuple[str, MatchCounts | Score]] = [*shown.items(), ("all", total)]
    print("precision  recall   hmean  image")
    for name, row in rows:
        safe_name = name if name.isprintable() else ascii(name)
        print(f"{row.precision:9.4f}  {row.recall:6.4f}  {row.hmean:6.4f}  {safe_name}")
    rules = protocol_named(protocol)
    value, low, high = rules.quote(total)
    print(
        f"{protocol} {rules.title} {value:.2f} (95% interval {low:.2f} to {high:.2f}; {total.images} images)"
    )
