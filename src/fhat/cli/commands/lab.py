from pathlib import Path
from typing import Annotated

import typer

from fhat.cli.options import DataDir, Questions, option
from fhat.errors import InputError


def command(
    table: Annotated[
        Path | None, typer.Argument(help="A table or a model to open on the page Your table.")
    ] = None,
    port: Annotated[
        int | None, option("Default: the first free port from 8642. 0 is any.", "N", min=0, max=65535)
    ] = None,
    no_browser: Annotated[bool, option("Only print the address.", None, "--no-browser")] = False,
    data_dir: DataDir = None,
    questions: Questions = None,
) -> None:
    """Open the lab in the browser: move a slider and see what a model does."""
    if table is not None and not table.is_file():
        raise InputError(f"There is no file {table}. Check its name, or start the lab without one.")

    import threading
    import webbrowser
    from contextlib import suppress

    from fhat.lab import app, server

    listener = server.listen(port)
    lab = app.application(data_dir, questions)
    page = "/knn" if table is None else f"/table?table={lab.state.workspace.keep(table.absolute())}"
    address = server.address(listener) + page
    print(f"The lab is at {address}\nPress Ctrl-C to stop it.", flush=True)
    if not no_browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    threading.Thread(target=app.warm_up, daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.server(lab).run([listener])
