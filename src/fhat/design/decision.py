"""How chances become a class, where the likeliest class is not the one to pick: by costs, or by a threshold."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from fhat.design.schema import Target
from fhat.errors import InputError, Keyword, cannot_be, no_such, quoted
from fhat.tables.columns.levels import coded, recode

LARGEST_COST = 1e60


def class_place(target: Target, label: Any) -> int:
    """A class by its value or its text, matched as a table's cells are. Of two classes, None is the second."""
    if not target.levels:
        raise InputError(f'"{target.name}" is a number, so it has no classes.')
    if label is None:
        if len(target.levels) > 2:
            raise InputError(
                "There are more than two classes. Name one in ",
                Keyword("positive"),
                f": {quoted(target.levels)}.",
            )
        return 1
    if (place := recode(coded("", [str(label)], np.zeros(1, np.int32)), target.levels)[0]) < 0:
        raise no_such("class", label, target.levels)
    return int(place)


def _is_number(value: Any, least: float, most: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and least <= float(value) <= most


@dataclass(frozen=True)
class Decision:
    costs: tuple[float, ...] = ()
    """For each class, what it costs to miss one of its rows. Empty if none were given."""
    threshold: float | None = None
    """`positive` is picked where its chance is above this, and otherwise the likeliest other class."""
    positive: int | None = None
    """The class that the user is looking for."""

    @staticmethod
    def of(target: Target, costs: Any = None, threshold: Any = None, positive: Any = None) -> "Decision":
        """From the user's keywords."""
        given = {"costs": costs, "threshold": threshold, "positive": positive}
        if not (named := [Keyword(name, bare=True) for name, own in given.items() if own is not None]):
            return Decision()
        if not target.levels:
            raise InputError(named[0], f' is for classes, and "{target.name}" is a number. Leave it out.')
        if costs is not None and threshold is not None:
            raise InputError("Both ", named[0], " and ", named[1], " say which class to pick. Give one.")
        if threshold is not None:
            if not _is_number(threshold, 0, 1):
                raise cannot_be("threshold", threshold, "Give a probability from 0 to 1.")
            return Decision((), float(threshold), class_place(target, positive))
        place = None if positive is None else class_place(target, positive)
        return Decision(() if costs is None else _costs(target, costs), None, place)

    def changed(self, target: Target, costs: Any, threshold: Any, positive: Any) -> "Decision":
        """By the keywords of one prediction. What they leave out stays as it was."""
        if positive is None and self.positive is not None:
            positive = target.levels[self.positive]
        if costs is None and threshold is None:
            costs, threshold = dict(zip(target.levels, self.costs, strict=False)) or None, self.threshold
        return Decision.of(target, costs, threshold, positive)

    @property
    def chooses(self) -> bool:
        """False if it leaves the choice to the model."""
        return bool(self.costs) or self.threshold is not None

    def choose(self, chances: np.ndarray) -> np.ndarray:
        """From (rows, classes). Picking a class saves its chance x its cost, so the largest of those costs least."""
        if self.threshold is None:
            return np.argmax(chances * (self.costs or 1.0), axis=1)
        assert self.positive is not None
        others = np.where(np.arange(chances.shape[1]) == self.positive, -1.0, chances)
        return np.where(chances[:, self.positive] > self.threshold, self.positive, others.argmax(axis=1))

    def fits(self, classes: int) -> bool:
        """For a decision from a file."""
        if self.positive is None and self.threshold is not None:
            return False
        return len(self.costs) in (0, classes) and self.positive in (None, *range(classes))


def _costs(target: Target, given: Any) -> tuple[float, ...]:
    if not isinstance(given, Mapping) or not given:
        raise cannot_be("costs", given, "Give what it costs to miss a class, as in ", _example(target), ".")
    costs: dict[int, float] = {}
    for label, cost in given.items():
        place = class_place(target, str(label))
        if place in costs:
            raise InputError(f'The class "{target.levels[place]}" has two costs. Give one.')
        if not _is_number(cost, 1 / LARGEST_COST, LARGEST_COST):
            raise InputError(f'The cost of missing "{label}" cannot be {cost!r}. Give a number above 0.')
        costs[place] = float(cost)
    return tuple(costs.get(place, 1.0) for place in range(len(target.levels)))


def _example(target: Target) -> Keyword:
    return Keyword("costs", {target.levels[-1]: 10})
