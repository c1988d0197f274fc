"""Kernel ridge: against a plain solve, and against known truths."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax

import fhat
from fhat.design.rows import Rows
from fhat.models.kernel.calibration import PULL, calibrated
from fhat.models.kernel.learning import JITTER

pytestmark = pytest.mark.filterwarnings("ignore::fhat.PredictionWarning")


def frame_of(rows, seed=0, noise=0.1):
    """A ripple in a and b, which no sum of curves can follow. The other four do nothing."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(-2, 2, (rows, 6)), columns=list("abcdef"))
    truth = np.sin(2 * np.hypot(frame.a, frame.b)).to_numpy()
    return frame.assign(y=truth + noise * random.normal(size=rows)), truth


def matern(first, second):
    distances = cdist(first.T, second.T)
    return (1 + distances) * np.exp(-distances)


def points(model, frame):
    return model.fitted.path.space.points(Rows.of(frame.drop(columns="y").to_numpy().T))


@pytest.mark.parametrize("penalty", [3, 0.01])
def test_on_a_small_table_it_is_near_exact_kernel_ridge(penalty):
    (train, _), (test, _) = frame_of(150), frame_of(30, seed=1)
    model = fhat.fit(train, "y", "kernel", penalty=penalty)
    old, ones = points(model, train), np.ones((150, 1))
    system = np.block([[matern(old, old) + penalty * np.eye(150), ones], [ones.T, 0]])
    *weights, start = np.linalg.solve(system, np.append(train.y, 0))
    expected = np.clip(matern(points(model, test), old) @ weights + start, train.y.min(), train.y.max())
    assert np.std(model.predict(test) - expected) < 0.05 * expected.std()


@pytest.mark.parametrize("rows, count, penalty", [(150, None, 3), (150, None, 0.01), (2500, 40, 0.1)])
def test_it_minimises_the_loss_over_all_rows(rows, count, penalty):
    (train, _), (test, _) = frame_of(rows), frame_of(30, seed=1)
    model = fhat.fit(train, "y", "kernel", penalty=penalty, landmarks=count)
    landmarks, old, count = model.fitted.path.landmarks, points(model, train), count or rows
    assert landmarks.shape[1] == count
    among = matern(landmarks, landmarks) + JITTER * np.eye(count)
    root = np.c_[np.linalg.cholesky(penalty * among).T, np.zeros(count)]
    columns = np.vstack([np.c_[matern(old, landmarks), np.ones(rows)], root])
    *weights, start = np.linalg.lstsq(columns, np.append(train.y, np.zeros(count)))[0]
    expected = np.clip(matern(points(model, test), landmarks) @ weights + start, train.y.min(), train.y.max())
    np.testing.assert_allclose(model.predict(test), expected, atol=1e-4)
    assert model.df == pytest.approx(np.sum(np.linalg.qr(columns)[0][:rows] ** 2), rel=1e-3)


def test_it_learns_which_columns_count():
    (train, _), (test, truth) = frame_of(600), frame_of(500, seed=1)
    model = fhat.fit(train, "y", "kernel", folds=3)
    assert np.mean((model.predict(test) - truth) ** 2) < 0.01
    shares = {
        line.split()[0]: float(line.split()[1][:-1])
        for line in str(model.summary()).splitlines()
        if "%" in line
    }
    assert shares["a"] + shares["b"] > 85 and sum(shares.values()) == pytest.approx(100, abs=0.5)


@pytest.mark.parametrize("classes", [2, 3])
def test_its_probabilities_are_calibrated(classes):
    frame, _ = frame_of(7000, noise=0.6)
    frame["y"] = np.array(list("pqr"))[np.digitize(frame.y, [0.4, 1.0][: classes - 1])]
    chances = fhat.fit(frame[:1000], "y", "kernel", folds=3).predict_proba(frame[1000:]).ravel()
    happened = (frame.y[1000:].to_numpy()[:, None] == np.array(list("pqr")[:classes])).ravel()
    gaps = [np.mean(happened[group] - chances[group]) for group in np.array_split(np.argsort(chances), 6)]
    assert np.abs(gaps).mean() < 0.03


def test_a_fit_that_passes_through_noise_does_not_claim_to_be_sure():
    frame, _ = frame_of(700, noise=100)
    frame["y"] = frame.y > 0
    chances = fhat.fit(frame[:200], "y", "kernel", penalty=1e-5).predict_proba(frame[200:])
    assert np.abs(chances - 0.5).mean() < 0.1


def test_calibration_finds_the_greatest_likelihood():
    random = np.random.default_rng(0)
    fits, shares = random.normal(0, 0.3, (3, 400)), np.array([0.6, 0.3, 0.1])
    member = (6 * fits + np.log(shares)[:, None] + random.gumbel(size=(3, 400))).argmax(axis=0) == np.c_[:3]
    wanted = member * (1 - 1 / 400) + 1 / 1200

    def loss(both):
        logs = log_softmax(both[0] * fits + both[1] * np.log(shares)[:, None], axis=0)
        return PULL / 2 * (both[0] ** 2 + (both[1] - 1) ** 2) - np.sum(wanted * logs)

    np.testing.assert_allclose(calibrated(fits[None], member, shares)[0], minimize(loss, [1, 1]).x, rtol=1e-4)


def test_the_landmarks_follow_from_the_seed_and_not_from_order_units_or_names():
    (frame, _), (test, _) = frame_of(2000), frame_of(50, seed=1)

    def with_text(table, names):
        return table.assign(f=np.array(names)[np.digitize(table.f, [-1, 0.5])])

    def changed(table):
        return with_text(table, ["z", "m", "a"]).assign(a=table.a * 1e4 + 7, y=table.y * 3)[
            table.columns[::-1]
        ]

    before, reseeded = (
        fhat.fit(with_text(frame, list("klm")), "y", "kernel", penalty=0.01, seed=seed).predict(
            with_text(test, list("klm"))
        )
        for seed in (0, 1)
    )
    after = fhat.fit(changed(frame)[::-1], "y", "kernel", penalty=0.01).predict(changed(test))
    np.testing.assert_allclose(after / 3, before, atol=1e-6)
    assert 1e-4 < np.abs(reseeded - before).mean() < 0.05


def test_rows_at_equal_distances_give_the_same_landmarks_in_any_order_and_units():
    grid = pd.DataFrame(np.indices((5, 4, 3)).reshape(3, -1).T * 1.0, columns=list("abc"))
    grid["y"] = np.sin(grid.a) + grid.b * grid.c + np.random.default_rng(0).normal(0, 0.1, 60)
    other = grid.assign(a=0.1 * grid.a + 3).iloc[::-1, ::-1]
    first, second = (fhat.fit(own, "y", "kernel", penalty=0.01).predict(own) for own in (grid, other))
    np.testing.assert_allclose(first, second[::-1], atol=1e-6)
