import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import fhat
from fhat.numerics.hashing import mix
from fhat.validation import effort
from fhat.validation.intervals import student


def line(rows, noise=1.0, columns=2, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    return table.assign(y=table.x0 + noise * random.normal(size=rows))


def test_the_scrambler_is_splitmix64():
    """The generator's first output from state 0, as its authors' code gives it."""
    assert mix(np.zeros(1, np.uint64))[0] == 0xE220A8397B1DCDAF


def test_students_t_matches_scipy():
    freedoms = [1, 2, 3, 4, 9, 30, 1000]
    assert list(map(student, freedoms)) == pytest.approx(stats.t.ppf(0.975, freedoms), rel=1.5e-3)


@settings(max_examples=25)
@given(st.lists(st.integers(1, 40), min_size=2, max_size=5), st.integers(2, 7), st.integers(0, 99))
def test_folds_share_out_every_class_evenly(sizes, folds, seed):
    labels = np.repeat(range(len(sizes) + 1), [7, *sizes])
    table = {"x": np.random.default_rng(0).normal(size=len(labels)), "y": labels}
    plan = fhat.compare(table, "y", task="classification", models=["baseline"], folds=folds, seed=seed).plan
    counts = np.array(
        [np.bincount(labels[plan.order[slice(*test)]], minlength=len(sizes) + 1) for _, test in plan.splits]
    )
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


def test_a_seed_sets_the_folds():
    first, again, other = (fhat.compare(line(50), "y", models=["linear"], seed=seed) for seed in (1, 1, 2))
    assert first.to_dict() == again.to_dict()
    assert first.error != other.error


def test_the_estimate_allows_for_choosing_among_noise():
    lowest, allowed = [], []
    for seed in range(25):
        table = line(60, columns=5, seed=seed).assign(y=list("ab") * 30)
        study = fhat.compare(table, "y", rank_by="error", models=["knn", "qda"], folds=5)
        lowest.append(study.best.cv.estimate)
        allowed.append(study.error.estimate)
    assert np.mean(lowest) < 0.45
    assert np.mean(allowed) == pytest.approx(0.5, abs=0.03)


def test_rows_count_half_where_the_columns_outnumber_them():
    narrow, wide = (fhat.compare(line(60, columns=own), "y", models=["ridge"]).guessing.cv for own in (1, 60))
    spread = np.log(narrow.estimate / narrow.low), np.log(wide.estimate / wide.low)
    assert spread[1] / spread[0] == pytest.approx(2**0.5, rel=0.1)


def test_with_no_errors_seen_the_interval_has_width():
    table = {"x": np.r_[np.linspace(0, 1, 20), np.linspace(9, 10, 20)], "y": ["a"] * 20 + ["b"] * 20}
    error = fhat.compare(table, "y").error
    assert (error.estimate, error.low) == (0, 0)
    assert error.high >= 1 - 0.05 ** (1 / 40)


def test_the_simpler_model_wins_a_tie():
    assert fhat.compare(line(80, noise=0), "y", features=["x0", "x1"]).best.model == "linear"


def test_an_even_degree_that_adds_nothing_does_not_end_the_search():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(-1, 1, (2000, 12))).add_prefix("x")
    table["y"] = np.sin(5 * table.x0) + random.normal(0, 0.1, len(table))
    study = fhat.compare(table, "y", models=["polynomial"])
    cv = {point["value"]: point["cv"] for point in study.points()}
    assert cv[3] < cv[4]
    assert study.best.value >= 5


def test_a_best_value_at_an_edge_widens_the_range():
    x = np.random.default_rng(0).uniform(-1, 1, 1500)
    wiggly = fhat.compare({"x": x, "y": np.sin(40 * x)}, "y", models=["step", "polynomial"])
    assert wiggly.best.value == 128
    assert any("bins = 128" in note and "as far as" in note for note in wiggly.notes)
    faint = fhat.compare(line(1500, noise=6), "y", models=["knn"])
    tried = [point["value"] for point in faint.points()[1:]]
    assert tried == sorted(tried, reverse=True)
    assert 50 < faint.best.value < tried[0]


@pytest.mark.parametrize(
    ("wiggle", "options", "winner", "stopped"),
    [(0, {}, "linear", True), (0.5, {}, "step", False), (0, {"time": "when"}, "linear", False)],
)
def test_steps_stop_widening_only_where_they_cannot_win(wiggle, options, winner, stopped):
    """The first few bins are too wide to see the wiggle, so in every case they start behind the line."""
    random = np.random.default_rng(0)
    inputs = random.uniform(-1, 1, (32_000, 6))
    table = pd.DataFrame(inputs).add_prefix("x").assign(when=range(len(inputs)))
    table["y"] = (
        3 * inputs.sum(axis=1) + wiggle * np.sin(60 * inputs[:, 0]) + random.normal(0, 0.1, len(inputs))
    )
    options = {"features": list(table.columns[:6]), "folds": 3, **options}
    default, every = (
        fhat.compare(table, "y", models={"linear": None, "step": bins}, **options)
        for bins in ("cv", [2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128])
    )
    assert (default.best.model, default.best.value) == (winner, every.best.value)
    assert vars(default.error) == pytest.approx(vars(every.error))
    assert default.paths[-1].values[-1] == (8 if stopped else 128)
    assert any("Stopped step functions at bins = 8." in note for note in default.notes) == stopped


@pytest.mark.parametrize("seed", range(4))
def test_a_polynomial_does_not_swing_beyond_the_range(seed):
    random = np.random.default_rng(seed)
    x, fresh = random.normal(size=200), random.normal(size=20_000)
    noise = random.normal(size=200)
    study = fhat.compare({"x": x, "y": 2 * np.sin(2 * x) + noise}, "y", models=["polynomial"])
    assert np.mean((study.model.predict({"x": fresh}) - 2 * np.sin(2 * fresh)) ** 2) < 0.35
    assert fhat.compare({"x": x, "y": x**3 + noise}, "y", effort="quick").best.model == "polynomial"


def test_a_polynomial_that_fits_exactly_is_not_stopped(dataset):
    assert fhat.compare(dataset("ISLR", "Wage"), "wage", features=["age", "logwage"]).error.estimate < 1e-6


def test_a_holdout_is_scored_once_by_a_model_that_never_saw_it():
    table = line(200)
    study = fhat.compare(table, "y", models=["linear"], holdout=0.25)
    train = table.iloc[study.problem.positions]
    test = table.drop(train.index)
    slopes = np.linalg.lstsq(np.c_[np.ones(150), train[["x0", "x1"]]], train.y)[0]
    assert study.error.estimate == pytest.approx(
        ((np.c_[np.ones(50), test[["x0", "x1"]]] @ slopes - test.y) ** 2).mean()
    )
    assert (study.test_rows, study.model.rows) == (50, 200)


def test_a_test_table_gets_a_wilson_interval():
    train = {"x": np.r_[np.linspace(0, 1, 20), np.linspace(9, 10, 20)], "y": ["a"] * 20 + ["b"] * 20}
    test = {"x": np.linspace(0.01, 0.9, 21), "y": ["a"] * 17 + ["b", "b", "unheard of", None]}
    error = fhat.compare(train, "y", test=test).error
    assert [error.estimate, error.low, error.high] == pytest.approx([0.15, 0.052, 0.360], abs=5e-4)


def test_a_costly_search_scores_every_model_on_the_same_sample(monkeypatch):
    monkeypatch.setattr(effort, "SEARCH_BUDGET", 1)
    monkeypatch.setattr(effort, "FEWEST_SEARCHED", 500)
    study = fhat.compare(line(2000, columns=6), "y", models=["knn", "linear"])
    assert [curve.rows for curve in study.paths] == [500] * 3
    assert study.model.rows == 2000
    assert study.error.low < 1 < study.error.high
    assert any("same 500 rows" in note for note in study.notes)
