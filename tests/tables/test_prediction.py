"""A model's later tables lose no row, and mean what its training table meant."""

import csv
import datetime as dt
import io
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fhat
from fhat.tables.options import Habits
from fhat.tables.reading import batches, read
from tests.tables.helpers import contents, of_text

pytestmark = pytest.mark.filterwarnings("ignore::fhat.PredictionWarning")
GRADES = ["Poor", "Average", "Total", "Mean", "Count", "Note: late", "# one", "a, b", "kg", "class", "Max Li"]


@pytest.fixture(scope="module")
def model():
    chance = np.random.default_rng(0)
    grade, (a, b) = chance.integers(0, len(GRADES), 300), chance.integers(0, 9, (2, 300))
    return fhat.fit(
        {"g": np.array(GRADES)[grade], "a": a, "b": b, "y": 100 * grade + 10 * a + b}, "y", "linear"
    )


def clean_rows(chance):
    """Small numbers, labels that look like summaries, gaps, and now and then a row that sums those above."""
    rows = []
    for _ in range(chance.choice([1, 2, 3, 5, 12, 200])):
        row = {
            "g": chance.choice([*GRADES, None]),
            **{name: chance.choice([*range(5), None]) for name in "ab"},
        }
        if chance.random() < 0.2:
            row |= {name: sum(above[name] or 0 for above in rows[-3:]) for name in "ab"}
        rows.append(row if any(value is not None for value in row.values()) else row | {"g": "Poor"})
    return rows


@pytest.mark.parametrize("seed", range(4))
def test_predict_answers_every_row_of_a_clean_table_in_order(model, seed):
    chance = random.Random(seed)
    for _ in range(50):
        rows, names = clean_rows(chance), chance.sample("gab", 3)
        writer = csv.DictWriter(file := io.StringIO(), names, delimiter=chance.choice(",,;\t"))
        writer.writeheader()
        writer.writerows(rows)
        expected, text = model.predict(rows), file.getvalue()
        assert len(expected) == len(rows)
        assert model.predict(io.StringIO(text)) == pytest.approx(expected), text
        parts = batches(io.StringIO(text), like=model.fitted.schema.kinds, block_bytes=300)
        assert [each for part in parts for each in model.predict(part)] == pytest.approx(expected), text


def test_a_last_line_of_one_word_and_last_rows_of_na_are_answered(model):
    assert len(model.predict(io.StringIO("g,a,b\nPoor,1,2\nPoor,2,2\nMean,3,1\nAverage\n"))) == 4
    assert of_text("a,b,c\n1,2,3\n" + "NA,NA,NA\n" * 3, like={"a": "number"}).rows == 4


def test_a_sparse_row_with_a_word_of_a_header_is_answered(model):
    assert len(model.predict(io.StringIO("g,a,b\nPoor,,\nclass,,\nMean,3,1\n"))) == 3


def test_a_test_table_loses_its_total():
    text = "g,x,y\n" + "".join(f"{'ab'[x % 2]},{x},{2 * x}\n" for x in range(1, 11))
    test = "g,x,y\na,11,23\nb,12,24\na,13,25\n"
    clean, totalled = (
        fhat.compare(io.StringIO(text), "y", models=["linear"], test=io.StringIO(test + end))
        for end in ("", "Total,36,72\n")
    )
    assert totalled.error == clean.error


def test_a_lone_column_keeps_its_decimal_commas():
    assert contents(of_text("x\n1,5\n\n1 234,5\n\n", like={"x": "number"})) == {"x": [1.5, None, 1234.5]}


SPAN = dt.timedelta(hours=36, minutes=30)
SPANS = [
    {"t": [SPAN]},
    pl.DataFrame({"t": [SPAN]}),
    {"t": ["36:30:00"]},
    {"t": ["1 days 12:30:00"]},
    {"t": [36.5]},
]


@pytest.mark.parametrize("write", [lambda hours: dt.timedelta(hours=hours), "{}:00".format])
def test_a_duration_is_hours_through_every_door(write):
    model = fhat.fit({"t": [write(hours) for hours in range(0, 90, 5)], "y": range(0, 90, 5)}, "y", "linear")
    assert [model.predict(rows)[0] for rows in SPANS] == pytest.approx([36.5] * len(SPANS))


def test_a_model_that_was_saved_with_days_keeps_them(tmp_path):
    model = fhat.fit({"t": [0.5, 1, 2, 3.5], "y": [12, 24, 48, 84]}, "y", "linear")
    with pytest.raises(fhat.InputError, match="fitted on bare numbers"):
        model.predict({"t": [SPAN]})
    earlier = type(model)(replace(model.fitted, habits=Habits()))  # as a file without the field is read
    assert earlier.predict({"t": [SPAN]}) == pytest.approx([36.5])
    with pytest.raises(fhat.InputError, match="fitted on bare numbers"):
        earlier.predict({"t": ["36:30:00"]})


ANSWERS = [[True, False], ["yes", "no"], ["Y", "N"], ["TRUE", "FALSE"], [1, 0]]


@pytest.mark.parametrize("trained", ANSWERS)
def test_yes_is_true(trained):
    model = fhat.fit({"f": trained * 6, "y": [10.0, 3.0] * 6}, "y", "linear", task="regression")
    for given in ANSWERS:
        assert model.predict({"f": given}) == pytest.approx([10, 3]), given


def test_f_for_female_is_not_false():
    model = fhat.fit({"f": ["F", "M"] * 6, "y": [10.0, 4.0] * 6}, "y", "linear", task="regression")
    assert model.predict({"f": ["no"]}) == pytest.approx([7])


def test_a_model_of_bare_numbers_takes_no_unit_but_money(model):
    for word in ("5 million", "$5 million", "5 kg"):
        with pytest.raises(fhat.InputError, match="fitted on bare numbers"):
            model.predict({"g": "Poor", "a": word, "b": 0})
    assert model.predict({"g": "Poor", "a": "$5", "b": 0}) == pytest.approx([50])
    with pytest.raises(fhat.InputError, match='"800000"'):
        read({"x": [f"{count} million" for count in range(1, 20)] + ["800000"]})


def test_the_first_level_of_a_categorical_is_the_reference():
    levels, y = ["low", "mid", "high"], [1.0, 5, 20] * 4
    for frame in (
        pd.DataFrame({"dose": pd.Categorical(levels * 4, levels), "y": y}),
        pl.DataFrame({"dose": pl.Series(levels * 4, dtype=pl.Enum(levels)), "y": y}),
    ):
        for model in (fhat.fit(frame, "y", "linear"), fhat.fit(frame, formula="y ~ dose")):
            assert list(model.coefficients()["estimate"]) == pytest.approx([1, 4, 19])  # as R's lm gives
            assert model.predict({"dose": ["high", "low"]}) == pytest.approx([20, 1])


def test_a_total_is_answered_whether_or_not_its_label_is_kept():
    model = fhat.fit({"x": [4, 1, 3, 9], "y": [8, 2, 6, 18]}, "y")
    text = "day,x\n2024-01-01,1\n2024-01-02,2\n2024-01-03,4\nTotal,7\n"
    assert model.predict(io.StringIO(text)) == pytest.approx([2, 4, 8, 14])
    assert read(io.StringIO(text), like={"day": "text", "x": "number"}).rows == 4
