"""Logistic regression: P(class k | x) is proportional to exp(b0_k + b_k.x).

It minimises deviance + penalty * |b|^2, on standardised columns, with the intercepts free.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fhat.design.axes import Axes, axes_of
from fhat.design.rows import Layout, Rows, joined
from fhat.design.sample import Held, Sample
from fhat.design.summary import has_gaps
from fhat.models.linear import logistic_levels
from fhat.models.linear.affine import Affine, too_many_axes
from fhat.models.linear.ridge import PENALTY, penalty_ladder, shrinks
from fhat.models.linear.slopes import coefficient_path
from fhat.models.protocol.family import Family, Ladder, Shape, linear_cost
from fhat.numerics.solvers.multinomial import FLOOR, Multinomial, Scan, degrees_of_freedom
from fhat.numerics.solvers.newton import FOLD_TOLERANCE, ROUGH, minimise

MOST_UNKNOWNS = 300
"""With more, a Hessian is too dear to be of much use, so text columns with many levels need not go onto the axes."""
SMALL = 50_000
"""Below this many cells, copying the rows onto the axes costs less than turning each step onto them."""


def _on_axes(axes: Axes, renumbered: np.ndarray, rows: Rows) -> Rows:
    matrix = np.empty((len(axes.variances) + 1, len(rows)))
    matrix[0] = 1.0
    np.matmul(axes.whiten.T, axes.recipe.centred(rows), out=matrix[1:])
    return Rows.of(matrix, renumbered[rows.target])


def _onto(axes: Axes, sample: Sample) -> Sample:
    """With a column of ones and then the axes, and with only the classes that training saw."""
    seen = (axes.scatter.counts > 0).cumsum(dtype=np.int32)
    return sample.map(partial(_on_axes, axes, seen - 1), Layout(len(axes.variances) + 1, (), int(seen[-1])))


def _on_arrays(function: Callable[[np.ndarray, np.ndarray], np.ndarray], rows: Rows) -> np.ndarray:
    return function(rows.numbers, rows.target)


def scan_of(sample: Sample) -> Scan:
    return lambda function: sample.scan(partial(_on_arrays, function))


@dataclass
class _Solved:
    """The fit on all rows, from which each fold starts. The minimum is unique, so the start leaves no trace."""

    axes: Axes
    problem: Multinomial
    points: np.ndarray

    @cached_property
    def inverses(self) -> np.ndarray | None:
        if self.problem.hessian_price > 100:
            return None
        return np.linalg.inv(self.problem.hessian(self.points, np.arange(len(self.points))))

    def moved_to(self, axes: Axes) -> tuple[np.ndarray, np.ndarray | None]:
        move = np.zeros((len(axes.variances) + 1, len(self.axes.variances) + 1))
        move[0] = np.append(1.0, (axes.recipe.mean - self.axes.recipe.mean) @ self.axes.whiten)
        move[1:, 1:] = axes.on_axes(self.axes.whiten.T).T
        settings, shape = len(self.points), self.problem.shape
        points = (self.points.reshape(settings, *shape) @ move.T).reshape(settings, -1)
        if self.inverses is None or move.shape[0] != move.shape[1]:
            return points, None
        half = (self.inverses.reshape(-1, shape[1]) @ move.T).reshape(settings, *shape, -1)
        growth = self.problem.counts.sum() / axes.scatter.counts.sum()
        return points, growth * (move @ half).reshape(self.inverses.shape)


def _usable_in_place(train: Sample, axes: Axes) -> bool:
    """Plain numbers are, unless offsets or near repeats would make their products cancel."""
    if train.layout.levels or train.layout.width > len(axes.variances) or has_gaps(train):
        return False
    offset = (np.abs(axes.recipe.mean) @ np.abs(axes.whiten)).max(initial=0)
    return bool(offset <= 1e4 and (axes.variances >= 1e-6).all())


def _objective(train: Sample, axes: Axes, values: np.ndarray) -> Multinomial:
    seen = axes.scatter.counts > 0
    counts, columns = axes.scatter.counts[seen], len(axes.variances) + 1
    penalties = np.zeros((len(values), columns))
    penalties[:, 1:] = values[:, None] / axes.variances + FLOOR
    if train.size * columns >= SMALL and seen.all() and _usable_in_place(train, axes):
        basis = np.vstack([np.eye(1, columns), np.c_[-axes.recipe.mean @ axes.whiten, axes.whiten.T]])
        return Multinomial(scan_of(train), counts, penalties, basis)
    return Multinomial(scan_of(_onto(axes, train)), counts, penalties)


def _every(stride: int, rows: Rows) -> list[Rows]:
    return [rows[np.arange(0, len(rows), stride)]]


def _few(train: Sample) -> Sample | None:
    """An even spread of a long table's rows."""
    layout = train.layout
    unknowns = (layout.classes - 1) * (layout.width + 1)
    each = 2000 if train.whole is None else 1000  # on a cluster, the folds hold their draws at the same time
    stride = train.size // min(max(each * unknowns, 10_000), 100_000)
    if stride < 8 or unknowns > MOST_UNKNOWNS:
        return None
    return Held([joined(train.scan(partial(_every, stride)))], layout)


def _discriminant(problem: Multinomial, means: np.ndarray) -> np.ndarray:
    """Nearly LDA's log-odds, which need only the (classes, axes) means, and are near the answer for most tables."""
    counts, settings = problem.counts, np.arange(len(problem.penalties))
    pull = np.zeros((len(settings), *problem.shape))
    pull[:, :, 1:] = counts[1:, None] * means[1:]
    step = problem.rough_solve(pull.reshape(len(settings), -1), settings)
    # The share of the scatter that lies between the classes.
    between = step @ pull[0].ravel() / (counts.sum() * (len(counts) - 1))
    points = (step / np.maximum(1 - between, 0.4)[:, None]).reshape(-1, *problem.shape)
    points[:, :, 0] = np.log(counts[1:] / counts[0]) - np.vecdot(points[:, :, 1:], means[1:] + means[0]) / 2
    return points.reshape(step.shape)


def _inverses_for_table(rough: Multinomial, points: np.ndarray) -> np.ndarray:
    """Its inverse Hessians, allowing for how its few rows differ from the table, whose axes are uncorrelated."""
    counts, size = rough.counts[1:], rough.counts.sum()
    spectrum, turn = np.linalg.eigh(rough.scan(lambda matrix, _: matrix @ matrix.T) / size)
    # Where they lack a rare level they have no curvature, and a step along it would go far too far.
    lacking, flat = spectrum < 0.5, np.diag(counts) - np.outer(counts, counts) / size
    hessians = rough.hessian(points, np.arange(len(points))) + np.kron(flat, turn * lacking @ turn.T)
    root = np.kron(
        np.eye(len(counts)), turn * np.sqrt(np.where(lacking, 1.0, spectrum.clip(max=2.0))) @ turn.T
    )
    return root @ np.linalg.inv(hessians) @ root


def _first_guess(
    problem: Multinomial, axes: Axes, few: Sample | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """On a long table, a rough fit to a `few` of its rows saves half of the passes."""
    seen, size = axes.scatter.counts > 0, problem.counts.sum()
    start, every = _discriminant(problem, axes.class_means[seen]), np.arange(len(problem.penalties))
    if problem.hessian_price < 3 and size * start.size < SMALL:  # the calls cost more than the sums
        return start, np.linalg.inv(problem.hessian(start, every))
    share, columns = 0.0 if few is None else few.size / size, problem.shape[1]
    if few is None or share * problem.counts.min() < 20 * columns or problem.hessian_price > 100:
        return start, None
    few = _onto(axes, few)
    # The sample may be separable, or lack a level, when the table is not. So it always has a penalty.
    rough = Multinomial(scan_of(few), problem.counts * share, problem.penalties * share + 1.0)
    start = minimise(rough, start, tolerance=1e-3)
    return start, share * _inverses_for_table(rough, start)


def _solve(train: Sample, values: np.ndarray, fold_tolerance: float) -> tuple[Axes, _Solved | None]:
    """With one class there is nothing to solve."""
    key = (_Solved, values.tobytes())
    nearby = None if train.whole is None else train.whole.known.get(key)
    axes, few = train.together(partial(axes_of, train), lambda: None if nearby else _few(train))
    if (classes := np.count_nonzero(axes.scatter.counts)) < 2:
        return axes, None
    problem = _objective(train, axes, values)
    if nearby and classes == len(nearby.problem.counts):
        start, inverses = nearby.moved_to(axes)
        return axes, _Solved(axes, problem, minimise(problem, start, inverses, fold_tolerance))
    solved = _Solved(axes, problem, minimise(problem, *_first_guess(problem, axes, few)))
    if train.has_folds:
        train.known[key] = solved
        _ = solved.inverses  # before the folds' threads each ask for it
    return axes, solved


def _by_levels(layout: Layout) -> bool:
    return bool(layout.looked_up) and (layout.classes - 1) * layout.width > MOST_UNKNOWNS


def fit(train: Sample, values: np.ndarray, effort: str = "normal") -> Affine:
    if _by_levels(train.layout):
        return logistic_levels.fit(train, values)
    axes, solved = _solve(train, values, ROUGH if effort == "quick" else FOLD_TOLERANCE)
    counts = axes.scatter.counts
    first, *others = counts.nonzero()[0].tolist()
    slopes = np.zeros((len(counts), len(values), train.layout.width))
    offsets = np.full(slopes.shape[:2], -np.inf)
    offsets[first] = 0.0
    df = np.ones(len(values))
    if solved:
        found = solved.points.reshape(len(values), len(others), -1).transpose(1, 0, 2)
        offsets[others], slopes[others] = found[:, :, 0], axes.in_columns(found[:, :, 1:])
        df = degrees_of_freedom(solved.problem.counts, solved.problem.penalties)
    return Affine(values, df, axes.recipe, slopes, offsets, counts, "softmax")


def _ladder(shape: Shape) -> Ladder:
    ladder = penalty_ladder(shape, (1,) if shape.effort == "quick" else (3, 1), 0.001)
    if shape.layout.width < shape.rows and not _by_levels(shape.layout):
        return ladder
    # With so many columns or levels some class is all but always separable, and the fit with no penalty is slow
    # to find and never good.
    return Ladder(
        ladder.rungs[:-1], ladder.start, reach=2 if shape.layout.looked_up else 3, capped=(False, True)
    )


FAMILY = Family(
    "logistic",
    "logistic regression",
    ("classification",),
    fit,
    replace(PENALTY, ladder=_ladder, default=0.0),
    readability=15,
    objection=too_many_axes,
    cost=lambda shape: 30 * (shape.layout.classes - 1) * linear_cost(shape),
    colour="#D55E00",
    summarises=False,
    iterates=True,
    solved_by="likelihood",
    untested=shrinks,
    figures={"coefficients": coefficient_path},
)
