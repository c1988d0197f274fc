"""The risk that cross-validation hardly sees: a model that swings wildly just beyond its training range.

About 2 in n new rows lie beyond a column's range, and there a high power can be wrong by enough to outweigh all
the others. Cross-validation meets one such row at each end, and often a mild one. So the model is fitted again
without the outermost few at each end, and scored on those.
"""

from dataclasses import dataclass, replace

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.design.sample import Held
from fhat.validation.curves import Curve, first_best
from fhat.validation.losses import losses, reported
from fhat.validation.splits.folds import Folds

OUTERMOST = 8
FURTHER = 6.0
"""New rows reach further out than those few, so their excess loss counts this many times. In simulations,
3 let wild fits win on skewed columns, and 8 turned away good ones on bounded columns."""
SLACK = 1.1
"""A winner stands unless, with this risk counted, it is this much worse than another setting."""
UNCHECKED = "The check for wild swings beyond the table's range needs the rows in memory, and was not run."


@dataclass(frozen=True)
class Tamed:
    curves: list[Curve]
    risk: float = 0.0
    """What rows beyond the range may add to the winner's MSE."""
    note: str = ""


def _risks(curve: Curve, rows: Rows, layout: Layout) -> np.ndarray:
    """For each value of the dial, what rows beyond the range add to the MSE."""
    count = int(np.clip(len(rows) // (10 * layout.numbers), 1, OUTERMOST))
    outer = np.zeros(len(rows), bool)
    for line in rows.numbers:
        ordered = np.sort(line[line == line])
        if len(ordered) > 2 * count:
            # An end that several rows share is a limit, and new rows will not pass it.
            outer |= (line < ordered[count]) & (ordered[0] < ordered[1])
            outer |= (line > ordered[-1 - count]) & (ordered[-1] > ordered[-2])
    if not outer.any() or outer.mean() > 0.5:
        return np.zeros(len(curve.values))
    path = curve.candidate.fit(Held([rows[np.flatnonzero(~outer)]], layout), curve.values)
    beyond = rows[np.flatnonzero(outer)]
    excess = losses(path.predict(beyond), beyond.target, 0)["mse"].mean(axis=1) - curve.cv["mse"]
    return FURTHER * np.maximum(excess, 0.0) * len(beyond) / (count * len(rows))


def _cut(curve: Curve, count: int, wild: np.ndarray) -> Curve:
    return replace(curve.first(count), wild=tuple(np.flatnonzero(wild[:count]).tolist()))


def within_reason(curves: list[Curve], folds: Folds) -> Tamed:
    """Stop a default range short of any setting that would win only because this risk goes unseen."""
    loss = reported(folds.whole.layout.classes)
    result, layout, scale = Tamed(curves), folds.whole.layout, curves[0].cv[loss][0]
    for place, curve in enumerate(curves):
        family, cv = curve.candidate.family, curve.cv[loss]
        if (
            not family.swings
            or family.dial is None
            or curve.candidate.values is not None
            or not layout.numbers
        ):
            continue
        before, after = result.curves[:place], result.curves[place + 1 :]
        rival = min((np.fmin.reduce(other.cv[loss]) for other in (*before, *after)), default=np.inf)
        if (rows := folds.at_hand()) is None:
            if np.fmin.reduce(cv) < rival:
                result = replace(result, note=UNCHECKED)
            continue
        risks = _risks(curve, rows, layout)
        safest = np.fmin(rival, np.fmin.accumulate(cv + risks))  # among those that a cut there would leave
        wild = (risks > (SLACK - 1) * cv) & (cv + risks > SLACK * safest + 1e-14 * scale)
        wild[0], count = False, len(cv)
        while wild[best := int(first_best(cv[:count], scale))] and cv[best] < rival:
            count = best
        note = (
            f"Stopped {family.title} at {family.dial.name} = {curve.values[count - 1]:g}. More would score better "
            "in cross-validation, but swings wildly for rows just beyond the table's range."
        )
        risk = float(risks[best]) if cv[best] < rival else result.risk
        result = Tamed(
            [*before, _cut(curve, count, wild), *after], risk, note if count < len(cv) else result.note
        )
    return result
