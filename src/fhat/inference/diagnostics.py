"""Checks that need the training rows: collinearity, influential rows, and tests between nested models."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fhat.errors import InputError
from fhat.inference.analysis import Analysis
from fhat.inference.sandwich import ALONE
from fhat.inference.solution import Solution
from fhat.inference.tables import Columns
from fhat.numerics import threads


def _single(analysis: Analysis, wanted: str) -> Solution:
    solution = analysis.solution
    if len(solution.points) > 1:
        raise InputError(f"{wanted} is for a number or two classes, and this model has more.")
    if solution.withheld and (solution.by_likelihood or not solution.points.size):
        raise InputError(f"{wanted} cannot be worked out. ", solution.withheld)
    return solution


def vif(analysis: Analysis) -> Columns:
    """How many times larger each term's variance is than if it were unrelated to the others.

    A term with several columns gets one generalised factor (Fox and Monette, 1992). An aliased one gets infinity.
    """
    solution = _single(analysis, "VIF")
    basis, design = solution.basis, solution.basis.design
    if not design.intercept:
        raise InputError("VIF needs a model with an intercept. Fit it with one.")
    lengths = np.linalg.norm(basis.factor, axis=0)
    covariance_root = (basis.whiten[basis.kept] * lengths[:, None]) @ solution.root
    precision_root = np.linalg.solve(solution.root, basis.factor / lengths)
    ones = precision_root[:, :1] / np.linalg.norm(precision_root[:, 0])
    precision_root -= ones @ (ones.T @ precision_root)
    factors, sizes = [], []
    for span in design.spans:
        own = slice(*np.searchsorted(basis.kept, [span.start, span.stop]))
        pivots = [
            np.diag(np.linalg.qr(root, "r")) for root in (covariance_root[own].T, precision_root[:, own])
        ]
        sizes.append(int(own.stop - own.start))
        factors.append(np.prod((pivots[0] * pivots[1]) ** 2) if sizes[-1] else np.inf)
    return {"term": [design.title(term) for term in design.terms], "vif": np.array(factors), "df": sizes}


def influence(analysis: Analysis) -> Columns:
    """For each training row. A logistic or Poisson model's residuals are standardised as Pearson's."""
    solution, rows = _single(analysis, "Influence"), analysis.sample.rows()
    fitted, residuals, leverage = np.empty((3, len(rows)))

    def of(span: slice) -> None:
        positions, own, residuals[span] = solution.local(rows[span])
        fitted[span], leverage[span] = own, solution.leverage(positions, own)

    threads.run(of, threads.spans(len(rows), analysis.sample.layout.chunk))
    variance = solution.variance(fitted) * (solution.dispersion or np.nan)
    free, left = np.where(leverage < ALONE, 1 - leverage, np.nan), solution.statistics["df_residual"]
    with np.errstate(divide="ignore", invalid="ignore"):
        standardised = residuals / np.sqrt(variance * free)
        columns = {
            "row": np.arange(len(rows)) if analysis.places is None else analysis.places,
            "fitted": fitted,
            "residual": residuals,
            "leverage": leverage,
            "standardised": standardised,
        }
        if not solution.by_likelihood:
            columns["studentised"] = standardised * np.sqrt((left - 1) / (left - standardised**2))
    return columns | {"cooks_distance": standardised**2 * leverage / free / solution.points.size}


def _refuse_unless_nested(small: Analysis, large: Analysis) -> None:
    few, many = small.sample.rows(), large.sample.rows()
    if not np.array_equal(few.target, many.target) or small.solution.link != large.solution.link:
        raise InputError(
            f"The models must be of one kind, with the same target and the same rows in the same order (these "
            f"have {len(few):,} and {len(many):,}). If some columns have gaps, remove those rows first."
        )

    def overlap(span: slice) -> np.ndarray:
        return large.solution.basis.positions(many[span]) @ small.solution.basis.positions(few[span]).T

    cosines = np.sum(threads.run(overlap, threads.spans(len(few), 2**14)), axis=0)
    if cosines.shape[1] - (cosines**2).sum() > 1e-7:
        raise InputError(
            "The models are not nested: each must be able to fit whatever the smaller ones can. Compare their "
            "AIC, or their error on new rows."
        )


def anova(analyses: Sequence[Analysis]) -> Columns:
    """Each model against the next smaller one, smallest first. As in R, F divides by the largest's variance."""
    from scipy.special import chdtrc, fdtrc

    for analysis in analyses:
        if analysis.solution.withheld or analysis.dependent:
            why = analysis.solution.withheld or "It takes the rows to be independent, and these are not."
            raise InputError("The test between models would be invalid. ", why)
    ordered = sorted(analyses, key=lambda analysis: analysis.solution.points.size)
    for small, large in pairwise(ordered):
        _refuse_unless_nested(small, large)
    last = ordered[-1].solution
    loss = "deviance" if last.by_likelihood else "rss"
    losses, left = (
        np.array([own.solution.statistics[key] for own in ordered]) for key in (loss, "df_residual")
    )
    df, gain = 0.0 - np.diff(left, prepend=np.nan), np.maximum(-np.diff(losses, prepend=np.nan), 0.0)
    added = np.where(df > 0, df, np.nan)
    by_f = not last.by_likelihood or last.overdispersed
    statistic = gain / added / last.statistics.get("dispersion", last.dispersion) if by_f else gain
    return {
        "model": [own.fitted.formula or " + ".join(own.solution.basis.design.names) for own in ordered],
        "df_residual": left.astype(int),
        loss: losses,
        "df": df,
        **({} if last.by_likelihood else {"sum_of_squares": gain}),
        "statistic": statistic,
        "p_value": fdtrc(added, left[-1], statistic) if by_f else chdtrc(added, statistic),
    }
