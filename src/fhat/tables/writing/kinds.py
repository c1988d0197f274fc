"""The kinds of file that fhat writes, and how to know one again. A writer replaces only its own kind."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Kind(NamedTuple):
    name: str
    sign: bytes | Callable[[Path], bool]
    """A pattern for how such a file starts, or else a test of it. Its name may say anything."""

    def includes(self, path: Path) -> bool:
        if callable(self.sign):
            return self.sign(path)
        with path.open("rb") as file:
            return re.match(self.sign, file.read(4096), re.DOTALL | re.IGNORECASE) is not None


_ZIP = rb"PK\x03\x04.{26}"  # a zip archive, up to the name of its first member

MODEL = Kind("an fhat model file", _ZIP + rb"model\.json")
PAGE = Kind("an HTML page", rb"\s*<(!doctype html|html)")
ANKI = Kind("an Anki deck", _ZIP + rb"collection\.anki2")
MOODLE = Kind("a Moodle quiz", rb"<\?xml[^>]*>\s*<quiz>")
HISTORY = Kind("an exported practice history", rb'\{\s*"format": \d+,\s*"exam":')
FIGURES = {
    "svg": Kind("an SVG picture", rb"(<\?xml[^>]*>\s*)?<svg"),
    "png": Kind("a PNG picture", rb"\x89PNG"),
    "pdf": Kind("a PDF file", rb"%PDF"),
    "html": PAGE,
    "json": Kind("a Vega-Lite chart", rb'\{\s*"\$schema": "https://vega'),
}
