"""A random forest: the mean of many deep trees, each grown on its own bootstrap sample of the rows.

Each split may use only a few columns, drawn afresh. That makes the trees less alike, so their mean varies less.
A node is split only if it has enough different rows for two leaves of `leaf_size`. The split itself may be uneven,
and does not depend on the leaf size, so one forest answers at every leaf size.
"""

from dataclasses import dataclass, replace

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.document import Block, Grid
from fhat.errors import InputError, Keyword, counted
from fhat.models.protocol.checks import require
from fhat.models.protocol.core import Core, Work
from fhat.models.protocol.family import Dial, Family, Ladder, Option, Setting, Shape
from fhat.models.protocol.path import Path, Prediction
from fhat.models.protocol.record import Record
from fhat.models.trees import cart
from fhat.numerics import threads
from fhat.numerics.trees.cart.grower import Grower, bootstrap, tree_keys
from fhat.numerics.trees.cart.nodes import Nodes
from fhat.numerics.trees.cart.training import Coding
from fhat.plain import figure, figures, large, number, percent

MOST_BYTES = 4e9
MOST_LISTED = 10
"""How many trees a working lists."""
_LEAF_SIZES = (200, 100, 50, 30, 20, 12, 8, 5, 3, 2, 1)
_BATCH = 2**14
"""Small trees grow in batches of about this many rows in all."""


def _rows_to_split(leaf_sizes: np.ndarray) -> np.ndarray:
    return 2 * np.minimum(leaf_sizes, cart.MOST_COUNT).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Forest(Path):
    coding: Coding
    counts: np.ndarray
    batches: tuple[Nodes, ...]
    columns: int
    seed: int

    @property
    def trees(self) -> int:
        return sum(nodes.trees for nodes in self.batches)

    def predict(self, rows: Rows) -> Prediction:
        ranked = ((nodes, nodes.sizes) for nodes in self.batches)
        return cart.averaged(ranked, _rows_to_split(self.values), self.coding, self.counts, rows)

    def check(self, layout: Layout) -> None:
        cart.check_coding(self.coding, layout)
        require(self.batches and self.values[0] >= 1, "trees")
        for nodes in self.batches:
            cart.check_nodes(nodes, self.coding, layout)

    def cost(self, layout: Layout) -> float:
        depth = np.log2(len(self.batches[0].sizes) / self.batches[0].trees)
        return self.trees * (10 + 7 * depth + self.coding.outputs)


def _usual_columns(layout: Layout) -> int:
    inputs = layout.numbers + len(layout.levels)
    return max(round(inputs**0.5), 0 if layout.classes else round(inputs / 3))


def fit(train: Sample, values: np.ndarray, trees: int, columns: int | str | None, seed: int) -> Forest:
    training, smallest = cart.training_of(train), int(_rows_to_split(values).min())
    size, inputs = training.bins.shape
    tried = inputs if isinstance(columns, str) else min(columns or _usual_columns(train.layout), inputs)

    def grown(span: slice) -> Nodes:
        keys = tree_keys(seed, span)
        grower = Grower(training, bootstrap(keys, size), keys, tried, 1, smallest, needed=-1e-9)
        grower.grow(np.arange(len(keys)))
        nodes = grower.nodes()
        if (needed := (20 * len(nodes.tests) + nodes.values.nbytes) * trees / nodes.trees) > MOST_BYTES:
            raise InputError(
                f"This forest would take about {needed / 1e9:,.1f} GB, and the limit is {MOST_BYTES / 1e9:g} GB. "
                "Give a larger ",
                Keyword("leaf_size", bare=True),
                ", or grow fewer trees.",
            )
        return nodes

    batches = threads.run(grown, threads.spans(trees, min(_BATCH // size, 50)))
    counts = cart.class_counts(training, train.layout.classes)
    return Forest(values, None, training.coding, counts, tuple(batches), tried, seed % 2**63)


def _out_of_bag(core: Core[Forest], sample: Sample, places: np.ndarray | None, record: Record) -> Record:
    """Predict each training row from the trees that did not draw it. The seed tells again which those are."""
    if core.path.counts.sum() != sample.size:  # it was grown on a draw from a table that is not in memory
        return record
    path, training, rows = core.path, cart.training_of(sample), sample.rows()
    inputs = np.vstack([rows.numbers, training.texts, np.zeros(len(rows))]).take(training.order, axis=1)
    limits = _rows_to_split(path.values)
    ends = np.cumsum([nodes.trees for nodes in path.batches])

    def left_out(batch: int) -> tuple[np.ndarray, np.ndarray]:
        nodes, sums = path.batches[batch], np.zeros((1, len(rows), path.coding.outputs))
        drawn = bootstrap(tree_keys(path.seed, slice(ends[batch] - nodes.trees, ends[batch])), len(rows))
        nodes.add(inputs, nodes.sizes, limits, sums, drawn)
        return sums[0], (drawn == 0).sum(axis=0)

    sums, votes = np.zeros((len(rows), path.coding.outputs)), np.zeros(len(rows))
    for own, count in threads.each(left_out, range(len(ends))):
        sums += own
        votes += count
    if not (scored := votes > 0).any():
        return record
    values = path.coding.answers(sums[scored] / votes[scored, None], sample.layout.classes)
    truth, found = rows.target[training.order][scored], {"oob_rows": float(scored.sum())}
    if sample.layout.classes:
        found["oob_error"] = np.mean(Prediction(values[:, None], path.counts).choice[:, 0] != truth)
        values[np.arange(len(truth)), truth] -= 1
        found["oob_brier"] = np.mean((values**2).sum(axis=1))
    else:
        found["oob_mse"] = np.mean((values[:, 0] - truth) ** 2)
    return replace(record, statistics=tuple((name, float(value)) for name, value in found.items()))


def _summary(core: Core[Forest], record: Record) -> list[Block]:
    path, known, inputs = core.path, dict(record.statistics), len(core.schema.features)
    choice = f"the best on {counted(path.columns, 'column')} drawn at random from the {inputs:,}"
    if path.columns >= inputs:
        choice = "the best among all columns, which makes this bagging"
    said = (
        f"Each prediction is the average of {counted(path.trees, 'tree')}, each grown on rows drawn with "
        f"replacement. Each split is {choice}. A group of fewer than {2 * path.values[0]:,.0f} different rows "
        "is not split."
    )
    if known.keys() >= {"oob_error", "oob_brier"}:
        error = f"it is wrong {percent(known['oob_error'])} of the time (Brier score {number(known['oob_brier'])})"
    elif known.get("oob_mse", -1) >= 0:
        error = (
            f"its mean squared error is {large(known['oob_mse'], 4)} (RMSE {number(known['oob_mse'] ** 0.5)})"
        )
    else:
        return [said, "It has no out-of-bag error, which needs all the rows in memory and some left undrawn."]
    return [
        said,
        f"Out of bag, with each row predicted by the trees that did not draw it, {error}. That is too "
        "hopeful if the rows come in groups, as copies or in time order.",
    ]


def _working(core: Core[Forest], record: Record, row: Rows, values: np.ndarray) -> Work:
    path, target = core.path, core.schema.target
    inputs, limit = path.coding.inputs(row.numbers, row.codes)[:, 0], _rows_to_split(path.values)[0]
    routes = [
        (own, own.route(tree, inputs, own.sizes, limit)) for own in path.batches for tree in range(own.trees)
    ]
    votes = path.coding.answers(
        np.array([own.values[route[-1]] for own, route in routes]), len(target.levels)
    )
    lines = [
        figures(str(tree + 1), [len(route) - 1, own.sizes[route[-1]], *votes[tree]])
        for tree, (own, route) in enumerate(routes)
    ]
    table = Grid(["tree", "splits passed", "rows in its leaf", *(target.levels or [target.name])], lines)
    what = "each class's share" if target.levels else f'the mean "{target.name}"'
    first = (
        f"Send the row down each tree, and take {what} among the training rows in its leaf. A row that the tree "
        "drew twice counts twice in that, but once in the number of rows."
    )
    last: Block = (
        f"Average the trees' answers, which run from {figure(votes.min())} to {figure(votes.max())}."
    )
    if target.levels:
        last = "Average the trees' shares.", Grid(["", *target.levels], [figures("probability", values, 4)])
    return [(first, table.shortened(MOST_LISTED, "more trees")), last], {
        "trees": votes if target.levels else votes[:, 0]
    }


def _ladder(shape: Shape) -> Ladder:
    """On a long table the smallest leaves are left out, since memory goes as rows x classes / leaf size."""
    least = min(shape.rows * (3 + shape.layout.classes) // 500_000, _LEAF_SIZES[0])
    rungs = tuple(size for size in _LEAF_SIZES if least <= size <= max(shape.rows // 12, 2, least))
    return Ladder(rungs, slice(None), capped=(False, least > 1))


def _compared_trees(shape: Shape) -> int:
    """A comparison fits the forest in every fold, so on a longer table it grows fewer trees."""
    return int(np.clip(100_000 // shape.rows, 40, 100))


def _settings(shape: Shape) -> list[dict[str, Setting]]:
    if shape.effort == "thorough":
        return [{"trees": 300}, {"trees": 200, "columns": "all"}]
    return [{"trees": _compared_trees(shape)}]


def _cost(shape: Shape) -> float:
    per_row = (40 + 35 * _usual_columns(shape.layout)) * (
        1 + shape.layout.classes / 6 * (shape.layout.classes > 2)
    )
    return 2e6 + _compared_trees(shape) * shape.rows * per_row * (1 if shape.layout.classes else 1.7)


FAMILY = Family(
    "forest",
    "a random forest",
    ("regression", "classification"),
    fit,
    Dial(
        "leaf_size",
        "leaf_size is roughly how many rows end in each leaf of its trees",
        _ladder,
        least=1,
        most=lambda shape: np.inf,
        larger_is_stiffer=True,
        whole=True,
        default=3,
    ),
    options={
        "trees": Option("how many trees are averaged", 100, span=(1, 10_000), whole=True),
        "columns": Option(
            "how many columns each split may choose among", None, ("all",), (1, 10**9), whole=True
        ),
    },
    readability=600,
    settings=_settings,
    cost=_cost,
    colour="#8C7B00",
    uncoded=True,
    costly=True,
    profile=_out_of_bag,
    summary=_summary,
    working=_working,
)
