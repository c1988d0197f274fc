"""The files that the lab holds and the jobs on them. A request names each only by a random token."""

import re
import secrets
import shutil
import tempfile
import threading
from collections import OrderedDict
from pathlib import Path
from subprocess import Popen

from fhat.errors import InputError
from fhat.lab.tables.jobs import Job, Order, new_worker

MOST_KEPT = 8
"""Uploads, and jobs. The one that was used longest ago goes when one more comes."""


class Workspace:
    def __init__(self) -> None:
        self._root = tempfile.TemporaryDirectory(prefix="fhat-lab-", ignore_cleanup_errors=True)
        self._lock = threading.RLock()
        self._kept: dict[str, Path] = {}
        self._uploads: OrderedDict[str, Path] = OrderedDict()
        self._jobs: OrderedDict[str, Job] = OrderedDict()
        self._spare: Popen[str] | None = None

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._root.name))

    def place_for(self, name: str) -> Path:
        """Where to put an upload: in a new folder, under its own name, less any part that could lead out."""
        own = Path(re.sub(r"[\x00-\x1f]", "_", name)).name
        return self._new_folder() / (own if own.strip(". ") else "table")

    def keep(self, file: Path, token: str | None = None) -> str:
        """A file that stays on offer until the lab stops, and is never removed by it."""
        token = token or secrets.token_urlsafe(16)
        self._kept[token] = file
        return token

    def upload(self, file: Path) -> str:
        with self._lock:
            self._uploads[token := secrets.token_urlsafe(16)] = file
            if len(self._uploads) > MOST_KEPT:
                shutil.rmtree(self._uploads.popitem(last=False)[1].parent, ignore_errors=True)
        return token

    def file(self, token: str) -> Path:
        with self._lock:
            if token in self._uploads:
                self._uploads.move_to_end(token)
            file = self._uploads.get(token) or self._kept.get(token)
        if file is None or not file.is_file():
            raise InputError("The lab no longer has that file. Choose it again.")
        return file

    def get_ready(self) -> Popen[str]:
        """Start the next job's process now, so that it has loaded by the time that it is needed."""
        with self._lock:
            if self._spare is None or self._spare.poll() is not None:
                self._spare = new_worker()
            return self._spare

    def start(self, order: Order) -> str:
        """Start a job, unless the same one is running or finished."""
        with self._lock:
            for token, known in self._jobs.items():
                if known.order == order and known.status["stage"] in ("running", "finished"):
                    return token
            if len(self._jobs) >= MOST_KEPT:
                _, oldest = self._jobs.popitem(last=False)
                oldest.stop()
                shutil.rmtree(oldest.folder, ignore_errors=True)
            self._jobs[token := secrets.token_urlsafe(16)] = Job(order, self._new_folder(), self.get_ready())
            self._spare = None
        return token

    def job(self, token: str) -> Job:
        with self._lock:
            if token not in self._jobs:
                raise InputError("The lab no longer has that result. Run it again.")
            self._jobs.move_to_end(token)
            return self._jobs[token]

    def model(self, token: str) -> Path:
        """The model that a comparison made, or else a file that the user gave."""
        with self._lock:
            return self.job(token).result("model") if token in self._jobs else self.file(token)

    def close(self) -> None:
        with self._lock:
            for job in self._jobs.values():
                job.stop()
            if self._spare is not None:
                with self._spare as spare:
                    spare.kill()
            self._root.cleanup()
