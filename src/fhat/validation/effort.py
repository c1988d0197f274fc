"""Effort: how much work a comparison may spend, and where. It is counted in work, so no result depends on a clock."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from fhat.design.problem import Problem
from fhat.errors import InputError, Keyword, Note, Remedy, counted
from fhat.models.protocol.candidate import Candidate
from fhat.validation.blending import cross_products, may_join, weights_of
from fhat.validation.curves import Curve, Progress, first_best, parts_of
from fhat.validation.intervals import standard_error
from fhat.validation.search import ALL_ROWS, Search, settle, titles
from fhat.validation.splits.folds import Folds
from fhat.validation.splits.plan import Plan

SCALES = {"quick": 1, "normal": 1, "thorough": 10}
ENOUGH_SCORED, ENOUGH_OF_A_CLASS = 20_000, 500
"""With a costly model, even one that is then left out, folds are scored until they hold this many rows, and this many
of the second commonest class."""
FEWEST_SEARCHED = 50_000
SEARCH_BUDGET = 2e12
"""Scored rows x training rows x columns, beyond which a neighbour search scores only a sample."""
BUDGET, BUDGET_A_CELL = 4e9, 1500
"""The nanoseconds, by `Family.cost`, that one costly model may have: so many, and so many more for each cell."""
TRIAL = 0.3
"""The share of the folds after which a costly model may be stopped."""
CLEARLY = 2.0
"""Standard errors."""
MORE = Remedy(" (", Keyword("effort", "thorough"), " spends more)")


def checked(effort: str) -> str:
    if effort not in SCALES:
        raise InputError(
            Keyword("effort", bare=True), f' cannot be {effort!r}. Use "quick", "normal" or "thorough".'
        )
    return effort


def affordable(plan: Plan, problem: Problem, candidates: Sequence[Candidate], rows: int) -> Plan:
    """On a long table, score only as many rows as the answer needs. Every model is scored on the same ones.

    The table has this many `rows`, and `problem` holds them or a draw of them.
    """
    layout, wanted = problem.schema.layout, float(rows)
    splits, description = plan.splits, plan.description
    if any(own.family.costly for own in candidates):
        wanted = ENOUGH_SCORED * SCALES[candidates[0].effort]
        if layout.classes:
            second = max(np.sort(np.bincount(problem.rows.target, minlength=2))[-2], 1)
            wanted = max(wanted, ENOUGH_OF_A_CLASS * len(problem.rows) / second)
        # Folds in time differ from each other, so each is needed.
        if problem.times is None and (count := ceil(wanted * len(splits) / rows)) < len(splits):
            splits, description = splits[:count], f"{counted(count, 'fold')} of {description}"
        wanted = max(wanted, FEWEST_SEARCHED)
    for own in candidates:
        if own.family.keeps_rows and (width := own.components or layout.width) > 4:
            wanted = min(wanted, max(FEWEST_SEARCHED, SEARCH_BUDGET / (rows * width)))
    if (share := wanted * len(plan.splits) / (rows * len(splits))) < 1:
        splits = tuple(
            (train, (start, start + ceil((stop - start) * share))) for train, (start, stop) in splits
        )
        if problem.times is not None:
            plan = _spread_evenly(plan, [stop - start for _, (start, stop) in splits])
    return replace(plan, splits=splits, description=description, thinned=splits != plan.splits)


def _spread_evenly(plan: Plan, counts: Sequence[int]) -> Plan:
    """Each held-out span starts with so many rows from its whole length. Its earliest rows would be too easy."""
    places = np.arange(len(plan.order))
    for (_, (start, stop)), count in zip(plan.splits, counts, strict=True):
        span, scored = places[start:stop], np.arange(count) * (stop - start) // count
        span[:] = np.append(span[scored], np.delete(span, scored))
    return replace(plan, order=plan.order[places], blocks=plan.blocks[places])


def too_costly(candidate: Candidate, folds: Folds) -> str | None:
    """Why a model that the user did not name is left out."""
    family, shape = candidate.family, candidate.shape(folds.smallest, folds.whole.layout)
    if candidate.effort == "quick":
        return Note("too slow for ", Keyword("effort", "quick")) if family.costly else None
    cells = shape.rows * (shape.layout.numbers + len(shape.layout.levels))
    budget = (BUDGET + BUDGET_A_CELL * cells) * SCALES[candidate.effort]
    if (family.costly or family.keeps_rows) and family.cost(shape) * (folds.count + 1) > budget:
        return Note("too slow for this table", MORE if candidate.effort == "normal" else "")
    return None


def _behind(searches: Sequence[Search], trial: Sequence[int]) -> list[Search]:
    """The costly models that, on the trial's folds, are clearly worse than the leader and of no use to a blend."""
    folds, loss = searches[0].folds, searches[0].loss
    sums = [search.sums(loss, trial) for search in searches]
    best = [own[first_best(own.sum(axis=1))] for own in sums]
    leader = min(best, key=lambda own: np.nan_to_num(own.sum(), nan=np.inf))
    held = {
        own: found for own in searches if may_join(own.candidate.family) and (found := own.held_out(trial))
    }
    if not held:
        return []
    sizes = np.bincount(next(iter(held.values())).blocks, minlength=len(folds.block_sizes))
    products = np.nan_to_num(cross_products([*held.values()], parts_of(sizes)).sum(axis=0), nan=1e300)
    weights, used = dict(zip(held, weights_of(products[None])[0], strict=True)), sizes > 0
    return [
        search
        for search, own in zip(searches, best, strict=True)
        if search.candidate.family.costly
        and not weights.get(search)
        and (own - leader).sum() / sizes.sum() > CLEARLY * standard_error((own - leader)[used], sizes[used])
    ]


def race(
    folds: Folds,
    candidates: Sequence[Candidate],
    loss: str,
    progress: Progress,
    in_time: bool,
    spared: Collection[str],
) -> tuple[list[Curve], dict[str, str]]:
    """A curve for each model that finished, and why the others were stopped. `candidates` starts with guessing.

    Those with their keys in `spared` are never stopped. Folds `in_time` score only the later rows, so the
    training loss says nothing about theirs.
    """
    searches = [Search.of(folds, own, loss, spared=own.key in spared) for own in candidates]
    every = range(folds.count)
    quick = [search for search in searches if not search.candidate.family.costly]

    def screen() -> None:
        for search in quick:
            if search.ladder.screened and not (in_time or search.thrifty):
                search.screen(min(own.lowest(every) for own in quick), quick[0].lowest(every))

    def doing(running: Sequence[Search], finished: Sequence[Search], among: Sequence[int]) -> str:
        leader = min(finished, key=lambda search: np.nan_to_num(search.lowest(among), nan=np.inf))
        return f"Trying {titles(running)} ({titles([leader])} leads)"

    settle(quick, [ALL_ROWS, *every], "Trying the quick models", progress, screen)
    costly, stopped = [search for search in searches if search not in quick], {}
    trial = every[-max(round(TRIAL * folds.count), 1) :]
    among: Sequence[int] = every
    if len(trial) < folds.count and any(search.candidate.key not in spared for search in costly):
        settle([quick[0], *costly], among := trial, doing(costly, quick, every), progress)
        for search in _behind(searches, trial):
            if search.candidate.key not in spared:
                stopped[search.candidate.key] = (
                    f"clearly behind after {counted(len(trial), 'fold')}, so stopped there"
                )
                costly.remove(search)
    if costly:
        leading = doing(costly, quick + costly if among is trial else quick, among)
        settle([quick[0], *costly], [*every, ALL_ROWS], leading, progress)
    return [search.curve() for search in searches if search.candidate.key not in stopped], stopped
