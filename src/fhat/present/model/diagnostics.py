"""A model's diagnostics at a glance: terms that overlap, and the rows that pull hardest on the fit."""

from typing import Any

import numpy as np

from fhat.document import Block, Document, Grid
from fhat.inference import diagnostics
from fhat.inference.analysis import Analysis
from fhat.plain import figure
from fhat.present.document import Shown
from fhat.present.records import records

MOST_ROWS = 5
MOST_TERMS = 20


def _overlap(found: dict[str, Any], products: bool) -> Block:
    said = (
        "VIF is how many times larger a coefficient's variance is for overlapping with the other terms. "
        "Above 5 or 10, their effects are hard to tell apart. For a term with several columns, take the df-th root."
    )
    if products:
        said += " An interaction overlaps with its own columns by design, and a high VIF there is no fault."
    order = np.argsort(-(found["vif"] ** (1 / np.maximum(found["df"], 1))), kind="stable")
    lines = ([found["term"][at], figure(found["vif"][at], 3), str(found["df"][at])] for at in order)
    return said, Grid(["term", "VIF", "df"], list(lines)).shortened(MOST_TERMS, "more terms")


def checkup(analysis: Analysis) -> Shown:
    rows, design = diagnostics.influence(analysis), analysis.solution.basis.design
    vif = diagnostics.vif(analysis) if design.intercept and design.terms else {}
    # A row with leverage 1 has no distance, and nothing pulls harder.
    top = np.argsort(-np.nan_to_num(rows["cooks_distance"], nan=np.inf), kind="stable")[:MOST_ROWS]
    said = (
        "These rows, counted from 0, move the fit most. Leverage is how unusual a row's inputs are, and averages "
        f"{figure(rows['leverage'].mean(), 3)}. A standardised residual beyond 3 is an outlier, and a Cook's "
        "distance near 1 or above is large."
    )
    keys = ("leverage", "standardised", "cooks_distance")
    lines = [[str(rows["row"][at]), *(figure(rows[key][at], 3) for key in keys)] for at in top]
    table = Grid(["row", "leverage", "standardised residual", "Cook's distance"], lines)
    overlap = _overlap(vif, any(len(term) > 1 for term in design.terms)) if vif else ""
    influential = records(**{key: values[top] for key, values in rows.items()})
    return Shown(Document([overlap, (said, table)]), {"vif": records(**vif), "influential": influential})
