"""A model's coefficients for a reader who is no statistician: in plain words, the most important first."""

from itertools import product

import numpy as np

from fhat.design.formula.terms import Design, Term
from fhat.design.formula.variables import Bins, Factor
from fhat.document import Block, Bullets, Folded, Grid
from fhat.errors import counted, joined
from fhat.explain.inspection import Inspection
from fhat.inference.tables import coefficient_table
from fhat.inference.terms import adds_log_odds, adds_logs
from fhat.models.protocol.core import Core
from fhat.models.protocol.fitted import Fitted
from fhat.present.model.coefficients import readings

MOST_OPEN, MOST_TERMS, MOST_READINGS = 10, 200, 6
START = "starting value (intercept)"


def _plain_names(design: Design, term: Term) -> list[str]:
    """In the order of `Design.labels`."""
    each = []
    for place, full in term:
        own = design.variables[place]
        if isinstance(own, Factor):
            verb, against = "in" if isinstance(own, Bins) else "is", "" if full else f", not {own.levels[0]}"
            each.append([f"{own.name} {verb} {level}{against}" for level in own.levels[not full :]])
        else:
            each.append(own.labels(full))
    return [" × ".join(reversed(names)) for names in product(*each[::-1])]


def _decimal(value: float) -> str:
    if np.isnan(value):
        return "–"
    if value and not 1e-9 < abs(value) < 1e12:
        return f"{value:.3g}"
    return np.format_float_positional(value + 0.0, 3, unique=False, fractional=False, trim="-")


def coefficients(fitted: Fitted, looked: Inspection | None) -> list[Block]:
    if fitted.record is None or (found := fitted.record.coefficients) is None or not found.design.terms:
        return []
    core, design, table = Core.of(fitted), found.design, coefficient_table(found)
    ranked = looked.importances.inputs if looked is not None and looked.importances_are_quick else ()
    rank = {name: place for place, each in enumerate(ranked) for name in each.features}
    inputs = [rank.get(own.column, 0) for own in fitted.schema.numbers + fitted.schema.texts]
    names, ranks = [START] * design.intercept, [len(inputs)] * design.intercept
    for term in design.terms:
        names += _plain_names(design, term)
        ranks += [max(inputs[place] for place in design.inputs(term))] * (len(names) - len(ranks))
    order = np.argsort(np.tile(ranks, len(found.estimates)), kind="stable").tolist()
    columns = {"class": table["class"]} if "class" in table else {}
    columns |= {"term": names * len(found.estimates), "estimate": [*map(_decimal, table["estimate"])]}
    words, caption = len(columns) - 1, found.withheld
    if not found.withheld:
        columns |= {"95% from": [*map(_decimal, table["low"])], "to": [*map(_decimal, table["high"])]}
        columns["p-value"] = [
            "< 0.001" if own < 0.001 else _decimal(round(own, 3)) for own in table["p_value"]
        ]
        caption = (
            "A small p-value means that an estimate so far from 0 would be rare if the term had no effect."
        )
    if np.isnan(table["estimate"]).any():
        caption += " A dash marks a term that other terms already cover."
    if len(order) > MOST_TERMS:
        caption = f"The first {MOST_TERMS} of {len(order):,}; model.coefficients() has them all. " + caption
    lines = [[own[row] for own in columns.values()] for row in order[:MOST_TERMS]]
    grid = Grid(list(columns), lines, joined([caption, *found.cautions]), words)
    sentences, total = readings(core.fitted, found, in_round_steps=True), f'"{core.schema.target.name}"'
    told = [
        sentences[row] for row in order if sentences[row] and (row % design.width or not design.intercept)
    ]
    lead = "The model multiplies each term by its estimate, and adds them up"
    if adds_log_odds(core):
        total = "the log of the odds. Odds are a chance over its opposite: a 20% chance is odds of 1 to 4"
    if adds_logs(core):
        total = f"the log of the expected {total}" + " for each unit of exposure" * bool(design.offset)
    lead += f" to get {total}." if adds_log_odds(core) or not found.classes else "."
    return [
        f"{lead} The inputs that matter most come first." if ranked else lead,
        Bullets(list(dict.fromkeys(told))[:MOST_READINGS]),
        grid if len(order) <= MOST_OPEN else Folded(f"All {counted(len(order), 'coefficient')}", [grid]),
    ]
