import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fhat


@pytest.mark.parametrize("kind", [list, tuple, iter, np.array, pd.Series, pl.Series, pa.array])
def test_scores_worked_by_hand(kind):
    numbers = fhat.score(kind([3, 5, 2, 8]), kind([2.5, 5.0, 3.0, 7.0]))
    assert (numbers.estimate, numbers.rmse) == (0.5625, 0.75)
    assert fhat.score([1, 2, 3], [2, 5, 13]).median_miss == 3
    assert "2.25 / 4 = 0.5625" in str(numbers)
    classes = fhat.score(kind(list("ABBAC")), kind(list("ABAAC")))
    assert (classes.estimate, classes.accuracy) == (0.2, 0.8)
    assert "1 / 5 = 20.0%" in str(classes)


def test_whole_number_categories_are_predicted_as_numbers(tmp_path):
    x = np.arange(60.0) % 30
    table = pd.DataFrame({"x": x, "y": pd.Categorical(np.where(x < 15, 10, 2), categories=[10, 2])})
    study = fhat.compare(table, "y", models=["lda"], test=table.assign(x=x + 0.1))
    study.model.save(tmp_path / "m.fhat")
    for model in (fhat.fit(table, "y", "lda", missing_words=["-"]), fhat.load(tmp_path / "m.fhat")):
        assert model.classes.tolist() == [10, 2]
        assert (model.predict(table) == table.y).all()


def test_numbers_are_classes_only_when_there_are_two():
    assert fhat.score([0, 1, 1], [0, 1, 0]).metric == "error_rate"
    assert fhat.score([0, 1, 1], [0.1, 0.9, 0.4]).metric == "mse"
    assert fhat.score([1, 2, 3], [1, 2, 1]).estimate == pytest.approx(4 / 3)
    assert fhat.score([1, 2, 3], [1, 2, 1], task="classification").estimate == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("truth", "predicted", "message"),
    [
        ([1, 2], [1], "2 true values and 1 predictions"),
        ([], [], "0 true values"),
        ([1, 2, 3], [1, None, 3], "no prediction in row 2"),
        ([1, 2, 3], [1, np.inf, 3], "infinite"),
        (["yes", "no"], [0.2, 0.7], "same labels"),
        (np.eye(2), np.eye(2), "one list"),
    ],
)
def test_refusals(truth, predicted, message):
    with pytest.raises(fhat.InputError, match=message):
        fhat.score(truth, predicted)


def test_a_score_says_when_a_few_misses_make_up_the_error():
    misses = np.random.default_rng(0).normal(size=500)
    assert "huge misses" not in str(fhat.score(misses, np.zeros(500)))
    misses[7] = 100
    assert "huge misses" in " ".join(str(fhat.score(misses, np.zeros(500))).split())
