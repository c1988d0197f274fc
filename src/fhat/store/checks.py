"""That a model file's parts fit together. Each path checks its own arrays."""

import numpy as np

from fhat.design.rows import Layout
from fhat.design.schema import Schema
from fhat.models import registry
from fhat.models.protocol.checks import DamageError, check_design, check_path, require, shaped
from fhat.models.protocol.core import Core
from fhat.models.protocol.fitted import Fitted
from fhat.models.protocol.record import Record


def check(fitted: Fitted) -> None:
    _schema(fitted.schema)
    layout = fitted.schema.layout
    shaped("ranges", fitted.low, layout.numbers)
    shaped("ranges", fitted.high, layout.numbers)
    check_path(fitted.path, layout)
    family = registry.family(fitted.name)
    require(fitted.schema.task in family.tasks and fitted.rows > 0, "task and rows")
    require(family.dial is None or np.isfinite(fitted.path.values[0]), "dial values")
    if fitted.record is not None:
        _record(fitted.record, layout, Core.of(fitted).schema.layout, fitted.rows)


def _schema(schema: Schema) -> None:
    require(len(schema.kinds) == len(schema.features), "column names")
    require(all(feature.levels or feature.gap_level for feature in schema.texts), "levels")
    try:
        classes = schema.target.classes
    except (ValueError, OverflowError):
        raise DamageError("its classes are not of their stated type") from None
    require(len(classes) != 1 and len(set(schema.target.levels)) == len(classes), "classes")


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
