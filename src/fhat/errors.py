"""Notes and refusals, held as data until a door words them, and the wording that messages share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Integral
from typing import Any, Self


@dataclass(frozen=True)
class Keyword:
    """A keyword that a message names, and the value to give it, if the message has one in mind."""

    name: str
    value: Any = None

    def __str__(self) -> str:
        shown = f'"{self.value}"' if isinstance(self.value, str) else self.value
        return f"{self.name}={'' if self.value is None else shown}"


class Note(str):
    """Text that names keywords. It reads as Python spells them, and `worded` spells them for another door.

    Adding to a Note keeps its parts. An f-string or `str.join` keeps only the Python spelling.
    """

    parts: tuple["str | Keyword", ...]

    def __new__(cls, *parts: "str | Keyword") -> Self:
        note = super().__new__(cls, "".join(map(str, parts)))
        note.parts = parts
        return note

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.parts

    def __add__(self, other: str) -> "Note":
        return Note(self, other)

    def __radd__(self, other: str) -> "Note":
        return Note(other, self)


class Remedy(Note):
    """A way out that needs its keywords. A door that lacks one of them leaves the whole remedy out."""


def worded(text: str | Keyword, spell: Callable[[Keyword], str | None]) -> str:
    """`spell` gives a door's words for a keyword, or None if the door has no such control."""
    if isinstance(text, Keyword):
        return spell(text) or str(text)
    if not isinstance(text, Note):
        return text
    if isinstance(text, Remedy) and any(isinstance(part, Keyword) and not spell(part) for part in text.parts):
        return ""
    return "".join(worded(part, spell) for part in text.parts)


class InputError(ValueError):
    """Input that fhat cannot use. The message gives the cause, then the remedy."""

    def __init__(self, *parts: str | Keyword) -> None:
        self.note = Note(*parts)
        super().__init__(self.note)


def check_count(name: str, value: object, least: int, most: int | None = None) -> None:
    whole = int(value) if isinstance(value, Integral) and not isinstance(value, bool) else None
    if whole is None or whole < least or (most is not None and whole > most):
        limit = "up" if most is None else f"to {most:,}"
        raise InputError(f"{name} cannot be {value!r}. Give a whole number from {least:,} {limit}.")


def suggest(word: str, choices: Iterable[str]) -> str:
    """The remedy for a mistyped name: the closest choice, or else a list of the first few."""
    choices = list(choices)
    by_folded = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(word.casefold(), by_folded, n=1):
        return f'Did you mean "{by_folded[close[0]]}"?'
    listed = ", ".join(f'"{choice}"' for choice in choices[:12])
    return f"Choose from {listed}" + (f" and {len(choices) - 12:,} more." if len(choices) > 12 else ".")


def counted(count: int, thing: str, things: str | None = None) -> str:
    return f"{count:,} {thing if count == 1 else things or thing + 's'}"


def listing(words: Iterable[str], most: int = 8) -> str:
    """a, b and c."""
    words = list(words)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(names: Iterable[str], most: int = 8) -> str:
    return listing((f'"{name}"' for name in names), most)
