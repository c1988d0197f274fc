"""The parts of a comparison's report that look inside the winner: its inputs, coefficients and mistakes."""

from collections.abc import Iterator

import numpy as np

from fhat.document import Block, Bullets, Figure, Grid, Panels
from fhat.errors import joined
from fhat.explain.inspection import Inspection
from fhat.plain import percent
from fhat.present.figures import outcomes, theme
from fhat.present.model.summary import Summary
from fhat.present.study import answer, figures, rule_figure
from fhat.validation.findings import Findings

MOST_EFFECTS, MOST_TERMS, MOST_READINGS = 6, 60, 15


def _importance(looked: Inspection) -> Figure:
    found, count, most = looked.importances, len(looked.features), figures.MOST_INPUTS
    some = f" These are the first {most} of {count:,}." * (count > most)
    return Figure(
        figures.importance(looked),
        f"How much worse {found.rows:,} held-out rows are predicted when one input is shuffled among them, "
        f"with 95% intervals. Grey could be chance, given how many inputs were tried.{some}",
    )


def _focus(looked: Inspection) -> str | None:
    """Of two classes, the one that a reader wants to find: the second, unless the first is much the rarer."""
    levels = looked.replay.schema.target.levels
    return levels[int(looked.replay.problem.rows.target.mean() < 2 / 3)] if len(levels) == 2 else None


def inputs(looked: Inspection) -> Iterator[Block]:
    replay, features = looked.replay, looked.features
    if rule_figure.can_draw(replay):
        some = f"{theme.MOST_POINTS:,} of " * (len(replay.problem.rows) > theme.MOST_POINTS)
        what = "The background" if replay.schema.layout.numbers == 2 else "A line"
        yield Figure(
            figures.fit(looked), f"{what} is the winner's prediction, and the dots are {some}the rows."
        )
        if len(features) == 1:
            return
    if not looked.importances_are_quick:
        yield (
            f"Shuffling each of {len(features):,} inputs in turn is slow for this model, so it is left out "
            "here. In Python, study.importance() does it."
        )
        return
    if len(features) > 1:
        yield (
            f"{answer.what_matters(looked)} This describes the model, not cause and effect. Inputs "
            "that carry the same information may share the credit, or both look large because the model plays "
            "one against the other. To see what one adds, compare again without it."
        )
        yield _importance(looked)
        features = [each.features[0] for each in looked.importances.inputs if each.clear][:MOST_EFFECTS]
    levels = [len(each.levels) + each.gap_level for each in replay.schema.texts if each.name in features]
    cut = max(levels, default=0) > figures.MOST_LEVELS or replay.schema.layout.classes > figures.MOST_CLASSES
    many = " Of many levels or classes, only the commonest are shown." if cut else ""
    if features:
        yield Panels(
            figures.effect_panels(looked, looked.groups_of(features), _focus(looked)),
            "The average prediction when one input is set to each value and the others stay as they are. "
            "Where inputs go together, this includes combinations that no real row has." + many,
        )


def _coefficients(summary: Summary) -> list[Block]:
    header, *rows = summary.table
    caption = summary.withheld or (
        "The standard error is how far an estimate would typically move with other rows. A small p-value "
        "means that an estimate so far from 0 would be rare if the term had no effect."
    )
    if len(rows) > MOST_TERMS:
        caption = f"The first {MOST_TERMS} of {len(rows):,}; model.coefficients() has them all. " + caption
    table = Grid(header, rows[:MOST_TERMS], joined([caption, *summary.cautions]), header.index("term") + 1)
    if summary.powers:
        return ["An input's powers make one curve together, so no power means much by itself.", table]
    readings = list(dict.fromkeys(filter(None, summary.sentences)))
    if len(readings) > MOST_READINGS:
        readings[3:] = ["model.summary() reads the rest in the same way."]
    return [table, Bullets(readings)]


def _share(part: float, whole: float) -> str:
    return percent(part / whole) if whole else "–"


def _thresholds(looked: Inspection, name: str) -> Grid:
    position, rows = looked.positive(name), []
    share = float((looked.replay.out_of_fold.truth == position).mean())
    steps = [0.3, 0.4, 0.5, 0.6, 0.7] if share > 0.25 else sorted({float(f"{share:.1g}"), 0.1, 0.2, 0.3, 0.5})
    for threshold in steps:
        counts = looked.confusion(threshold, name)
        caught, flagged, members = (
            counts[position, position],
            counts[:, position].sum(),
            counts[position].sum(),
        )
        shares = [(caught, members), (flagged - caught, counts.sum() - members), (caught, flagged)]
        wrong = _share(counts.sum() - counts.trace(), counts.sum())
        rows.append([f"{100 * threshold:g}%", *(_share(*pair) for pair in shares), wrong])
    caption = (
        f'Flag a row as "{name}" when its chance is above the threshold. A lower one catches more of them '
        "and raises more false alarms. Choose by what each kind of mistake costs."
    )
    return Grid(
        ["threshold", "caught", "false alarms", "flags that are right", "error rate"],
        rows,
        caption,
        0,
        steps.index(0.5),
    )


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


def _mistakes(findings: Findings, looked: Inspection) -> Iterator[Block]:
    held = looked.replay.out_of_fold
    yield f"Each of these {len(held.truth):,} rows was predicted by a fit that had not seen it."
    if not findings.classes:
        some = f" The dots are {theme.MOST_POINTS:,} rows drawn at random." * (
            len(held.truth) > theme.MOST_POINTS
        )
        yield Figure(
            figures.residuals(looked),
            "Each miss, or residual, against its prediction. The line is their average: where it leaves 0, "
            "the model is off in one direction. Where the dots fan out, its predictions are less "
            f"sure.{some}",
        )
        return
    most = outcomes.MOST_CLASSES
    some = f" Only the {most} commonest classes are shown." * (len(findings.classes) > most)
    yield Figure(
        figures.confusion(looked),
        "The confusion table. Blue cells are right and orange ones wrong, shaded by their share of the "
        f"true class.{some}",
    )
    if (name := _focus(looked)) is None:
        yield _by_class(looked)
    elif answer.found_something(findings) and looked.has_both(position := looked.positive(name)):
        area = looked.roc(position).area
        yield (
            Figure(
                figures.roc(looked, positive=name),
                "The ROC curve: every threshold at once, with a ring at the usual 50%. The area under it "
                f'is {area:.3f}, the chance that a row of "{name}" ranks above another. Guessing has 0.5.',
            ),
            Figure(
                figures.calibration(looked, name),
                "Calibration: rows grouped by their predicted chance, with 95% intervals. On the diagonal, "
                "the chances can be taken at face value.",
            ),
        )
        yield _thresholds(looked, name)


def _more_rows(looked: Inspection) -> Iterator[Block]:
    yield " ".join(answer.more_rows(looked))
    if looked.learning.gain is not None:
        tuned = ", with its setting chosen again at each size" * (not np.isnan(looked.replay.value))
        yield Figure(
            figures.learning(looked),
            f"The winner fitted on fewer rows{tuned}. If the blue line is still falling at the right, more "
            "rows should help. If it is flat, better inputs would do more.",
        )


def sections(
    findings: Findings, looked: Inspection | None, fitted: Summary
) -> Iterator[tuple[str, list[Block]]]:
    """Each title with its blocks. `looked` is None where the rows are not in memory."""
    if not answer.found_something(findings):
        why = "No model is clearly better than guessing, so whatever one relies on may be noise."
        yield "Which inputs matter", [why]
    else:
        yield "Which inputs matter", list(inputs(looked)) if looked else []
        yield "The winner's coefficients", _coefficients(fitted) if fitted.table else []
    if looked is None or findings.used is findings.guessing or answer.nearly_exact(findings):
        return
    yield "Where the winner goes wrong", list(_mistakes(findings, looked))
    if answer.found_something(findings):
        yield "Would more rows help?", list(_more_rows(looked))
