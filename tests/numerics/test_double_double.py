from fractions import Fraction

import numpy as np
import pytest

from fhat.numerics.double_double import Doubled


@pytest.mark.parametrize("count", [0, 1, 2, 7, 3000])
def test_sums_that_cancel_agree_with_exact_fractions(count):
    random = np.random.default_rng(count)
    values = random.normal(size=(count, 3)) * 10.0 ** random.integers(-12, 12, (count, 3)) * [1, 1e-200, 0]
    values = np.vstack([values, -values.sum(axis=0)])
    total = Doubled.of(values).sum()
    for column, high, low in zip(values.T, total.high, total.low, strict=True):
        miss = Fraction(high) + Fraction(low) - sum(map(Fraction, column))
        assert abs(miss) <= 1e-30 * np.abs(column).max()
