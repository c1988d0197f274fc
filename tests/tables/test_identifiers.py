"""A column with a word for nearly every row is sorted only on demand, and must not differ for it."""

import io

import numpy as np
import polars as pl
import pytest

import fhat
from fhat.tables.options import ReadOptions
from fhat.tables.reading import read

ROWS = 45_000


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    words = [f"k{number:x}z" for number in random.integers(0, 10**6, ROWS)]
    words[7], words[ROWS - 9], words[11] = None, "", "lost"
    return pl.DataFrame({"code": words, "x": random.normal(size=ROWS), "y": random.normal(size=ROWS)})


@pytest.mark.parametrize("as_file", [False, True])
def test_every_row_keeps_its_word(frame, as_file):
    column = read(io.StringIO(frame.write_csv()) if as_file else frame).column("code")
    words = [word or None for word in frame["code"]]
    assert column.gaps().nonzero()[0].tolist() == [7, ROWS - 9]
    levels, gaps = column.occurring()
    assert (set(levels), gaps) == (set(words) - {None}, 2)
    assert column.occurring(np.arange(5, 9)) == (sorted([words[5], words[6], words[8]]), 1)
    assert list(column.levels) == sorted(levels)
    assert [column.levels[code] if code >= 0 else None for code in column.values] == words


def test_missing_words_apply(frame):
    assert read(frame, ReadOptions(missing_words=("lost",))).column("code").gaps().sum() == 3


def test_numbers_written_as_text_are_still_numbers():
    column = read(pl.DataFrame({"price": [f"${row}.50" for row in range(ROWS)]})).column("price")
    assert column.values[-1] == ROWS - 0.5


def test_leaving_it_out_does_not_sort_it(frame, monkeypatch):
    monkeypatch.setattr("fhat.tables.columns.levels.encoded", lambda series: pytest.fail("sorted"))
    study = fhat.compare(io.StringIO(frame.rename({"code": "tag"}).write_csv()), "y", models=["linear"])
    assert "own value" in study.excluded["tag"]
