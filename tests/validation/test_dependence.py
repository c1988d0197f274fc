"""Groups, near copies and drift that nobody has pointed out, and misses with a heavy tail."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fhat
from benchmarks.coverage import HARD, SETTINGS, unrelated_rows
from fhat.design.problem import Request
from fhat.estimators import BestClassifier, KNNClassifier
from fhat.tables.reading import read
from fhat.validation.dataset import InMemory
from fhat.validation.guards.dependence import with_dependence
from fhat.validation.guards.probe import explained

MODELS = ["linear", "knn"]


def subjects(seed=0):
    """60 people with 5 rows each and a coin-flip class, and who each row is."""
    random, who = np.random.default_rng(seed), np.repeat(np.arange(60), 5)
    table = pd.DataFrame(random.normal(size=(60, 5))[who] + random.normal(0, 0.05, (300, 5))).add_prefix("x")
    return table.assign(y=random.choice(["a", "b"], 60)[who]), who


def walks(days=400):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(days, 3)).cumsum(axis=0), columns=list("aby"))
    return table, pd.date_range("2020-01-01", periods=days)


def guarded(table):
    return with_dependence(InMemory.of(read(table), Request("y"), 0), may_drop=True)


def words(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize("column", ["text", "number", "sorted", "age", None])
def test_hidden_subjects_score_as_new_ones_would(column):
    table, who = subjects()
    by_class = table.groupby(who).y.first().rank(method="first").to_numpy()[who]
    values = {
        "text": [f"P{own}" for own in who],
        "number": who + 100,
        "sorted": by_class,
        "age": 20 + who % 30,
    }
    study = fhat.compare(table.assign(q=values[column]) if column else table, "y", models=MODELS)
    assert study.error.low < 0.5 < study.error.high
    assert "each of 60 groups" in study.method
    assert ("q" in study.features) == (column == "age")


def test_independent_turns_the_search_off_in_every_door():
    table, _ = subjects()
    inputs = table.drop(columns="y")
    assert fhat.compare(table, "y", models=["knn"], independent=True).error.estimate < 0.05
    assert fhat.fit(table, "y", "knn", independent=True).value < 6 < fhat.fit(table, "y", "knn").value
    assert (
        KNNClassifier(independent=True).fit(inputs, table.y).k_ < 6 < KNNClassifier().fit(inputs, table.y).k_
    )
    assert BestClassifier(["knn"], independent=True).fit(inputs, table.y).study_.error.estimate < 0.05


@pytest.mark.parametrize(("decimals", "every"), [(6, 1), (1, 1), (3, 8)])
def test_rounded_copies_share_a_group(decimals, every):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(160, 5)), columns=list("abcdy"))
    groups = guarded(pd.concat([table, table[::every].round(decimals)])).problem.groups
    assert np.mean(groups[:160:every] == groups[160:]) > 0.98
    assert groups.max() > 140


def test_subjects_are_found_in_a_wide_table_with_gaps():
    random, who = np.random.default_rng(0), np.repeat(np.arange(40), 3)
    numbers = random.normal(size=(40, 300))[who] + random.normal(0, 0.2, (120, 300))
    table = pd.DataFrame(np.where(random.random(numbers.shape) < 0.01, np.nan, numbers)).add_prefix("x")
    groups = guarded(table.assign(y=random.normal(size=40)[who])).problem.groups
    assert np.array_equal(groups == groups[:, None], who == who[:, None])


def test_the_groups_do_not_depend_on_order_or_units():
    table, _ = subjects(1)
    order = np.random.default_rng(0).permutation(300)
    moved = guarded(table.assign(x0=1e6 * table.x0 + 7).iloc[order, ::-1]).problem.groups
    groups = guarded(table).problem.groups[order]
    assert np.array_equal(groups == groups[:, None], moved == moved[:, None])


def test_independent_rows_raise_no_alarm():
    assert not any(guarded(unrelated_rows(seed)).dependent for seed in range(40))


def test_bostons_towns_leave_a_doubt_and_no_more(dataset):
    data = guarded(dataset("MASS", "Boston").rename(columns={"medv": "y"}))
    assert data.doubts
    assert not data.dependent


def test_the_share_that_labels_explain_is_the_intraclass_correlation():
    random, labels = np.random.default_rng(0), np.repeat(np.arange(2000), 4)
    noise = random.normal(size=(1, 8000))
    for rough in (False, True):
        assert explained(labels, noise + random.normal(size=2000)[labels], rough) == pytest.approx(
            0.5, abs=0.04
        )
        assert explained(labels, noise, rough) == 0
    assert explained(labels, noise + np.sin(labels / 50), rough=True) == 0


@pytest.mark.parametrize("parts", [False, True])
def test_a_drift_is_scored_forward_in_time(parts):
    table, dates = walks()
    dated = (
        table.assign(Month=dates.month, yr=dates.year, day=dates.day) if parts else table.assign(when=dates)
    )
    study = fhat.compare(dated.sample(frac=1, random_state=0), "y", models=MODELS)
    named = fhat.compare(dated.assign(clock=dates), "y", models=MODELS, time="clock")
    assert study.error.estimate == pytest.approx(named.error.estimate)
    assert "for later rows" in words(study) and "if the rows run in time" not in words(study)
    assert study.error.estimate > 2 * fhat.compare(dated, "y", models=MODELS, independent=True).error.estimate


def test_a_dropped_date_still_shows_the_drift():
    table, dates = walks()
    study = fhat.compare(table.assign(when=dates), "y", models=MODELS, drop=["When"])
    assert study.meant_for == "later rows"
    assert f"about the next {round(len(table) / 15)} rows" in words(study)


def panel(blur):
    """40 sites with 8 rows each. A site moves the target, and three inputs by much more than `blur`."""
    random, site = np.random.default_rng(0), np.repeat(np.arange(40), 8)
    values = random.normal(size=(40, 4))[site] + random.normal(0, [blur, blur, blur, 0.3], (320, 4))
    return pd.DataFrame(values, columns=list("abcy")), site


@pytest.mark.parametrize(("name", "blur"), [("patient_id", 2.0), ("site", 0.1)])
def test_a_dropped_column_still_shows_the_groups(name, blur):
    table, site = panel(blur)
    table[name] = site
    study = fhat.compare(table, "y", models=MODELS, drop=[name.upper()])
    assert study.meant_for == f'a new "{name}"'
    assert study.error == fhat.compare(table, "y", models=MODELS, group=name).error


def test_a_dropped_identifier_still_widens_the_standard_errors():
    table, site = panel(0.5)
    found, named = (
        fhat.fit(table.assign(patient_id=site), "y", **options).coefficients()
        for options in ({"drop": ["patient_id"]}, {"group": "patient_id"})
    )
    pd.testing.assert_frame_equal(found, named)
    assert not found.equals(fhat.fit(table, "y").coefficients())


def test_a_dropped_group_that_the_inputs_only_hint_at_gives_a_second_error():
    table, site = panel(0.3)
    study = fhat.compare(table.assign(site=site), "y", models=MODELS, drop=["site"])
    assert [own.other for own in study.other_errors] == ['a new "site"']
    with pytest.warns(UserWarning, match="intervals are too narrow"):
        assert len(study.model.predict(table)) == len(table)


def test_a_dropped_row_number_or_grade_of_the_target_is_no_group():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 4)), columns=list("abcy"))
    table["y"] += table.a
    table["grade"] = pd.qcut(table.y, 12, labels=False)
    table["id"] = np.where(np.arange(400) % 50, np.arange(400), np.nan)
    data = with_dependence(InMemory.of(read(table), Request("y", drop=["grade", "id"]), 0), may_drop=True)
    assert data.dropped == ("grade",) and not data.dependent and not data.doubts


def test_a_date_of_birth_or_a_date_with_no_drift_changes_nothing():
    table, dates = walks()
    assert not guarded(table.assign(date_of_birth=dates)).dependent
    assert not guarded(table.diff().fillna(0).assign(when=dates)).dependent


@pytest.mark.parametrize(
    "how",
    [{"target": "Reaction"}, {"formula": "Reaction ~ Days"}, {"target": "Reaction", "features": "Days"}],
)
def test_sleepstudy_gets_errors_by_subject(dataset, how):
    table = dataset("lme4", "sleepstudy")
    errors = [fhat.fit(table, **how, independent=own).coefficients()["std_error"][1] for own in (False, True)]
    assert errors == pytest.approx([1.55, 1.24], abs=0.005)


def test_chickweight_gives_both_errors(dataset, tmp_path):
    table = dataset("datasets", "ChickWeight")
    study = fhat.compare(table, "weight", effort="quick")
    (new,) = study.other_errors
    assert study.error.root().estimate < 31 < 35 < new.error.root().estimate < 41
    assert 'a new "Chick", with that column left out, it has an RMSE of 3' in words(study)
    study.model.save(tmp_path / "m.fhat")
    with pytest.warns(fhat.PredictionWarning, match='For a new "Chick".*intervals are wider'):
        fhat.load(tmp_path / "m.fhat").predict(table)
    found, named = (fhat.fit(table, formula="weight ~ Time + Chick", group=own) for own in (None, "Chick"))
    assert list(found.coefficients()["std_error"]) == pytest.approx(list(named.coefficients()["std_error"]))
    assert 'Several rows share each "Chick"' in words(found.summary())


@pytest.mark.parametrize("as_text", [False, True])
def test_a_saved_models_intervals_hold_for_new_chicks(dataset, tmp_path, as_text):
    table = dataset("datasets", "ChickWeight")
    new = table.Chick % 3 == 0
    table = table.assign(Chick="c" + table.Chick.astype(str)) if as_text else table
    fhat.compare(table[~new], "weight", models={"boosting": 400}).model.save(tmp_path / "m.fhat")
    with pytest.warns(fhat.PredictionWarning):
        ends, known = (fhat.load(tmp_path / "m.fhat").intervals(table[own], 0.9) for own in (new, ~new))
    truth = table.weight[new].to_numpy()
    assert np.mean((ends["prediction_low"] <= truth) & (truth <= ends["prediction_high"])) > 0.8
    wide, narrow = (
        np.mean(np.array(own["prediction_high"] - own["prediction_low"])) for own in (ends, known)
    )
    assert narrow < wide / 1.5


def test_pigs_are_identified_by_what_never_changes_in_them(dataset):
    table = dataset("geepack", "dietox").rename(columns={"Weight": "y"})
    for data in guarded(table), guarded(table.assign(Pig="p" + table.Pig.astype(str))):
        assert data.meant_for == 'a new "Pig"'
        assert "Pig" not in data.problem.schema.kinds


def test_a_lead_from_unrelated_trends_gives_way_to_guessing():
    name = "drift, random walks, 400 days"
    table, _ = HARD[name](np.random.default_rng([84, list(SETTINGS).index(name)]))
    study = fhat.compare(table, "y", effort="quick")
    assert study.best is study.guessing
    assert study.best.cv.estimate > 2 * study.standing("knn").cv.estimate
    assert "unrelated trends" in words(study)
    assert "Within 1%" not in words(study)
    assert "found no pattern" not in words(study)
    cause = np.random.default_rng(0).normal(size=400)
    study = fhat.compare(table.assign(x0=cause, x1=cause[::-1], y=table.y + 3 * cause), "y", effort="quick")
    assert study.meant_for == "later rows"
    assert not any("unrelated trends" in note for note in study.notes)


def test_one_huge_target_does_not_choose_a_curve_that_bends_to_it():
    name = "lognormal target, n = 200"
    table, fresh = HARD[name](np.random.default_rng([24, list(SETTINGS).index(name)]))
    study = fhat.compare(table, "y", effort="quick")
    held = study.predictions(model="baseline")
    assert study.guessing.cv.estimate == pytest.approx(
        np.mean(np.array(held["prediction"] - held["truth"]) ** 2)
    )
    assert study.guessing.cv.estimate == pytest.approx(study.baseline)
    with pytest.warns(fhat.PredictionWarning):
        assert np.mean((study.model.predict(fresh) - fresh.y) ** 2) < 1.5 * fresh.y.var()


def test_a_heavy_tail_leads_with_the_median_miss():
    table, _ = HARD["lognormal target, n = 200"](np.random.default_rng(0))
    study = fhat.compare(table, "y", models=["linear"])
    held = study.predictions()
    sizes = np.abs(np.array(held["prediction"] - held["truth"]))
    assert study.error.heavy_tail
    assert study.median_miss.estimate == pytest.approx(np.median(sizes))
    exact = stats.quantile_test(sizes).confidence_interval(2 * stats.norm.cdf(1.96 * 2**0.5) - 1)
    assert (study.median_miss.low, study.median_miss.high) == pytest.approx(tuple(exact), rel=0.05)
    assert f"On new rows: typically off by {study.median_miss.estimate:.3g} " in words(study)
    assert words(study).count("heavy tail") == sum("heavy tail" in note for note in study.notes) == 1
    assert not fhat.compare(table.assign(y=np.log(table.y)), "y", models=["linear"]).error.heavy_tail
