"""Only a kNN model's file may hold training rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import fhat
from fhat.models.kernel.ridge import KernelRidge


def table(seed):
    """From 12 to 400 rows of 1 to 5 numbers. Some have a long tail, gaps, levels or copies."""
    random = np.random.default_rng(seed)
    rows, columns = (12, 40, 150, 400)[seed % 4], 1 + seed % 5
    frame = pd.DataFrame(random.lognormal(0, 0.3 + seed % 3, (rows, columns))).add_prefix("x")
    frame["y"] = np.sin(np.log(frame).sum(axis=1)) + random.normal(0, 0.1, rows)
    if seed % 3 == 1:
        frame["g"] = random.choice(list("pqr"), rows)
        frame.loc[::7, "x0"] = np.nan
    if seed % 3 == 2:
        frame = pd.concat([frame.assign(y=frame.y > 0)] * 2, ignore_index=True)
    return frame


def saved(model, folder):
    model.save(folder / "m.fhat")
    return fhat.load(folder / "m.fhat").fitted


def assert_no_rows(fitted, rows):
    """Returns how many sets of landmarks and of stand-ins there were to check."""
    parts = [getattr(part, "inner", part) for _, part in fitted.path.parts()]
    kernels = [part for part in parts if isinstance(part, KernelRidge)]
    for kernel in kernels:
        points = np.unique(kernel.space.points(rows).T, axis=0)
        distances = np.sort(cdist(kernel.landmarks.T, points), axis=1)
        assert distances.min() > 1e-9
        if points.shape[1] > 1:  # nor is it a row with a slight change: the next row is not far behind
            assert np.median(distances[:, 0] / distances[:, 1]) > 0.3
    for stand_ins, values in zip(fitted.background.numbers, rows.numbers, strict=True):
        assert not np.isin(stand_ins, values).any()
    return len(kernels) + bool(fitted.background.numbers.size)


@pytest.mark.parametrize("seed", range(10))
def test_no_landmark_is_a_row_and_no_stand_in_has_a_rows_own_number(seed, tmp_path):
    model = fhat.fit(table(seed), "y", "kernel", penalty=0.1, missing="fill", independent=True)
    assert assert_no_rows(saved(model, tmp_path), model.training.rows) == 2


def test_a_blend_holds_no_rows(tmp_path):
    study = fhat.compare(
        table(3), "y", models=["knn", "kernel", "tree", "spline", "blend"], use="blend", folds=3
    )
    assert "kernel" in study.blend and "knn" not in study.blend
    assert assert_no_rows(saved(study.model, tmp_path), study.model.training.rows) == 2
