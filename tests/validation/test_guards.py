"""Leaks that would make the headline error a lie."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import fhat

compare = partial(fhat.compare, effort="quick")


def noise(rows=400, columns=4, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    return table.assign(y=np.repeat(["a", "b"], rows // 2))


def people(count=80):
    table = noise(count).assign(who=[f"p{number}" for number in range(count)]).loc[np.repeat(range(count), 5)]
    table.iloc[:, :4] += np.random.default_rng(1).normal(0, 0.01, (len(table), 4))
    return table.reset_index(drop=True)


def assert_chance(study):
    assert study.error.low < 0.5 < study.error.high
    assert study.error.estimate > 0.4
    assert not study.beats_baseline


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("whatever", np.arange(1, 401)),
        ("whatever", np.arange(400) * 1.0),
        ("specimen", np.r_[1, 1, 3:401]),
        ("ticket", 70_000 + 3 * np.arange(400)),
        ("CustomerID", 10**7 + 997 * np.arange(400) ** 2),
        ("code", [f"A{number:04}" for number in range(400)]),
        ("when", pd.date_range("2020-01-01", periods=400)),
        ("remark", [f"this is the long remark that people made {number // 8}" for number in range(400)]),
    ],
)
def test_a_column_that_names_the_rows_is_left_out(name, values):
    study = compare(noise().assign(**{name: values}), "y")
    assert list(study.excluded) == [name]
    assert f'Left out "{name}"' in str(study)
    assert_chance(study)


def test_features_overrules_and_a_lone_counter_stays():
    table = noise().assign(row=np.arange(400))
    assert compare(table, "y", features=["row", "x0"]).error.estimate < 0.05
    assert fhat.fit({"x": np.arange(1, 101), "y": np.arange(100) ** 2}, "y").features == ["x"]
    with pytest.raises(fhat.InputError, match=r"No column is left.*features="):
        compare(table[["row", "y"]], "y")


def test_measurements_that_are_whole_numbers_stay():
    random = np.random.default_rng(0)
    table = {
        "year": np.arange(1950, 2010),
        "weight": random.choice(np.arange(1500, 5000), 60, replace=False),
        "age": random.integers(20, 70, 60),
        "y": random.normal(size=60),
    }
    assert fhat.fit(table, "y").excluded == {}


@pytest.mark.parametrize("kind", ["continuous", "one column", "categories", "a third"])
@pytest.mark.parametrize("options", [{}, {"holdout": 0.4}])
def test_a_table_pasted_twice(kind, options):
    table = noise(columns={"one column": 1, "categories": 6}.get(kind, 4)).assign(id=np.arange(400))
    if kind == "categories":
        table.iloc[:, :6] = np.digitize(table.iloc[:, :6], [-0.4, 0.4])
    study = compare(pd.concat([table, table.iloc[:: 3 if kind == "a third" else 1]]), "y", **options)
    assert_chance(study)
    assert any("Copies share a fold" in note for note in study.notes)


def test_the_titanics_repeats_are_different_people(dataset):
    counts = dataset("datasets", "Titanic")
    table = counts.loc[counts.index.repeat(counts.Freq)].drop(columns="Freq")
    least = counts.groupby(["Class", "Sex", "Age"]).Freq.min().sum() / len(table)
    study = compare(table, "Survived")
    assert study.error.estimate < least + 0.01
    assert not study.notes
    assert not any(
        "Copies" in note for note in compare(dataset("carData", "TitanicSurvival"), "survived").notes
    )


def test_rounded_measurements_repeat_by_chance(dataset):
    iris = dataset("datasets", "iris")
    assert not compare(iris, "Species", features=["Petal.Length", "Sepal.Width"], models=["lda"]).notes


def test_part_of_a_table_of_categories_pasted_again():
    table = noise(columns=7)
    table.iloc[:, :7] = np.digitize(table.iloc[:, :7], [-0.4, 0.4])
    assert_chance(compare(pd.concat([table, table.iloc[::2]]), "y", models={"knn": 1}))


@pytest.mark.parametrize("options", [{}, {"folds": "loo", "models": ["knn"]}, {"holdout": 0.5}])
def test_groups_stay_whole(options):
    table = people()
    assert compare(table.drop(columns="who"), "y", models=["knn"], independent=True).error.estimate < 0.05
    study = compare(table, "y", group="who", **options)
    assert_chance(study)
    assert study.error.high - study.error.low > 0.19  # what 80 people allow; 400 rows would give half of it


@pytest.mark.parametrize("as_number", [False, True])
def test_an_identifier_that_rows_share_groups_them_unasked(as_number):
    table = people().rename(columns={"who": "patient_id"})
    if as_number:
        table["patient_id"] = table.patient_id.str[1:].astype(int)
    assert_chance(compare(table, "y"))
    assert compare(table, "y", independent=True, models=["knn"]).error.estimate < 0.05


def test_a_column_that_only_trends_with_the_target_is_no_giveaway(dataset):
    assert compare(dataset("ggplot2", "economics"), "unemploy", time="date").without is None


def folds_of(study, table):
    for train, test in study.plan.splits:
        rows = np.concatenate([study.plan.order[slice(*span)] for span in train])
        yield table.iloc[rows], table.iloc[study.plan.order[slice(*test)]]


@pytest.mark.parametrize("group", [None, "who"])
def test_time_trains_only_on_the_past(group):
    table = people().assign(day=np.random.default_rng(0).integers(0, 90, 400))
    study = compare(
        table if group else table.drop(columns="who"), "y", time="day", group=group, models=["lda"]
    )
    assert "day" not in study.features
    for train, test in folds_of(study, table):
        assert train.day.max() < test.day.min()
        assert not group or not set(train.who) & set(test.who)


def test_time_exposes_two_unrelated_random_walks():
    walks = np.random.default_rng(3).normal(size=(4, 600)).cumsum(axis=1)
    table = pd.DataFrame({"a": walks[0], "b": walks[1], "c": walks[2], "y": walks[3], "t": np.arange(600)})
    assert (
        compare(table, "y", time="t").error.estimate
        > 5 * compare(table.drop(columns="t"), "y").error.estimate
    )


def test_a_test_table_cannot_hold_training_rows_or_groups():
    table = noise()
    assert_chance(compare(table, "y", test=table.iloc[::2], models={"knn": 1}))
    with pytest.raises(fhat.InputError, match="cannot test anything"):
        compare(table, "y", test=table)
    table = people()
    late = table.iloc[4::10]
    assert_chance(compare(table.drop(late.index), "y", test=late, group="who", models={"knn": 1}))
    with pytest.raises(fhat.InputError, match="later than every training row"):
        compare(noise().assign(t=range(400)), "y", time="t", test=noise(seed=1).assign(t=range(400)))


@pytest.mark.parametrize(
    ("name", "target", "leak"), [("Smarket", "Direction", "Today"), ("Wage", "wage", "logwage")]
)
def test_a_giveaway_is_reported_both_ways(dataset, name, target, leak):
    table = dataset("ISLR", name)
    study = compare(table, target)
    assert study.giveaways == (leak,)
    assert study.error == study.without.error == compare(table, target, drop=[leak]).error
    assert leak not in study.model.features
    assert not study.model.cautions
    assert study.error.low > 10 * study.with_giveaways.high
    assert f'"{leak}" all but gives the answer away' in str(study)


@pytest.mark.parametrize("combine", [np.add, np.multiply])
def test_the_parts_of_a_total_give_it_away(combine):
    table = noise(120).drop(columns="y").abs() + 1
    study = compare(table.assign(total=combine(table.x1, table.x3).round(4)), "total")
    assert study.giveaways == ("x1", "x3")
    assert study.model.features == ["x0", "x2"]
    assert not study.beats_baseline


def test_a_precise_curve_is_no_giveaway():
    table = noise(300).assign(y=lambda rows: np.cos(2 * rows.x0) + rows.x1 / 100)
    assert "x0" in compare(table, "y").model.features


def test_a_giveaway_that_is_named_stays_and_its_file_warns(tmp_path):
    table = noise(100).assign(y=lambda rows: 2 * rows.x0 + 1)
    study = compare(table, "y", features=["x0", "x1"])
    assert (study.model.features, study.without.model.features) == (["x0", "x1"], ["x1"])
    assert "With" in study.report()
    study.model.save(tmp_path / "m.fhat")
    with pytest.warns(fhat.PredictionWarning, match='"x0" all but gives the answer away'):
        fhat.load(tmp_path / "m.fhat").predict(table)


def test_worse_than_guessing_on_a_test_table_is_said():
    train, test = (noise(100, seed=seed).assign(y=lambda rows: rows.x0) for seed in (0, 1))
    study = compare(train.assign(y=train.y + 5 * train.x1), "y", test=test, features=["x1"])
    assert study.worse_than_guessing
    assert "clearly worse than guessing" in " ".join(str(study).split())
    assert "luck" not in str(study)
    assert not compare(train, "y", test=test, features=["x1"]).worse_than_guessing


@pytest.mark.parametrize(
    ("package", "name", "target"), [("ISLR", "Auto", "mpg"), ("datasets", "iris", "Species")]
)
def test_a_strong_predictor_is_not_a_giveaway(dataset, package, name, target):
    assert compare(dataset(package, name), target, models=["linear"]).without is None


@pytest.mark.parametrize("form", ["frame", "csv", "parquet"])
def test_naming_the_features_does_not_hide_a_shared_identifier(form, tmp_path):
    table = people().rename(columns={"who": "patient_id"}).assign(visit_id=lambda rows: rows.index)
    features = [name for name in table if name not in ("y", "patient_id", "visit_id")]
    if form != "frame":
        getattr(table, f"to_{form}")(table := tmp_path / "people", index=False)
    study = compare(table, "y", features=features, models=["knn"])
    assert_chance(study)
    assert study.meant_for == 'a new "patient_id"'
    assert list(study.features) == features
    assert compare(table, "y", features=features, independent=True, models=["knn"]).error.estimate < 0.05


def test_a_group_written_only_in_its_first_row_is_refused():
    table = people()
    with pytest.raises(fhat.InputError, match='320 of the 400 rows have no value for "who"'):
        compare(table.assign(who=table.who.mask(table.who.duplicated())), "y", group="who")
    study = compare(table.assign(who=table.who.mask(table.index < 3)), "y", group="who", models=["knn"])
    assert 'Took the 3 rows with no value for "who" as one group.' in study.notes
