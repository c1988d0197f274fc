"""The pieces of a penalised spline, against dense arithmetic."""

import numpy as np
import pytest
from scipy.optimize import minimize

from fhat.numerics.hats import Hats
from fhat.numerics.polylines import Polylines
from fhat.numerics.solvers import cholesky, evidence


def test_interpolating_equals_numpy_and_a_gap_takes_the_last_height():
    knots, heights = np.array([-1.0, 0.0, 0.5, 4.0]), np.array([3.0, 1.0, 2.0, -5.0, 9.0])
    values = np.r_[np.nan, knots, np.random.default_rng(0).normal(0, 3, 50)]
    lines = Polylines.of([1, 2, 0], [knots, knots[:2], knots[1:]], [heights, heights[:3], heights[1:]])
    found = lines(np.array([-values, values]), np.full((3, 55), 7.0))
    np.testing.assert_allclose(found[0], np.r_[9.0, np.interp(values[1:], knots, heights[:-1])])
    np.testing.assert_allclose(found[2], np.r_[9.0, np.interp(-values[1:], knots[1:], heights[1:-1])])
    assert (found[1] == 7).all(), "there is no third column"
    counted = Polylines.of([0, 0], [knots[:2], knots])(values[None], np.empty((2, 55)))
    np.testing.assert_allclose(counted[1], np.r_[4.0, np.interp(values[1:], knots, np.arange(4))])


def test_products_equal_those_of_the_dense_matrix():
    random = np.random.default_rng(0)
    places = np.array([random.uniform(0, 4, 80), random.integers(0, 3, 80), random.uniform(0, 2, 80)])
    places[0, :2] = 4.0, 0.0
    first, second, third = (
        np.maximum(1 - np.abs(own[:, None] - np.arange(size)), 0)
        for own, size in zip(places, (5, 3, 3), strict=True)
    )
    pairs = [
        (one[:, :, None] * two[:, None]).reshape(80, -1) for one, two in ((second, first), (first, third))
    ]
    dense = np.hstack([first, second, *pairs])
    hats = Hats.of(places, np.array([[0, 0, 0, 0], [5, 1, 1, 0], [8, 1, 0, 5], [23, 0, 2, 3]]), 38)
    weights, heights = random.random(80), random.normal(size=(2, 38))
    half = hats.half_cross(weights)
    np.testing.assert_allclose(half + half.T, dense.T * weights @ dense, atol=1e-12)
    np.testing.assert_allclose(hats.times(heights), heights @ dense.T)
    np.testing.assert_allclose(hats.sums(weights[None]), [weights @ dense])


@pytest.mark.parametrize("size", [1, 7, 230])
def test_the_inverse_root_inverts(size):
    columns = np.random.default_rng(size).normal(size=(400, size))
    root = cholesky.inverse_root(columns.T @ columns)
    np.testing.assert_allclose(root.T @ root, np.linalg.inv(columns.T @ columns), atol=1e-12)


@pytest.mark.parametrize("size", [1, 7, 230])
def test_solving_with_a_factor_equals_numpy(size):
    columns = np.random.default_rng(size).normal(size=(400, size))
    matrix, right = columns.T @ columns, columns[:3]
    found = cholesky.solve(np.linalg.cholesky(matrix), right)
    np.testing.assert_allclose(found, np.linalg.solve(matrix, right.T).T, atol=1e-12)


def test_the_updates_reach_the_variances_of_greatest_likelihood():
    random = np.random.default_rng(0)
    columns, shapes = random.normal(size=(60, 20)), np.array([np.arange(20) < 8, 1 / np.arange(1, 21)])
    y = columns @ random.normal(0, np.sqrt([4.0, 2.0] @ shapes)) + random.normal(size=60)

    def loss(logs):
        covariance = np.eye(60) + columns * (np.exp(logs) @ shapes) @ columns.T
        return np.linalg.slogdet(covariance)[1] + y @ np.linalg.solve(covariance, y)

    sizes = np.ones(2)
    for _ in range(60):
        ridge = evidence.Ridge.of(columns.T @ columns, sizes @ shapes)
        sizes = evidence.updated(sizes, shapes, ridge, ridge.solve((y @ columns)[None])[0] ** 2)
    np.testing.assert_allclose(sizes, np.exp(minimize(loss, [0, 0]).x), rtol=1e-3)
