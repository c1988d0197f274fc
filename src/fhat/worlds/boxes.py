"""A tree for two classes that is cut and pruned by hand, one box at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fhat.models.protocol.path import Prediction
from fhat.numerics.trees.cart.nodes import Nodes
from fhat.numerics.trees.cart.training import INPUT

Cuts = Mapping[str, tuple[int, float]]
"""The input and the value that each split asks about, by its route from the root.

A route has an L for each step to the side that is at most the value, and an R for each step to the other.
"""


def routes_of(nodes: Nodes, root: int = 0) -> dict[str, int]:
    """Every node of one fitted tree, by its route."""
    found = [("", root)]
    for route, node in found:
        if child := int(nodes.children[node]):
            found += [(route + "L", child), (route + "R", child + 1)]
    return dict(found)


def cuts_of(nodes: Nodes, root: int = 0) -> Cuts:
    """For a tree whose inputs are all numbers."""
    values = nodes.rules.view(np.float64)
    return {
        route: (int(nodes.tests[node]) // INPUT, float(values[node]))
        for route, node in routes_of(nodes, root).items()
        if nodes.children[node]
    }


def gini(counts: np.ndarray) -> float:
    """Gini's index of groups, given as (groups, classes), with each weighted by its rows."""
    sizes = counts.sum(axis=1)
    return float((sizes - (counts**2).sum(axis=1) / np.maximum(sizes, 1)).sum() / max(sizes.sum(), 1))


@dataclass(frozen=True, eq=False)
class Boxes:
    """Each leaf predicts its training rows' shares. A tie, or an empty leaf, goes to the commoner class."""

    X: np.ndarray
    y: np.ndarray
    cuts: Cuts

    @staticmethod
    def of(tree: Any, X: np.ndarray, y: np.ndarray) -> "Boxes":
        """Start from what `fit_path("tree", X, y, ...)` gave, at its largest number of leaves."""
        return Boxes(X, y, cuts_of(tree.path.pruned.nodes))

    def leaves(self, places: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """From left to right, each leaf's route and which of the places lie in it."""
        waiting = [("", np.arange(len(places)))]
        while waiting:
            route, inside = waiting.pop()
            if route in self.cuts:
                column, value = self.cuts[route]
                right = places[inside, column] > value
                waiting += [(route + "R", inside[right]), (route + "L", inside[~right])]
            else:
                yield route, inside

    def leaf_at(self, place: Sequence[float]) -> str:
        return next(route for route, inside in self.leaves(np.array([place])) if len(inside))

    def counts(self) -> dict[str, np.ndarray]:
        """Each leaf's training rows in each class."""
        return {route: np.bincount(self.y[inside], minlength=2) for route, inside in self.leaves(self.X)}

    def cut(self, place: Sequence[float], column: int) -> "Boxes":
        """Split the leaf that holds `place`, at the place's value of that input."""
        return replace(self, cuts={**self.cuts, self.leaf_at(place): (column, place[column])})

    def prune(self, place: Sequence[float]) -> "Boxes":
        """Take away the split that made the leaf at `place`, and all the splits below that one."""
        parent = self.leaf_at(place)[:-1]
        return replace(
            self, cuts={route: cut for route, cut in self.cuts.items() if not route.startswith(parent)}
        )

    def answers(self) -> Prediction:
        """With one row for each leaf, from left to right."""
        counts = np.array(list(self.counts().values()))
        return Prediction((counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[:, None], counts.sum(0))

    def predict(self, places: np.ndarray) -> Prediction:
        answers, found = self.answers(), np.empty(len(places), np.intp)
        for leaf, (_, inside) in enumerate(self.leaves(places)):
            found[inside] = leaf
        return Prediction(answers.values[found], answers.counts)
