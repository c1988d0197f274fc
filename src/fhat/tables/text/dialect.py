"""What separates a text file's cells: a mark, or white space that lines the columns up."""

import re
from itertools import pairwise

from fhat.errors import InputError, Keyword
from fhat.tables.text.decoding import Mapped

NO_SEPARATOR = "\x1f"
"""For a lone column, whose commas and spaces belong to its values."""
_MARKS = ",;\t| "
_SAMPLE = 8000
"""Characters. The detector's time grows with the square of the longest cell."""
_ALIGNED = re.compile(r"\S {2,}\S")
_WORD = re.compile(r'"[^"]*"|\S+')


def find_separator(lines: list[str], source: str) -> str:
    """A space stands for any run of spaces and tabs."""
    from clevercsv import Detector

    if declared := re.fullmatch(r'"?sep=([^\w"])"?\s*', lines[0], re.ASCII):
        return declared[1]
    if len(sample := "\n".join(lines)) > _SAMPLE:  # a line that is cut short would slow the detector
        sample = sample[: max(sample.rfind("\n", 0, _SAMPLE), _SAMPLE * 9 // 10)]
    found = getattr(Detector().detect(sample, delimiters=_MARKS), "delimiter", None)
    if found is None or (found == "," and _may_be_decimal_marks(lines)):
        cause = f"Cannot tell which mark separates the columns of {source}."
        raise InputError(cause, " Name it with ", Keyword("separator"), ".")
    if found in ("", " ", "\t") and _is_aligned(lines, tabs=found == "\t"):
        return " "
    return found.strip(" ") or NO_SEPARATOR


def _may_be_decimal_marks(lines: list[str]) -> bool:
    """Whether another mark parts every line as well as the commas do, or the lines may be one named column."""
    if len(lines) < 2 or '"' in lines[0]:
        return False
    if "," not in lines[0] and all(re.fullmatch(r"-?[\d .]+(,\d+)?", line) for line in lines[1:]):
        return True
    return any(mark in lines[0] and len({line.count(mark) for line in lines}) == 1 for mark in ";\t")


def _is_aligned(lines: list[str], tabs: bool) -> bool:
    """Whether white space parts the columns. With `tabs`, it must part more than the tabs alone do."""
    words = [len(_WORD.findall(line)) for line in lines]
    padded = 2 * sum(_ALIGNED.search(line) is not None for line in lines) > len(lines)
    if tabs:
        return padded and len(set(words)) == 1
    usual = words[len(words) // 2]
    return padded or (words[0] > 1 and usual > 1 and words.count(usual) > 0.7 * len(words))


def respaced(data: bytes | Mapped, starts: tuple[int, ...]) -> bytes | Mapped:
    """With one space between cells, as Polars needs. A line that is not lined up at `starts` is cut at its spaces."""
    if data[:1] != b" " and all(data.find(run) < 0 for run in (b"  ", b"\t", b" \n", b"\n ", b" \r")):
        return data

    def cells(line: bytes) -> list[bytes]:
        text = line.decode() if starts else ""
        if not text.strip() or any(text[start - 1 : start].strip() for start in starts[1:]):
            return line.split()
        pieces = (text[start:stop].strip().replace('"', '""') for start, stop in pairwise((*starts, None)))
        return [f'"{piece}"'.encode() for piece in pieces]

    return b"".join(b" ".join(cells(line)) + b"\n" for line in data[:].splitlines())


def column_starts(lines: list[str]) -> tuple[int, ...]:
    """Columns lie between the positions that are blank in every line. Empty if each word is a cell."""
    first = next((at for at, line in enumerate(lines) if _ALIGNED.search(line)), None)
    if first is None or any("\t" in line or '"' in line for line in lines):
        return ()
    header, *rows = (line.rstrip() for line in lines[first:])
    if 2 * sum(_ALIGNED.search(row) is not None for row in rows) > len(rows):
        while not _ALIGNED.search(rows[-1]):  # a remark under the table runs across the columns
            rows.pop()
    counts = {len(row.split()) for row in rows}
    if counts <= {len(header.split())}:
        return ()
    used = {at for line in [header, *rows] for at, character in enumerate(line) if character != " "}
    inked = "".join("x" if at in used else " " for at in range(max(used) + 1))
    starts = []
    orphan = flush = False
    for span in re.finditer("x+", inked):
        # A piece with no name over it, one space from its neighbour, is a word of that neighbour.
        nameless = not header[span.start() : span.end()].strip()
        joined = span.start() > 1 and inked[span.start() - 2] == "x"
        empty = not any(row[span.start() : span.end()].strip() for row in rows)
        # After a column that is set to the right, it can only be the first word of the next one.
        opens = flush and nameless and inked[span.end() : span.end() + 2] == " x"
        flush = all(line[span.end() - 1 : span.end()].strip() for line in [header, *rows])
        if opens or not (joined and (nameless or orphan or empty)):
            starts.append(span.start())
            orphan = empty or (nameless and not all(row[: span.end()].strip().isdigit() for row in rows))
        else:
            orphan = orphan and (nameless or empty)
    return (0, *starts[1:]) if len(starts) > 1 and 2 * len(starts) > min(counts) else ()
