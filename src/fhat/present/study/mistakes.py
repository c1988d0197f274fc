"""The parts of a comparison's report that say where its model goes wrong, and whether more rows would help."""

from collections.abc import Iterator

import numpy as np

from fhat.document import Block, Figure, Folded, Grid
from fhat.errors import Keyword, Note, Remedy, counted
from fhat.explain.inspection import Inspection
from fhat.plain import number, percent
from fhat.present.figures import outcomes, theme
from fhat.present.model.decision import chance, cutoff
from fhat.present.study import figures

BANDS, FEWEST_IN_BAND = 5, 30
MOST_OPEN = 10
WORTHWHILE = 0.03
"""A doubling of the rows that removes less than this share of the error is not worth collecting."""


def _share(part: float, whole: float) -> str:
    return percent(part / whole) if whole else "–"


def _unseen(rows: int) -> str:
    return f"Each of these {rows:,} rows was predicted by the model as trained without that row."


def _thresholds(looked: Inspection, name: str) -> Grid:
    position, rows, costs = looked.positive(name), [], looked.decision.costs
    share = float((looked.replay.out_of_fold.truth == position).mean())
    steps = {0.3, 0.4, 0.5, 0.6, 0.7} if share > 0.25 else {float(f"{share:.1g}"), 0.1, 0.2, 0.3, 0.5}
    used = cutoff(looked.decision, position, looked.replay.schema.layout.classes)
    thresholds = sorted(
        steps if used is None else {own for own in steps if chance(own) != chance(used)} | {used}
    )
    for threshold in thresholds:
        counts = looked.confusion(threshold, name)
        caught, flagged = counts[position, position], counts[:, position].sum()
        wrong = counts.sum(1) - counts.diagonal()
        shares = [(flagged, counts.sum()), (caught, counts[position].sum()), (caught, flagged)]
        last = number(wrong @ costs / counts.sum()) if costs else _share(wrong.sum(), counts.sum())
        rows.append([chance(threshold), *(_share(*pair) for pair in shares), last])
    caption = Note(
        f'A row is flagged when its chance is above a threshold. A lower one catches more "{name}" rows, and raises '
        "more false alarms. Choose by what each kind of mistake costs.",
        " The model uses the marked one." if used is not None else "",
        Remedy(" For another, give ", Keyword("threshold"), " with ", Keyword("positive", name), "."),
    )
    header = [f'flag "{name}" above', "rows flagged", f'"{name}" rows caught', "flags that are right"]
    marked = None if used is None else thresholds.index(used)
    return Grid([*header, "cost for each row" if costs else "error rate"], rows, caption, 0, marked)


def _by_class(looked: Inspection) -> Grid:
    counts = looked.confusion()
    rows = [
        [
            name,
            f"{counts[at].sum():,}",
            _share(counts[at, at], counts[at].sum()),
            _share(counts[at, at], counts[:, at].sum()),
        ]
        for at, name in enumerate(looked.replay.schema.target.levels)
    ]
    return Grid(["class", "rows", "caught", "picks that are right"], rows)


def _by_size(looked: Inspection) -> Iterator[Block]:
    """The misses for low, middling and high predictions."""
    held, name = looked.replay.out_of_fold, looked.replay.schema.target.name
    predictions, count = held.values[:, 0], min(BANDS, len(held.truth) // FEWEST_IN_BAND)
    band = np.searchsorted(np.quantile(predictions, np.arange(1, count) / max(count, 1)), predictions)
    lines, medians = [], []
    for own in (band == each for each in np.unique(band)):
        half, most = np.quantile(np.abs(held.truth - predictions)[own], [0.5, 0.9])
        low, high = number(predictions[own].min()), number(predictions[own].max())
        lines.append([low if low == high else f"{low} to {high}", number(half), number(most)])
        medians.append(half)
    if max(medians) > 1.5 * min(medians):
        worst, best = lines[np.argmax(medians)], lines[np.argmin(medians)]
        yield (
            f"It misses most where it predicts {worst[0]}: the median miss there is {worst[1]}, against {best[1]} "
            f"where it predicts {best[0]}."
        )
    header = [f'predicted "{name}"', "half of the misses are under", "nine in ten are under"]
    yield Grid(header, lines, _unseen(len(band)))


def mistakes(looked: Inspection, focus: str | None, ranks: bool) -> Iterator[Block]:
    """`ranks` says whether the chances are better than guessing's."""
    rows, classes = len(looked.replay.out_of_fold.truth), looked.replay.schema.layout.classes
    if not classes:
        some = (
            f" The dots are {theme.MOST_POINTS:,} rows drawn at random." if rows > theme.MOST_POINTS else ""
        )
        yield from _by_size(looked)
        yield Figure(
            figures.residuals(looked),
            "Each miss, or residual, against its prediction. The line is their average: where it leaves 0, "
            f"the model is off in one direction. Where the dots fan out, its predictions are less sure.{some}",
        )
        return
    said, counts = _unseen(rows), looked.confusion()
    if focus is not None:
        caught, members = counts[at := looked.positive(focus), at], counts[at].sum()
        said += (
            f' Of {members:,} that were "{focus}", it missed {members - caught:,}. It also raised '
            f"{counted(int(counts[:, at].sum() - caught), 'false alarm')}."
        )
    yield f"{said} The figures at the top also allow for luck in choosing the model, so they can differ a little."
    some = ""
    if classes > outcomes.MOST_CLASSES:
        some = f" Only the {outcomes.MOST_CLASSES} commonest classes are shown."
    yield Figure(
        figures.confusion(looked),
        f"Blue cells count the rows that it got right, and orange cells those that it got wrong.{some}",
    )
    if classes > 2:
        yield (
            _by_class(looked)
            if classes <= MOST_OPEN
            else Folded(f"All {classes} classes", [_by_class(looked)])
        )
    if focus is not None and ranks and looked.has_both(looked.positive(focus)):
        yield _thresholds(looked, focus)


def chances(looked: Inspection, focus: str | None) -> Iterator[Block]:
    if focus is not None and looked.has_both(looked.positive(focus)):
        yield (
            Figure(
                figures.roc(looked, positive=focus),
                "The ROC curve: every threshold at once, with a ring at the one in use. The area under it (AUC) is "
                f'{looked.roc(focus).area:.3f}, the chance that a row of "{focus}" ranks above another row.',
            ),
            Figure(
                figures.calibration(looked, focus),
                "Calibration: rows grouped by their predicted chance, with 95% intervals. On the diagonal, "
                "the chances can be taken at face value.",
            ),
        )


def verdict(looked: Inspection) -> tuple[str, str]:
    """The answer to "would more rows help?", and the evidence for it."""
    learning = looked.learning
    if (gain := learning.gain) is None:
        return "There are too few rows to tell whether more would help.", ""
    evidence = (
        f"Going from {learning.rows[-2]:,} to {learning.rows[-1]:,} training rows changed the "
        f"{looked.loss_name} by {-gain.estimate:+z.1%} (95% interval {-gain.high:+z.1%} to "
        f"{-gain.low:+z.1%})."
    )
    if gain.low > 0 and gain.estimate >= WORTHWHILE:
        return "More rows would probably help.", evidence
    if gain.high < WORTHWHILE:
        return "More rows would probably do little for this model.", evidence
    if gain.low > 0:
        return "More rows would probably help a little.", evidence
    return "It is not clear whether more rows would help.", evidence


def more_rows(looked: Inspection) -> Iterator[Block]:
    yield " ".join(verdict(looked))
    if looked.learning.gain is not None:
        tuned = "" if np.isnan(looked.replay.value) else ", with its setting chosen again at each size"
        yield Figure(
            figures.learning(looked),
            f"The model fitted on fewer rows{tuned}. If the blue line is still falling at the right, more "
            "rows should help. If it is flat, better inputs would do more.",
        )
