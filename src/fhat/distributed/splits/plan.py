"""Choosing the rule that splits a long table's rows into folds. A draw of them shows which rule suits it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from fhat.design.problem import Problem, Request
from fhat.distributed.rules import ByGroup, ByRecord, ByTime, Rule, record_keys
from fhat.errors import InputError, Keyword, Note
from fhat.numerics.hashing import mix
from fhat.validation.splits.duplicates import expected_copies
from fhat.validation.splits.plan import MOST_BLOCKS, Plan, how_far_ahead

MOST_FOLDS = 50
COMMON = 6
"""A record that is drawn this often is a common case, and not a row that was copied."""
_OTHER_GROUPS = "On a cluster, fhat does not look for copies of a row in other groups."
_BY_CHANCE = (
    "Most rows could repeat another by chance, and on a cluster fhat cannot tell those from copies. "
    "Identical rows were dealt into folds like any others."
)
_COPIES = (
    "Some rows repeat another. Copies share a fold, so that no row is tested on a model that has seen it."
)

Splits = tuple[tuple[tuple[int, ...], int], ...]
"""Each fold's training cells, and its held-out cell."""


def _in_cells(planned: Plan) -> tuple[np.ndarray, Splits]:
    """The cell of each of the plan's arranged rows, and its folds as cells."""
    bounds = (bound for train, test in planned.splits for span in (*train, test) for bound in span)
    cuts = sorted({0, len(planned.order), *bounds})

    def cells(spans: Sequence[tuple[int, int]]) -> tuple[int, ...]:
        return tuple(cell for start, stop in spans for cell in range(cuts.index(start), cuts.index(stop)))

    splits = tuple((cells(train), cuts.index(test[0])) for train, test in planned.splits)
    return np.repeat(np.arange(len(cuts) - 1), np.diff(cuts)), splits


def check_folds(folds: int | Literal["loo"] | None, request: Request) -> None:
    if folds == "loo" or (isinstance(folds, int) and folds > MOST_FOLDS):
        raise InputError(
            f"On a cluster folds can be at most {MOST_FOLDS}, so not {folds!r}. Use ",
            Keyword("folds", 10),
            ".",
        )
    if request.group is not None and request.time is not None:
        both = Note(Keyword("group", bare=True), " and ", Keyword("time", bare=True))
        raise InputError("On a cluster ", both, " cannot be used together. Give one, or work in memory.")


def cluster_plan(
    drawn: Problem, planned: Plan, grouped: bool, share: float, seed: int, groups: np.ndarray | None
) -> tuple[Rule, Splits, Plan]:
    """`drawn` is this share of the rows, `planned` splits them, and `groups` holds the keys of their groups.

    The plan that comes back describes the rule's folds. `grouped` says whether the drawn rows have copies.
    """
    cells, splits = _in_cells(planned)
    if drawn.times is not None:
        firsts = np.flatnonzero(np.diff(cells + planned.blocks, prepend=-1))
        starts = np.minimum.reduceat(drawn.times[planned.order], firsts)
        ahead = how_far_ahead(np.array([stop - start for _, (start, stop) in planned.splits]) / share)
        return (
            ByTime(cells[firsts], planned.blocks[firsts], starts[1:]),
            splits,
            replace(planned, notes=(ahead,), grouped=True),
        )

    blocks = np.arange(MOST_BLOCKS // len(splits) * len(splits))
    cells, salt = blocks * len(splits) // len(blocks), mix(np.array([seed], np.uint64))
    description, notes = f"{len(splits)}-fold cross-validation", (_COPIES,) if grouped else ()
    if groups is not None:
        known = np.unique(mix(groups ^ salt))
        rule: Rule = ByGroup(cells, blocks, salt, known if len(known) <= MOST_BLOCKS else None)
        description, notes, grouped = f"{description} that keeps each group whole", (_OTHER_GROUPS,), True
    elif np.minimum(expected_copies(drawn.rows) / share, 1).mean() > 0.5:
        rule, notes, grouped = ByRecord(cells, blocks, salt, drawn.schema, None), (_BY_CHANCE,), False
    else:
        records, counts = np.unique(record_keys(drawn.rows, drawn.schema), return_counts=True)
        rule = ByRecord(cells, blocks, salt, drawn.schema, records[counts >= COMMON])
    return rule, splits, replace(planned, description=description, notes=notes, grouped=grouped)
