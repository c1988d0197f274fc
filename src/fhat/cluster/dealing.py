"""Which fold and block each row falls in, by a rule that any worker can apply to its own partition.

Some rows are drawn and brought to the client. If they are the whole table, it is dealt exactly as in memory.
Otherwise they show which rule suits it. No rule looks at where one partition ends and the next begins.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Literal

import numpy as np

from fhat.assess.contest import FEWEST_SCORED
from fhat.assess.plan import MOST_BLOCKS, Deck, Plan, deck_of, plan
from fhat.assess.repeats import expected_copies
from fhat.cluster import digests
from fhat.cluster.loading import Loader, Part
from fhat.cluster.passes import Passes
from fhat.cluster.pieces import Piece
from fhat.cluster.posing import Posed
from fhat.design.problem import Problem
from fhat.design.rows import Rows, joined
from fhat.design.schema import Schema
from fhat.errors import InputError
from fhat.numerics.hashing import mix

DRAWN_ROWS = FEWEST_SCORED
DRAWN_CELLS = 2e7
MOST_FOLDS = 50
COMMON = 6
"""A record that is drawn this often is a common case, and not a row that was copied."""


def drawn_share(posed: Posed) -> float:
    return min(1.0, min(DRAWN_ROWS, DRAWN_CELLS / max(posed.loader.schema.layout.width, 1)) / posed.size)


def lottery(keys: np.ndarray, share: float) -> np.ndarray:
    """Which of these keys are among a random share of all keys."""
    return mix(~keys) * 2.0**-64 <= share


def _positions(part: Part) -> np.ndarray:
    return mix(np.arange(part.first, part.first + len(part.target), dtype=np.uint64))


def drawn_rows(part: Part, share: float) -> np.ndarray:
    return np.flatnonzero(lottery(_positions(part), share))


def _records(rows: Part | Rows, schema: Schema) -> np.ndarray:
    names = [column.name for column in (*schema.numbers, *schema.texts)]
    return digests.of_numbers([*rows.numbers, *rows.codes, rows.target], [*names, schema.target.name])


def _draw(loader: Loader, share: float, piece: Piece) -> list[tuple[Rows, np.ndarray | None]]:
    """Some rows, and their groups or times."""
    part = loader(piece)
    taken = drawn_rows(part, share)
    extra = part.times if part.groups is None else part.groups
    return [(part.rows(taken), None if extra is None else extra[taken])]


@dataclass(frozen=True, eq=False)
class Rule(ABC):
    """Gives each row a label. Labels run through the cells in order, and through each cell's blocks in order."""

    cells: np.ndarray
    blocks: np.ndarray
    """Of each label. A cell is a set of rows that every fold treats alike."""

    @abstractmethod
    def labels(self, part: Part) -> np.ndarray: ...

    def keys(self, part: Part) -> np.ndarray:
        """To draw rows by."""
        return _positions(part)


@dataclass(frozen=True, eq=False)
class _Listed(Rule):
    of_rows: np.ndarray

    def labels(self, part: Part) -> np.ndarray:
        return self.of_rows[part.first : part.first + len(part.target)]


@dataclass(frozen=True, eq=False)
class _ByTime(Rule):
    starts: np.ndarray
    """The time at which each label but the first begins."""

    def labels(self, part: Part) -> np.ndarray:
        assert part.times is not None
        return np.searchsorted(self.starts, part.times, "right")


@dataclass(frozen=True, eq=False)
class _ByKey(Rule):
    seed: np.ndarray

    def _in_turn(self, turns: np.ndarray) -> np.ndarray:
        folds = int(self.cells[-1]) + 1
        block, fold = np.divmod((turns % np.uint64(len(self.cells))).astype(np.int64), folds)
        return fold * (len(self.cells) // folds) + block


@dataclass(frozen=True, eq=False)
class _ByGroup(_ByKey):
    known: np.ndarray | None
    """Where groups are few, their sorted keys. They are dealt in turn, so that no fold is left empty."""

    def labels(self, part: Part) -> np.ndarray:
        assert part.groups is not None
        keys = mix(part.groups ^ self.seed)
        return self._in_turn(
            keys if self.known is None else np.searchsorted(self.known, keys).astype(np.uint64)
        )


@dataclass(frozen=True, eq=False)
class _ByRecord(_ByKey):
    schema: Schema
    common: np.ndarray | None
    """The records that repeat by chance, or None if all may. Their rows go by position, as strangers would."""

    def keys(self, part: Part) -> np.ndarray:
        if self.common is None:
            return mix(_positions(part) ^ self.seed)
        keys = _records(part, self.schema)
        if len(self.common):
            keys += _positions(part) * np.isin(keys, self.common)
        return mix(keys ^ self.seed)

    def labels(self, part: Part) -> np.ndarray:
        return self._in_turn(self.keys(part))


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
        rule: Rule = _Listed(cells, planned.blocks, np.argsort(planned.order))
        grouped = deck.unit is not None or drawn.times is not None
        return Dealt(rule, splits, planned.description, planned.notes, grouped, drawn, deck)
    if drawn.times is not None:
        firsts = np.flatnonzero(np.diff(cells + planned.blocks, prepend=-1))
        starts = np.minimum.reduceat(drawn.times[planned.order], firsts)
        rule = _ByTime(cells[firsts], planned.blocks[firsts], starts[1:])
        return Dealt(rule, splits, planned.description, (), True, drawn, deck)

    blocks = np.arange(MOST_BLOCKS // len(splits) * len(splits))
    common = blocks * len(splits) // len(blocks), blocks, mix(np.array([seed], np.uint64))
    description = f"{len(splits)}-fold cross-validation"
    if groups is not None:
        known = np.unique(mix(groups ^ common[2]))
        rule = _ByGroup(*common, known if len(known) <= MOST_BLOCKS else None)
        note = "On a cluster, fhat does not look for copies of a row in other groups."
        return Dealt(rule, splits, f"{description} that keeps each group whole", (note,), True, drawn, deck)
    if np.minimum(expected_copies(drawn.rows) / share, 1).mean() > 0.5:
        note = (
            "Most rows could repeat another by chance, and on a cluster fhat cannot tell those from copies. "
            "Identical rows were dealt into folds like any others."
        )
        return Dealt(
            _ByRecord(*common, loader.schema, None), splits, description, (note,), False, drawn, deck
        )
    records, counts = np.unique(_records(drawn.rows, loader.schema), return_counts=True)
    rule = _ByRecord(*common, loader.schema, records[counts >= COMMON])
    copied = (
        "Some rows repeat another. Copies share a fold, so that no row is tested on a model that has seen it.",
    )
    return Dealt(rule, splits, description, copied if deck.copies else (), bool(deck.copies), drawn, deck)
