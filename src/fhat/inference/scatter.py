"""Whether least squares' prediction intervals, which take the scatter to be even, hold on its training rows."""

import numpy as np

from fhat.design.rows import Rows
from fhat.inference.tables import intervals
from fhat.models.protocol.fitted import Fitted
from fhat.models.protocol.record import Coefficients

LEVEL, TOO_FEW = 0.9, 0.85
CLEAR = 2.8
"""How many standard errors a fifth's coverage must fall short by. Chance does that in about one table in 100."""
_PLACES = ("lowest", "second lowest", "middle", "second highest", "highest")


def uneven_scatter(fitted: Fitted, found: Coefficients, rows: Rows) -> str:
    """A caution if the intervals clearly hold too few rows in some fifth of the predictions. Otherwise empty."""
    ends = intervals(fitted, found, rows, LEVEL)
    outside = (rows.target < ends["prediction_low"]) | (rows.target > ends["prediction_high"])
    fifth = np.searchsorted(np.quantile(ends["prediction"], [0.2, 0.4, 0.6, 0.8]), ends["prediction"])
    sizes = np.maximum(np.bincount(fifth, minlength=5), 1)
    held = 1 - np.bincount(fifth, outside, 5) / sizes
    held[LEVEL - held < CLEAR * np.sqrt(LEVEL * (1 - LEVEL) / sizes)] = 1.0
    if held[worst := int(np.argmin(held))] > TOO_FEW:
        return ""
    return (
        f"These intervals take the scatter to be even, and it is not: at {LEVEL:.0%} they hold only {held[worst]:.0%} "
        f"of the training rows in the {_PLACES[worst]} fifth of the predictions. A model from compare has intervals "
        "that allow for that."
    )
