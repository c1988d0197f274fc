"""Writing to a terminal, and reading what the student types."""

import importlib
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import typer

from fhat.present.document.terminal import columns, paragraph

SAVE_EVERY = 0.25  # seconds
QUIT = ("q", "quit", "exit")


def say(text: str = "", lead: str = "", **style: Any) -> None:
    """Wrapped to the window, with later lines hanging under the first."""
    for place, line in enumerate(text.split("\n")):
        typer.secho(paragraph(line, " " * len(lead) if place else lead), **style)


def grid(rows: Sequence[Sequence[str]]) -> None:
    numeric = [all(cell[:1] in "−0123456789" for cell in cells[1:]) for cells in zip(*rows, strict=True)]
    header, body = columns(rows, "".join(">" if flag else "<" for flag in numeric)).split("\n", 1)
    typer.secho(header, bold=True)
    typer.echo(body)


def _line_editor() -> Any:
    """Importing readline gives `input` its arrow keys. Windows has no such module, and needs none."""
    with suppress(ImportError):
        return importlib.import_module("readline") if sys.stdin.isatty() and sys.stdout.isatty() else None
    return None


def hear(prompt: str = "> ") -> str:
    """Quitting raises EOFError, as the end of input does."""
    _line_editor()
    typed = input(prompt).strip()
    if typed.casefold() in QUIT:
        raise EOFError
    return typed


def take_down(lines: list[str], write: Callable[[str], None]) -> None:
    """Adds typed lines until an empty one. `write` gets each new state of the text, even in mid-line."""
    editor = _line_editor()
    done, lock = threading.Event(), threading.Lock()
    saved = "\n".join(lines)

    def save(unfinished: str = "") -> None:
        nonlocal saved
        with lock:
            if (text := "\n".join([*lines, unfinished]).strip()) != saved:
                write(text)
                saved = text

    def watch() -> None:
        while not done.wait(SAVE_EVERY):
            save(editor.get_line_buffer())

    watcher = threading.Thread(target=watch, daemon=True)
    if editor:
        watcher.start()
    unfinished = ""
    try:
        while line := input("| ").rstrip():
            if line.casefold() in QUIT:
                raise EOFError
            lines.append(line)
            save()
    except KeyboardInterrupt:
        unfinished = editor.get_line_buffer() if editor else ""
        raise
    finally:
        done.set()
        if editor:
            watcher.join()
        save(unfinished)
