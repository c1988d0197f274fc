import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import discriminant_analysis, linear_model, neighbors
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import fhat
from fhat import estimators as e

EVERY = [getattr(e, name)() for name in e.__all__]


def arrays(rows=300, classes=0):
    random = np.random.default_rng(1)
    inputs = random.normal(size=(rows, 3)) * [1, 30, 0.01] + [0, 500, 0]
    signal = inputs @ [1, 0.02, -50] + random.normal(size=rows)
    return inputs, np.digitize(
        signal, np.quantile(signal, np.arange(1, classes) / classes)
    ) if classes else signal


def messy(classify):
    inputs, target = arrays(120, 3 if classify else 0)
    frame = pd.DataFrame(inputs, columns=["a", "y", "c"])
    frame["kind"] = np.random.default_rng(2).choice(["red", "green", "blue"], len(frame))
    frame.loc[::17, "a"] = np.nan
    frame.loc[::23, "kind"] = None
    return frame, np.array(["low", "mid", "high"])[target] if classify else target


@pytest.mark.parametrize(
    ("ours", "theirs", "classes"),
    [
        (e.LinearRegression(), linear_model.LinearRegression(), 0),
        (e.LinearRegression(intercept=False), linear_model.LinearRegression(fit_intercept=False), 0),
        (
            e.LogisticRegression(),
            linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12),
            2,
        ),
        (
            e.LogisticRegression(),
            linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12),
            3,
        ),
    ],
)
def test_coefficients_are_scikit_learns(ours, theirs, classes):
    inputs, target = arrays(classes=classes)
    ours.fit(inputs, target), theirs.fit(inputs, target)
    assert ours.coef_.shape == theirs.coef_.shape
    assert_allclose(ours.coef_, theirs.coef_, rtol=1e-6)
    assert_allclose(ours.intercept_, theirs.intercept_, rtol=1e-6, atol=1e-9)
    if classes:
        assert_allclose(ours.decision_function(inputs), theirs.decision_function(inputs), atol=1e-5)


@pytest.mark.parametrize(
    ("ours", "theirs", "classes"),
    [
        (e.Ridge(25), linear_model.Ridge(25), 0),
        (e.KNNRegressor(7), neighbors.KNeighborsRegressor(7), 0),
        (e.KNNClassifier(7, weights="distance"), neighbors.KNeighborsClassifier(7, weights="distance"), 3),
        (e.LinearClassifier(), linear_model.RidgeClassifier(1e-9), 3),
        (e.LDA(), discriminant_analysis.LinearDiscriminantAnalysis(), 3),
    ],
)
def test_predictions_are_scikit_learns_on_scaled_columns(ours, theirs, classes):
    inputs, target = arrays(classes=classes)
    theirs = make_pipeline(StandardScaler(), theirs).fit(inputs[:200], target[:200])
    assert_allclose(ours.fit(inputs[:200], target[:200]).predict(inputs[200:]), theirs.predict(inputs[200:]))


def test_polynomial_and_steps_are_plain_least_squares():
    inputs, target = arrays()
    x = inputs[:, 0]
    fitted = e.PolynomialRegression(3).fit(x[:, None], target).predict(x[:, None])
    assert_allclose(fitted, np.polyval(np.polyfit(x, target, 3), x))
    low = x <= np.median(x)
    fitted = e.StepRegression(2).fit(x[:, None], target).predict(x[:, None])
    assert_allclose(fitted, np.where(low, target[low].mean(), target[~low].mean()))


@pytest.mark.parametrize("estimator", EVERY, ids=repr)
def test_frames_with_text_and_gaps(estimator):
    frame, target = messy(is_classifier(estimator))
    fitted = clone(estimator).fit(frame, target)
    expected = fitted.predict(frame)
    assert list(fitted.feature_names_in_) == list(frame.columns)
    assert_array_equal(fitted.predict(frame[frame.columns[::-1]]), expected)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(frame), expected)
    for other in (pl.from_pandas(frame), frame.to_numpy(), frame.set_axis(range(4), axis=1)):
        assert_array_equal(clone(estimator).fit(other, target).predict(other), expected)
    with pytest.raises(ValueError, match="kind"):
        fitted.predict(frame.drop(columns="kind"))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_numbers_is_matched_by_name(frame):
    random = np.random.default_rng(0)
    columns = {"a": random.normal(size=30), "b": random.integers(9, size=30)}
    y = 2 * columns["a"] - columns["b"]
    model = e.LinearRegression().fit(frame(columns), pd.Series(y))
    assert_allclose(model.predict(frame(columns)), y, atol=1e-9)
    assert_allclose(model.predict(frame(dict(reversed(columns.items())))), y, atol=1e-9)
    with pytest.raises(fhat.InputError, match='"b"'):
        model.predict(frame(columns | {"b": columns["b"].astype("datetime64[D]").astype("datetime64[ms]")}))


def test_terms_name_the_coefficients():
    frame = pd.DataFrame({"size": [1.0, 2, 3, 4, 6, 9], "kind": list("ababab")})
    fitted = e.LinearRegression().fit(frame, 2 * frame["size"] + 5 * (frame.kind == "b") + 1)
    assert dict(zip(fitted.terms_, fitted.coef_, strict=True)) == pytest.approx({"size": 2, "kind[b]": 5})
    assert fitted.intercept_ == pytest.approx(1)
    with pytest.warns(UserWarning, match="1 row had a level that training never saw"):
        assert fitted.predict(pd.DataFrame({"size": [1.0], "kind": ["c"]})) == pytest.approx(5.5)


def test_one_model_uses_every_column_and_the_best_is_guarded():
    inputs, target = arrays(classes=2)
    order = np.argsort(target)
    frame = pd.DataFrame({"Unnamed: 0": np.arange(300), "id": np.arange(300), "a": inputs[order, 0]})
    assert e.LDA().fit(frame, target[order]).terms_ == list(frame.columns)
    best = e.BestClassifier(["lda", "knn"]).fit(frame, target[order])
    assert set(best.study_.excluded) == {"Unnamed: 0", "id"}
    assert best.score(frame, target[order]) < 0.85


def test_a_class_with_no_times_keeps_its_column():
    inputs, target = arrays(classes=3)
    frame = pd.DataFrame(inputs).add_prefix("x").assign(day=np.where(target == 0, np.nan, np.arange(300)))
    best = e.BestClassifier(["lda"], time="day").fit(frame, target)
    assert set(best.predict(frame)) == {1, 2}
    assert best.predict_proba(frame).sum(axis=0)[0] == 0


def test_in_a_pipeline_and_a_search():
    inputs, target = arrays()
    grid = {"model__k": [1, 10, 150]}
    pipeline = Pipeline([("scale", StandardScaler()), ("model", e.KNNRegressor())])
    ours = GridSearchCV(pipeline, grid).fit(inputs, target)
    pipeline.set_params(model=neighbors.KNeighborsRegressor())
    theirs = GridSearchCV(pipeline, {"model__n_neighbors": grid["model__k"]}).fit(inputs, target)
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    assert ours.best_estimator_[-1].k_ == 10
    assert cross_val_score(e.BestClassifier(["lda"]), *messy(True), cv=3, scoring="roc_auc_ovr").min() > 0.7


@pytest.mark.parametrize(
    ("estimator", "model", "dial"), [(e.Ridge(), "ridge", "penalty_"), (e.KNNRegressor(), "knn", "k_")]
)
def test_a_dial_is_chosen_as_fit_chooses_it(estimator, model, dial):
    inputs, target = arrays()
    table = {f"x{place}": column for place, column in enumerate(inputs.T)} | {"y": target}
    assert getattr(estimator.fit(inputs, target), dial) == fhat.fit(table, "y", model).value


@pytest.mark.parametrize(
    "estimator", [e.Ridge(), e.StepRegression(3), e.QDA(), e.BestRegressor(["linear"])], ids=repr
)
def test_a_pickle_holds_no_rows(estimator):
    inputs, target = arrays(20_000, 2 if is_classifier(estimator) else 0)
    saved = pickle.dumps(estimator.fit(inputs, target))
    assert len(saved) < 40_000
    assert inputs[7, 0].tobytes() not in saved


def test_a_neighbour_pickle_holds_the_rows_once():
    inputs, target = arrays(20_000)
    assert len(pickle.dumps(e.KNNRegressor(5).fit(inputs, target))) < 1.1 * (inputs.nbytes + target.nbytes)


def test_an_array_is_not_copied(monkeypatch):
    monkeypatch.setenv("FHAT_THREADS", "1")
    inputs = np.random.default_rng(0).normal(size=(100_000, 30))
    tracemalloc.start()
    e.LinearRegression().fit(inputs, inputs[:, 0]).predict(inputs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < inputs.nbytes / 3


@pytest.mark.parametrize(
    ("estimator", "inputs", "target", "message"),
    [
        (e.Ridge(-1), [[1], [2]], [1, 2], "penalty cannot be -1"),
        (e.KNNRegressor(5), [[1], [2]], [1, 2], "k is 5, but it can be at most 2"),
        (e.LinearRegression(), [[1], [np.inf]], [1, 2], '"x0" is infinite in row 2 of X'),
        (e.LinearRegression(), [[1], [2]], [1, 2, 3], "X has 2 rows and y has 3"),
        (e.LDA(), [[1], [2]], ["a", "a"], "y has one class"),
    ],
)
def test_refusals(estimator, inputs, target, message):
    with pytest.raises(fhat.InputError, match=message):
        estimator.fit(inputs, target)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_gap_in_y_is_named(dtype):
    with pytest.raises(ValueError, match="y has no value in 1 row"):
        e.LDA().fit(np.eye(4), pd.Series(["a", "b", None, "a"], dtype=dtype))
