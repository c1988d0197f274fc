"""Tables too large to be dealt on the client. These run on Dask's threads, where a pass costs least."""

import re
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fhat
from fhat.design.problem import Request
from fhat.design.rows import Rows
from fhat.design.summary import summary_of
from fhat.distributed import clients, dataset, lockstep, quantiles, rules
from fhat.distributed.passes import Passes
from fhat.distributed.reading.sources import source_of
from fhat.distributed.splits import plan
from fhat.tables.options import DEFAULTS


@pytest.fixture(autouse=True)
def few_drawn(drawing):
    drawing(600)


def numbers(rows=3000):
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "y"])
    return frame.assign(y=frame.y + frame.a**2 + frame.b)


def folds_of(frame, count=10, **options):
    """Each row's cell, whether it is drawn for scoring, and the folds."""
    posed = dataset.OnCluster.of(
        source_of(frame, DEFAULTS, None), DEFAULTS, Request("y", **options), 0, Passes()
    )
    dealt = posed.folds(count, [])
    rule = dealt.store.splitter.rule
    parts = [posed.loader(replace(own, origin=own.origin.compute())) for own in posed.source.pieces]
    cells = np.concatenate([rule.cells[rule.labels(part)] for part in parts])
    keys = np.concatenate([rule.keys(part) for part in parts])
    return cells, rules.is_drawn(keys, posed.share), dealt


def line(train, test):
    inputs = [np.c_[np.ones(len(rows)), rows[["a", "b"]]] for rows in (train, test)]
    return inputs[1] @ np.linalg.lstsq(inputs[0], train.y)[0]


def steps(train, test):
    def coded(rows):
        bins = [np.searchsorted(train[name].quantile([0.25, 0.5, 0.75]), rows[name]) for name in "ab"]
        return np.hstack([np.eye(4)[own] for own in bins])

    return coded(test) @ np.linalg.lstsq(coded(train), train.y)[0]


def neighbours(train, test):
    model = make_pipeline(StandardScaler(), KNeighborsRegressor(7))
    return model.fit(train[["a", "b"]], train.y).predict(test[["a", "b"]])


@pytest.mark.parametrize("searching", [False, True])
def test_cross_validation_equals_refitting_by_hand(parted, monkeypatch, searching):
    monkeypatch.setattr(clients, "room", lambda: 50_000)  # some partitions are kept, and some are read again
    frame = numbers()
    cells, drawn, _ = folds_of(parted(frame))
    scored = drawn if searching else np.ones(len(frame), bool)
    models = {"linear": None, "step": [4]} | ({"knn": [7]} if searching else {})
    study = fhat.compare(parted(frame), "y", models=models)
    curves = study.curves.set_index("model")
    for name, predict in [("linear", line), ("step", steps), *[("knn", neighbours)] * searching]:
        tests = [(frame[cells != fold], frame[(cells == fold) & scored]) for fold in range(10)]
        errors = np.concatenate([predict(train, test) - test.y for train, test in tests])
        assert curves.cv[name] == pytest.approx(np.mean(errors**2), rel=1e-9)
        assert curves.train[name] == pytest.approx(
            np.mean((predict(frame, frame[scored]) - frame.y[scored]) ** 2)
        )
    assert any(f"scored on the same {scored.sum()} rows" in note for note in study.notes) == searching
    assert 240 < np.bincount(cells).min() <= np.bincount(cells).max() < 360


def test_partitions_and_order_change_no_result(parted):
    frame, models = numbers(), {"ridge": [1, 100], "knn": [3, 30]}
    first = fhat.compare(parted(frame, 2), "y", models=models)
    second = fhat.compare(
        parted(frame.sort_values("y", ignore_index=True)[["y", "b", "a"]], 7), "y", models=models
    )
    pd.testing.assert_frame_equal(first.curves, second.curves, rtol=1e-10)
    assert vars(first.error) == pytest.approx(vars(second.error))
    assert fhat.compare(parted(frame, 2), "y", models=models, seed=1).error != first.error


def test_copies_share_a_fold(parted):
    twice = pd.concat([numbers(1500)] * 2, ignore_index=True)
    cells, _, dealt = folds_of(parted(twice))
    assert_array_equal(cells[:1500], cells[1500:])
    assert "Copies share a fold" in dealt.notes()[0]


def test_a_common_record_and_a_table_of_categories_fill_every_fold(parted):
    zeros = numbers()
    zeros[:900] = 0.0
    assert np.bincount(folds_of(parted(zeros))[0][:900]).min() > 55
    few = (numbers() > 0.5).astype(int)
    cells, _, dealt = folds_of(parted(few, 2))
    assert np.bincount(cells).min() > 240
    assert_array_equal(cells, folds_of(parted(few, 5))[0])
    assert "cannot tell those from copies" in dealt.notes()[0]


@pytest.mark.parametrize(("groups", "most_blocks"), [(5, 1024), (12, 1024), (500, 100)])
def test_groups_stay_whole(parted, monkeypatch, groups, most_blocks):
    monkeypatch.setattr(plan, "MOST_BLOCKS", most_blocks)
    frame = numbers().assign(who=[f"p{row % groups}" for row in range(3000)])
    cells = pd.Series(folds_of(parted(frame), group="who")[0])
    assert (cells.groupby(frame.who).nunique() == 1).all()
    assert cells.nunique() == min(groups, 10)


@pytest.mark.parametrize("label", [int, "P{}".format])
@pytest.mark.parametrize(("patients", "drawn"), [(300, 600), (5500, 30)])
def test_a_shared_identifier_is_the_group_unasked(parted, drawing, patients, drawn, label):
    """The target is noise that a patient's visits share. The larger table's draw holds no patient twice."""
    drawing(drawn)
    random, who = np.random.default_rng(0), np.tile(np.arange(patients), 3)
    frame = pd.DataFrame(random.normal(size=(patients, 4))[who], columns=["a", "b", "c", "y"])
    frame = (frame + random.normal(0, 1e-3, frame.shape)).assign(patient_id=list(map(label, who)))
    study, asked = (
        fhat.compare(parted(frame), "y", models={"knn": [1]}, **options)
        for options in ({}, {"group": "patient_id"})
    )
    assert study.excluded == {"patient_id": "it is an identifier that several rows share"}
    pd.testing.assert_frame_equal(study.curves, asked.curves)
    assert study.curves.cv.iloc[1] > 0.5


@pytest.mark.parametrize("name", ["patient_id", "site"])
def test_a_dropped_column_still_shows_the_groups(parted, drawing, name):
    drawing(600)
    random, who = np.random.default_rng(0), np.tile(np.arange(60), 20)
    frame = pd.DataFrame(random.normal(size=(60, 4))[who], columns=["a", "b", "c", "y"])
    frame = (frame + random.normal(0, 0.01, frame.shape)).assign(**{name: who})
    study, asked = (
        fhat.compare(parted(frame), "y", models={"knn": [1]}, **options)
        for options in ({"drop": [name]}, {"group": name})
    )
    assert study.meant_for == f'a new "{name}"'
    pd.testing.assert_frame_equal(study.curves, asked.curves)


def test_an_identifier_may_repeat_only_among_its_last_values(parted):
    frame = numbers(8000).assign(patient_id=[f"P{min(row, 6000 + row % 200):04}" for row in range(8000)])
    assert fhat.compare(parted(frame), "y", models=["linear"]).meant_for == 'a new "patient_id"'


def test_time_trains_only_on_the_past(parted):
    frame = numbers().assign(day=np.random.default_rng(0).integers(400, size=3000))
    cells, _, dealt = folds_of(parted(frame), time="day")
    errors = []
    for train, test in dealt.splits:
        past, later = frame[np.isin(cells, train)], frame[cells == test]
        assert len(past) == (frame.day < later.day.min()).sum() and past.day.max() < later.day.min()
        errors += list(line(past, later) - later.y)
    study = fhat.compare(parted(frame), "y", time="day", models=["linear"])
    assert study.curves.cv.iloc[1] == pytest.approx(np.mean(np.square(errors)))
    assert len(dealt.splits) == 10
    (ahead,) = re.findall(r"about the next (\d+) rows", " ".join(study.notes))
    assert int(ahead) == pytest.approx(3000 / 15, rel=0.2)


@pytest.mark.parametrize("copies", [1, 2])
def test_the_guards_leave_out_what_they_leave_out_in_memory(parted, copies):
    random, rows = np.random.default_rng(0), 12_000
    frame = numbers(rows).sort_values("y", ignore_index=True)
    frame = frame.assign(
        position=np.arange(rows),
        day=pd.date_range("2001-01-01", periods=rows),
        code=[f"x{row}" for row in range(rows)],
        user_id=random.integers(300, size=rows),
        town=[f"t{code}" for code in random.integers(700, size=rows)],
        cents=random.integers(100_000, size=rows),
        mostly_zero=np.where(random.random(rows) < 0.5, 0, np.arange(rows)),
        same="a",
        empty=np.nan,
        per_partition=np.arange(rows) // 3000,
    )
    frame = pd.concat([frame] * copies, ignore_index=True)
    model, expected = (fhat.fit(table, "y") for table in (parted(frame), frame))
    assert model.excluded == expected.excluded
    assert model.features == expected.features == ["a", "b", "cents", "mostly_zero", "per_partition"]


def test_a_giveaway_is_named_and_left_out_of_a_second_comparison(parted):
    frame = numbers().assign(doubled=lambda rows: 2 * rows.y)
    study = fhat.compare(parted(frame), "y", models=["linear"])
    assert study.giveaways == ("doubled",)
    assert study.without.features == ("a", "b")
    assert study.without.error.estimate > 1


def test_all_models_and_folds_share_their_passes(parted):
    def passes(**options):
        told = []
        fhat.compare(parted(numbers()), "y", progress=lambda *step: told.append(step), **options)
        return sum(doing.startswith("Pass ") for doing, _, _ in told)

    alone = passes(models={"polynomial": [2]})
    assert passes(models={"polynomial": [2], "ridge": [1, 2], "linear": None}) == alone
    assert passes(models=["linear"], folds=2) == passes(models=["linear"], folds=20)


@pytest.mark.parametrize(
    ("name", "rows", "most"),
    [("linear", 3000, 1), ("naive-bayes", 3000, 2), ("logistic", 3000, 11), ("logistic", 90_000, 8)],
)
def test_a_fit_and_its_standard_errors_take_few_passes(parted, name, rows, most):
    frame, told = numbers(rows), []
    frame = frame if name == "linear" else frame.assign(y=frame.y > 1)
    model = fhat.fit(parted(frame), "y", name, progress=lambda doing, *_: told.append(doing))
    assert sum(doing.startswith("Pass ") for doing in told) <= most
    if name != "naive-bayes":
        pd.testing.assert_frame_equal(model.coefficients(), fhat.fit(frame, "y").coefficients(), rtol=1e-7)


def test_the_number_of_workers_changes_no_digit(tmp_path, monkeypatch):
    monkeypatch.setattr("fhat.distributed.reading.splitting.CELLS", 100)
    numbers(720).to_parquet(path := tmp_path / "rows.parquet", row_group_size=20)
    found = {}
    for slots in (1, 50):
        monkeypatch.setattr(clients, "slots", lambda slots=slots: slots)
        source = source_of(path, DEFAULTS, None)
        posed = dataset.OnCluster.of(source, DEFAULTS, Request("y"), 0, Passes())
        found[len(source.bundles)] = summary_of(posed.whole()).spread.squares
    assert found.keys() == {9, 36}
    assert_array_equal(found[9], found[36])


@pytest.mark.parametrize("classify", [False, True])
def test_a_default_comparison_scores_only_the_folds_that_it_needs(parted, monkeypatch, classify):
    monkeypatch.setattr("fhat.validation.effort.ENOUGH_SCORED", 250)
    monkeypatch.setattr("fhat.validation.effort.ENOUGH_OF_A_CLASS", 10)
    monkeypatch.setattr("fhat.distributed.posing.loading.MOST_HELD", 3000)
    frame, later = (own.assign(y=own.y > 1) if classify else own for own in (numbers(), numbers(9000)[3000:]))
    study = fhat.compare(parted(frame, 2), "y")
    assert study.method == "1 fold of 10-fold cross-validation"
    assert any('"boosting" needs its rows in one place' in note for note in study.notes)
    truth = later.a**2 + later.b  # the noise has variance 1
    ideal, found = (
        np.mean((own != later.y) if classify else (own - later.y) ** 2)
        for own in (truth > 1 if classify else truth, study.model.predict(later))
    )
    assert found == pytest.approx(ideal, rel=0.1) and study.error.low < found < study.error.high


def test_a_formula_learns_its_knots_from_each_folds_rows(parted):
    frame, formula = numbers(), "y ~ ns(a, 4) + cut(b, 3) + poly(b, 2)"
    cells = folds_of(parted(frame), count=3)[0]
    study = fhat.compare(parted(frame), "y", formula=formula, models=[], folds=3)
    tests = [(frame[cells != fold], frame[cells == fold]) for fold in range(3)]
    errors = np.concatenate(
        [fhat.fit(train, formula=formula).predict(test) - test.y for train, test in tests]
    )
    assert study.curves.cv.iloc[-1] == pytest.approx(np.mean(errors**2), rel=1e-9)
    expected = fhat.fit(frame, formula=formula).coefficients()
    with pytest.warns(UserWarning, match="chosen on the same rows"):
        pd.testing.assert_frame_equal(study.model.coefficients(), expected, rtol=1e-7)


VALUES = st.one_of(st.floats(-1e59, 1e59), st.floats(0, 1), st.sampled_from([0.0, 1.0, 5e-324, np.nan]))


@settings(max_examples=60)
@given(st.lists(VALUES, min_size=1, max_size=60), st.integers(1, 4), st.floats(-2, 2))
def test_ranks_equal_a_sort(values, parts, fill):
    column = np.array([0.5, *values])
    pieces = [Rows.of(np.sort(piece)[None]) for piece in np.array_split(column, parts) if len(piece)]
    found = quantiles.ranked(
        lambda function: sum(map(function, pieces[1:]), function(pieces[0])),
        np.arange(len(column)),
        *(
            np.array([value])
            for value in (np.nanmin(column), np.nanmax(column), fill, np.isnan(column).sum())
        ),
    )
    assert_allclose(found[0], np.sort(np.nan_to_num(column, nan=fill)), rtol=0)


def test_a_failure_in_one_fit_ends_the_others():
    ended = []

    def fit(item):
        try:
            for _ in range(item):
                lockstep.ask(list, [item])
            raise fhat.InputError(f"fit {item}")
        finally:
            ended.append(item)

    with pytest.raises(fhat.InputError, match="fit 2"):
        lockstep.together(list, fit, [5, 2, 9])
    for thread in threading.enumerate():
        if thread.name == "fhat-fit":
            thread.join(5)
    assert sorted(ended) == [2, 5, 9]
