"""The kinds of file that fhat writes, and how to know one again. A writer replaces only its own kind."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Kind:
    name: str
    includes: Callable[[Path], bool]
    """Whether an existing file is of this kind, by what it holds and not by its name."""


def _starting(name: str, pattern: bytes) -> Kind:
    def includes(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern, file.read(4096), re.DOTALL | re.IGNORECASE) is not None

    return Kind(name, includes)


_ZIP = rb"PK\x03\x04.{26}"  # a zip archive, up to the name of its first member

MODEL = _starting("an fhat model file", _ZIP + rb"model\.json")
PAGE = _starting("an HTML page", rb"\s*<(!doctype html|html)")
ANKI = _starting("an Anki deck", _ZIP + rb"collection\.anki2")
MOODLE = _starting("a Moodle quiz", rb"<\?xml[^>]*>\s*<quiz>")
HISTORY = _starting("an exported practice history", rb'\{\s*"format": \d+,\s*"exam":')
FIGURES = {
    "svg": _starting("an SVG picture", rb"(<\?xml[^>]*>\s*)?<svg"),
    "png": _starting("a PNG picture", rb"\x89PNG"),
    "pdf": _starting("a PDF file", rb"%PDF"),
    "html": PAGE,
    "json": _starting("a Vega-Lite chart", rb'\{\s*"\$schema": "https://vega'),
}
