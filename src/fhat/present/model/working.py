"""One prediction's working, as numbered steps."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from fhat.errors import InputError, counted
from fhat.explain import worked
from fhat.inference.anatomy import Anatomy
from fhat.models.protocol.fitted import Fitted, predict
from fhat.models.protocol.path import TIE
from fhat.models.protocol.record import Coefficients, Record
from fhat.plain import figure, from_log
from fhat.present.document.sheet import Block, Sheet, shortened
from fhat.present.model.summary import column_names, heading, without_dust
from fhat.tables.table import Table

MOST_LINES = 40
MOST_GAPS = 4
"""With more columns than this, the neighbours' table leaves out the gaps."""


@dataclass(frozen=True, repr=False)
class Working(Sheet):
    row: int
    prediction: Any
    probabilities: dict[str, float] | None
    steps: dict[str, Any]
    """The numbers behind the text, unrounded."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "row": self.row,
            "prediction": self.prediction,
            "probabilities": self.probabilities,
            **self.steps,
        }


Part = tuple[list[Block], dict[str, Any]]


def _line(name: str, values: Any, digits: int = 5) -> list[str]:
    return [name, *(figure(value, digits) for value in values)]


def _shares_table(found: Coefficients, work: worked.Shares) -> list[list[str]]:
    names, several = found.design.names, len(work.totals) > 1
    heads = [f"share for {label}" for label in found.classes] if several else ["coefficient", "share"]
    cells = work.shares if several else np.vstack([found.estimates, work.shares])
    by_size = np.argsort(-np.abs(work.shares).max(axis=0), kind="stable")
    shown, smaller = np.sort(by_size[:MOST_LINES]), by_size[MOST_LINES:]
    table = [
        ["term", "value", *heads],
        *(_line(names[at], [work.values[at], *cells[:, at]], 6) for at in shown),
    ]
    sums = (
        {counted(len(smaller), "smaller term"): work.shares[:, smaller].sum(axis=1)} if len(smaller) else {}
    )
    sums |= {"terms that are not estimable": work.rest} if work.rest.any() else {}
    for name, values in (sums | {"total": work.totals}).items():
        table.append([name, *[""] * (2 - several), *(figure(value, 6) for value in values)])
    return table


def _from_totals(fitted: Fitted, totals: np.ndarray, chances: np.ndarray) -> Block:
    first, second, *others = levels = fitted.schema.target.levels
    total = figure(totals[0], 6)
    if fitted.name == "linear" and others:
        said = (
            "2. Each total is the fit of that class's 0/1 indicator, and the largest wins. For probabilities, "
            "raise any negative total to 0, and divide each by their sum."
        )
        return Block([said], [["", *levels], _line("total", totals), _line("probability", chances)])
    if fitted.name == "linear":
        return Block(
            [f'2. The total counts "{first}" as 0 and "{second}" as 1, so above 0.5 it picks "{second}".']
        )
    if not others:
        worked_out = f"1 / (1 + e^-({total})) = {figure(chances[1])}"
        return Block([f'2. The total is the log-odds of "{second}". Its probability is {worked_out}.'])
    totals = np.append(0.0, totals)
    return Block(
        [f'2. Each total is log-odds against "{first}". Raise e to each, and divide by their sum.'],
        [
            ["", *levels],
            _line("total", totals),
            ["e^total", *map(from_log, totals)],
            _line("probability", chances),
        ],
    )


def _sum_of_terms(fitted: Fitted, found: Coefficients, work: worked.Shares, chances: np.ndarray) -> Part:
    said = "1. Multiply each term's value by its coefficient, and add up these shares."
    said += " Each class has its own coefficients, which the summary lists." * (len(work.totals) > 1)
    if np.abs(work.shares).max() > 1e4 * np.abs(work.totals).max() > 0:
        said += " They nearly cancel, so the total takes more digits than are shown here."
    blocks = [Block([said], _shares_table(found, work))]
    blocks += [_from_totals(fitted, work.totals, chances)] if found.classes else []
    return blocks, {
        "terms": found.design.names,
        "values": work.values,
        "shares": work.shares,
        "totals": work.totals,
    }


def _scaling(names: list[str], work: worked.Vote) -> Block:
    scales = 1 / np.where(work.factors > 0, work.factors, np.nan)
    means = without_dust(work.means, work.factors)
    lines = map(_line, names, np.column_stack([work.values, means, scales, work.scaled]))
    table = shortened([["column", "value", "mean", "scale", "scaled"], *lines], MOST_LINES, "more columns")
    return Block(["1. Scale the row: (value - training mean) / scale."], table)


def _nearest(fitted: Fitted, names: list[str], work: worked.Vote) -> Block:
    target, options, k = fitted.schema.target, dict(fitted.options), int(fitted.path.values[0])
    how = "the square root of the sum of the squared gaps between the scaled columns"
    if options.get("metric") == "manhattan":
        how = "the sum of the gaps between the scaled columns, ignoring their signs"
    said = f"2. Measure its distance to every training row ({how}), and keep the nearest {k:,}."
    said += " Rows tied at the last distance share the weight that is left." * (len(work.weights) > k)
    if options.get("weights") == "distance":
        said += " Weights go as 1 / distance, and a row at distance 0 takes all."
    few = names if len(names) <= MOST_GAPS else []
    heads = [target.name, *(f"gap in {name}" for name in few), "distance", "weight"]
    table = [["neighbour" if work.places is None else "training row", *heads]]
    for at, own in enumerate(work.targets[:MOST_LINES]):
        numbers = [*work.gaps[at, : len(few)].round(12), work.distances[at].round(12), work.weights[at]]
        label = target.levels[own] if target.levels else figure(own)
        table.append([str(at + 1 if work.places is None else work.places[at]), *_line(label, numbers, 4)])
    if len(rest := work.weights[MOST_LINES:]):
        table.append([f"... {len(rest):,} more", *[""] * (len(heads) - 1), figure(rest.sum(), 4)])
    return Block([said], table, 2)


def _count(levels: tuple[str, ...], work: worked.Vote, values: np.ndarray) -> Block:
    if levels:
        tied = int(np.count_nonzero(values >= values.max() - TIE)) > 1
        said = "3. Add up the weights of each class." + " The vote is tied, so the nearer class wins." * tied
        return Block([said], [["", *levels], _line("share of the vote", values)])
    if len(work.weights) > 12 or np.ptp(work.weights) > TIE:
        return Block([f"3. Multiply each target by its weight, and add them up: {figure(values[0], 6)}."])
    total = " + ".join(map(figure, work.targets))
    return Block([f"3. Average their targets: ({total}) / {len(work.targets)} = {figure(values[0], 6)}."])


def _neighbours(anatomy: Anatomy, work: worked.Vote, values: np.ndarray) -> Part:
    names, target = column_names(anatomy.schema), anatomy.schema.target
    return [
        _scaling(names, work),
        _nearest(anatomy.fitted, names, work),
        _count(target.levels, work, values),
    ], {
        "columns": names,
        "scaled": work.scaled,
        "neighbours": work.places,
        "distances": work.distances,
        "weights": work.weights,
        "targets": target.classes[work.targets] if target.levels else work.targets,
    }


def _bayes(anatomy: Anatomy, work: worked.Evidence, chances: np.ndarray) -> Part:
    schema, top = anatomy.schema, ["", *anatomy.schema.target.levels]
    table = [top]
    if work.factors is not None:
        said = (
            "2. Find how likely the row is in each class: for a number, the height of the class's normal curve; for "
            "a level, (its count in the class + 1) / (rows in the class + levels). Multiply these together."
        )
        said += " NA marks a column that is left out." * bool(np.isnan(work.factors).any())
        lines = zip((*schema.numbers, *schema.texts), work.factors, strict=True)
        table = shortened(
            [top, *([feature.name, *map(from_log, logs)] for feature, logs in lines)],
            MOST_LINES,
            "more columns",
        )
    else:
        shape = (
            "one covariance shared by all classes" if anatomy.fitted.name == "lda" else "its own covariance"
        )
        said = (
            "2. Find how likely the row is in each class: the height of a normal curve with the class's mean "
        )
        said += f"and {shape}."
        said += " Only their ratios matter, so each is shown over the largest." * work.relative
        table += (
            [] if work.distances is None else [_line("standard deviations from the mean", work.distances)]
        )
    joint = np.log(work.priors) + work.log_likelihoods
    blocks = [
        Block(["1. Start from each class's share of the training rows."], [top, _line("prior", work.priors)]),
        Block([said], [*table, ["likelihood", *map(from_log, work.log_likelihoods)]]),
        Block(
            ["3. Multiply prior by likelihood, and divide by the sum over the classes. That is Bayes' rule."],
            [top, ["prior x likelihood", *map(from_log, joint)], _line("posterior", chances)],
        ),
    ]
    return blocks, {"priors": work.priors, "log_likelihoods": work.log_likelihoods, "relative": work.relative}


def explain(fitted: Fitted, record: Record, table: Table, row: int) -> Working:
    if not isinstance(row, Integral) or not 0 <= row < table.rows:
        raise InputError(
            f"There is no row {row!r}: {table.source} has {counted(table.rows, 'row')}, counted from 0."
            + f" Give a whole number from 0 to {table.rows - 1:,}." * bool(table.rows)
        )
    anatomy, target = Anatomy.of(fitted), fitted.schema.target
    one = fitted.rows_of(table)[row : row + 1]
    (values,), choice = predict(fitted.path, one, fitted.schema)
    if fitted.name == "knn":
        blocks, steps = _neighbours(anatomy, worked.vote(anatomy, record, one), values)
    elif fitted.name in ("lda", "qda", "naive-bayes"):
        blocks, steps = _bayes(anatomy, worked.evidence(anatomy, record, one), values)
    elif (found := record.coefficients) is not None:
        blocks, steps = _sum_of_terms(fitted, found, worked.shares(anatomy, found, one), values)
    else:
        what = "commonest class" if target.levels else "average"
        blocks, steps = (
            [Block([f"Guessing takes no notice of the row: it gives the training rows' {what}."])],
            {},
        )

    prediction = target.classes[choice].tolist()[0] if target.levels else float(values[0])
    answer = (
        f'"{target.levels[choice[0]]}", with probability {figure(values[choice[0]], 4)}'
        if target.levels
        else figure(prediction, 6)
    )
    where = f" ({table.place(row)} of {table.source})" * (table.places.word == "line")
    return Working(
        (
            Block([heading(fitted), f"The working for row {row:,}, counting from 0{where}:"]),
            *blocks,
            Block([f'Prediction: "{target.name}" is {answer}.']),
            Block(
                title="Notes",
                items=[note.replace("1 row", "This row") for note in fitted.cautions(one).notes()],
            ),
        ),
        int(row),
        prediction,
        dict(zip(target.levels, values.tolist(), strict=True)) if target.levels else None,
        {name: own.tolist() if isinstance(own, np.ndarray) else own for name, own in steps.items()},
    )
