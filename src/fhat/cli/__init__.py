"""The `fhat` command. Results go to standard output, and progress and refusals to standard error."""

import gc
import os
import pkgutil
import sys
from importlib import import_module

import typer

from fhat import __version__
from fhat.cli import commands
from fhat.cli.wording import as_options
from fhat.errors import InputError
from fhat.plain import printable


def _version(asked: bool) -> None:
    if asked:
        print(f"fhat {__version__}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(False, "--version", callback=_version, help="Show the version and exit."),
) -> None:
    """Give fhat a table and a column to predict. It says which model to use, how good it will be on new
    rows, and why. Start with: fhat demo"""


def application() -> typer.Typer:
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_root)
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name)(import_module(f"{commands.__name__}.{module.name}").command)
    return app


def main() -> None:
    # Imports make many objects and no garbage, and collecting them is a sixth of a short run.
    gc.set_threshold(100_000)
    try:
        application()(prog_name="fhat")
    except InputError as error:
        print(printable(as_options(str(error))), file=sys.stderr)
        sys.exit(2)
    except SystemExit as stop:
        if stop.code == 130:  # Ctrl-C: a normal exit would wait for the pool's threads to finish their items
            sys.stdout.flush()
            os._exit(130)
        raise
    finally:
        gc.freeze()
