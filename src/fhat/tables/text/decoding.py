"""A text file's bytes as UTF-8."""

import codecs
import re
from collections.abc import Iterable, Iterator

import numpy as np

from fhat.errors import InputError
from fhat.tables.text.mapped import Mapped

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
_WINDOWS = [f"cp{page}" for page in (874, 932, 949, 950, 1250, 1251, 1252, 1253, 1254, 1255, 1256)] + [
    "gb18030"
]
_COMMONEST, _HEAD_START = "cp1252", 0.06
"""A table has few words to tell its language by, so a near tie goes to the commonest encoding."""
_SAMPLE = 1 << 16


def as_utf8(
    blocks: Iterable[bytes | Mapped], encoding: str | None, source: str, notes: list[str]
) -> Iterator[bytes | Mapped]:
    """ASCII reads the same in every encoding, so the first block that holds anything else decides.

    UTF-8 is passed on as it is, for the parser to check.
    """
    decoder = None
    try:
        for block in blocks:
            if encoding is None and (sample := _sample(block)):
                encoding = _detected(sample, source, notes)
            if encoding is not None and decoder is None and codecs.lookup(encoding).name != "utf-8":
                b"a".decode(encoding, "ignore")  # refuses a codec that is not for text
                decoder = codecs.getincrementaldecoder(encoding)()
            yield block if decoder is None else decoder.decode(block[:]).encode()
        if decoder is not None:
            decoder.decode(b"", final=True)
    except LookupError:
        raise InputError(f'There is no encoding "{encoding}". Try utf-8, utf-16 or cp1252.') from None
    except UnicodeError:
        raise undecodable(source, str(encoding)) from None


def undecodable(source: str, encoding: str) -> InputError:
    return InputError(
        f"Part of {source} is not {encoding} text. Name its encoding with --encoding, or save it as UTF-8."
    )


def _sample(block: bytes | Mapped) -> bytes:
    """The different cells that are not ASCII, since digits and repeats would drown them."""
    if 20 * len(re.findall(rb"[\0-\x08\x0e-\x19]", block[:400])) > len(block[:400]):  # UTF-16, or not text
        return block[:_SAMPLE]
    if np.frombuffer(block, np.uint8).max(initial=0) < 128:
        return b""
    start = next(at for at in range(0, len(block), _SAMPLE) if not block[at : at + _SAMPLE].isascii())
    cells = re.split(rb'[,;"\t\r\n]', block[start : block.find(b"\n", start + 4 * _SAMPLE) + 1 or len(block)])
    return b"".join(cell + b" " for cell in dict.fromkeys(cells) if not cell.isascii())[:_SAMPLE]


def _detected(sample: bytes, source: str, notes: list[str]) -> str:
    import chardet

    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_UNICODE + _WINDOWS, compat_names=False
    )
    fits = {guess["encoding"]: guess["confidence"] for guess in guesses if guess["confidence"] > 0.01}
    encoding = max(fits, key=lambda name: fits[name] + _HEAD_START * (name == _COMMONEST), default=_COMMONEST)
    if encoding is None:
        raise InputError(
            f"{source} is not a table that fhat can read. Save it as CSV, a workbook or Parquet."
        )
    if encoding.startswith("utf-8"):
        return "utf-8"
    notes.append(f"Read the text as {encoding}. If letters look wrong, use --encoding.")
    return encoding
