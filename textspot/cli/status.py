"""`textspot status`."""

from dataclasses import asdict
from datetime import datetime
from json import dumps
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from textspot.cli import options

if TYPE_CHECKING:
    from textspot.storage.inventory import Status


def status(
    location: Annotated[str | None, Argument(metavar="[STORE]", help="The same as --store.")] = None,
    store: options.Store = None,
    verify: Annotated[bool, Option("--verify", help="Read every chunk, and test its checksum.")] = False,
    json: options.Json = False,
) -> None:
    """Show a store's stages, counts and sizes, its last runs, failed inputs and damaged groups."""
    from textspot.storage import inventory

    found = inventory.status(store or location, verify=verify)
    print(dumps(asdict(found)) if json else "\n".join(_lines(found)))


def _lines(found: "Status") -> list[str]:
    from rich.filesize import decimal

    from textspot.io.text import one_line

    width = max(map(len, ["stage", *found.stages]))
    lines = [found.store, "", f"{'stage':{width}}  recipes   groups     inputs       size"]
    for name, stage in found.stages.items():
        inputs = "" if stage.inputs is None else stage.inputs
        lines.append(
            f"{name:{width}}  {stage.recipes:7}  {stage.groups:7}  {inputs:>9}  {decimal(stage.size):>9}"
        )
    if found.damaged:
        lines += [
            "",
            f"Damaged groups, which the next run that needs them computes again: {len(found.damaged)}",
        ]
        lines += found.damaged
    lines += ["", "Last runs"]
    for run in found.runs:
        counts = ", ".join(
            f"{run[name]} {name}" for name in ("computed", "reused", "failed") if run.get(name)
        )
        started = datetime.fromtimestamp(run["started"])
        lines.append(f"{started:%Y-%m-%d %H:%M:%S}  {run['flow']:8}  {run['state']:9}  {counts}".rstrip())
    lines += ["", f"Failed inputs: {len(found.failed)}"]
    return lines + [one_line(f"{failure['location']}: {failure['reason']}") for failure in found.failed]
