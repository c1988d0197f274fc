"""Cells that are merged downwards in an .xlsx sheet. Only the top one holds the value that all of them show."""

import io
import re
import zipfile
from collections.abc import Iterator
from html import unescape
from typing import IO

import numpy as np
import polars as pl

_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')


def column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def pieces(member: IO[bytes]) -> Iterator[bytes]:
    """They overlap, so that each short tag is whole in one of them."""
    piece = b""
    while more := member.read(1 << 22):
        yield (piece := piece[-100:] + more)


def shown_rows(data: bytes, sheet: str, margin: int, shape: tuple[int, int]) -> dict[int, np.ndarray]:
    """For each column with such cells, the row whose value each row shows. `margin` columns lie to the left."""
    height, width = shape
    shown: dict[int, np.ndarray] = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if (name := _member(archive, sheet)) is None:
            return shown
        with archive.open(name) as member:
            for piece in pieces(member):
                for letters, top, bottom in _MERGE.findall(piece):
                    at, start = column_number(letters) - 1 - margin, int(top) - 1
                    if 0 <= at < width and 0 <= start < int(bottom) - 1:
                        if at not in shown:
                            shown[at] = np.arange(height)
                        shown[at][start : int(bottom)] = start
    return shown


def filled_down(frame: pl.DataFrame, shown: dict[int, np.ndarray]) -> pl.DataFrame:
    return frame.with_columns(frame.to_series(at).gather(rows) for at, rows in shown.items())


def _member(archive: zipfile.ZipFile, sheet: str) -> str | None:
    """The sheet's file in the archive. Other kinds of workbook have none."""

    def tags(name: str, tag: str) -> list[dict[str, str]]:
        text = archive.read(name).decode(errors="replace") if name in archive.namelist() else ""
        return [
            {key: unescape(value) for key, value in re.findall(r'(\w+)="([^"]*)"', attributes)}
            for attributes in re.findall(rf'<(?:\w+:)?{tag}((?:\s+[\w:]+="[^"]*")+)', text)
        ]

    ids = [tag.get("id") for tag in tags("xl/workbook.xml", "sheet") if tag.get("name") == sheet]
    for link in tags("xl/_rels/workbook.xml.rels", "Relationship"):
        name = "xl/" + link.get("Target", "").removeprefix("/xl/")
        if link.get("Id") in ids and name in archive.namelist():
            return name
    return None
