"""A draw of rows is fair, and follows only from the seed and from what the rows hold."""

import numpy as np
import pytest

from fhat.design.draw import draw
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Held


def test_order_units_names_and_chunks_change_nothing(monkeypatch):
    random = np.random.default_rng(0)
    numbers, y = random.exponential(size=(2, 5000)).round(2), random.normal(size=5000)
    codes = random.integers(0, 3, (1, 5000), dtype=np.int32)
    layout, other = Layout(2, (3,), 0), Rows(numbers[::-1] * 1.8 + 32, 2 - codes, y)[random.permutation(5000)]
    first, reseeded = (draw(Held([Rows(numbers, codes, y)], layout), 300, seed).target for seed in (0, 1))
    monkeypatch.setattr(Layout, "chunk", 170)
    assert len(first) == 300 and set(draw(Held([other], layout), 300, 0).target) == set(first)
    assert len(set(first) & set(reseeded)) < 40 and abs(first.mean()) < 0.2


def test_a_table_of_few_distinct_rows_keeps_their_shares():
    random = np.random.default_rng(0)
    x = random.random(40_000) < 0.5
    y = (random.random(40_000) < np.where(x, 0.9, 0.2)).astype(np.int32)
    rows = draw(Held([Rows.of(x[None] * 1.0, y)], Layout(1, (), 2)), 1000, 0)
    assert len(rows) == pytest.approx(1000, abs=4)
    assert rows.target[rows.numbers[0] == 1].mean() == pytest.approx(y[x].mean(), abs=0.005)
