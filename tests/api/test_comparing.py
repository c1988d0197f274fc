import json
import pickle
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fhat

RANDOM = np.random.default_rng(0)
CARS = pd.DataFrame({"weight": RANDOM.normal(3, 1, 40), "make": list("abcd") * 10})
CARS["mpg"] = 40 - 5 * CARS.weight + RANDOM.normal(size=40)


def test_every_kind_of_table_gives_one_answer_in_its_own_kind(tmp_path):
    polars = pl.from_pandas(CARS)
    polars.write_csv(tmp_path / "cars.csv")
    polars.write_parquet(tmp_path / "cars.parquet")
    expected = fhat.compare(CARS, "mpg").to_dict()
    json.dumps(expected, allow_nan=False)
    sources = [(CARS, pd.DataFrame), (polars, pl.DataFrame), (polars.to_arrow(), pa.Table)]
    for source, kind in [
        *sources,
        (tmp_path / "cars.csv", pl.DataFrame),
        (tmp_path / "cars.parquet", pl.DataFrame),
    ]:
        study = fhat.compare(source, target="mpg")
        assert study.to_dict() == expected
        assert isinstance(study.curves, kind)


def test_a_study_and_its_model_pickle():
    study = fhat.compare(CARS.assign(mpg=CARS.mpg > 25), "mpg", models=["knn", "logistic"])
    copy = pickle.loads(pickle.dumps(study))
    assert copy.model.classes.tolist() == [False, True]
    assert (copy.model.predict(CARS) == study.model.predict(CARS)).all()


def test_gaps_are_filled_or_dropped_and_counted():
    table = CARS.copy()
    table.loc[:2, "weight"], table.loc[5, "mpg"] = np.nan, np.nan
    study, model = fhat.compare(table, "mpg"), fhat.fit(table, "mpg")
    assert (study.rows, model.rows) == (39, 36)
    assert (fhat.compare(table, "mpg", missing="drop").rows, fhat.fit(table, "mpg", missing="fill").rows) == (
        36,
        39,
    )
    assert 'Left out 1 row with no value for "mpg".' in study.notes
    assert 'Filled 3 gaps in 3 rows (3 in "weight")' in study.notes[1]
    assert 'Left out 3 rows with a gap (3 in "weight")' in model.notes[1]
    assert np.isfinite(model.predict(table)).all()
    assert model.answer(table).cautions.gaps == 3


def test_a_model_that_cannot_run_is_skipped_with_its_reason():
    study = fhat.compare(CARS, "mpg", features=["make"], models=["polynomial", "lda", "ridge"])
    assert "there are none" in study.skipped["polynomial"]
    assert "predicts classes" in study.skipped["lda"]
    assert "Skipped polynomial" in str(study)


def test_noise_says_that_nothing_beats_guessing():
    assert "beats guessing" in str(fhat.compare(CARS.assign(mpg=RANDOM.normal(size=40)), "mpg"))
    assert "beats guessing" not in str(fhat.compare(CARS, "mpg"))


@pytest.mark.parametrize(
    ("table", "keywords", "message"),
    [
        (CARS, {"target": "mgp"}, 'No column "mgp".*Did you mean "mpg"'),
        (CARS, {"drop": ["wieght"]}, 'Did you mean "weight"'),
        (CARS, {"features": ["mpg"]}, "is the target"),
        (CARS.assign(mpg=3), {}, "constant.*Choose another target"),
        (CARS.head(3), {}, "Too few rows"),
        (CARS.head(8), {}, 'Too few rows.*folds="loo"'),
        (CARS.head(0), {}, "rows"),
        (CARS, {"models": {"knn": [5, 37]}}, "k is 37, but it can be at most 36"),
        (CARS, {"models": {"knn": 2.5}}, "whole number"),
        (CARS, {"models": {"knn": range(1, 10**12)}}, "from 1 to 2,000 values"),
        (CARS, {"models": {"ridge": float("nan")}}, "penalty cannot be nan"),
        (CARS, {"models": {"linear": [1]}}, "no dial"),
        (CARS, {"models": ["kmn"]}, 'Did you mean "knn"'),
        (CARS, {"models": ["lda"]}, 'task="classification"'),
        (CARS, {"metric": "cosine"}, '"euclidean" or "manhattan"'),
        (CARS, {"fold": 5}, 'Did you mean "folds"'),
        (CARS, {"folds": 1}, "from 2 up"),
        (CARS, {"holdout": 25}, "such as 0.25"),
        (CARS, {"rank_by": "error"}, "rank_by"),
        (CARS, {"components": 9}, "at most 5"),
        (CARS, {"seed": -1}, "seed"),
        (CARS, {"time": "make"}, "holds categories"),
        (CARS.assign(weight=[np.inf, *CARS.weight[1:]]), {}, '"weight" is infinite in row 1.*leave it empty'),
        (CARS.assign(mpg=[*CARS.mpg[1:], -np.inf]), {}, '"mpg" is infinite in row 40'),
        (CARS.assign(weight=CARS.weight * 1e200), {}, "larger units"),
        ({"x": np.arange(2000) / 7, "mpg": [f"c{row % 201}" for row in range(2000)]}, {}, "the limit is 200"),
        (
            {"x": [f"v{row % 501}" for row in range(2000)], "mpg": range(2000)},
            {"features": "x", "models": "ridge"},
            "the limit is 500",
        ),
    ],
)
def test_bad_input_gets_its_cause_and_remedy(table, keywords, message):
    with pytest.raises(fhat.InputError, match=message):
        fhat.compare(table, **{"target": "mpg"} | keywords)


def test_a_frame_too_large_for_the_free_memory_is_sent_to_dask(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=50e6))
    table = pl.DataFrame({"x": np.arange(200_000) % 400, "y": RANDOM.normal(size=200_000)})
    with pytest.raises(fhat.InputError, match=r'GB of memory.*scheduler="local"'):
        fhat.compare(table, "y", as_text=["x"])


CELLS = [st.integers(-2, 2), st.sampled_from(["a", "b", "c"]), st.booleans(), st.floats(-1e9, 1e9, width=32)]


@st.composite
def awkward_tables(draw):
    rows = draw(st.integers(4, 14))
    column = st.sampled_from(CELLS).flatmap(
        lambda cell: st.lists(cell | cell | st.none(), min_size=rows, max_size=rows)
    )
    return {name: draw(column) for name in ["y", "a", "b", "c"][: draw(st.integers(2, 4))]}


@settings(max_examples=150)
@given(
    awkward_tables(),
    st.sampled_from([2, 3, "loo"]),
    st.sampled_from([{}, {"time": "a"}, {"group": "a"}, {"holdout": 0.3}, {"components": 1}]),
)
def test_any_small_table_ends_in_a_sound_result_or_a_refusal(table, folds, options):
    try:
        study = fhat.compare(table, "y", folds=folds, **options)
    except fhat.InputError:
        return
    json.dumps(study.to_dict(), allow_nan=False)
    assert 0 <= study.error.low <= study.error.estimate <= study.error.high
    assert not re.search(r"\b(nan|inf)\b", str(study))
    answers = study.model.answer(table)
    assert np.isfinite(answers.predictions if answers.probabilities is None else answers.probabilities).all()
