"""A flexible model on a long table works in the user's own memory, and then keeps only a draw of the rows."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fhat
from fhat.api import fitting
from fhat.design import problem


@pytest.fixture(autouse=True)
def short_is_long(monkeypatch):
    monkeypatch.setattr(problem, "LONG", 2000)
    monkeypatch.setattr(fitting, "LONG", 2000)
    monkeypatch.setattr(fitting, "KEPT_ROWS", 1500)


def cells(seed, order="C"):
    x = np.random.default_rng(seed).normal(size=(4000, 5))
    x[:, 4] = x[:, 1] + np.abs(x[:, 2]) + x[:, 4] / 2
    return np.array(x, order=order)


def framed(x):
    return pd.DataFrame(x, columns=[*"abcdy"], copy=False)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("constant", [False, True])
@pytest.mark.parametrize(("name", "dial"), [("boosting", {"trees": 60}), ("kernel", {"penalty": 1})])
def test_later_edits_to_the_table_change_nothing(name, dial, constant, order):
    x, new = cells(0, order), framed(cells(1)[:50])
    x[:, 0] *= not constant
    before, model = x.copy(), fhat.fit(framed(x), "y", name, **dial)
    assert_array_equal(x, before)
    x[:] = np.nan
    copied = fhat.fit(pl.DataFrame(before[::-1], [*"abcdy"], orient="row"), "y", name, **dial)
    assert (model.rows, len(model.training.rows)) == (4000, 1500)
    assert_allclose(model.intervals(new), copied.intervals(new), atol=1e-6)
    assert_allclose(model.contributions(new), copied.contributions(new), atol=1e-6)


def test_the_rows_are_not_copied():
    table = framed(x := cells(0))
    asked = problem.Request("y", borrows=True)
    assert np.shares_memory(problem.pose(fhat.tables.reading.read(table), asked).rows.numbers, x)


def test_intervals_from_the_draw_hold_their_share(tmp_path):
    fhat.fit(framed(cells(0)), "y", "boosting").save(tmp_path / "long.fhat")
    new = framed(cells(1))
    ends = fhat.load(tmp_path / "long.fhat").intervals(new, level=0.9)
    assert 0.88 < new.y.between(ends.prediction_low, ends.prediction_high).mean() < 0.94


def test_copies_of_a_row_keep_their_share_of_the_draw():
    table = pd.DataFrame({"a": [0.0] * 3000 + [1.0] * 1000, "b": [0.0, 1.0] * 2000, "y": [1, 2, 3, 5] * 1000})
    kept = fhat.fit(table, "y", "boosting", trees=5, task="regression").training.rows
    assert kept.numbers[0].mean() == pytest.approx(0.25, abs=0.01)
