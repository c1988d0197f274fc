"""What smooth curves and kernel ridge both promise: awkward tables, a working that adds up, and safe files."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fhat
from fhat.models.protocol.checks import DamageError, check_path
from tests.models.test_contract import outputs, table

pytestmark = [
    pytest.mark.filterwarnings("ignore::fhat.PredictionWarning"),
    pytest.mark.parametrize("name", ["spline", "kernel"]),
]


def awkward():
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, 60))
    level = random.choice(list("abc"), 60)
    return {
        "four rows": {"x": x[:4], "y": noise[:4]},
        "only text": {"level": level, "y": (level == "a") + noise},
        "no noise": {"x": x, "z": noise, "y": 2 * x},
        "a repeated column": {"x": x, "twice": 2 * x, "y": x + noise},
        "one row differs": {"x": np.arange(60) == 7, "z": (np.arange(60) == 9) * 2.5, "y": noise},
        "one target differs": {"x": x, "y": np.r_[1.0, 2.0, np.zeros(58)]},
        "a huge outlier": {"x": np.append(x[1:], 1e15), "y": np.append(x[1:], 0) + noise},
        "nearly all gaps": {"x": np.append(x[:2], np.full(58, np.nan)), "z": x, "y": x + noise},
        "wide": {**{f"x{place}": random.normal(size=12) for place in range(60)}, "y": noise[:12]},
        "separable": {"x": x, "y": np.where(x > 0, "p", "q")},
        "a class of one row": {"x": x, "y": ["p"] * 59 + ["q"]},
        "a third class of one row": {"x": x, "y": [*np.where(x[1:] > noise[1:], "p", "q"), "r"]},
    }


@pytest.mark.parametrize("case", awkward())
def test_an_awkward_table_gives_possible_values(name, case):
    frame = pd.DataFrame(awkward()[case])
    model = fhat.fit(frame, "y", name, penalty="cv", folds=3, missing="fill", features=list(frame)[:-1])
    far = frame.drop(columns="y").apply(lambda column: column * -1e6 if column.dtype == float else column)
    values = np.vstack([outputs(model, frame), outputs(model, far)])
    if model.classes is None:
        assert frame.y.min() <= values.min() <= values.max() <= frame.y.max()
    else:
        assert values.min() >= 0 and np.allclose(values.sum(axis=1), 1)
    assert "nan" not in str(model.summary()) + str(model.explain(frame[:1]))


def test_gaps_that_tell_something_are_used(name):
    random = np.random.default_rng(0)
    x, gap = random.normal(size=300), random.random(300) < 0.2
    frame = pd.DataFrame(
        {"x": np.where(gap, np.nan, x), "y": np.where(gap, 3, x) + random.normal(0, 0.3, 300)}
    )
    model = fhat.fit(frame, "y", name, missing="fill", folds=3)
    np.testing.assert_allclose(model.predict({"x": [np.nan, 0.0, 1.0]}), [3, 0, 1], atol=0.15)


def test_a_skewed_input_is_followed_where_its_rows_are(name):
    random = np.random.default_rng(0)
    logs = random.normal(0, 2, 1500)
    frame = pd.DataFrame({"x": np.exp(logs), "y": logs + random.normal(0, 0.5, 1500)})
    model = fhat.fit(frame[:500], "y", name, folds=3)
    assert np.mean((model.predict(frame[500:]) - logs[500:]) ** 2) < 0.02 * logs.var()


@pytest.mark.parametrize("classes", [0, 3])
def test_a_saved_model_predicts_and_explains_as_before(name, classes, tmp_path):
    frame, rows = table(classes), table(classes, rows=40, seed=1)
    model = fhat.fit(frame, "y", name, penalty=1, missing="fill")
    model.save(tmp_path / "m.fhat")
    loaded = fhat.load(tmp_path / "m.fhat")
    assert np.array_equal(outputs(loaded, rows), outputs(model, rows))
    assert str(loaded.summary()) == str(model.summary())
    scores = np.array(loaded.explain(rows[3:4]).to_dict()["scores"])
    expected = np.exp(scores) / np.exp(scores).sum() if classes else scores
    np.testing.assert_allclose(outputs(model, rows)[3], expected)


def test_parts_that_would_lead_a_compiled_loop_astray_are_refused(name):
    fitted = fhat.fit(table(0), "y", name, penalty=1, missing="fill").fitted
    path = fitted.path
    if name == "spline":
        first, term, *rest = path.terms_used
        (axis,) = term.axes
        axes = [
            replace(axis, column=99),
            replace(axis, knots=axis.knots[::-1]),
            replace(axis, knots=axis.knots * np.nan),
        ]
        damaged = [replace(path, terms_used=(first, replace(term, axes=(own,)), *rest)) for own in axes]
        damaged.append(replace(path, heights=path.heights[:, :, :-1]))
    else:
        scale, *rest = path.space.scales
        scales = [replace(scale, column=99), replace(scale, heights=scale.heights[:-1])]
        damaged = [replace(path, space=replace(path.space, scales=(own, *rest))) for own in scales]
        damaged.append(replace(path, landmarks=path.landmarks[:, :0]))
    check_path(path, fitted.schema.layout)
    for own in damaged:
        with pytest.raises(DamageError):
            check_path(own, fitted.schema.layout)
