"""How a text file's lines divide into cells."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from fhat.errors import InputError
from fhat.tables.text.aligned import ALIGNED, column_starts

_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*"')
_PLAINER = {
    r"[\0'~`\\]": "",  # it refuses a NUL, and would try the others as quotes and escapes
    r" +": " ",
    r"(?m)^ | $| ?([\t;|,]) ?": r"\1",
    r"([^,;|\s]{20})[^,;|\s]+": r"\1",  # its patterns for the types of cells can take minutes on a long one
}


class UnclosedQuoteError(Exception):
    def __init__(self, line: int, at_end: bool) -> None:
        self.line, self.at_end = line, at_end


@dataclass(frozen=True)
class Dialect:
    separator: str
    """A space stands for any run of spaces and tabs."""
    starts: tuple[int, ...] = ()
    """Where each column starts, if they are lined up and some cells are empty or hold spaces."""

    def records(self, lines: list[str]) -> Iterator[tuple[int, list[str]]]:
        """Each record's cells, after the position of its first line."""
        if self.separator == " ":
            yield from enumerate(map(self._cut if self.starts else _words, lines))
            return
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        start = 0
        try:
            for cells in reader:
                if reader.line_num > start + 1 or (cells and cells[-1].endswith("\n")):
                    # A stray quote would swallow the lines after it.
                    record = lines[start : reader.line_num]
                    list(csv.reader(record, delimiter=self.separator, skipinitialspace=True, strict=True))
                yield start, cells
                start = reader.line_num
        except csv.Error:
            raise UnclosedQuoteError(start, reader.line_num == len(lines)) from None

    def _cut(self, line: str) -> list[str]:
        if any(line[start - 1 : start].strip() for start in self.starts[1:]):  # not lined up with the rest
            return _words(line)
        return [
            line[start:stop].strip()
            for start, stop in zip(self.starts, (*self.starts[1:], None), strict=True)
        ]


def _words(line: str) -> list[str]:
    if '"' not in line:
        return line.split()
    return [bare or inside.replace('""', '"') for inside, bare in _WORD.findall(line)]


def leading_records(dialect: Dialect, lines: list[str]) -> list[tuple[int, list[str]]]:
    """The records of a file's first lines, which may end in the middle of one."""
    records = []
    try:
        for record in dialect.records(lines):
            records.append(record)
    except UnclosedQuoteError:
        pass
    return records


def find_dialect(lines: list[str], asked: str | None, source: str) -> Dialect:
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0] if lines else ""):
        asked = asked or declared[1].strip('"') or None
    lines = [line for line in lines if line.strip()]
    separator = asked or (_separator(lines) if lines else ",")
    if not separator:
        raise InputError(
            f"Cannot tell which mark separates the columns of {source}. Name it with --separator."
        )
    return Dialect(separator, column_starts(lines) if separator == " " else ())


def _separator(lines: list[str]) -> str | None:
    """CleverCSV's pick. It is slow to import, so it is not asked to pick from one mark."""
    text = _QUOTED.sub("text", "".join(lines))
    if "," not in lines[0] and not re.search(r"\D,|,\D|,\d+,", text):
        text = text.replace(",", ".")  # every comma is a decimal mark
    if len(marks := _marks([line.strip(" ") for line in text.removesuffix("\n").split("\n")])) < 2:
        return marks or ";"  # a lone column, whose commas and spaces belong to its values

    from clevercsv import Detector

    sample = text
    for written, plain in _PLAINER.items():
        sample = re.sub(written, plain, sample)
    found = Detector().detect(sample, delimiters=marks, method="consistency")
    return found.delimiter if found and not _in_doubt(found.delimiter, marks, text) else None


def _in_doubt(pick: str | None, marks: str, text: str) -> bool:
    """Values seldom hold tabs, and beside semicolons a comma may be only punctuation or a decimal mark."""
    if "\t" in marks:
        return pick not in ("\t", " ")
    return pick == "," and ";" in marks and not re.search(r"\D,\S|,[^\s\d]", text)


def _marks(lines: list[str]) -> str:
    """Those that most rows have. Spaces count where they line columns up, or part words of an even count."""
    rows, words = lines[len(lines) // 2 :], [len(line.split()) for line in lines]
    marks = "".join(
        mark
        for mark in "\t;|,"
        if 2 * sum(mark in row for row in rows) >= len(rows) or all(mark in line for line in lines[:2])
    )
    if 2 * sum(ALIGNED.search(line) is not None for line in lines) > len(lines):
        return " " if marks == "\t" and len(set(words)) == 1 else marks + " "
    usual = words[len(words) // 2]
    return marks or " " * (words[0] > 1 and usual > 1 and words.count(usual) > 0.7 * len(words))
