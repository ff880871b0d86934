"""The `textspot` command.

Each command is the function of the same name in the module of the same name. Those modules import the
science inside the function, so that `--help` and shell completion start at once.
"""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from textspot import __version__
from textspot.cli.messages import complain
from textspot.errors import TextspotError, UsageError

COMMANDS = [
    "read",
    "plates",
    "video",
    "batch",
    "search",
    "label",
    "train",
    "serve",
    "status",
    "prune",
    "demo",
    "evaluate",
    "score",
    "models",
]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and give its exit code: 0 all done, 1 some inputs failed, 2 wrong usage."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    named = [name for name in COMMANDS if [name] == arguments[:1]]
    command = typer.main.get_command(_application(named or COMMANDS))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: complain(message)
            # Pillow's remarks on odd metadata name no file, and change nothing.
            warnings.filterwarnings("ignore", module="PIL")
            code = command.main(arguments or ["--help"], "textspot", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        complain(error.format_message())
        return error.exit_code
    except TextspotError as error:
        complain(error)
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        # `head` has seen enough. Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error)
        return 1
    return code or 0


def _application(names: Sequence[str]) -> typer.Typer:
    # Rich's help panels would take three times as long to appear.
    application = typer.Typer(rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]})
    application.callback()(_textspot)
    for name in names:
        module = import_module(f"textspot.cli.{name}")
        application.command(name, context_settings=getattr(module, "CONTEXT", None))(getattr(module, name))
    return application


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"textspot {__version__}")
        raise typer.Exit


def _textspot(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find and read text in photos and video."""
