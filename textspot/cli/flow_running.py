"""What the commands that run a flow share."""

import gc
import json
import re
import sys
from typing import TYPE_CHECKING, Any

import typer

from textspot.cli.messages import complain
from textspot.errors import UsageError

if TYPE_CHECKING:
    from textspot.flows.runtime.outcome import Outcome


def run_flow(name: str, options: dict[str, Any]) -> "Outcome":
    """Call a flow with a command's options. Its server and cluster start while it is still being imported."""
    from textspot import flows
    from textspot.flows.runtime.services import services

    keywords = {name: value for name, value in given(options).items() if name != "json"}
    with services(keywords.get("workers"), keywords.get("scheduler")):
        # Collecting during imports frees nothing and takes a fifth of their time.
        gc.disable()
        flow = getattr(flows, name)
        gc.freeze()
        gc.enable()
        return flow(**keywords)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were set. They are shown in Prefect and in messages, so none may hold a secret."""
    if re.search(r"(s3|gs|az|https)://[^/\s']*@", repr(options)):
        raise UsageError(
            "a URL cannot hold credentials; for s3://, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    return {name: value for name, value in options.items() if value is not None}


def finish(outcome: "Outcome", as_json: bool) -> None:
    """Say what the run did, and exit with 1 if some inputs failed."""
    for source, reason in outcome.failures.items():
        complain(f"{source}: {reason}")
    print(*outcome.notes, outcome, sep="\n", file=sys.stderr)
    if as_json:
        print(json.dumps(outcome.to_record()))
    if outcome.failed:
        raise typer.Exit(1)
