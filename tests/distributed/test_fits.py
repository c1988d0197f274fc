"""On two worker processes, every fit equals the fit in memory."""

import os
import signal
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fhat
from fhat.distributed import clients

pytestmark = pytest.mark.usefixtures("client")

NUMBERS = [
    ("baseline", {}),
    ("linear", {}),
    ("linear", {"intercept": False, "missing": "fill"}),
    ("ridge", {"penalty": 30}),
    ("ridge", {"penalty": 30, "components": 2, "missing": "fill"}),
    ("polynomial", {"degree": 4, "missing": "fill"}),
    ("step", {"bins": 7, "missing": "fill"}),
    ("step", {"bins": 5, "edges": "width"}),
    ("knn", {"k": 9}),
    ("spline", {"missing": "fill"}),
]
CLASSES = [
    ("linear", {}),
    ("logistic", {"penalty": 2, "missing": "fill"}),
    ("logistic", {"features": ["a", "b"]}),
    ("lda", {}),
    ("qda", {"shrinkage": 0.1}),
    ("naive-bayes", {"missing": "fill"}),
    ("knn", {"k": "cv"}),
    ("kernel", {"penalty": 1, "missing": "fill"}),
]


def assert_same(model, expected, rows):
    assert (model.rows, model.features, model.value) == (expected.rows, expected.features, expected.value)
    if expected.task == "regression":
        assert_allclose(model.predict(rows), expected.predict(rows), rtol=1e-9)
    else:
        assert_allclose(model.predict_proba(rows), expected.predict_proba(rows), atol=1e-8)
        assert_array_equal(model.predict(rows), expected.predict(rows))


@pytest.mark.parametrize(
    ("classify", "name", "options"),
    [(False, *case) for case in NUMBERS] + [(True, *case) for case in CLASSES],
)
def test_a_fit_equals_the_fit_in_memory(table, parted, classify, name, options):
    frame = table(classify)
    model, expected = (fhat.fit(rows, "y", name, **options) for rows in (parted(frame), frame))
    assert_same(model, expected, frame[frame.kind.notna()])
    assert model.notes == expected.notes
    if expected.record.coefficients is not None:
        pd.testing.assert_frame_equal(model.coefficients(), expected.coefficients(), rtol=1e-6)


def test_smooth_curves_draw_the_same_rows_as_in_memory(table, parted, monkeypatch):
    monkeypatch.setattr("fhat.models.additive.spline_fitting.DRAWN", 150)
    frame = table(True)
    model, expected = (fhat.fit(rows, "y", "spline", missing="fill") for rows in (parted(frame), frame))
    assert_same(model, expected, frame[frame.kind.notna()])


@pytest.mark.parametrize(
    ("classify", "options"),
    [
        (False, {}),
        (True, {"folds": 4}),
        (False, {"group": "c", "models": {"ridge": None, "knn": [3, 20]}}),
        (False, {"formula": ["y ~ a * kind", "y ~ bs(b, 4)"], "models": ["linear"]}),
        (True, {"time": "b", "folds": 3, "models": ["lda"], "seed": 4}),
    ],
)
def test_a_small_comparison_equals_the_one_in_memory(table, parted, classify, options):
    frame = table(classify)
    study, expected = (fhat.compare(rows, "y", **options) for rows in (parted(frame, 3), frame))
    pd.testing.assert_frame_equal(study.curves, expected.curves, rtol=1e-6)
    assert vars(study.error) == pytest.approx(vars(expected.error))
    assert repr(study) == repr(expected)
    assert_same(study.model, expected.model, frame)


@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("options", [{"k": 4}, {"k": 200, "metric": "manhattan", "weights": "distance"}])
def test_neighbours_that_stay_on_the_cluster(table, parted, monkeypatch, tmp_path, classify, options):
    """Nearly every distance ties, and the larger k is more than a partition holds."""
    monkeypatch.setattr("fhat.api.distributed.COPIES", 1e18)
    frame = table(classify).assign(a=lambda rows: rows.a.round()).drop(columns="b").dropna()
    model, expected = (fhat.fit(rows, "y", "knn", **options) for rows in (parted(frame), frame))
    assert_same(model, expected, frame.assign(a=frame.a + frame.index % 2 / 2))
    assert "too many to bring to this machine" in repr(model)
    with pytest.raises(fhat.InputError, match="cannot be saved"):
        model.save(tmp_path / "model.fhat")


@pytest.mark.parametrize("classify", [False, True])
def test_neighbours_that_stay_on_the_cluster_have_a_summary(table, parted, monkeypatch, classify):
    monkeypatch.setattr("fhat.api.distributed.COPIES", 1e18)
    frame = table(classify)
    model, expected = (fhat.fit(rows, "y", "knn", k=4) for rows in (parted(frame), frame))
    assert repr(model.summary()).startswith(repr(expected.summary()).rstrip())
    assert model.to_dict() | {"notes": []} == expected.to_dict() | {"notes": []}
    with pytest.raises(fhat.InputError, match="needs the training rows in memory"):
        model.explain(frame)


def test_neighbours_that_stay_on_the_cluster_predict_a_partition_at_a_time(table, parted, monkeypatch):
    monkeypatch.setattr("fhat.api.distributed.COPIES", 1e18)
    frame = table()
    model = fhat.fit(parted(frame), "y", "knn", k=4)
    expected, held, read = model.predict(frame), [], fhat.Model.read
    monkeypatch.setattr(
        fhat.Model, "read", lambda self, rows, options: held.append(len(rows)) or read(self, rows, options)
    )
    assert_allclose(model.predict(parted(frame, 3)), expected)
    assert held == [200] * 3


def test_a_dask_frame_is_collected_only_if_it_fits(table, parted, monkeypatch):
    frame = table()
    model = fhat.fit(frame, "y")
    assert_allclose(model.predict(parted(frame)), model.predict(frame))
    monkeypatch.setattr("fhat.tables.frames.BYTES_A_CELL", 1e15)
    for collecting in model.predict, fhat.explore:
        with pytest.raises(fhat.InputError, match="Working on the Dask DataFrame needs about"):
            collecting(parted(frame))


def test_too_few_rows_with_a_time_names_that_column(table, parted):
    with pytest.raises(fhat.InputError, match='0 rows with a value for "y" and "b"'):
        fhat.fit(parted(table().assign(b=np.nan)), "y", time="b")


def test_a_model_predicts_a_dask_frame_and_is_saved(table, parted, tmp_path):
    frame = table(True)
    model = fhat.fit(parted(frame), "y", "lda", missing="fill")
    model.save(tmp_path / "model.fhat")
    assert_allclose(
        model.predict_proba(parted(frame)), fhat.load(tmp_path / "model.fhat").predict_proba(frame)
    )


def test_a_study_has_a_report_and_names_what_needs_the_rows(table, parted):
    study = fhat.compare(parted(table()), "y", models=["ridge"], folds=2)
    assert "<svg" in study.report()
    with pytest.raises(fhat.InputError, match="needs the rows in memory"):
        study.importance()
    with pytest.raises(fhat.InputError, match="needs the rows in memory"):
        study.model.diagnostics()


ROW = np.arange(600)
PATIENTS = [f"P{row % 60}" for row in ROW]


@pytest.mark.parametrize(
    ("columns", "options", "group"),
    [
        ({"patient_id": PATIENTS}, {}, "patient_id"),
        ({"patient_id": np.where(ROW % 50, ROW % 60, np.nan)}, {}, "patient_id"),
        ({"clinic_id": ROW % 20, "patient_id": PATIENTS}, {}, "patient_id"),
        ({"patient_id": np.where(ROW < 200, "unknown", PATIENTS)}, {}, None),
        ({"patient_id": PATIENTS}, {"drop": ["patient_id"]}, "patient_id"),
        ({"patient_id": PATIENTS}, {"drop": ["patient_id"], "independent": True}, None),
        ({"patient_id": PATIENTS}, {"group": "c"}, "c"),
        ({"patient_id": PATIENTS, "visit_id": ROW}, {"features": ["c"]}, "patient_id"),
        ({"patient_id": ROW % 60}, {"features": ["c"]}, "patient_id"),
        ({"patient_id": ROW % 60}, {"features": ["c", "patient_id"]}, None),
        ({"patient_id": np.where(ROW % 50, ROW % 60, np.nan)}, {"group": "patient_id"}, "patient_id"),
        ({"patient_id": PATIENTS, "doubled": lambda rows: 2 * rows.y}, {}, "patient_id"),
    ],
)
def test_a_shared_identifier_is_the_group_as_it_is_in_memory(table, parted, columns, options, group):
    frame = table().assign(**columns)
    study, expected = (
        fhat.compare(rows, "y", models=["linear"], folds=3, **options) for rows in (parted(frame), frame)
    )
    assert (
        study.meant_for
        == expected.meant_for
        == (f'a new "{group}"' if group and "group" not in options else "")
    )
    assert (study.notes, study.excluded) == (expected.notes, expected.excluded)
    assert vars((study.without or study).error) == pytest.approx(vars((expected.without or expected).error))


def test_empty_partitions(table, parted):
    frame = table()
    middle = frame.y.between(6, 8)
    model = fhat.fit(parted(frame, 8).query("6 <= y <= 8"), "y", "step", bins=[2, 3])
    assert_same(model, fhat.fit(frame[middle], "y", "step", bins=[2, 3]), frame[middle].dropna())


def test_grouped_rows_get_no_false_standard_errors(table, parted):
    model = fhat.fit(parted(table()), "y", group="c")
    assert model.coefficients()["std_error"].isna().all()
    assert "not independent" in str(model.summary())


def test_killing_a_worker_changes_nothing(client, table, parted, drawing):
    drawing(500)
    rows, options = parted(table(True, 3000), 6), {"models": {"logistic": [1, 100], "knn": [5]}, "folds": 3}
    expected, killed = fhat.compare(rows, "y", **options), []

    def kill(doing, done, steps):
        if doing.startswith("Pass 8 "):
            holding = {worker: keys for worker, keys in client.has_what().items() if keys}
            killed.append(client.run(os.getpid)[next(iter(holding))])
            os.kill(killed[0], signal.SIGKILL)

    study = fhat.compare(rows, "y", **options, progress=kill)
    assert killed and killed[0] not in client.run(os.getpid).values()
    assert study.to_dict() == expected.to_dict()
    assert_array_equal(study.model.predict_proba(table(True)), expected.model.predict_proba(table(True)))
    client.wait_for_workers(2)


def test_a_local_scheduler_listens_only_on_loopback(table):
    hosts = set()

    def look(doing, done, steps):
        hosts.update(own.laddr.ip for own in psutil.Process().net_connections() if own.status == "LISTEN")

    frame = table()
    assert_same(fhat.fit(frame, "y", scheduler="local", progress=look), fhat.fit(frame, "y"), frame.dropna())
    assert hosts == {"127.0.0.1"}


def test_dask_is_imported_only_when_asked_for():
    program = (
        "import sys, fhat; fhat.fit({'x': [1, 2, 4], 'y': [1, 3, 2]}, 'y'); print('dask' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\n"


def test_without_dask_the_message_names_the_extra(tmp_path):
    program = (
        "import sys; sys.modules['dask'] = sys.modules['distributed'] = None; from fhat.cli import main; "
        "sys.argv = 'fhat fit parts --target y --scheduler local'.split(); main()"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 2 and 'pip install ".[dask]"' in done.stderr


def test_a_scheduler_that_does_not_answer(table, monkeypatch):
    monkeypatch.setattr(clients, "PATIENCE", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(fhat.InputError, match="No Dask scheduler answered"):
            fhat.fit(table(), "y", scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (fhat.compare, {"holdout": 0.2}, "holdout cannot be used"),
        (fhat.compare, {"test": "other.csv"}, "test cannot be used"),
        (fhat.compare, {"folds": "loo"}, "folds can be at most"),
        (fhat.compare, {"group": "c", "time": "b"}, "group and time cannot be used together"),
        (fhat.fit, {"formula": "y ~ a"}, "formula cannot be used"),
        (fhat.fit, {"scheduler": "lokal"}, "scheduler cannot be 'lokal'"),
        (fhat.fit, {"features": ["knid"]}, 'Did you mean "kind"'),
        (fhat.fit, {"task": "classification"}, "too many classes: the limit is 200"),
        (fhat.fit, {"missing": "guess"}, "missing cannot be"),
    ],
)
def test_what_cannot_run_is_refused_by_name(table, parted, function, options, message):
    with pytest.raises(fhat.InputError, match=message):
        function(parted(table()), "y", **options)


def test_an_infinity_is_placed(table, parted):
    frame = table()
    frame.loc[302, "b"] = np.inf
    with pytest.raises(fhat.InputError, match='"b" is infinite in row 3 of partition 2'):
        fhat.fit(parted(frame), "y")


def test_a_compared_model_has_intervals_contributions_and_costs(table, parted, tmp_path):
    frame = table()
    fhat.compare(parted(frame), "y", models=["linear"], folds=3).model.save(tmp_path / "m.fhat")
    model = fhat.load(tmp_path / "m.fhat")
    ends = model.intervals(frame, level=0.9)
    assert 0.87 < frame.y.between(ends.prediction_low, ends.prediction_high).mean() < 0.95
    assert_allclose(model.contributions(frame).sum(axis=1), ends.prediction)
    frame = table(True)
    study = fhat.compare(parted(frame), "y", models=["lda"], folds=3, costs={"H": 5})
    in_memory = fhat.compare(frame, "y", models=["lda"], folds=3, costs={"H": 5})
    assert study.cost.low < in_memory.cost.estimate < study.cost.high
    cheapest = np.argmax(study.model.predict_proba(frame) * [5, 1, 1], axis=1)
    assert_array_equal(study.model.predict(parted(frame)), study.model.classes[cheapest])
    assert "Ranking:" in str(study) and "How to use it" in study.report()


@pytest.mark.parametrize("labels", [(3, 7, 20), ("b", "a", "c"), (False, True)])
@pytest.mark.parametrize("in_order", [False, True])
def test_naive_bayes_on_numbers_takes_one_pass_if_every_partition_has_every_class(parted, labels, in_order):
    random, passes = np.random.default_rng(0), []
    codes = random.integers(len(labels), size=600)
    frame = pd.DataFrame(random.normal(size=(600, 2)) + codes[:, None], columns=["a", "b"])
    frame["y"] = np.array(labels)[codes]
    frame = frame.sort_values("y", ignore_index=True) if in_order else frame
    asked = {"task": "classification", "independent": True}
    model = fhat.fit(
        parted(frame), "y", "naive-bayes", progress=lambda *told: passes.append(told[0]), **asked
    )
    assert_same(model, fhat.fit(frame, "y", "naive-bayes", **asked), frame)
    assert sum(own.startswith("Pass") for own in passes) == 1 + in_order
