"""Rows that run in time, where the user has not said so.

If rows near in time miss a straight-line fit in the same way, a model can fill in a held-out row from the days
around it, which it cannot do for the days to come.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fhat.design import roles
from fhat.design.problem import Problem, numbered
from fhat.errors import Keyword, Note, Remedy, quoted
from fhat.numerics.moments import membership
from fhat.validation.curves import HeldOut
from fhat.validation.dataset import UNRELATED, Dataset, Doubt
from fhat.validation.guards.probe import FEWEST_GROUPS, FEWEST_ROWS, Probe, explained, trimmed
from fhat.validation.intervals import standard_error

NOTICEABLE, STRONG = 0.05, 0.2
"""Shares of the misses' variance that rows near in time have in common, and so of the error that would be hidden."""
WANDERS, FOLLOWS = 0.4, 3.0
"""The same share, above which a model's own misses wander, and the standard errors that show it follows the target."""
SPURIOUS = (
    "The target wanders over time, and the leading model does not follow its short-term moves, so its lead may come "
    "from unrelated trends. On the latest rows it has no safe lead over guessing, which therefore comes first."
)
RUN = 5
FEWEST_TIMES, FEWEST_YEARS = 20, 5
MOST_DATES = 3
_LARGEST = {"year": 2100, "month": 12, "quarter": 4, "week": 53, "day": 366, "hour": 24}


def _clocks(problem: Problem) -> Iterator[tuple[str, ...]]:
    """Each way to tell a row's time: a date, a count of even steps, or a date's parts from the largest down."""
    numbers, parts = problem.schema.numbers, dict[str, str]()
    dates = [*problem.spare_dates, *(feature.name for feature in numbers if feature.kind == "date")]
    yield from [(name,) for name in sorted(dates) if not roles.named_as_birth(name)][:MOST_DATES]
    units = (
        (roles.unit_of_time(own.name), place, own) for place, own in enumerate(numbers) if own.kind != "date"
    )
    for _, name, place, unit in sorted(
        (len(own.name), own.name, place, unit) for unit, place, own in units if unit
    ):
        line = problem.rows.numbers[place]
        steps = np.diff(np.sort(line))
        if (
            steps.min() > 0
            and np.quantile(steps, 0.6) < 1.01 * steps.min()
            and len(problem.schema.features) > 1
        ):
            yield (name,)
        elif (
            0 <= problem.low[place] <= problem.high[place] <= _LARGEST.get(unit, 0)
            and not (line % 1 > 0).any()
        ):
            parts.setdefault(unit, name)
    middle = next((unit for unit in ("month", "week", "quarter") if unit in parts), "")
    if len(calendar := [unit for unit in ("year", middle, "day") if unit in parts]) >= 2:
        yield tuple(parts[unit] for unit in (*calendar, "hour") if unit in parts)


def _drift(probe: Probe, times: np.ndarray, clock: list[int]) -> float:
    """How much the level of the misses, or the slope of a leading input, moves with time."""
    ordered = np.sort(times)
    if np.count_nonzero(np.diff(ordered)) < FEWEST_TIMES or np.mean(times == roles.NO_TIME) > 0.1:
        return 0.0
    misses, runs = probe.fitted_without(clock), numbered(np.searchsorted(ordered, times) // RUN)
    for codes, count in zip(probe.rows.codes, probe.layout.levels, strict=True):
        if FEWEST_GROUPS <= count <= len(times) / RUN:  # the fit leaves these out
            sizes = np.maximum(np.bincount(codes), 1)
            misses = misses - np.array([np.bincount(codes, line) / sizes for line in misses])[:, codes]
    slopes = (trimmed(misses * line) for line in probe.telling(3, clock))
    return max(explained(runs, values) for values in (misses, *slopes))


def _panel_year(data: Dataset) -> str | None:
    """A year in which each group has one row. A model can fill in such a row from the group's years around it."""
    years = [name for name in data.problem.schema.number_names if roles.unit_of_time(name) == "year"]
    for own in (data, *(doubt.data for doubt in data.doubts)) if years else ():
        if own.request.group is not None and (groups := own.drawn.groups) is not None:
            for name in sorted(set(years) - {own.request.group}):
                steps = numbered(own.drawn.values(name))
                count = steps.max() + 1
                if FEWEST_YEARS <= count <= len(steps) / 4 and len(
                    np.unique(groups * count + steps)
                ) > 0.9 * len(steps):
                    return name
    return None


def by_time(data: Dataset, probe: Probe, grouped: Dataset) -> Dataset | None:
    """Score forward in time if the rows drift. A mild drift, or any in rows that are `grouped`, leaves a doubt.

    So does a panel. None if there is neither.
    """
    if len(probe.rows) < FEWEST_ROWS:
        return None
    inputs, found = data.problem.schema.number_names, []
    for names in _clocks(data.drawn):
        timed, places = data.timed(names), [inputs.index(name) for name in names if name in inputs]
        assert timed.drawn.times is not None
        found.append((_drift(probe, timed.drawn.times, places), names, timed))
    share, names, timed = max(found, key=lambda own: own[0], default=(0.0, (), data))
    if share < NOTICEABLE:
        if (year := _panel_year(grouped)) is None:
            return None
        timed = data.timed(names := (year,))
    if share >= STRONG and not grouped.dependent:
        said = (
            f"Rows near in time by {quoted(names)} are alike in a way that the other inputs do not explain, so they "
            "were taken to run in time, and errors are for later rows."
        )
        column = Remedy(" If another column gives the time, name it in ", Keyword("time"), ".")
        settled = {name: "it gives the time" for name in names if name in timed.problem.excluded}
        timed = replace(timed, problem=replace(timed.problem, excluded=timed.problem.excluded | settled))
        return timed.finding(Note(said, column, UNRELATED), "later rows")
    how = ("give ", Keyword("time", names[0])) if len(names) == 1 else ("name the date in ", Keyword("time"))
    remedy = Remedy(" To choose the model for that, ", *how, ".")
    return grouped.doubting(Doubt("rows from the table's own period", "later rows", timed, remedy))


def lead_is_spurious(model: HeldOut | None, guess: HeldOut | None) -> bool:
    """Whether a model that leads forward in time should give way to guessing.

    Unrelated series that wander seem to predict each other (Granger and Newbold, 1974). The signs are misses that
    wander too, and predictions that do not move with the target within short runs of time. Such a model next misses
    by anything from its latest loss to its usual one, while guessing goes on missing as it last did.
    """
    if model is None or guess is None or not model.in_order:
        return False
    runs, outputs = numbered(model.blocks), model.fair.shape[1]
    truth = model.truth[None] if outputs == 1 else membership(model.truth, outputs)
    predicted, sizes = model.fair.T, np.bincount(runs)
    if explained(runs, predicted - truth) < WANDERS:
        return False
    moves = truth - np.array([np.bincount(runs, line) / sizes for line in truth])[:, runs]
    together = np.bincount(runs, np.sum(moves * predicted, axis=0))
    if together.sum() / sizes.sum() > FOLLOWS * standard_error(together, sizes):
        return False
    ours, theirs = (np.sum((own.fair.T - truth) ** 2, axis=0) for own in (model, guess))
    latest = runs == runs[-1]
    return bool(ours.mean() + ours[latest].mean() > theirs[latest].mean())
