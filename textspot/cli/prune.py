"""`textspot prune`."""

from json import dumps
from typing import Annotated

from typer import Option

from textspot.cli import options


def prune(
    store: options.Store = None,
    older_than: Annotated[
        float, Option(min=0, metavar="DAYS", help="Spare what a run has used since then. The default is 7.")
    ] = 7,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would go, and drop nothing.")] = False,
    json: options.Json = False,
) -> None:
    """Drop old intermediates and superseded results from a store. It is safe while flows run."""
    from rich.filesize import decimal

    from textspot.storage import pruning

    pruned = pruning.prune(store, older_than=older_than, dry_run=dry_run)
    if json:
        print(dumps(vars(pruned)))
        return
    for stage, groups in sorted(pruned.groups.items()):
        print(f"{stage}: {groups} groups, {decimal(pruned.size[stage])}")
    print(f"{'Would free' if dry_run else 'Freed'} {decimal(pruned.size.total())}")
    if pruned.spared:
        print(f"Left {pruned.spared} prefixes that a running flow uses")
