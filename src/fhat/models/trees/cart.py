"""What a single tree and a forest share: their training rows, their predictions and the check of their arrays."""

from collections.abc import Iterable

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.models.protocol.checks import require, shaped
from fhat.models.protocol.path import Prediction
from fhat.numerics.trees.cart.nodes import Nodes
from fhat.numerics.trees.cart.training import INPUT, Coding, Training, prepare

MOST_COUNT = 2**31 - 2
"""A dial's value beyond this means the same as this."""


def training_of(train: Sample) -> Training:
    def prepared() -> Training:
        rows, layout = train.rows(), train.layout
        return prepare(rows.numbers, rows.codes, layout.levels, rows.target, layout.classes > 0)

    return train.remember(training_of, prepared)


def class_counts(training: Training, classes: int) -> np.ndarray:
    """Training rows in each class. Regression has one class."""
    coding, size = training.coding, len(training.target)
    if not classes:
        return np.array([float(size)])
    many = coding.outputs > 1
    sums = np.bincount(training.target.astype(np.intp)) if many else training.target.sum(keepdims=True)
    return np.rint(coding.answers(sums / size, classes) * size)


def averaged(
    ranked: Iterable[tuple[Nodes, np.ndarray]],
    limits: np.ndarray,
    coding: Coding,
    counts: np.ndarray,
    rows: Rows,
) -> Prediction:
    """The trees' mean prediction at each limit on their nodes' ranks."""
    order = (-limits).argsort()
    descending = np.maximum(np.minimum(limits[order], MOST_COUNT), -MOST_COUNT).astype(np.int64)
    inputs, trees = coding.inputs(rows.numbers, rows.codes), 0
    sums = np.zeros((len(limits), len(rows), coding.outputs))
    for nodes, ranks in ranked:
        nodes.add(inputs, ranks, descending, sums)
        trees += nodes.trees
    values = coding.answers(sums[order.argsort()] / trees, len(counts) * (len(coding.classes) > 0))
    return Prediction(values.transpose(1, 0, 2), counts)


def check_coding(coding: Coding, layout: Layout) -> None:
    require(len(coding.lookups) == len(layout.levels), "levels")
    for lookup, levels in zip(coding.lookups, layout.levels, strict=True):
        shaped("levels", lookup, levels + 1)
        require(np.isfinite(lookup).all() and np.abs(lookup).max() < 2.0**62, "levels")
    (count,) = shaped("classes", coding.classes, None, dtype=np.int64)
    known = np.intersect1d(coding.classes, np.arange(layout.classes))
    require(len(known) == count and bool(count) == bool(layout.classes), "classes")


def check_nodes(nodes: Nodes, coding: Coding, layout: Layout) -> None:
    """Every node but a root has one parent, which comes before it, and asks about a column that there is."""
    (count,) = shaped("nodes", nodes.tests, None, dtype=np.int32)
    shaped("nodes", nodes.children, count, dtype=np.int32)
    shaped("nodes", nodes.sizes, count, dtype=np.int32)
    shaped("nodes", nodes.rules, count, dtype=np.int64)
    shaped("leaves", nodes.values, count, coding.outputs)
    require(nodes.values.flags.c_contiguous and np.isfinite(nodes.values).all(), "leaves")
    split = np.flatnonzero(nodes.children)
    require(nodes.trees > 0 and count == nodes.trees + 2 * len(split), "nodes")
    children = nodes.children[split]
    require(
        (children > split).all() and np.array_equal(np.sort(children), np.arange(nodes.trees, count, 2)),
        "nodes",
    )
    inputs = layout.numbers + len(layout.levels)
    require(nodes.tests.min() >= 0 and nodes.tests.max() // INPUT < max(inputs, 1), "splits")
    require(inputs or not len(split), "splits")
