"""Writing a file so that nothing is lost: never over a file of another kind, and never half of it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fhat.errors import InputError
from fhat.tables.paths import PathLike, expanded
from fhat.tables.writing.kinds import Kind


def check_output(path: PathLike | None, kind: Kind) -> None:
    """Refuse a place where `kind` cannot be written. Call it before long work, to refuse early."""
    if path is None:
        return
    target = expanded(path)
    with _explained(path):
        if target.is_dir():
            raise InputError(f"{path} is a folder. Give a file's name.")
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {target.parent}. Make it first.")
        if target.is_file() and target.stat().st_size and not kind.includes(target):
            cause = f"Writing {path} would overwrite a file that is not {kind.name}."
            raise InputError(cause, " Choose another name.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"{path} is read-only. Choose another name.")


@contextmanager
def _explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error


@contextmanager
def atomic(path: PathLike, kind: Kind) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once it is whole and on the disk."""
    check_output(path, kind)
    target = expanded(path)
    with _explained(path):
        if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
            with target.open("wb") as file:
                yield file
            return
        target = Path(os.path.realpath(target))
        draft = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.part")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write(path: PathLike, content: str | bytes, kind: Kind) -> None:
    """Write a whole file atomically, text as UTF-8."""
    with atomic(path, kind) as file:
        file.write(content.encode() if isinstance(content, str) else content)
