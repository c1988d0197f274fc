"""A text file's bytes as UTF-8."""

import codecs
import mmap
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fhat.errors import InputError, Keyword, Note

_CHOICES = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030"]
_CHOICES += [f"cp{page}" for page in (874, 932, 949, 950, 1250, 1251, 1252, 1253, 1254, 1255, 1256)]
_SAMPLE = 1 << 16


class Mapped(mmap.mmap):
    """A large file's bytes, left where they are: copying them takes half as long as parsing them."""

    path: Path


def as_utf8(
    blocks: Iterable[bytes | Mapped], encoding: str | None, source: str, notes: list[str]
) -> Iterator[bytes | Mapped]:
    """ASCII reads the same in every encoding, so the first block that holds anything else decides.

    UTF-8 is passed on as it is, for the parser to check.
    """
    decoder = None
    try:
        for block in blocks:
            if encoding is None and (sample := _sample(block)) is not None:
                encoding = _detected(sample, source, notes)
            if encoding is not None and decoder is None and codecs.lookup(encoding).name != "utf-8":
                b"a".decode(encoding, "ignore")  # refuses a codec that is not for text
                decoder = codecs.getincrementaldecoder(encoding)()
            block = block if decoder is None else decoder.decode(block[:]).encode()
            yield block[3:] if block[:3] == codecs.BOM_UTF8 else block
        if decoder is not None:
            decoder.decode(b"", final=True)
    except LookupError:
        raise InputError(f'There is no encoding "{encoding}". Try utf-8, utf-16 or cp1252.') from None
    except UnicodeError:
        raise undecodable(source, str(encoding)) from None


def undecodable(source: str, encoding: str) -> InputError:
    cause = f"Part of {source} is not {encoding} text."
    return InputError(cause, " Name its encoding with ", Keyword("encoding"), ", or save it as UTF-8.")


def _sample(block: bytes | Mapped) -> bytes | None:
    """The different cells that hold letters, since digits and repeats would drown them. None if it is ASCII.

    Neither a sign such as £ or µ nor one accented letter tells a language. With no more, the sample is empty.
    """
    if 20 * len(re.findall(rb"[\0-\x08\x0e-\x19]", block[:400])) > len(block[:400]):  # UTF-16, or not text
        return block[:_SAMPLE]
    if np.frombuffer(block, np.uint8).max(initial=0) < 128:
        return None
    start = next(at for at in range(0, len(block), _SAMPLE) if not block[at : at + _SAMPLE].isascii())
    cells = re.split(rb'[,;"\t\r\n]', block[start : block.find(b"\n", start + 2 * _SAMPLE) + 1 or len(block)])
    words = b" ".join(filter(re.compile(rb"[A-Za-z\x80-\xff]").search, dict.fromkeys(cells))) + b" "
    letters = set(words).difference(range(128), "£€°²³µ“”’–".encode("cp1252"))
    return words if len(letters) > 1 or re.search(rb"[\x80-\xff]{2}", words) else b""


def _detected(sample: bytes, source: str, notes: list[str]) -> str:
    import chardet

    choices: dict[str, Any] = {"include_encodings": _CHOICES, "empty_input_encoding": "cp1252"}
    if (encoding := chardet.detect(sample, compat_names=False, **choices)["encoding"]) is None:
        raise InputError(f"{source} is not a table that fhat can read. Save it as CSV or as a workbook.")
    if encoding.startswith("utf-8"):
        return "utf-8"
    notes.append(Note(f"Read the text as {encoding}. If letters look wrong, use ", Keyword("encoding"), "."))
    return encoding
