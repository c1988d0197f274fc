"""Notes and refusals, held as data until a `Door` puts them into words, and the wording that messages share."""

import json
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Integral
from typing import Any, Self


@dataclass(frozen=True)
class Keyword:
    """A keyword that a message names, and the value to give it, if the message has one in mind."""

    name: str
    value: Any = None
    bare: bool = False
    """Whether Python spells it with no "=", as in "seed cannot be -1"."""

    def __str__(self) -> str:
        return self.name if self.bare else f"{self.name}={'' if self.value is None else literal(self.value)}"


def literal(value: Any) -> str:
    """As it is written in Python, with text in double quotes."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(own)}" for key, own in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else str(value)


class Note(str):
    """Text that names keywords. It reads as Python spells them, and `worded` spells them for another door.

    Adding to a Note keeps its parts. So does `joined`. An f-string or `str.join` keeps only the Python spelling.
    """

    parts: tuple["str | Keyword", ...]

    def __new__(cls, *parts: "str | Keyword") -> Self:
        note = super().__new__(cls, "".join(map(str, parts)))
        note.parts = tuple(each for part in parts for each in (part.parts if type(part) is Note else (part,)))
        return note

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.parts

    def __add__(self, other: str) -> "Note":
        return Note(self, other)

    def __radd__(self, other: str) -> "Note":
        return Note(other, self)


class Remedy(Note):
    """A way out that needs its keywords. A door that lacks one of them leaves the whole remedy out."""


@dataclass(frozen=True)
class Door:
    """A way to use fhat: a function, a command or a page. Each has its own words for a keyword."""

    spell: Callable[[Keyword], str] = str
    controls: Container[str] | None = None
    """The keywords that it can set. None for all of them."""

    def can_follow(self, remedy: Remedy) -> bool:
        named = (part.name for part in remedy.parts if isinstance(part, Keyword))
        return self.controls is None or all(name in self.controls for name in named)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Within this, every answer and report that is laid out is in this door's terms."""
        token = _door.set(self)
        try:
            yield
        finally:
            _door.reset(token)


PYTHON = Door()
_door = ContextVar("door", default=PYTHON)


def worded(text: str | Keyword, door: Door | None = None) -> str:
    """Plain text in a door's terms. The default is the door in use."""
    door = door or _door.get()
    if isinstance(text, Keyword):
        return door.spell(text)
    if not isinstance(text, Note):
        return text
    if isinstance(text, Remedy) and not door.can_follow(text):
        return ""
    return "".join(worded(part, door) for part in text.parts)


def joined(parts: Iterable[str | Keyword], between: str = " ") -> Note:
    """As `str.join`, but it keeps the keywords, and skips what is empty."""
    return Note(*[each for part in parts if part for each in (between, part)][1:])


def note_to_json(text: str | Keyword) -> Any:
    """Text with no keyword stays a string. A keyword's value must be one that JSON can hold."""
    if isinstance(text, Keyword):
        return {"keyword": text.name, "value": text.value, "bare": text.bare}
    if not isinstance(text, Note):
        return text
    parts = [note_to_json(part) for part in text.parts]
    if all(isinstance(part, str) for part in parts):
        return "".join(parts)
    return {"remedy" if isinstance(text, Remedy) else "note": parts}


def note_from_json(stored: Any) -> str:
    """Undoes `note_to_json`. Anything else raises ValueError."""
    match stored:
        case str():
            return stored
        case {"keyword": str(name), "value": value, "bare": bool(bare)}:
            return Note(Keyword(name, value, bare))
        case {"note": list(parts)}:
            return Note(*map(note_from_json, parts))
        case {"remedy": list(parts)}:
            return Remedy(*map(note_from_json, parts))
    raise ValueError("not a note")


class PredictionWarning(UserWarning):
    """Some rows had a gap, a new level or a number outside the training range. All were still predicted."""


class InputError(ValueError):
    """Input that fhat cannot use. The message gives the cause, then the remedy."""

    def __init__(self, *parts: str | Keyword) -> None:
        self.note = Note(*parts)
        super().__init__(self.note)


def cannot_be(name: str, value: object, *remedy: str | Keyword) -> InputError:
    """The refusal of a keyword's value."""
    return InputError(Keyword(name, bare=True), f" cannot be {value!r}. ", *remedy)


def no_such(thing: str, name: object, choices: Iterable[str]) -> InputError:
    """The refusal of a name that is not among the choices."""
    return InputError(f'There is no {thing} "{name}". {suggest(str(name), choices)}')


def check_count(name: str, value: object, least: int, most: int | None = None) -> None:
    whole = int(value) if isinstance(value, Integral) and not isinstance(value, bool) else None
    if whole is None or whole < least or (most is not None and whole > most):
        limit = "up" if most is None else f"to {most:,}"
        raise cannot_be(name, value, f"Give a whole number from {least:,} {limit}.")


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
    """Such as "a, b and c". Past `most` words, the rest are only counted."""
    words = list(words)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(names: Iterable[str], most: int = 8) -> str:
    return listing((f'"{name}"' for name in names), most)
