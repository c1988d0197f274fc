"""The call that repeats a result, as a shell command and as Python."""

import csv
import io
import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from fhat.document import Block, Code
from fhat.errors import Keyword, literal

_FLAGS = {("day_first", False): "--month-first"}
_REPEATED = ("formula",)
"""Options that are given once for each value."""


@dataclass(frozen=True)
class _Variable:
    """Stands for a table that was passed as a frame."""

    name: str

    def __str__(self) -> str:
        return self.name


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str | bool | range) or value is None:
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    return [_plain(inner) for inner in value] if isinstance(value, Iterable) else str(value)


def _table(value: Any, name: str) -> Any:
    return os.fspath(value) if isinstance(value, str | os.PathLike) else _Variable(name)


def _quoted(word: str) -> str:
    """Double quotes mean the same to cmd, PowerShell and a POSIX shell, bar a few signs inside them.

    A word with one of those is quoted for this machine's usual shell.
    """
    if re.fullmatch(r"[\w+=:,./-]+", word):
        return word
    if not re.search(r'["“”$`!\n]|%.*%|\\(\\|$)', word):
        return f'"{word}"'
    return "'" + re.sub("(['‘’])", r"\1\1", word) + "'" if sys.platform == "win32" else shlex.quote(word)


def option(name: str, value: Any) -> str:
    flag = "--" + name.replace("_", "-")
    if value is None:
        return flag
    if isinstance(value, bool):
        return _FLAGS.get((name, value), flag if value else f"--no-{flag[2:]}")
    if isinstance(value, range):
        value = f"{value.start}..{value.stop - 1}" if value.step == 1 else list(value)
    if isinstance(value, list | tuple) and name in _REPEATED:
        return " ".join(option(name, own) for own in value)
    if isinstance(value, Mapping):
        value = [f"{key}={own}" for key, own in value.items()]
    if isinstance(value, list | tuple):
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(value)
        value = line.getvalue()
    return flag + ("=" if str(value).startswith("-") else " ") + _quoted(str(value))


@dataclass(frozen=True)
class Call:
    function: str
    table: str | _Variable
    options: dict[str, Any]

    @staticmethod
    def of(function: str, table: Any, options: Mapping[str, Any], **defaults: Any) -> "Call":
        """Keeps the options that differ from their default, which is None unless given. Holds no frame."""
        plain = {
            name: _table(value, name) if name == "test" else _plain(value)
            for name, value in options.items()
            if value is not None
        }
        kept = {name: value for name, value in plain.items() if value not in (defaults.get(name), [])}
        return Call(function, _table(table, "table"), kept)

    def python(self) -> str:
        arguments = [literal(self.table), *(str(Keyword(*pair)) for pair in self.options.items())]
        return f"fhat.{self.function}({', '.join(arguments)})"

    def shell(self) -> str | None:
        """None if the call holds something that a command cannot say."""
        if not isinstance(self.table, str) or any(
            isinstance(own, _Variable) or (isinstance(own, dict) and name != "costs")
            for name, own in self.options.items()
        ):
            return None
        path = "./" + self.table if self.table.startswith("-") and self.table != "-" else self.table
        return " ".join(
            ["fhat", self.function, _quoted(path), *(option(*pair) for pair in self.options.items())]
        )

    def blocks(self) -> list[Block]:
        python = Code(f"import fhat\n{self.python()}")
        if command := self.shell():
            return ["In a terminal:", Code(command), "Or in Python:", python]
        return ["In Python, with the same table:", python]
