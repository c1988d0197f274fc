"""Long work runs in a process of its own, so that the pages stay quick and the work can be stopped."""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fhat.errors import InputError


def literal(name: str) -> str:
    """A file's name, spelled so that it is not taken for standard input or a home folder."""
    return f"./{name}" if name.startswith(("-", "~")) else name


@dataclass(frozen=True)
class Order:
    work: str
    """The name of one of the worker's functions."""
    table: Path
    settings: dict[str, Any]
    version: int = field(init=False)
    """When the table last changed. The same order on an edited file is another order."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "version", self.table.stat().st_mtime_ns)


def new_worker() -> subprocess.Popen[str]:
    """A process that loads what a job needs, and then waits for its order."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "fhat.lab.tables.worker"],  # -P: import nothing from the current folder
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


class Job:
    def __init__(self, order: Order, folder: Path, process: subprocess.Popen[str]) -> None:
        self.order, self.folder = order, folder
        self.status: dict[str, Any] = {
            "stage": "running",
            "doing": "Reading the table",
            "done": 0,
            "steps": 0,
        }
        self._process = process
        self._stopping = False
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        order = self.order
        with self._process as process:
            assert process.stdin is not None and process.stdout is not None
            with suppress(BrokenPipeError), process.stdin:
                table = [str(order.table.parent), literal(order.table.name)]
                json.dump([order.work, *table, str(self.folder), order.settings], process.stdin)
            for line in process.stdout:
                if line.endswith("\n"):  # a process that is killed may leave half a line
                    self.status = self.status | json.loads(line)
        if self.status["stage"] == "running":
            error = "The work ended early. If memory ran out, leave some columns out and try again."
            self.status = {"stage": "stopped"} if self._stopping else {"stage": "failed", "error": error}

    def result(self, part: str) -> Path:
        """One of the files that the job made."""
        if (name := self.status.get("files", {}).get(part)) is None:
            raise InputError("There is no such result. Run the work, and wait until it has finished.")
        return self.folder / str(name)

    def stop(self) -> None:
        self._stopping = True
        self._process.kill()
        self._listener.join()
