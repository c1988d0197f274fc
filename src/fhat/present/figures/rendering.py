"""Drawing a chart as a picture, in a process of its own.

vl-convert runs a JavaScript engine, which aborts its whole process when it cannot reserve memory, and hangs in
a forked child. In a separate process, neither can harm the user's program.
"""

import atexit
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

from fhat.errors import InputError


class _Renderer:
    """Starts at the first picture, and again after it has stopped."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.process: Any = None
        self.running = ExitStack()
        atexit.register(self.stop)

    def start(self) -> None:
        if self.process is not None and self.process.poll() is None:
            return
        self.stop()
        self.log = self.running.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        command = [sys.executable, "-P", str(Path(__file__).with_name("render_worker.py"))]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.log)
        self.process = self.running.enter_context(process)
        self.running.callback(process.kill)

    def stop(self) -> None:
        self.process = None
        with suppress(OSError):  # part of an order may be left unsent
            self.running.close()

    def ask(self, order: bytes) -> Any:
        with self.lock:
            self.start()
            try:
                self.process.stdin.write(order)
                self.process.stdin.flush()
                return pickle.load(self.process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.log.seek(0)
                cause = " ".join(self.log.read(200).decode(errors="replace").replace("#", " ").split())
                self.stop()
                raise InputError(
                    f'Cannot draw the figures: the drawing program stopped, saying "{cause or "nothing"}". '
                    "It needs a great deal of virtual memory, so lift any limit on that (ulimit -v)."
                ) from None
            except BaseException:  # after Ctrl-C, this order's reply would be taken for the next one's
                self.stop()
                raise


@cache
def _renderer(process_id: int) -> _Renderer:
    """One renderer for each process, since a forked child must not share its parent's."""
    return _Renderer()


def get_ready() -> None:
    """Let the engine take its half second to start while the caller works out what to draw."""
    renderer = _renderer(os.getpid())
    with renderer.lock:
        renderer.start()


def drawn(form: str, specification: dict[str, Any], **options: Any) -> Any:
    """Text for the form "svg", and bytes for "png" or "pdf"."""
    reply = _renderer(os.getpid()).ask(pickle.dumps((form, specification, options)))
    if isinstance(reply, ValueError):
        raise reply
    return reply
