"""An identifier that several rows share, such as a patient's, becomes the group unasked, as it does in memory."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fhat.design import roles
from fhat.design.problem import Request
from fhat.distributed.dealing import drawn_share
from fhat.distributed.loading import Loader
from fhat.distributed.partitions import Piece, Reading
from fhat.distributed.passes import Passes, Several
from fhat.distributed.posing import Posed
from fhat.distributed.rules import drawn_rows
from fhat.distributed.sources import Source
from fhat.tables.options import ReadOptions
from fhat.tables.table import Column, Table
from fhat.validation.guards.giveaways import grouping_note, shared_identifier


def _identifiers(options: ReadOptions, piece: Piece) -> list[str]:
    return list(Reading(options, (), spare=roles.named_as_identifier)(piece).columns)


def watching(source: Source, options: ReadOptions, request: Request) -> Request:
    """The first partition shows which identifiers features= passes over."""
    if not request.passes_over:
        return request
    return request.watching(Passes().over(source.pieces[:1], partial(_identifiers, options)))


def _grouping(posed: Posed, name: str) -> Loader:
    """The loader has been narrowed to the columns in use, so it must be told of this one."""
    reading = posed.loader.reading
    as_text = (*reading.options.as_text, *[name] * (name in posed.texts))
    reading = replace(
        reading, columns=(*(reading.columns or ()), name), options=replace(reading.options, as_text=as_text)
    )
    return replace(posed.loader, reading=reading, group=name)


def _drawn_groups(loaders: Sequence[Loader], share: float, piece: Piece) -> Several:
    parts = (loader(piece) for loader in loaders)
    return Several([[part.groups[drawn_rows(part, share)]] for part in parts if part.groups is not None])


def grouped(passes: Passes, posed: Posed, request: Request) -> tuple[Posed, Request]:
    """With the identifier as their group, if one ties rows together. The drawn rows show its groups' sizes."""
    names = [name for name, why in posed.outline.excluded.items() if why == roles.IDENTIFIER]
    if not names or request.group is not None or request.time is not None:
        return posed, request
    loaders, share = {name: _grouping(posed, name) for name in names}, drawn_share(posed)
    drawn = passes.over(posed.source.pieces, partial(_drawn_groups, list(loaders.values()), share))
    columns = {}
    for name, keys in zip(names, drawn.results, strict=True):
        groups = np.unique(np.concatenate(keys), return_inverse=True)[1].astype(np.float64)
        # A draw may hold no two rows of one small group, though the census saw repeats. So each counts twice.
        columns[name] = Column(name, "number", groups if share == 1 else groups.repeat(2))
    table = Table(columns, len(columns[names[0]].values), posed.source.name)
    if (shared := shared_identifier(table, posed.outline, request)) is None:
        return posed, request
    outline = replace(posed.outline, notes=(*posed.outline.notes, grouping_note(shared)))
    return replace(posed, loader=loaders[shared], outline=outline), replace(request, group=shared)
