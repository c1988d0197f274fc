"""The one error that fhat raises for input it refuses, and the wording that messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """Input that fhat cannot use. The message gives the cause, then the remedy."""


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
