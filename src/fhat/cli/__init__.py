"""The `fhat` command. Results go to standard output, and progress and refusals to standard error."""

import gc
import os
import pkgutil
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import typer

from fhat import __version__
from fhat.cli import commands
from fhat.cli.wording import Commands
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
        cls=Commands,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_root)
    for module in pkgutil.iter_modules(commands.__path__):
        found = import_module(f"{commands.__name__}.{module.name}")
        app.command(module.name, cls=getattr(found, "KIND", None))(found.command)
    return app


def _set_up_streams() -> None:
    """UTF-8 can hold any name, where the encoding of a Windows pipe cannot.

    Standard output gets a buffer even under PYTHONUNBUFFERED, since without one a short write goes unnoticed.
    It is emptied at each line, so that a full disk is found while it can still be reported.
    """
    sys.stdout, sys.stderr = (
        open(number, "w", buffering=1, encoding="utf-8", errors="backslashreplace", closefd=False)  # noqa: SIM115
        for number in (1, 2)
    )


def _stop(message: str) -> NoReturn:
    with suppress(OSError):  # or Python would try the failed write again as it exits
        sys.stdout.close()
    print(printable(message), file=sys.stderr)
    sys.exit(2)


def main() -> None:
    # Imports make many objects and no garbage, and collecting them is a sixth of a short run.
    gc.set_threshold(1_000_000)
    # fhat runs each BLAS call on one thread, and starting OpenBLAS's other threads would slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _set_up_streams()
    try:
        application()(prog_name="fhat", windows_expand_args=False)  # fhat expands a pattern itself
    except OSError as error:
        _stop(f"fhat stopped, and its output is incomplete: {error.strerror or error}.")
    except InputError as error:
        _stop(str(error))
    except SystemExit as stop:
        if stop.code == 130:  # Ctrl-C: a normal exit would wait for the pool's threads to finish their items
            sys.stdout.flush()
            os._exit(130)
        raise
    finally:
        gc.freeze()
