"""Each row's gradient and curvature of the loss, packed into one int64 so that one addition sums both.

The gradient, signed so that it points downhill, fills the high half, and the curvature the low half. Each is
scaled so that no sum over the rows can overflow its half.
"""

from typing import Any

import numpy as np

from fhat.numerics.compiled import inner
from fhat.numerics.vectors import at, intrinsic

SQUARED, POISSON, LOGISTIC, SOFTMAX = range(4)

GRADIENT_UNIT, CURVATURE_UNIT, NOISE, MASS = range(4)
"""What is kept for each output: the two scales, the gain that a useless split has on average in one leaf, and
the sum of the absolute gradients up to this output."""

single = np.float32


@intrinsic
def _plus(typing: Any, total: Any, value: Any) -> Any:
    """A sum whose terms the compiler may regroup, so that it runs in the vector registers."""
    return total(total, total), lambda context, builder, _, values: builder.fadd(*values, flags=["reassoc"])


@inner
def _exp(score: Any) -> Any:
    """exp(score / 64) by its series, to the power 64. Unlike the library's, it runs on many rows at once."""
    x = score if score < single(30) else single(30)
    x = (x if x > single(-30) else single(-30)) * single(1 / 64)
    power = single(1) + x * (single(1) + x * (single(1 / 2) + x * (single(1 / 6) + x * single(1 / 24))))
    for _ in range(6):
        power *= power
    return power


@inner
def pack(loss: int, target: Any, scores: Any, packed: Any, units: Any, spare: Any) -> None:
    """`scores` and `packed` are (outputs, rows), `units` is (outputs, 4), and `spare` is (3, rows) float32."""
    outputs, rows = scores.shape
    gradient, curvature, total, mass = at(spare, 0), at(spare, rows), at(spare, 2 * rows), 0.0
    if loss == SOFTMAX:
        for row in range(rows):
            total[row] = 0
        for output in range(outputs):
            score = at(scores, output * rows)
            for row in range(rows):
                total[row] += _exp(score[row])
    for output in range(outputs):
        score, line = at(scores, output * rows), at(packed, output * rows)
        if loss == SQUARED:
            for row in range(rows):
                gradient[row], curvature[row] = target[row] - score[row], 1
        elif loss == POISSON:
            for row in range(rows):
                mean = _exp(score[row])
                gradient[row], curvature[row] = target[row] - mean, mean
        else:
            for row in range(rows):
                odds = _exp(score[row])
                chance = odds / (total[row] if loss == SOFTMAX else odds + single(1))
                gradient[row] = (single(1) if target[row] == single(output) else single(0)) - chance
                curvature[row] = chance * (single(1) - chance)
        absolute = squares = weight = single(0)
        for row in range(rows):
            absolute = _plus(absolute, abs(gradient[row]))
            squares = _plus(squares, gradient[row] * gradient[row])
            weight = _plus(weight, curvature[row])
        high, low = single(2**30 / (absolute + 1e-9)), single(2**30 / (weight + 1e-9))
        for row in range(rows):
            line[row] = (np.int64(np.int32(gradient[row] * high)) << 32) + np.int32(curvature[row] * low)
        mass += float(absolute)
        units[output, GRADIENT_UNIT], units[output, CURVATURE_UNIT] = high, low
        units[output, NOISE], units[output, MASS] = squares / (weight + 1e-9) * high * high / low, mass
