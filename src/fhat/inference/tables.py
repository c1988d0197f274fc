"""Tests and intervals from a model's record. None of this needs the training rows."""

from numbers import Real
from typing import Any

import numpy as np

from fhat.design.rows import Rows
from fhat.errors import InputError, cannot_be
from fhat.inference.terms import adds_log_odds, adds_logs
from fhat.models.protocol.core import Core
from fhat.models.protocol.fitted import Fitted, predict
from fhat.models.protocol.record import Band, Coefficients
from fhat.numerics import threads

Columns = dict[str, Any]


def reach(df: float, level: float) -> float:
    """How many standard errors an interval runs each way."""
    from scipy.special import ndtri, stdtrit

    if not isinstance(level, Real) or not 0 < level < 1:
        raise cannot_be("level", level, "Give a share between 0 and 1, such as 0.95.")
    return -float(stdtrit(df, (1 - level) / 2) if df else ndtri((1 - level) / 2))


def coefficient_table(found: Coefficients, level: float = 0.95) -> Columns:
    """With several equations, a column `class` comes first."""
    from scipy.special import ndtr, stdtr

    names, estimates, errors = found.design.names, found.estimates.ravel(), found.std_errors.ravel()
    usable = np.where((errors > 0) & (not found.withheld), errors, np.nan)
    statistic, margin = estimates / usable, reach(found.df, level) * usable
    tail = stdtr(found.df, -np.abs(statistic)) if found.df else ndtr(-np.abs(statistic))
    classes = {"class": [label for label in found.classes for _ in names]} if len(found.classes) > 1 else {}
    return classes | {
        "term": names * len(found.estimates),
        "estimate": estimates,
        "std_error": errors,
        "statistic": statistic,
        "p_value": 2 * tail,
        "low": estimates - margin,
        "high": estimates + margin,
    }


def odds_ratios(found: Coefficients, level: float = 0.95) -> Columns:
    table = coefficient_table(found, level)
    with np.errstate(over="ignore"):
        ratios = {
            key.replace("estimate", "odds_ratio"): np.exp(table[key]) for key in ("estimate", "low", "high")
        }
    return {key: table[key] for key in ("class", "term") if key in table} | ratios


def statistics(found: Coefficients) -> dict[str, float]:
    """With `p_value`, for the test that every slope is 0."""
    from scipy.special import chdtrc, fdtrc

    known = dict(found.statistics)
    if "f" in known:
        known["p_value"] = float(fdtrc(known["f_df"], known["df_residual"], known["f"]))
    if "chi_squared" in known:
        known["p_value"] = float(chdtrc(known["chi_squared_df"], known["chi_squared"]))
    return {key: int(value) if key == "rank" or "df" in key else value for key, value in known.items()}


def _std_errors(found: Coefficients, band: Band, rows: Rows, chunk: int) -> np.ndarray:
    """Of each row's prediction. NaN where it is not estimable: the row breaks an aliasing that held in training."""
    errors = np.empty(len(rows))

    def of(span: slice) -> None:
        centred = found.design.columns(rows[span]) - band.centre[:, None]
        noise = 1e-6 + 1e-9 * np.abs(band.aliases).T @ np.abs(centred)
        estimable = (np.abs(band.aliases.T @ centred) <= noise).all(axis=0)
        errors[span] = np.where(estimable, np.linalg.norm(band.root.T @ centred, axis=0), np.nan)

    threads.run(of, threads.spans(len(rows), chunk))
    return errors


def _count_range(means: np.ndarray, variances: np.ndarray, level: float) -> Columns:
    """From the negative binomial distribution with these moments, which tends to the Poisson as they meet."""
    from scipy.stats import nbinom

    chance = np.minimum(means / variances, 1 - 1e-7)
    low, high = nbinom.interval(level, means * chance / (1 - chance), chance)
    return {"prediction_low": low, "prediction_high": high}


def intervals(fitted: Fitted, found: Coefficients, rows: Rows, level: float = 0.95) -> Columns:
    """For the average target at each row (confidence), and for one new row's target (prediction)."""
    layout, core = fitted.schema.layout, Core.of(fitted)
    if (transform := core.transform) is not None:
        # Undoing the transform is enough for a prediction interval. A mean also needs the bias-correcting factor.
        ends = intervals(core.fitted, found, rows, level)
        error, middle = ends["std_error"], ends["prediction"]
        factor = transform.factors[0]
        return {
            key: transform.undo(own) * (1.0 if key.startswith("prediction_") else factor)
            for key, own in ends.items()
        } | {"std_error": factor * (transform.undo(middle + error) - transform.undo(middle - error)) / 2}
    if found.withheld:
        raise InputError("This model gives no intervals. ", found.withheld)
    if found.band is None or (layout.classes and not adds_log_odds(core)):
        raise InputError("Intervals are for a number, or for logistic regression on two classes.")
    times, errors = reach(found.df, level), _std_errors(found, found.band, rows, layout.chunk)
    values = predict(fitted.path, rows, fitted.schema)[0]
    if layout.classes:
        from scipy.special import expit

        with np.errstate(divide="ignore"):
            odds = np.log(values[:, 1]) - np.log(values[:, 0])
        return {
            "probability": values[:, 1],
            "confidence_low": expit(odds - times * errors),
            "confidence_high": expit(odds + times * errors),
        }
    known, middle = dict(found.statistics), values[:, 0]
    if adds_logs(core):
        spread = 1.0 if found.errors == "classical" else max(known.get("dispersion", 1.0), 1.0)
        errors, low, high = middle * errors, middle * np.exp(-times * errors), middle * np.exp(times * errors)
        single = _count_range(middle, spread * middle + errors**2, level)
    else:
        low, high = middle - times * errors, middle + times * errors
        wide = np.hypot(times * errors, reach(known["df_residual"], level) * known["sigma"])
        single = {"prediction_low": middle - wide, "prediction_high": middle + wide}
    return {
        "prediction": middle,
        "std_error": errors,
        "confidence_low": low,
        "confidence_high": high,
    } | single
