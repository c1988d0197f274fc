"""A file's own words in the reader's notes and refusals, where they may be long or span lines."""

from collections.abc import Iterable

from fhat.errors import Note, listing


def cited(word: str) -> str:
    word = " ".join(word.split())
    return f'"{word}"' if len(word) <= 60 else f'"{word[:57]}..."'


def named(words: Iterable[str], most: int = 5) -> str:
    return listing(map(cited, words), most)


def about(names: Iterable[str], note: str) -> str:
    """The note, with these columns in place of its {}."""
    first, *rest = Note(note).parts
    return Note(str(first).replace("{}", named(names), 1), *rest)
