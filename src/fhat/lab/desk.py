"""The tables that the lab holds and the comparisons on them. A request names each only by a random token."""

import json
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from fhat.errors import InputError

MOST_KEPT = 8
"""Tables, and comparisons. The oldest goes when one more comes."""


class Comparison:
    """Runs apart from the server, so that it holds nothing that a page needs, and can be stopped."""

    def __init__(self, table: Path, settings: dict[str, Any], folder: Path) -> None:
        self.table, self.settings, self.folder = table, settings, folder
        self.version = table.stat().st_mtime_ns
        self.status: dict[str, Any] = {
            "stage": "running",
            "doing": "Reading the table",
            "done": 0,
            "steps": 0,
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fhat.lab.worker"],  # -P: import nothing from the table's folder
            cwd=table.parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        with self._process as process:
            assert process.stdin is not None and process.stdout is not None
            with suppress(BrokenPipeError), process.stdin:
                json.dump(
                    {"table": self.table.name, "settings": self.settings, "folder": str(self.folder)},
                    process.stdin,
                )
            for line in process.stdout:
                self.status = self.status | json.loads(line)
        if self.status["stage"] == "running":
            error = "The comparison ended early. If memory ran out, leave some columns out and try again."
            self.status = {"stage": "failed", "error": error}

    def stop(self) -> None:
        running = self.status["stage"] == "running"
        self._process.kill()
        self._listener.join()
        if running:
            self.status = {"stage": "stopped"}


class Desk:
    def __init__(self) -> None:
        self._root = tempfile.TemporaryDirectory(prefix="fhat-lab-", ignore_cleanup_errors=True)
        self._lock = threading.RLock()
        self._tables: dict[str, Path] = {}
        self._uploads: list[str] = []
        self._comparisons: dict[str, Comparison] = {}

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._root.name))

    def place_for(self, name: str) -> Path:
        """Where to put an upload: in a new folder, under a name that cannot lead out of it."""
        harmless = re.sub(r"[^\w .()-]", "_", name).strip(" .-")[-60:]
        return self._new_folder() / (harmless or "table")

    def keep(self, table: Path, token: str | None = None) -> str:
        """A file that stays on offer until the lab stops, and is never removed by it."""
        token = token or secrets.token_urlsafe(16)
        self._tables[token] = table
        return token

    def upload(self, table: Path) -> str:
        with self._lock:
            self._uploads.append(token := self.keep(table))
            if len(self._uploads) > MOST_KEPT:
                shutil.rmtree(self._tables.pop(self._uploads.pop(0)).parent, ignore_errors=True)
        return token

    def table(self, token: str) -> Path:
        if (table := self._tables.get(token)) is None or not table.is_file():
            raise InputError("The lab no longer has that table. Choose the file again.")
        return table

    def compare(self, table: Path, settings: dict[str, Any]) -> str:
        """Start a comparison, unless the same one is running or finished."""
        version = table.stat().st_mtime_ns
        with self._lock:
            for token, known in self._comparisons.items():
                same = (known.table, known.settings, known.version) == (table, settings, version)
                if same and known.status["stage"] in ("running", "finished"):
                    return token
            if len(self._comparisons) >= MOST_KEPT:
                oldest = self._comparisons.pop(next(iter(self._comparisons)))
                oldest.stop()
                shutil.rmtree(oldest.folder, ignore_errors=True)
            token = secrets.token_urlsafe(16)
            self._comparisons[token] = Comparison(table, settings, self._new_folder())
        return token

    def comparison(self, token: str) -> Comparison:
        if (comparison := self._comparisons.get(token)) is None:
            raise InputError("The lab no longer has that comparison. Run it again.")
        return comparison

    def close(self) -> None:
        with self._lock:
            for comparison in self._comparisons.values():
                comparison.stop()
            self._root.cleanup()
