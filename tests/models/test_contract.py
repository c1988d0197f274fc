"""One contract for every model: a path equals separate plain fits, and order, units and names change nothing."""

import json

import numpy as np
import pandas as pd
import pytest

import fhat
from fhat.design.rows import Layout
from fhat.models import registry
from fhat.models.protocol.family import Shape
from tests.models import plain


def values_of(name):
    """Those that suit the model's plain twin, or else the ends and the middle of its default range."""
    if (dial := registry.family(name).dial) is None:
        return [None]
    ladder = dial.ladder(Shape(30, Layout(3, (4, 3), 0)))
    rungs = ladder.rungs[ladder.start]
    return plain.VALUES.get(name) or list(dict.fromkeys([rungs[0], rungs[len(rungs) // 2], rungs[-1]]))


def variants(family):
    """Each option at each choice that is not its default. Poisson deviance needs counts, and has its own tests."""
    each = family.options.items()
    return [
        {name: choice}
        for name, own in each
        for choice in own.choices
        if choice not in (own.default, "poisson")
    ]


CASES = [
    pytest.param(family.name, classes, options, id=f"{family.name}-{classes}-{'-'.join(options)}")
    for family in registry.families()
    if not family.combines  # a blend has no fit of its own; see tests/validation/test_blending.py
    for classes in [0] * ("regression" in family.tasks) + [2, 3] * ("classification" in family.tasks)
    for options in [{}, *(variants(family) if classes != 2 else [])]
]


def table(classes, rows=120, seed=0, gaps=True):
    """Numbers on several scales, ties, text, a level that only one row has, and gaps."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "a": random.normal(50, 10, rows),
            "colour": random.choice(["red", "green", "blue"], rows).astype(object),
            "b": random.exponential(0.1, rows),
            "c": random.integers(0, 4, rows) * 1.0,
            "switch": random.choice(["on", "off"], rows).astype(object),
        }
    )
    y = np.sin(frame.a / 10) + 5 * frame.b + (frame.colour == "red") + random.normal(0, 0.8, rows)
    frame["y"] = y + 5  # above 0, as a model of counts needs
    if classes:
        frame["y"] = np.array(["p", "q", "r"])[np.digitize(y, np.quantile(y, [0.27, 0.61][: classes - 1]))]
    frame.loc[3, "colour"] = f"only in table {seed}"
    if gaps:
        frame.loc[random.choice(rows, 9), "a"] = np.nan
        frame.loc[random.choice(np.arange(4, rows), 7), "switch"] = None
    return frame


def indicators(frame, classes):
    return (frame[["y"]].to_numpy() == np.unique(frame.y)) * 1.0 if classes else frame[["y"]].to_numpy()


def settings(name, value):
    dial = registry.family(name).dial
    return {} if dial is None else {dial.name: value}


def outputs(model, rows):
    answers = model.answer(rows)
    return answers.predictions[:, None] if answers.probabilities is None else answers.probabilities


def compared(frame, name, options, **keywords):
    models = {name: settings(name, values_of(name)) | options}
    study = fhat.compare(frame, "y", models=models, **keywords)
    return study, [point for point in study.points() if point["model"] == name]


def twin(name, inputs, y, rows, value, classes, **options):
    """The model as written from its definition. One whose plain version has its own tests is fitted afresh."""
    if name in plain.MODELS:
        return plain.MODELS[name](inputs, y, rows, value, **options)
    frame = inputs.assign(y=np.array(list("pqr"))[y.argmax(axis=1)] if classes else y[:, 0])
    return outputs(fhat.fit(frame, "y", name, missing="fill", **settings(name, value), **options), rows)


@pytest.mark.parametrize(
    ("name", "classes", "options"), [case for case in CASES if case.values[0] in plain.MODELS]
)
def test_a_fit_equals_the_definition(name, classes, options):
    frame, rows = table(classes), table(classes, rows=40, seed=1).drop(columns="y")
    for value in values_of(name):
        model = fhat.fit(frame, "y", name, missing="fill", **settings(name, value), **options)
        expected = plain.MODELS[name](
            frame.drop(columns="y"), indicators(frame, classes), rows, value, **options
        )
        np.testing.assert_allclose(outputs(model, rows), expected, atol=1e-7)


@pytest.mark.parametrize(("gaps", "chunk"), [(True, 512), (False, 16), (True, 16)])
@pytest.mark.parametrize(("name", "classes", "options"), CASES)
def test_each_curve_point_equals_refitting(name, classes, options, gaps, chunk, monkeypatch):
    """With small chunks, training sets are merges of the folds' sums, as on a large table."""
    monkeypatch.setattr(Layout, "chunk", chunk)
    frame = table(classes, gaps=gaps)
    study, points = compared(frame, name, options, folds=3)
    held_out = [study.plan.order[slice(*test)] for _, test in study.plan.splits]
    assert sorted(np.concatenate(held_out)) == list(range(len(frame)))
    check_points(frame, points, held_out, name, classes, options)


@pytest.mark.parametrize(("name", "classes", "options"), [case for case in CASES if not case.values[2]])
def test_leaving_one_out_equals_refitting(name, classes, options, monkeypatch):
    monkeypatch.setattr(Layout, "chunk", 16)
    frame = table(classes, rows=45, gaps=False).drop(columns=["c", "switch"])
    _, points = compared(frame, name, options, folds="loo")
    check_points(frame, points[-2:][:1], np.arange(len(frame))[:, None], name, classes, options)


def possible(predicted, y):
    """A compared model passes the range of its training targets by half of it at most, and keeps their sign."""
    if y.shape[1] > 1:
        return predicted
    low, high = y.min() - np.ptp(y) / 2, y.max() + np.ptp(y) / 2
    return predicted.clip(max(low, 0) if y.min() >= 0 else low, min(high, 0) if y.max() <= 0 else high)


def check_points(frame, points, held_out, name, classes, options):
    inputs, y = frame.drop(columns="y"), indicators(frame, classes)
    for point in points:
        predicted, picks = np.empty_like(y), np.empty(len(frame), object)
        for test in held_out:
            train = np.setdiff1d(np.arange(len(frame)), test)
            given = (inputs.iloc[train], y[train], inputs.iloc[test], point["value"])
            predicted[test] = possible(twin(name, *given, classes, **options), y[train])
            if classes:  # ties have rules of their own, so the picks come from a separate fit
                keywords = settings(name, point["value"]) | options
                picks[test] = (
                    fhat.fit(frame.iloc[train], "y", name, missing="fill", **keywords)
                    .answer(frame.iloc[test])
                    .predictions
                )
        fitted = possible(twin(name, inputs, y, inputs, point["value"], classes, **options), y)
        cv, train = (((values - y) ** 2).sum(axis=1).mean() for values in (predicted, fitted))
        assert point["cv_brier" if classes else "cv"] == pytest.approx(cv, rel=1e-7)
        assert point["train_brier" if classes else "train"] == pytest.approx(train, rel=1e-7, abs=1e-12)
        if classes:
            assert point["cv"] == pytest.approx(np.mean(picks != frame.y))
            chances = predicted[np.arange(len(y)), np.searchsorted(np.unique(frame.y), picks)]
            assert (chances > predicted.max(axis=1) - 1e-7).all()


def reordered(frame):
    return frame.sample(frac=1, random_state=1)[frame.columns[::-1]].reset_index(drop=True)


def in_other_units(frame):
    return frame.assign(a=frame.a * 1e6 + 3e8, b=frame.b * 1e-7, c=frame.c * 1.8 + 32)


def renamed(frame):
    levels = {
        "red": "a",
        "green": "z",
        "blue": "m",
        "on": "0 on",
        "off": "1 off",
        "p": "z",
        "q": "y",
        "r": "x",
    }
    return frame.replace(levels)


@pytest.mark.parametrize("change", [reordered, in_other_units, renamed])
@pytest.mark.parametrize(
    ("name", "classes", "options"), [case for case in CASES if "scale" not in case.values[2]]
)
def test_order_units_and_names_change_nothing(name, classes, options, change):
    frame, rows = table(classes), table(classes, rows=40, seed=1)
    (study, points), (other, other_points) = (
        compared(given, name, options, folds=4) for given in (frame, change(frame))
    )
    assert (other.best.model, other.best.value) == (study.best.model, study.best.value)
    assert vars(other.error) == pytest.approx(vars(study.error), rel=1e-6)
    for point, other_point in zip(points, other_points, strict=True):
        for key in point.keys() - {"model", "key", "dial", "value", "best"}:
            assert other_point[key] == (
                None if point[key] is None else pytest.approx(point[key], rel=1e-6, abs=1e-12)
            )
    keywords = {"missing": "fill", **settings(name, values_of(name)[-1]), **options}
    before = outputs(fhat.fit(frame, "y", name, **keywords), rows)
    after = outputs(
        fhat.fit(change(frame), "y", name, **keywords), rows if change is reordered else change(rows)
    )
    np.testing.assert_allclose(after[:, ::-1] if change is renamed else after, before, atol=1e-6)


@pytest.mark.parametrize(("name", "classes", "options"), CASES)
def test_a_model_accounts_for_itself_before_and_after_saving(name, classes, options, tmp_path):
    frame, rows = table(classes), table(classes, rows=40, seed=1)
    model = fhat.fit(frame, "y", name, missing="fill", **settings(name, values_of(name)[-1]), **options)
    model.save(tmp_path / "m.fhat")
    loaded = fhat.load(tmp_path / "m.fhat")
    assert np.array_equal(outputs(loaded, rows), outputs(model, rows))
    assert json.dumps(loaded.to_dict()) == json.dumps(model.to_dict())
    assert loaded.to_dict()["options"].items() >= options.items()
    assert str(loaded.summary()) == str(model.summary())
    assert registry.family(name).title.lower() in " ".join(str(model.summary()).lower().split())
    assert "gives no other account" not in str(model.summary())

    working, answers = loaded.explain(rows, 5), model.answer(rows)
    assert str(working) == str(model.explain(rows, 5)) and "no working" not in str(working)
    assert working.prediction == (
        answers.predictions[5] if classes else pytest.approx(answers.predictions[5])
    )
    if model.record.coefficients is None:
        with pytest.raises(fhat.InputError, match="no coefficients"):
            loaded.coefficients()
    elif (
        "shares" in working.steps
    ):  # the coefficients are the model's own: its terms add up to its prediction
        np.testing.assert_allclose(
            np.sum(working.steps["shares"], axis=1), working.steps["totals"], atol=1e-6
        )
        assert len(loaded.coefficients()) == np.size(working.steps["shares"])


@pytest.mark.parametrize(("name", "classes"), [("logistic", 2), ("logistic", 3), ("ridge", 0), ("lda", 3)])
def test_levels_that_are_looked_up_equal_their_columns(name, classes, monkeypatch):
    """Both tables hold a level that the other lacks, and so do the folds."""
    monkeypatch.setattr("fhat.design.rows.MANY_LEVELS", 2)
    monkeypatch.setattr("fhat.models.linear.logistic.MOST_UNKNOWNS", 0)
    frame, rows = table(classes), table(classes, rows=40, seed=1).drop(columns="y")
    for value in values_of(name):
        model = fhat.fit(frame, "y", name, missing="fill", **settings(name, value))
        assert len(model.fitted.schema.layout.looked_up) == 2
        expected = plain.MODELS[name](frame.drop(columns="y"), indicators(frame, classes), rows, value)
        np.testing.assert_allclose(outputs(model, rows), expected, atol=1e-7)
    study, points = compared(frame, name, {}, folds=3)
    held_out = [study.plan.order[slice(*test)] for _, test in study.plan.splits]
    check_points(frame, points, held_out, name, classes, {})


@pytest.mark.parametrize(("name", "classes"), [("ridge", 0), ("logistic", 3)])
def test_held_out_predictions_made_again_equal_those_kept(name, classes, monkeypatch):
    frame = table(classes)
    kept = fhat.compare(frame, "y", models=[name]).paths[1].held_out
    monkeypatch.setattr("fhat.validation.search.MOST_STORED", 0)
    again = fhat.compare(frame, "y", models=[name]).paths[1].held_out
    assert (kept.fair != kept.values).any()
    for field, expected in vars(kept).items():
        np.testing.assert_allclose(getattr(again, field), expected, rtol=1e-12)


@pytest.mark.parametrize("classes", [0, 3])
def test_the_number_of_threads_changes_nothing(classes, monkeypatch):
    monkeypatch.setattr(Layout, "chunk", 300)
    frame, results = table(classes, rows=2000), []
    for count in "1", "2", "5":
        monkeypatch.setenv("FHAT_THREADS", count)
        study = fhat.compare(frame, "y")
        results.append((study.to_dict(), outputs(study.model, frame).tolist()))
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize(
    ("name", "classes"), [("linear", 0), ("ridge", 0), ("logistic", 3), ("qda", 3), ("knn", 3)]
)
def test_more_columns_than_rows(name, classes):
    random = np.random.default_rng(2)
    frame = pd.DataFrame(random.normal(size=(30, 50)) * random.uniform(1, 9, 50)).add_prefix("x")
    frame["y"] = np.array(list("pqr" * 10)) if classes else frame.x0 + random.normal(size=30)
    study, points = compared(frame, name, {}, folds=3)
    check_points(
        frame, points, [study.plan.order[slice(*test)] for _, test in study.plan.splits], name, classes, {}
    )


@pytest.mark.parametrize(("name", "value"), [("linear", None), ("knn", 5)])
def test_components_are_learned_inside_each_fold(name, value):
    frame = table(0)
    study = fhat.compare(frame, "y", models={name: value}, components=2, folds=3)
    inputs, y, squares = frame.drop(columns="y"), frame[["y"]].to_numpy(), 0.0
    for _, span in study.plan.splits:
        test = study.plan.order[slice(*span)]
        train = np.setdiff1d(np.arange(len(frame)), test)
        old, new = plain.standardised(inputs.iloc[train], inputs.iloc[test])
        loadings = np.linalg.svd(old, full_matrices=False)[2][:2].T
        given = (pd.DataFrame(old @ loadings), y[train], pd.DataFrame(new @ loadings), value)
        squares += ((plain.MODELS[name](*given, **({"scale": False} if value else {})) - y[test]) ** 2).sum()
    assert study.points()[1]["cv"] == pytest.approx(squares / len(frame))
