"""`textspot serve`."""

import os
import re
from importlib import import_module
from typing import Annotated, Any, get_args

import typer
from typer import Argument, Option

from textspot.cli.flow_running import given
from textspot.errors import UsageError
from textspot.flows import FlowName

_FLOWS = get_args(FlowName)
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}

# The flow's own options pass through.
CONTEXT = {"ignore_unknown_options": True}


def serve(
    command: Annotated[
        list[str], Argument(metavar=f"{'|'.join(_FLOWS)} ...", help="The command to run, with its options.")
    ],
    cron: Annotated[str | None, Option(metavar="'0 2 * * *'", help="When to run, in local time.")] = None,
    interval: Annotated[
        str | None, Option(metavar="TIME", help="How often to run: seconds, or such as 15m, 6h, 1d.")
    ] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="The deployment's name.")] = None,
) -> None:
    """Run batch, label, train or evaluate on a schedule. Each run does only what is new."""
    flow, *arguments = command
    if flow not in _FLOWS:
        raise UsageError(f"serve runs {', '.join(_FLOWS)}, not {flow!r}")
    options, seconds = _parsed(flow, arguments), None if interval is None else _seconds(interval)

    from textspot.flows import schedule

    schedule.serve(flow, options, cron=cron, interval=seconds, name=name)  # type: ignore[arg-type]


def _parsed(flow: str, arguments: list[str]) -> dict[str, Any]:
    """The flow's keywords as JSON, by its own command's parser."""
    application = typer.Typer(add_completion=False, rich_markup_mode=None)
    application.command()(getattr(import_module(f"textspot.cli.{flow}"), flow))
    parsed = typer.main.get_command(application).make_context(f"textspot serve {flow}", arguments).params
    return {name: _plain(value) for name, value in given(parsed).items() if value != ()}


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _seconds(interval: str) -> float:
    if match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd]?)", interval.strip().lower()):
        return float(match[1]) * _UNITS[match[2]]
    raise UsageError(f"--interval {interval!r} is not a time such as 90, 15m, 6h or 1d")
