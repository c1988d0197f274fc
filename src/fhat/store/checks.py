"""Checks that a model file's parts fit together. Each path checks its own arrays."""

import numpy as np

from fhat.design.background import STAND_INS, Background
from fhat.design.rows import Layout, Rows
from fhat.design.schema import Schema
from fhat.models import registry
from fhat.models.protocol.checks import DamageError, check_design, check_path, require, shaped
from fhat.models.protocol.core import Core
from fhat.models.protocol.fitted import Fitted
from fhat.models.protocol.path import Path
from fhat.models.protocol.record import Record
from fhat.tables.columns.levels import GAP, NEW


def check(fitted: Fitted) -> None:
    _schema(fitted.schema)
    layout = fitted.schema.layout
    shaped("ranges", fitted.low, layout.numbers)
    shaped("ranges", fitted.high, layout.numbers)
    check_path(fitted.path, layout)
    family = registry.family(fitted.name)
    require(fitted.schema.task in family.tasks and fitted.rows > 0, "task and rows")
    require(family.dial is None or np.isfinite(fitted.path.values[0]), "dial values")
    require(fitted.decision.fits(layout.classes), "costs and threshold")
    if fitted.misses is not None:
        fitted.misses.check(layout)
    if fitted.background is not None:
        _background(fitted.background, fitted.path, layout)
    if fitted.record is not None:
        _record(fitted.record, layout, Core.of(fitted).schema.layout, fitted.rows)


def _schema(schema: Schema) -> None:
    require(len({feature.name for feature in schema.features}) == len(schema.features), "column names")
    marks = [feature for feature in schema.features if feature.gaps_of]
    require(
        all(own.coded and len(own.labels) == 2 and own.gaps_of in schema.number_names for own in marks),
        "gap marks",
    )
    require(all(feature.levels or feature.gap_level for feature in schema.texts), "levels")
    require(
        all({level for _, level in own.value_labels} <= set(own.levels) for own in schema.texts), "labels"
    )
    try:
        classes = schema.target.classes
    except (ValueError, OverflowError):
        raise DamageError("its classes are not of their stated type") from None
    require(len(classes) != 1 and len(set(schema.target.levels)) == len(classes), "classes")


def _background(background: Background, path: Path, layout: Layout) -> None:
    for base in (background.base, background.sampled_base):
        shaped("averages", base, max(layout.classes, 1))
    _, count = shaped("stand-ins", background.numbers, layout.numbers, None)
    shaped("stand-ins", background.codes, len(layout.levels), count, dtype=np.int32)
    shaped("stand-ins", background.keys, layout.numbers + len(layout.levels), dtype=np.uint64)
    known = (background.codes >= min(GAP, NEW)) & (background.codes < np.array(layout.levels)[:, None])
    require(count <= STAND_INS and known.all() and len(background.averages) == len(path.parts()), "stand-ins")
    if (orders := background.orders) is not None:
        shaped("orders", orders.shares, *shaped("orders", orders.donors, None, dtype=np.int64))
        shaped("orders", orders.correction, len(background.base), len(background.keys))
        require(0 < len(orders.donors) <= count and np.isin(orders.donors, range(count)).all(), "orders")
    row = Rows(
        np.full((layout.numbers, 1), np.nan), np.zeros((len(layout.levels), 1), np.int32), np.zeros(1), True
    )
    for (_, part), averages in zip(path.parts(), background.averages, strict=True):
        with np.errstate(all="ignore"):
            require(not averages.size or averages.shape == part.averages(row).shape, "averages")


def _record(record: Record, layout: Layout, core: Layout, rows: int) -> None:
    classes = max(layout.classes, 1)
    require(record.counts.shape == (classes,), "counts")
    require(record.means.shape in ((0, 0), (classes, core.width)), "class means")
    require(record.deviations.shape in ((0, 0), (classes, core.numbers)), "class spreads")
    if record.precision is not None:
        shaped("covariances", record.precision, core.width, None)
    if record.places is not None:
        shaped("row numbers", record.places, rows, dtype=np.integer)
    if (found := record.coefficients) is None:
        return
    check_design(found.design, layout)
    shaped("coefficients", found.estimates, max(len(found.classes), 1), found.design.width)
    shaped("standard errors", found.std_errors, *found.estimates.shape)
    if found.band is not None:
        shaped("intervals", found.band.centre, found.design.width)
        shaped("intervals", found.band.root, found.design.width, None)
        shaped("intervals", found.band.aliases, found.design.width, None)
