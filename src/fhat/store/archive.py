"""A model file: a zip archive of one JSON document and the arrays that it names. Nothing in it is run."""

import json
import math
import zipfile
import zlib
from typing import Any

import numpy as np

from fhat import __version__
from fhat.errors import InputError
from fhat.models import registry
from fhat.models.protocol.checks import DamageError
from fhat.models.protocol.fitted import Fitted
from fhat.store.checks import check
from fhat.store.records import NewerError, built, plain
from fhat.tables.paths import PathLike, existing
from fhat.tables.writing import kinds
from fhat.tables.writing.files import atomic

FORMAT, VERSION = "fhat model", 2
"""Format 2 only adds to format 1, so one reader opens both."""
DOCUMENT = "model.json"
MOST_BYTES = 5_000_000_000
"""The limit on a file's unpacked size. The largest kNN model that fhat will fit takes 4 GB."""
MOST_DOCUMENT_BYTES = 100_000_000
_TYPES = {
    name: np.dtype(name).newbyteorder("<")
    for name in ("float64", "float32", "int64", "int32", "int16", "uint64", "uint32", "uint16", "uint8")
}
_PIECE = 1 << 24
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError, OverflowError)


def write(path: PathLike, fitted: Fitted) -> None:
    """The file is written atomically. The same model always gives the same bytes."""
    arrays: dict[str, np.ndarray] = {}

    def put(array: np.ndarray) -> dict[str, Any]:
        # The order in memory is kept because it decides how a matrix product rounds.
        order = "F" if array.flags.f_contiguous and not array.flags.c_contiguous else "C"
        name = f"arrays/{len(arrays)}"
        arrays[name] = (
            (array.T if order == "F" else array).astype(_TYPES[array.dtype.name], copy=False).ravel()
        )
        return {"array": name, "type": array.dtype.name, "shape": array.shape, "order": order}

    model = plain(fitted, Fitted, put)
    check(fitted)
    document = {"format": FORMAT, "version": VERSION, "written_by": f"fhat {__version__}", "model": model}
    text = json.dumps(document, allow_nan=False).encode()
    _check_size(len(text), len(text) + sum(array.nbytes for array in arrays.values()), "This model")
    with atomic(path, kinds.MODEL) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), text, zipfile.ZIP_DEFLATED)
        for name, array in arrays.items():
            archive.writestr(zipfile.ZipInfo(name), array.view(np.uint8).data)


def _check_size(document: int, total: int, what: str) -> None:
    if total > MOST_BYTES or document > MOST_DOCUMENT_BYTES:
        raise InputError(
            f"{what} comes to {total / 1e6:,.0f} MB unpacked. The limit for a model file is {MOST_BYTES / 1e9:g} "
            f"GB, of which {MOST_DOCUMENT_BYTES / 1e6:g} MB may be text. Fit on fewer rows or columns."
        )


def read(path: PathLike) -> Fitted:
    try:
        file = existing(path).open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    foreign = InputError(
        f"{path} is not an fhat model file. Make one with fhat fit --save, or with model.save."
    )
    with file:
        if file.read(2) != b"PK":
            raise foreign
        try:
            with zipfile.ZipFile(file) as archive:
                if (document := _document(archive, str(path))) is None:
                    raise foreign
                return _fitted(document, _Arrays(archive))
        except InputError:
            raise
        except NewerError as what:
            raise InputError(
                f"{path} holds {what}, which fhat {__version__} does not know. A newer release must have saved "
                "it: upgrade fhat."
            ) from None
        except (DamageError, *_UNREADABLE) as error:
            why = (
                error
                if isinstance(error, DamageError)
                else "it is cut short, or some of its bytes have changed"
            )
            raise InputError(
                f"{path} is damaged: {why}. Copy it again, or fit and save the model again."
            ) from error


def _document(archive: zipfile.ZipFile, name: str) -> dict[str, Any] | None:
    if DOCUMENT not in archive.namelist():
        return None
    members, size = archive.infolist(), archive.getinfo(DOCUMENT).file_size
    _check_size(size, sum(member.file_size for member in members), name)
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise DamageError("it is packed by an unknown method")
    with archive.open(DOCUMENT) as member:
        document = json.loads(member.read(size + 1))
    return document if isinstance(document, dict) and document.get("format") == FORMAT else None


def _fitted(document: dict[str, Any], arrays: "_Arrays") -> Fitted:
    version, model = document.get("version"), document.get("model")
    if type(version) is int and version > VERSION:
        raise NewerError(f"format {version}")
    if (
        version not in range(1, VERSION + 1)
        or not isinstance(model, dict)
        or type(model.get("name")) is not str
    ):
        raise DamageError("it has no version, or no model")
    if model["name"] not in registry.names():
        raise NewerError(f'the model "{model["name"][:40]}"')
    registry.family(model["name"])  # importing this model alone is usually enough to know its parts
    fitted = built(model, Fitted, arrays.take, "model")
    check(fitted)
    return fitted


class _Arrays:
    """Each member can be taken once, at exactly its size, so all of them fit within the stated limit."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.left = {member.filename: member for member in archive.infolist() if member.filename != DOCUMENT}
        self.longest = max(sum(member.file_size for member in self.left.values()), 1_000_000)

    def take(self, entry: Any) -> np.ndarray:
        match entry:
            case {"array": str(name), "type": str(kind), "shape": [*shape], "order": "C" | "F" as order} if (
                name in self.left
                and kind in _TYPES
                and len(shape) <= 4
                and all(type(length) is int and 0 <= length <= self.longest for length in shape)
            ):
                member = self.left.pop(name)
            case _:
                raise DamageError("an array is missing, or wrongly described")
        if math.prod(shape) * np.dtype(kind).itemsize != member.file_size:
            raise DamageError("an array is not of its stated size")
        content = bytearray()  # it grows only as bytes really come
        with self.archive.open(member) as stream:
            while piece := stream.read(_PIECE):
                content += piece
        return np.frombuffer(content, _TYPES[kind]).astype(kind, copy=False).reshape(shape, order=order)
