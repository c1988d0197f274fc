"""That a model's parts fit together. The kernels check no bounds, so nothing reaches them unchecked."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fhat.design.formula.arithmetic import FUNCTIONS, OPERATORS, Steps
from fhat.design.formula.terms import Design
from fhat.design.formula.variables import Bins, Factor, Levels, Poly
from fhat.design.recipe import Recipe
from fhat.design.rows import Layout, Rows
from fhat.design.schema import Schema
from fhat.models import registry
from fhat.models.protocol.fitted import Fitted
from fhat.models.protocol.path import Path
from fhat.models.protocol.record import Record
from fhat.store.records import DamageError

MOST_TERMS = 1_000_000


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise DamageError(f"its {what} do not fit the rest")


def _shaped(what: str, array: np.ndarray, *shape: int | None, whole: bool = False) -> tuple[int, ...]:
    """None stands for any length. The array must hold floats, unless it is to be `whole`."""
    _require(array.dtype.kind == ("i" if whole else "f") and array.ndim == len(shape), what)
    _require(all(wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)), what)
    return array.shape


def check(fitted: Fitted) -> None:
    _schema(fitted.schema)
    layout = fitted.schema.layout
    _shaped("ranges", fitted.low, layout.numbers)
    _shaped("ranges", fitted.high, layout.numbers)
    core = _path(fitted.path, layout)
    family = registry.family(fitted.name)
    _require(fitted.schema.task in family.tasks and fitted.rows > 0, "task and rows")
    _require(family.dial is None or np.isfinite(fitted.path.values[0]), "dial values")
    if fitted.record is not None:
        _record(fitted.record, layout, core, fitted.rows)


def _schema(schema: Schema) -> None:
    _require(len(schema.kinds) == len(schema.features), "column names")
    _require(all(feature.levels or feature.gap_level for feature in schema.texts), "levels")
    try:
        classes = schema.target.classes
    except (ValueError, OverflowError):
        raise DamageError("its classes are not of their stated type") from None
    _require(len(classes) != 1 and len(set(schema.target.levels)) == len(classes), "classes")


def _path(path: Path, layout: Layout) -> Layout:
    """Returns the layout of the columns that the innermost model meets."""
    _shaped("dial values", path.values, 1)
    _require(path.df.shape == (1,), "degrees of freedom")
    if (recipe := getattr(path, "recipe", None)) is not None:
        _recipe(recipe, layout)
    if (counts := getattr(path, "counts", None)) is not None:
        _require(counts.shape == (max(layout.classes, 1),), "counts")
    return _PATHS.get(type(path).__name__, _by_trial)(path, layout) or layout


def _recipe(recipe: Recipe, layout: Layout) -> None:
    _require(recipe.layout == layout, "columns")
    for array in (recipe.mean, recipe.weight):
        _shaped("means and scales", array, layout.width)
        _require(np.isfinite(array).all(), "means and scales")


def _by_trial(path: Path, layout: Layout) -> None:
    """Enough for a model that predicts with NumPy alone, which checks shapes as it goes."""
    rows = Rows(np.zeros((layout.numbers, 2)), np.zeros((len(layout.levels), 2), np.int32), np.zeros(2))
    try:
        with np.errstate(all="ignore"):
            shape = path.predict(rows).values.shape
    except (ValueError, IndexError, TypeError):
        shape = ()
    _require(shape == (2, 1, max(layout.classes, 1)), "arrays")


def _affine(path: Any, layout: Layout) -> None:
    targets = max(layout.classes, 1)
    _shaped("slopes", path.slopes, targets, 1, layout.width)
    _shaped("offsets", path.offsets, targets, 1)
    _require((path.link == "identity") == (layout.classes == 0), "link and classes")


def _polynomial(path: Any, layout: Layout) -> None:
    degree, _ = _shaped("nodes", path.powers.nodes, None, layout.numbers)
    _require(degree >= 1 and not layout.classes, "powers")
    _shaped("scales", path.powers.scales, degree, layout.numbers)
    _shaped("slopes", path.slopes, 1, layout.width + (degree - 1) * layout.numbers)
    _shaped("offsets", path.offsets, 1)


def _steps(path: Any, layout: Layout) -> None:
    _require(len(path.edges) == len(path.effects) == 1 and not layout.classes, "bins")
    _, edges = _shaped("edges", path.edges[0], layout.numbers, None)
    _shaped("effects", path.effects[0], layout.numbers * (edges + 1) + sum(layout.levels) + 1)


def _quadratic(path: Any, layout: Layout) -> None:
    _require(layout.classes, "classes")
    _, axes = _shaped("axes", path.whiten, layout.width, None)
    _shaped("means", path.means, layout.classes, axes)
    *_, directions = _shaped("directions", path.turns, layout.classes, axes, None)
    _shaped("weights", path.weights, layout.classes, 1, directions)
    _shaped("offsets", path.offsets, layout.classes, 1)


def _independent(path: Any, layout: Layout) -> None:
    _require(layout.classes and len(path.log_chances) == len(layout.levels), "tables")
    _shaped("means", path.means, layout.classes, layout.numbers)
    _shaped("precisions", path.precisions, layout.classes, layout.numbers)
    for table, levels in zip(path.log_chances, layout.levels, strict=True):
        _shaped("tables", table, layout.classes, levels + 1)


def _neighbours(path: Any, layout: Layout) -> None:
    rows, _ = _shaped("rows", path.points, None, layout.width)
    _shaped("targets", path.targets, rows, whole=layout.classes > 0)
    _require(1 <= path.values[0] <= rows and path.values[0] % 1 == 0, "neighbours")
    _require(np.isfinite([path.points.min(initial=0), path.points.max(initial=0)]).all(), "rows")
    known = (
        (path.targets >= 0) & (path.targets < layout.classes) if layout.classes else np.isfinite(path.targets)
    )
    _require(known.all(), "targets")
    choices = registry.family("knn").options
    _require(path.metric in choices["metric"] and path.weights in choices["weights"], "options")
    _require(0 <= path.noise < math.inf, "distances")


def _reduced(path: Any, layout: Layout) -> Layout:
    _recipe(path.projection.recipe, layout)
    _, components = _shaped("components", path.projection.loadings, layout.width, None)
    _require(np.isfinite(path.projection.loadings).all(), "components")
    return _path(path.inner, Layout(components, (), layout.classes))


def _expanded(path: Any, layout: Layout) -> Layout:
    _design(path.design, layout)
    return _path(path.inner, path.design.layout(layout.classes))


_PATHS: dict[str, Callable[[Any, Layout], Layout | None]] = {
    "Affine": _affine,
    "Polynomial": _polynomial,
    "Steps": _steps,
    "Quadratic": _quadratic,
    "Independent": _independent,
    "Neighbours": _neighbours,
    "Reduced": _reduced,
    "Expanded": _expanded,
}


def _arithmetic(steps: Steps, layout: Layout) -> None:
    """Every step is a known one and finds its operands, and one value for each row is left."""
    depth = 0
    for action, value in steps:
        takes = 1 if action in FUNCTIONS else 2 if action in OPERATORS else 0
        leaf = action == "number" or (action == "column" and 0 <= value < layout.numbers)
        _require(depth >= takes and (takes or leaf), "formula's steps")
        depth += 1 - takes
    _require(depth == 1 and any(action == "column" for action, _ in steps), "formula's steps")


def _design(design: Design, layout: Layout) -> None:
    _shaped("means", design.fill, layout.numbers)
    for variable in design.variables:
        if hasattr(variable, "steps"):
            _arithmetic(variable.steps, layout)
        if isinstance(variable, Poly):
            _require(_shaped("powers", variable.recurrence, None, 3)[0], "powers")
        if isinstance(variable, Factor):
            _require(_shaped("shares", variable.shares, len(variable.levels))[0], "levels")
        if isinstance(variable, Levels):
            _require(0 <= variable.place < len(layout.levels), "levels")
            _require(len(variable.levels) == layout.levels[variable.place], "levels")
        if isinstance(variable, Bins):
            (edges,) = _shaped("edges", variable.edges, None)
            _shaped("bins", variable.lookup, edges + 1, whole=True)
            _require(-1 <= variable.lookup.min() <= variable.lookup.max() < len(variable.levels), "bins")
    sizes = [len(variable.labels(True)) for variable in design.variables]
    for term in design.terms:
        _require(0 < len(term) <= 100 and all(0 <= place < len(sizes) for place, _ in term), "terms")
    _require(
        sum(math.prod(sizes[place] for place, _ in term) for term in design.terms) <= MOST_TERMS, "terms"
    )


def _record(record: Record, layout: Layout, core: Layout, rows: int) -> None:
    classes = max(layout.classes, 1)
    _require(record.counts.shape == (classes,), "counts")
    _require(record.means.shape in ((0, 0), (classes, core.width)), "class means")
    _require(record.deviations.shape in ((0, 0), (classes, core.numbers)), "class spreads")
    if record.precision is not None:
        _shaped("covariances", record.precision, core.width, None)
    if record.places is not None:
        _shaped("row numbers", record.places, rows, whole=True)
    if (found := record.coefficients) is None:
        return
    _design(found.design, layout)
    _shaped("coefficients", found.estimates, max(len(found.classes), 1), found.design.width)
    _shaped("standard errors", found.std_errors, *found.estimates.shape)
    if found.band is not None:
        _shaped("intervals", found.band.centre, found.design.width)
        _shaped("intervals", found.band.root, found.design.width, None)
        _shaped("intervals", found.band.aliases, found.design.width, None)
