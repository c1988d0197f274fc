"""Which columns, rows and task a table poses. Memory and Dask must agree on each."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import fhat


@pytest.fixture(params=["memory", "dask"])
def placed(request):
    return lambda frame: frame if request.param == "memory" else dd.from_pandas(frame, 3, sort=False)


@pytest.fixture
def random():
    return np.random.default_rng(4)


def clusters(random, centres, name="y"):
    codes = np.repeat(np.arange(len(centres)), 50)
    inputs = np.array(centres)[codes] + random.normal(size=(len(codes), 2))
    return pd.DataFrame(inputs, columns=["a", "b"]).assign(**{name: codes + 1})


IN_LINE, OUT_OF_LINE = [(0, 0), (2, 1), (4, 2)], [(0, 0), (6, 1), (2, 0), (4, 5)]


@pytest.mark.parametrize(
    ("name", "centres", "classes", "said"),
    [
        ("Type of glass", IN_LINE, [1, 2, 3], "as classes, as its name suggests"),
        ("y", OUT_OF_LINE, [1, 2, 3, 4], "as classes, as their order means nothing"),
        ("stars", IN_LINE, None, "as amounts"),
        ("class size", IN_LINE, None, "as amounts"),
        ("y", [(0, 0)] * 5, None, "as amounts"),
    ],
)
def test_a_few_whole_numbers_are_classes_or_amounts(placed, random, name, centres, classes, said):
    model = fhat.fit(placed(clusters(random, centres, name)), name)
    assert classes == (None if model.classes is None else model.classes.tolist())
    assert any(said in note for note in model.notes)


@pytest.mark.parametrize("asked", [{"task": "regression"}, {"models": ["ridge"]}, {"rank_by": "mse"}])
def test_class_codes_are_numbers_when_the_user_says_so(random, asked):
    frame = clusters(random, OUT_OF_LINE, "Class")
    assert fhat.compare(frame, "Class", **{"models": ["linear"]} | asked).task == "regression"
    assert fhat.compare(frame, "Class", models=["linear"]).classes == ("1", "2", "3", "4")


def test_counts_and_ratings_stay_numbers_however_the_inputs_bend_them(random):
    for _ in range(40):
        x = random.normal(size=(random.integers(40, 600), 3))
        signal = random.choice([x[:, 0], x[:, 0] ** 2, np.sin(3 * x[:, 0]), x[:, 0] * x[:, 1], x.sum(axis=1)])
        noisy = signal + random.normal(size=len(x)) * random.uniform(0, 1)
        y = random.choice([pd.qcut(noisy, 5, labels=False), random.poisson(np.exp(noisy.clip(-2, 1)))])
        assert fhat.fit(pd.DataFrame(x, columns=[*"abc"]).assign(y=y), "y").task == "regression"


@pytest.mark.parametrize("noise", [0.2, 8])
def test_distinct_whole_numbers_that_measure_something_are_kept(placed, random, noise):
    dose, sqft = np.arange(1, 121), random.choice(np.arange(900, 1200), 120, replace=False)
    frame = pd.DataFrame(
        {"dose": dose, "sqft": sqft, "row": dose, "y": 3 * dose + random.normal(0, noise, 120)}
    )
    model = fhat.fit(placed(frame), "y")
    assert (model.features, list(model.excluded)) == (["dose", "sqft"], ["row"])


@pytest.mark.parametrize("target", ["kind", "price"])
def test_a_row_number_in_a_sorted_table_goes_whatever_its_name(placed, random, target):
    values = (
        np.repeat(["pear", "apple", "fig"], 40) if target == "kind" else np.sort(random.lognormal(size=120))
    )
    frame = pd.DataFrame({"entry": np.arange(120), "z": random.normal(size=120), target: values})
    for table in (frame, frame.sample(frac=1, random_state=0, ignore_index=True)):
        assert list(fhat.fit(placed(table), target, "baseline").excluded) == ["entry"]


def test_fit_refuses_to_lose_most_rows_unasked(placed, random):
    frame = pd.DataFrame(random.normal(size=(100, 3)), columns=["a", "pool", "y"])
    most, half = (frame.assign(pool=frame.pool.where(frame.index >= gaps)) for gaps in (51, 50))
    with pytest.raises(fhat.InputError, match=r'Only 49 of the 100 rows.*51 in "pool".*missing="fill"'):
        fhat.fit(placed(most), "y")
    assert [fhat.fit(placed(most), "y", missing=how).rows for how in ("drop", "fill")] == [49, 100]
    assert fhat.fit(placed(half), "y").rows == 50


def test_test_labels_match_without_their_full_stop_or_are_refused(random):
    hours = random.normal(40, 10, 200)
    frame = pd.DataFrame(
        {"hours": hours, "pay": np.where(hours + random.normal(0, 3, 200) > 44, ">9K", "<=9K")}
    )
    train, test = frame[:150], frame[150:]
    plain, stopped = (
        fhat.compare(train, "pay", models=["lda"], test=test.assign(pay=test.pay + end)) for end in ("", ".")
    )
    assert stopped.error == plain.error and plain.error.estimate < 0.3
    with pytest.raises(fhat.InputError, match='It has "high" and "low", and training has "<=9K" and ">9K"'):
        fhat.compare(train, "pay", test=test.assign(pay=np.where(test.pay == ">9K", "high", "low")))
