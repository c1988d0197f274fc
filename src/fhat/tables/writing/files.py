"""Writing a file so that nothing is lost: never over an input, and never half of it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import iglob
from pathlib import Path
from typing import BinaryIO

from fhat.errors import InputError
from fhat.tables.paths import PathLike, expanded


def refuse_overwrite(output: PathLike | None, *inputs: object) -> None:
    """Refuse, before any work is done, an output that is one of the inputs or cannot be written.

    Inputs that are not paths are ignored. A folder or a pattern stands for its files, links are seen through,
    and "-" is whatever file standard input was redirected from.
    """
    if output is None:
        return
    target = expanded(output)
    for source in inputs:
        if isinstance(source, str | os.PathLike) and _same(target, source):
            raise InputError(
                f"Writing {output} would overwrite a file that this run uses. Choose another name."
            )
    with _explained(output):
        if target.is_dir():
            raise InputError(f"{output} is a folder. Give a file's name.")
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {output}: there is no folder {target.parent}. Make it first.")


def _same(target: Path, source: PathLike) -> bool:
    with suppress(OSError):
        if source == "-":
            return target.is_file() and os.path.samestat(target.stat(), os.fstat(0))
        if expanded(source).is_dir():
            return target.is_file() and expanded(source).resolve() in target.resolve().parents
        return target.samefile(expanded(source))
    if "*" in str(source):
        matches = iglob(str(expanded(source)), recursive=True)  # noqa: PTH207  (the pattern may be absolute)
        return target.exists() and any(map(target.samefile, matches))
    return os.path.realpath(target) == os.path.realpath(expanded(source))


@contextmanager
def _explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error


@contextmanager
def atomic(path: PathLike) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once it is whole and on the disk."""
    refuse_overwrite(path)
    target = expanded(path)
    with _explained(path):
        if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
            with target.open("wb") as file:
                yield file
            return
        target = Path(os.path.realpath(target))
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"{path} is read-only. Choose another name.")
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


def write(path: PathLike, content: str | bytes) -> None:
    """Write a whole file atomically, text as UTF-8."""
    with atomic(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
