"""What a summary or a worked prediction needs to know of the training rows, besides coefficients."""

import numpy as np

from fhat.design.axes import axes_of
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.inference.anatomy import Anatomy
from fhat.models.discriminant import shrinkage
from fhat.models.protocol.record import Coefficients, Record

MOST_DENSITY_COLUMNS = 100


def _precision(sample: Sample, values: np.ndarray) -> np.ndarray | None:
    """LDA's own slopes leave out the factor that all classes share, and a worked density needs it."""
    if sample.layout.width > MOST_DENSITY_COLUMNS or len((axes := axes_of(sample)).variances) < len(
        axes.whiten
    ):
        return None
    pooled, average = shrinkage.pooled_covariance(axes, axes.within())
    turn, weights, _ = shrinkage.precisions(pooled, axes, average, values)
    return axes.whiten @ turn * np.sqrt(weights)


def _places(anatomy: Anatomy, sample: Sample, places: np.ndarray) -> np.ndarray:
    """Cross-validation may have rearranged the rows that kNN keeps, so they are matched by their values."""
    from fhat.models.knn import Neighbours, points_of

    core, rows = anatomy.core, sample.rows()
    assert isinstance(core, Neighbours)
    mixture = np.random.default_rng(0).uniform(1, 2, sample.layout.width) / np.maximum(
        np.ptp(core.points, axis=0), 1e-300
    )
    own, given = (
        np.argsort(np.vecdot(points, mixture) + targets / np.abs(targets).max() / np.pi, kind="stable")
        for points, targets in ((core.points, core.targets), (points_of(core.recipe, rows), rows.target))
    )
    found = np.empty(len(rows), np.int64)
    found[own] = places[given]
    return found


def profile(
    anatomy: Anatomy, sample: Sample, places: np.ndarray | None, coefficients: Coefficients | None
) -> Record:
    name, layout = anatomy.fitted.name, anatomy.schema.layout
    if name not in ("knn", "lda", "qda", "naive-bayes"):
        nothing = np.zeros((0, 0))
        return Record(coefficients, summary_of(sample).counts, nothing, nothing)
    if anatomy.core is not anatomy.fitted.path:
        sample = sample.map(anatomy.inputs, layout)
    summary = summary_of(sample)
    spread, counts = summary.spread, summary.counts[:, None]
    shares = (own[:, -width:] / counts for own, width in zip(summary.levels, layout.widths, strict=True))
    return Record(
        coefficients,
        summary.counts,
        np.hstack([np.where(spread.counts > 0, spread.means, np.nan), *shares]),
        np.sqrt(spread.squares / np.where(spread.counts > 1, spread.counts - 1, np.nan)),
        _precision(sample, anatomy.core.values) if name == "lda" else None,
        _places(anatomy, sample, places) if name == "knn" and places is not None else None,
    )
