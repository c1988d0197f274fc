"""Progress on standard error: nothing for quick work, a bar for long work, and a word when compiling."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fhat.numerics import compiling

PATIENCE = 1.0
"""Seconds of work before anything is shown."""
LOG_EVERY = 5.0
"""Seconds between lines, where standard error is not a terminal."""
COMPILING = "Compiling the fast loops that this job needs. That can take 15 seconds, and they are then kept."


class _Display:
    def __init__(self, doing: str) -> None:
        self.state = (doing, 0, 0)
        self.finished = threading.Event()
        self.told = False

    def update(self, doing: str, done: int, steps: int) -> None:
        self.state = (doing, done, steps)

    def compiling(self) -> None:
        if not self.told:
            self.told = True
            print(COMPILING, file=sys.stderr, flush=True)

    def show(self) -> None:
        if not sys.stderr.isatty():
            logged = None
            while not self.finished.wait(LOG_EVERY):
                if self.state != logged:
                    doing, done, steps = logged = self.state
                    said = f"{doing}: step {done + 1} of {steps}" if done < steps else doing
                    print(said, file=sys.stderr, flush=True)
        elif not self.finished.wait(PATIENCE):
            self._bar()

    def _bar(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

        parts = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
        with Progress(*parts, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("", total=None)
            bar.tasks[0].start_time = time.monotonic() - PATIENCE
            while True:
                doing, done, steps = self.state
                bar.update(task, description=doing, completed=done, total=steps + 1e-9 if steps else None)
                if self.finished.wait(0.1):
                    return


@contextmanager
def shown(doing: str = "Reading the table") -> Iterator[Callable[[str, int, int], None]]:
    """Yields the callback to pass as `progress=`."""
    display = _Display(doing)
    painter = threading.Thread(target=display.show, daemon=True)
    compiling.listeners.append(display.compiling)
    painter.start()
    try:
        yield display.update
    finally:
        compiling.listeners.remove(display.compiling)
        display.finished.set()
        painter.join()
