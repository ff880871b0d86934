"""What the commands that run a flow share."""

import gc
import json
import sys
from typing import TYPE_CHECKING, Any

import typer

from textspot.cli.messages import complain

if TYPE_CHECKING:
    from textspot.flows.outcome import Outcome


def run_flow(name: str, options: dict[str, Any]) -> "Outcome":
    """Call a flow with a command's options. Its server and cluster start while it is still being imported."""
    from textspot import flows
    from textspot.flows.services import services

    given = {option: value for option, value in options.items() if value is not None and option != "json"}
    with services(given.get("workers"), given.get("scheduler")):
        # Collecting during imports frees nothing and takes a fifth of their time.
        gc.disable()
        flow = getattr(flows, name)
        gc.freeze()
        gc.enable()
        return flow(**given)


def finish(outcome: "Outcome", as_json: bool) -> None:
    """Say what the run did, and exit with 1 if some inputs failed."""
    for source, reason in outcome.failures.items():
        complain(f"{source}: {reason}")
    print(*outcome.notes, outcome, sep="\n", file=sys.stderr)
    if as_json:
        print(json.dumps(outcome.to_record()))
    if outcome.failed:
        raise typer.Exit(1)
