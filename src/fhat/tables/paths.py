"""A file's name as the user gave it, and the path that it stands for."""

import os
from itertools import islice
from pathlib import Path

from fhat.errors import InputError, suggest

PathLike = str | os.PathLike[str]


def existing(source: PathLike, many: str = "") -> Path:
    """The path of a file to be read, or else a refusal that says what is there instead.

    `many` is the remedy for a folder or a pattern.
    """
    if "://" in str(source)[:12]:
        raise InputError(f"fhat does not download {source}. Save it as a file first.")
    if "\n" in str(source) or "\0" in str(source):
        raise InputError("Text was given in place of a file's name. Wrap a table's text in io.StringIO.")
    path = expanded(source)
    if path.is_dir():
        raise InputError(f"{source} is a folder. Give one file in it.", many)
    if not path.exists():
        hint = suggest(path.name, [other.name for other in islice(path.parent.glob("*"), 5000)])
        hint = f" {hint}" if hint.endswith("?") else " Check its name and folder."
        raise InputError(f"There is no file {source}.", many if "*" in str(source) else hint)
    return path


def expanded(name: PathLike) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111  (Path's own raises on a name like "~$book.xlsx")
