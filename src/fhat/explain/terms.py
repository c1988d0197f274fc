"""One prediction of a sum of terms, worked as a student would work it by hand."""

from dataclasses import replace

import numpy as np

from fhat.design.rows import Rows
from fhat.document import Block, Grid
from fhat.errors import InputError, counted
from fhat.inference.terms import adds_log_odds, adds_logs
from fhat.models.linear.affine import Affine
from fhat.models.protocol.core import MOST_LINES, Core, Work
from fhat.models.protocol.record import Coefficients
from fhat.plain import figure, figures, from_log


def _totals(core: Core, row: Rows, equations: int) -> np.ndarray:
    if not isinstance(core.path, Affine):
        return core.fitted.path.predict(row).values[0, 0]
    scores = core.path.scores(core.inputs(row))[:, 0, 0]
    return scores[1:] - scores[0] if adds_log_odds(core) else scores[-equations:]


def _table(
    found: Coefficients, names: list[str], values: np.ndarray, shares: np.ndarray, totals: np.ndarray
) -> Grid:
    several = len(totals) > 1
    heads = [f"share for {label}" for label in found.classes] if several else ["coefficient", "share"]
    cells = shares if several else np.vstack([found.estimates, shares])
    by_size = np.argsort(-np.abs(shares).max(axis=0), kind="stable")
    shown, smaller = np.sort(by_size[:MOST_LINES]), by_size[MOST_LINES:]
    lines = [figures(names[at], [values[at], *cells[:, at]], 6) for at in shown]
    sums = {counted(len(smaller), "smaller term"): shares[:, smaller].sum(axis=1)} if len(smaller) else {}
    # The shares miss the total in a row where an aliased term no longer follows from the others.
    rest = totals - shares.sum(axis=1)
    rest *= np.abs(rest) > 1e-6 * (np.abs(shares).sum(axis=1) + bool(found.classes))
    if rest.any():
        sums["terms that are not estimable"] = rest
    for name, own in (sums | {"total": totals}).items():
        lines.append([name, *[""] * (2 - several), *(figure(value, 6) for value in own)])
    return Grid(["term", "value", *heads], lines)


def _to_chances(core: Core, totals: np.ndarray, chances: np.ndarray) -> Block:
    first, second, *others = levels = core.schema.target.levels
    if not adds_log_odds(core):
        if not others:
            return f'The total counts "{first}" as 0 and "{second}" as 1, so above 0.5 it picks "{second}".'
        return (
            "Each total is the fit of that class's 0/1 indicator, and the largest wins. For probabilities, "
            "raise any negative total to 0, and divide each by their sum.",
            Grid(["", *levels], [figures("total", totals), figures("probability", chances)]),
        )
    if not others:
        worked_out = f"1 / (1 + e^-({figure(totals[0], 6)})) = {figure(chances[1])}"
        return f'The total is the log-odds of "{second}". Its probability is {worked_out}.'
    totals = np.append(0.0, totals)
    lines = [figures("total", totals), ["e^total", *map(from_log, totals)], figures("probability", chances)]
    return (
        f'Each total is log-odds against "{first}". Raise e to each, and divide by their sum.',
        Grid(["", *levels], lines),
    )


def sum_of_terms(core: Core, found: Coefficients, row: Rows, chances: np.ndarray) -> Work:
    names, values = found.design.names, found.design.columns(row, raw=True)[:, 0]
    if (offset := found.design.offset) is not None:
        names, values = [*names, offset.name], np.append(values, found.design.offsets(row))
        found = replace(found, estimates=np.c_[found.estimates, 1.0])
    with np.errstate(over="ignore", invalid="ignore"):
        shares = np.nan_to_num(found.estimates) * values + 0.0  # (equations, terms)
    if not np.isfinite(shares).all():
        raise InputError("This row's powers are too large to write down. Give the columns in larger units.")
    totals = _totals(core, row, len(shares))
    said = "Multiply each term's value by its coefficient, and add up these shares."
    if len(totals) > 1:
        said += " Each class has its own coefficients, which the summary lists."
    if np.abs(shares).max() > 1e4 * np.abs(totals).max() > 0:
        said += " They nearly cancel, so the total takes more digits than are shown here."
    steps: list[Block] = [(said, _table(found, names, values, shares, totals))]
    if found.classes:
        steps.append(_to_chances(core, totals, chances))
    if adds_logs(core):
        steps.append(f"The total is the log of the expected count, which is e^({figure(totals[0], 6)}).")
    return steps, {"terms": names, "values": values, "shares": shares, "totals": totals}
