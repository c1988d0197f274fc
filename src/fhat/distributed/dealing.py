"""Choosing the rule that deals a table's rows into folds.

Some rows are drawn and brought to the client. If they are the whole table, it is dealt exactly as in memory.
Otherwise they show which rule suits it.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Literal

import numpy as np

from fhat.design.problem import Problem
from fhat.design.rows import Rows, joined
from fhat.distributed.loading import Loader
from fhat.distributed.partitions import Piece
from fhat.distributed.passes import Passes
from fhat.distributed.posing import Posed
from fhat.distributed.rules import ByGroup, ByRecord, ByTime, Listed, Rule, drawn_rows, record_keys
from fhat.errors import InputError
from fhat.numerics.hashing import mix
from fhat.validation.comparison import FEWEST_SCORED
from fhat.validation.guards.duplicates import expected_copies
from fhat.validation.splits.order import Deck, deck_of
from fhat.validation.splits.plan import MOST_BLOCKS, Plan, plan

DRAWN_ROWS = FEWEST_SCORED
DRAWN_CELLS = 2e7
MOST_FOLDS = 50
COMMON = 6
"""A record that is drawn this often is a common case, and not a row that was copied."""


def drawn_share(posed: Posed) -> float:
    return min(1.0, min(DRAWN_ROWS, DRAWN_CELLS / max(posed.loader.schema.layout.width, 1)) / posed.size)


def _draw(loader: Loader, share: float, piece: Piece) -> list[tuple[Rows, np.ndarray | None]]:
    """Some rows, and their groups or times."""
    part = loader(piece)
    taken = drawn_rows(part, share)
    extra = part.times if part.groups is None else part.groups
    return [(part.rows(taken), None if extra is None else extra[taken])]


@dataclass(frozen=True, eq=False)
class Dealt:
    rule: Rule
    splits: tuple[tuple[tuple[int, ...], int], ...]
    """Each fold's training cells, and its held-out cell."""
    description: str
    notes: tuple[str, ...]
    grouped: bool
    drawn: Problem
    deck: Deck
    """Of the drawn rows."""


def _in_cells(dealt: Plan) -> tuple[np.ndarray, tuple[tuple[tuple[int, ...], int], ...]]:
    """The cell of each of the plan's arranged rows, and its folds as cells."""
    bounds = (bound for train, test in dealt.splits for span in (*train, test) for bound in span)
    cuts = sorted({0, len(dealt.order), *bounds})
    splits = tuple(
        (
            tuple(cell for start, stop in train for cell in range(cuts.index(start), cuts.index(stop))),
            cuts.index(test[0]),
        )
        for train, test in dealt.splits
    )
    return np.repeat(np.arange(len(cuts) - 1), [stop - start for start, stop in pairwise(cuts)]), splits


def refuse_undealable(folds: int | Literal["loo"], group: str | None, time: str | None) -> None:
    if folds == "loo" or (isinstance(folds, int) and folds > MOST_FOLDS):
        raise InputError(f"On a cluster folds can be at most {MOST_FOLDS}, so not {folds!r}. Use folds=10.")
    if group is not None and time is not None:
        raise InputError("On a cluster group and time cannot be used together. Give one, or work in memory.")


def deal(passes: Passes, posed: Posed, folds: int | Literal["loo"], seed: int) -> Dealt:
    loader, share = posed.loader, drawn_share(posed)
    pieces, extras = zip(*passes.over(posed.source.pieces, partial(_draw, loader, share)), strict=True)
    groups = None if loader.group is None else np.concatenate(extras)
    drawn = replace(
        posed.outline,
        rows=joined(pieces),
        groups=None if groups is None else np.unique(groups, return_inverse=True)[1],
        times=None if loader.time is None else np.concatenate(extras),
    )
    deck = deck_of(drawn, seed)
    planned = plan(drawn, deck, folds)
    cells, splits = _in_cells(planned)
    if share == 1:
        rule: Rule = Listed(cells, planned.blocks, np.argsort(planned.order))
        grouped = deck.unit is not None or drawn.times is not None
        return Dealt(rule, splits, planned.description, planned.notes, grouped, drawn, deck)
    if drawn.times is not None:
        firsts = np.flatnonzero(np.diff(cells + planned.blocks, prepend=-1))
        starts = np.minimum.reduceat(drawn.times[planned.order], firsts)
        rule = ByTime(cells[firsts], planned.blocks[firsts], starts[1:])
        return Dealt(rule, splits, planned.description, (), True, drawn, deck)

    blocks = np.arange(MOST_BLOCKS // len(splits) * len(splits))
    cells, salt = blocks * len(splits) // len(blocks), mix(np.array([seed], np.uint64))
    description = f"{len(splits)}-fold cross-validation"
    if groups is not None:
        known = np.unique(mix(groups ^ salt))
        rule = ByGroup(cells, blocks, salt, known if len(known) <= MOST_BLOCKS else None)
        note = "On a cluster, fhat does not look for copies of a row in other groups."
        return Dealt(rule, splits, f"{description} that keeps each group whole", (note,), True, drawn, deck)
    if np.minimum(expected_copies(drawn.rows) / share, 1).mean() > 0.5:
        note = (
            "Most rows could repeat another by chance, and on a cluster fhat cannot tell those from copies. "
            "Identical rows were dealt into folds like any others."
        )
        rule = ByRecord(cells, blocks, salt, loader.schema, None)
        return Dealt(rule, splits, description, (note,), False, drawn, deck)
    records, counts = np.unique(record_keys(drawn.rows, loader.schema), return_counts=True)
    rule = ByRecord(cells, blocks, salt, loader.schema, records[counts >= COMMON])
    note = (
        "Some rows repeat another. Copies share a fold, so that no row is tested on a model that has seen it."
    )
    return Dealt(rule, splits, description, (note,) if deck.copies else (), bool(deck.copies), drawn, deck)
