import numpy as np
import pytest

from fhat import InputError, worlds
from fhat.worlds import dimension


def test_the_formulas_give_esls_values():
    assert dimension.edge(0.01, 10) == pytest.approx(0.631, abs=5e-4)
    assert dimension.edge(0.1, 10) == pytest.approx(0.794, abs=5e-4)
    assert dimension.nearest_distance(500, 10) == pytest.approx(0.5178, abs=5e-5)
    assert dimension.near_edge(0.05, 2) == pytest.approx(0.19)


@pytest.mark.parametrize("p", [1, 3, 10, 50])
def test_each_simulation_agrees_with_its_formula(p):
    assert dimension.simulated_edge(0.1, p) == pytest.approx(dimension.edge(0.1, p), abs=0.01)
    assert dimension.simulated_near_edge(0.05, p) == pytest.approx(dimension.near_edge(0.05, p), abs=0.015)
    nearest = dimension.simulated_nearest_distance(100, p, repeats=4000)
    assert nearest == pytest.approx(dimension.nearest_distance(100, p), rel=0.08 / p)


def test_the_spread_of_distances_has_its_known_values_and_tends_to_the_formula():
    for p, mean in (1, 1 / 3), (3, 0.661707):  # the second is Robbins's constant
        exact = (p / 6 - mean**2) ** 0.5 / mean
        assert dimension.simulated_distance_spread(p) == pytest.approx(exact, rel=0.02)
    assert dimension.simulated_distance_spread(200) == pytest.approx(dimension.distance_spread(200), rel=0.02)


def test_the_nearest_distance_matches_points_thrown_into_a_ball():
    points = np.random.default_rng(0).uniform(-1, 1, (3000, 90, 3))
    radii = np.linalg.norm(points, axis=2)
    nearest = [row[row <= 1][:20].min() for row in radii]
    assert np.median(nearest) == pytest.approx(dimension.nearest_distance(20, 3), rel=0.03)


def test_knn_beats_a_line_on_a_curve_until_useless_inputs_swamp_it():
    few, many = (dimension.knn_against_linear(p, repeats=5) for p in (1, 20))
    assert few[0] < few[1] / 3
    assert many[0] > 4 * few[0] and many[1] < 1.4 * few[1]
    knn, linear = dimension.knn_against_linear(10, 200, lambda X: X[:, 0], noise=0.5, repeats=40)
    assert linear == pytest.approx(0.25 * (1 + 11 / 200), rel=0.015) and linear < knn
    assert dimension.knn_against_linear(1, f=worlds.nearly_linear, noise=0, repeats=2)[0] < 0.001


def test_a_share_above_one_is_refused():
    with pytest.raises(InputError, match="share cannot be 10"):
        dimension.edge(10, 2)
