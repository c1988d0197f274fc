"""Which mark separates a text file's cells."""

import re

from fhat.errors import InputError, Keyword
from fhat.tables.text.aligned import is_aligned

NO_SEPARATOR = "\x1f"
"""For a lone column, whose commas and spaces belong to its values."""
_SAMPLE = 8000
"""Characters. The detector's time grows with the square of the longest cell."""


def find_separator(lines: list[str], source: str) -> str:
    """A space stands for any run of spaces and tabs."""
    if declared := re.fullmatch(r'"?sep=([^\w"])"?\s*', lines[0], re.ASCII):
        return declared[1]
    from clevercsv import Detector

    found = Detector().detect("\n".join(lines)[:_SAMPLE], delimiters=",;\t| ")
    if found is None or (found.delimiter == "," and _may_be_decimal_marks(lines)):
        cause = f"Cannot tell which mark separates the columns of {source}."
        raise InputError(cause, " Name it with ", Keyword("separator"), ".")
    if found.delimiter in ("", " ", "\t") and is_aligned(lines, tabs=found.delimiter == "\t"):
        return " "
    return (found.delimiter or "").strip(" ") or NO_SEPARATOR


def _may_be_decimal_marks(lines: list[str]) -> bool:
    """Whether another mark parts every line as well as the commas do, or the lines may be one named column."""
    if len(lines) < 2 or '"' in lines[0]:
        return False
    if "," not in lines[0] and all(re.fullmatch(r"-?[\d .]+(,\d+)?", line) for line in lines[1:]):
        return True
    return any(mark in lines[0] and len({line.count(mark) for line in lines}) == 1 for mark in ";\t")
