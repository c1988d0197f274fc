import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import fhat
from fhat.numerics import threads
from fhat.numerics.neighbours import LocalAverage, index, nearest, products

METRICS = ["euclidean", "manhattan"]


def loop_distances(points, query, metric):
    total = np.zeros(len(points))
    for column, value in zip(points.T, query, strict=True):
        total += np.abs(column - value) if metric == "manhattan" else (column - value) ** 2
    return total if metric == "manhattan" else np.sqrt(total)


def assert_equals_loop(points, queries, k, metric):
    distances, indices = nearest(points, queries, k, metric)
    expected = np.array([loop_distances(points, query, metric) for query in queries])
    order = np.argsort(expected, axis=1, kind="stable")[:, :k]
    np.testing.assert_array_equal(indices, order)
    np.testing.assert_array_equal(distances, np.take_along_axis(expected, order, axis=1))


def loop_weights(distances, k, weights, noise):
    edge = np.sort(distances)[k - 1]
    tied = np.abs(distances - edge) <= noise + 1e-12 * edge
    inside = (distances < edge) & ~tied
    weight = inside + tied * (k - inside.sum()) / tied.sum()
    if weights == "distance":
        weight = distances <= noise if distances.min() <= noise else weight / distances
    return weight / weight.sum()


def loop_vote(weight, distances, codes, classes):
    shares = np.bincount(codes, weight, classes)
    leaders = np.flatnonzero(shares > shares.max() - 1e-11)
    means = np.bincount(codes, weight * distances, classes)[leaders] / shares[leaders]
    leaders = leaders[means <= means.min() * (1 + 1e-11)]
    return shares, min(leaders, key=lambda code: (-np.sum(codes == code), code))


def with_outliers(random, shape):
    values = random.normal(size=shape)
    values[random.random(shape[0]) < 0.03] *= 1e12
    values[0, 0] = -1e140
    return values


def in_clusters(random, shape):
    return (
        random.normal(size=shape) + 1e7 * random.normal(size=(3, shape[1]))[random.integers(3, size=shape[0])]
    )


DATA = {
    "normal": lambda random, shape: random.normal(size=shape),
    "ties": lambda random, shape: random.integers(3, size=shape).astype(float),
    "near ties": lambda random, shape: random.integers(3, size=shape) + 1e-9 * random.normal(size=shape),
    "duplicates": lambda random, shape: random.normal(size=(shape[0] // 4, shape[1]))[
        random.integers(shape[0] // 4, size=shape[0])
    ],
    "offset": lambda random, shape: random.normal(size=shape) + 1e8,
    "outliers": with_outliers,
    "heavy tails": lambda random, shape: random.standard_cauchy(size=shape),
    "mixed scales": lambda random, shape: random.normal(size=shape) * np.logspace(-3, 6, shape[1]),
    "clusters": in_clusters,
    "sparse": lambda random, shape: random.normal(size=shape) * (random.random(shape) < 0.1),
    "sorted": lambda random, shape: np.cumsum(random.normal(size=shape), axis=0),
    "constant": lambda random, shape: np.full(shape, 0.1),
}


@pytest.fixture(params=["tree", "screen"])
def method(request, monkeypatch):
    """Holds the search to one method, in small pieces. The screen leaves its misses to the tree."""

    def plan(self, job):
        return request.param == "screen", 1e6

    monkeypatch.setattr(index.Index, "_plan", plan)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", DATA)
def test_nearest_equals_a_loop(method, metric, kind):
    random = np.random.default_rng(0)
    for rows, columns, k in [
        (900, 1, 3),
        (1500, 3, 40),
        (2001, 8, 1),
        (3000, 17, 150),
        (400, 130, 5),
        (300, 5, 300),
    ]:
        values = DATA[kind](random, (rows + 50, columns))
        assert_equals_loop(values[:rows], np.vstack([values[-70:], values[:5] * 30]), k, metric)


@pytest.mark.parametrize("metric", METRICS)
@settings(max_examples=100)
@given(data=st.data())
def test_nearest_equals_a_loop_on_any_values(method, metric, data):
    rows, columns = data.draw(st.integers(1, 150)), data.draw(st.integers(1, 5))
    values = st.floats(-1e150, 1e150) | st.floats(-1, 1) | st.integers(-2, 2).map(float)
    points = data.draw(arrays(float, (rows, columns), elements=values))
    queries = np.vstack(
        [data.draw(arrays(float, (3, columns), elements=values)), points[:2], np.ones(columns)]
    )
    assert_equals_loop(points, queries, data.draw(st.integers(1, rows)), metric)


@pytest.mark.parametrize(
    ("rows", "columns", "kind"), [(70_000, 2, "normal"), (40_000, 12, "normal"), (40_000, 9, "ties")]
)
def test_large_searches_equal_a_loop_on_any_number_of_threads(rows, columns, kind, monkeypatch):
    values = DATA[kind](np.random.default_rng(1), (rows + 3000, columns))
    points, queries = values[:rows], values[rows:]
    answers = []
    for count in "13":
        monkeypatch.setenv("FHAT_THREADS", count)
        answers.append(nearest(points, queries, 7))
    np.testing.assert_array_equal(*answers)
    for row in range(0, 3000, 100):
        expected = np.argsort(loop_distances(points, queries[row], "euclidean"), kind="stable")[:7]
        np.testing.assert_array_equal(answers[0][1][row], expected)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", ["normal", "offset", "outliers", "ties", "clusters"])
def test_the_screen_itself_answers_nearly_every_query(kind, metric, monkeypatch):
    """The tree would hide a broken screen, by answering in its place."""
    values = DATA[kind](np.random.default_rng(2), (8400, 24))
    walked, walk = [], index.Index._walk

    def counting(self, job, rows):
        walked.extend(rows)
        return walk(self, job, rows)

    monkeypatch.setattr(index.Index, "_walk", counting)
    nearest(values[:8000], values[8000:], 5, metric)
    assert len(walked) < 30


def test_an_offset_changes_no_neighbour_and_an_identical_row_is_at_zero():
    points = np.random.default_rng(3).integers(-(2**20), 2**20, size=(3000, 20)) / 2**20
    distances, indices = nearest(points + 1e8, points[:100] + 1e8, 5)
    np.testing.assert_array_equal(indices, nearest(points, points[:100], 5)[1])
    assert (indices[:, 0] == np.arange(100)).all()
    assert (distances[:, 0] == 0).all()


def test_tiny_values_do_not_vanish():
    distances, indices = nearest([[3e-200], [1e-200], [0]], [[0.9e-200]], 3)
    assert indices.tolist() == [[1, 2, 0]]
    np.testing.assert_allclose(distances, [[0.1e-200, 0.9e-200, 2.1e-200]], rtol=1e-12)


def test_any_array_like_is_searched_and_left_unchanged():
    import pandas as pd
    import polars as pl

    rows = [[0, 0], [3, 4], [6, 8]]
    frozen = np.array(rows, float)
    frozen.flags.writeable = False
    for points in (
        rows,
        frozen,
        np.asfortranarray(rows, "f4"),
        pd.DataFrame(rows),
        pl.DataFrame(rows, orient="row"),
    ):
        distances, indices = fhat.nearest(points, points, np.int8(2))
        assert distances.tolist() == [[0, 5]] * 3
        assert indices.tolist() == [[0, 1], [1, 0], [2, 1]]
        assert np.asarray(points).tolist() == rows
    assert nearest(rows, np.empty((0, 2)), 2)[0].shape == (0, 2)
    assert nearest(np.empty((3, 0)), np.empty((1, 0)), 2)[1].tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("points", "queries", "k", "message"),
    [
        ([1, 2], [[1]], 1, r"shape \(2,\).*reshape"),
        ([[1, 2]], [[1]], 1, "2 columns but the queries have 1"),
        ([[1], [np.nan]], [[1]], 1, r"points\[1, 0\] is nan.*leave out the row"),
        ([[1], [None]], [[1]], 1, r"points\[1, 0\] is nan"),
        ([[1]], [[-np.inf]], 1, r"queries\[0, 0\] is -inf"),
        ([[1e200]], [[1]], 1, "Rescale"),
        ([["a"]], [[1]], 1, "not a table of real numbers"),
        ([[1j]], [[1]], 1, "not a table of real numbers"),
        ([[1], [1, 2]], [[1]], 1, "equal length"),
        (np.ma.masked_equal([[1], [2]], 2), [[1]], 1, "masked"),
        (np.empty((0, 1)), [[1]], 1, "no points"),
        ([[1], [2]], [[1]], 3, "from 1 to 2"),
        ([[1], [2]], [[1]], 0, "from 1 to 2"),
        ([[1], [2]], [[1]], 1.5, "whole number"),
        ([[1], [2]], [[1]], "1", 'k is "1"'),
    ],
)
def test_bad_input_gets_its_cause_and_remedy(points, queries, k, message):
    with pytest.raises(fhat.InputError, match=message):
        nearest(points, queries, k)


def test_a_mistyped_option_gets_a_suggestion():
    with pytest.raises(fhat.InputError, match='Did you mean "manhattan"'):
        nearest([[1]], [[1]], 1, metric="manhatan")
    with pytest.raises(fhat.InputError, match='Did you mean "distance"'):
        LocalAverage(np.ones((1, 1)), np.ones(1), 0, weights="distances")


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", ["normal", "ties", "duplicates", "offset", "mixed scales", "constant"])
def test_averages_equal_a_loop(method, kind, metric, weights):
    random = np.random.default_rng(4)
    for rows, columns, ks in [(60, 2, [60, 1, 4, 2, 4, 31]), (1200, 6, [10, 1, 2, 30]), (20, 0, [1, 20])]:
        values = DATA[kind](random, (rows + 10, columns))
        points, queries = values[:rows], values[-20:]
        numbers, codes = random.normal(size=rows), random.integers(3, size=rows, dtype=np.int32)
        regression = LocalAverage(points, numbers, 0, metric, weights)
        means, nothing = regression.predict(queries, ks)
        shares, choice = LocalAverage(points, codes, 4, metric, weights).predict(queries, ks)
        assert nothing is None
        for row, query in enumerate(queries):
            distances = loop_distances(points, query, metric)
            for place, k in enumerate(ks):
                weight = loop_weights(distances, k, weights, 0.0)
                expected, winner = loop_vote(weight, distances, codes, 4)
                assert abs(means[row, place, 0] - weight @ numbers) < 1e-12
                assert np.abs(shares[row, place] - expected).max() < 1e-12
                assert choice[row, place] == winner
            listed, far, listed_weight = regression.neighbours(query, k)
            assert listed.tolist() == sorted(np.flatnonzero(weight), key=lambda row: distances[row])
            assert (far == distances[listed]).all()
            assert np.abs(listed_weight - weight[listed]).max() < 1e-12


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("metric", METRICS)
def test_noise_below_the_stated_level_breaks_no_tie(method, metric, weights):
    random = np.random.default_rng(5)
    points, codes = DATA["ties"](random, (1500, 6)), random.integers(2, size=1500, dtype=np.int32)
    blurred = points + 1e-11 * random.normal(size=points.shape)
    shares, choice = LocalAverage(blurred[100:], codes[100:], 2, metric, weights, 1e-9).predict(
        points[:100], [2, 9]
    )
    for row in range(100):
        distances = loop_distances(points[100:], points[row], metric)
        for place, k in enumerate([2, 9]):
            expected, winner = loop_vote(loop_weights(distances, k, weights, 0.0), distances, codes[100:], 2)
            assert np.abs(shares[row, place] - expected).max() < 1e-9
            assert choice[row, place] == winner


def test_a_sorted_table_of_categories_predicts_each_cells_share():
    random = np.random.default_rng(6)
    points = random.integers(2, size=(50_000, 2)).astype(float)
    codes = (random.random(50_000) < 0.2 + 0.5 * points[:, 0]).astype(np.int32)
    cells = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    expected = [codes[(points == cell).all(axis=1)].mean() for cell in cells]
    for order in (np.argsort(codes), np.argsort(-codes)):
        shares, choice = LocalAverage(points[order], codes[order], 2).predict(cells, [5])
        np.testing.assert_allclose(shares[:, 0, 1], expected, rtol=1e-12)
        assert choice[:, 0].tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("points", "codes", "winner"),
    [([0, 3], [1, 0], 1), ([0, 3], [0, 1], 0), ([0, 2, 9], [0, 1, 1], 1), ([0, 2], [1, 0], 0)],
)
def test_a_tied_vote_goes_to_the_nearer_class_then_the_commoner_then_the_first(points, codes, winner):
    average = LocalAverage(np.array(points, float)[:, None], np.array(codes, np.int32), 2)
    shares, choice = average.predict(np.array([[1.0]]), [2])
    assert shares.tolist() == [[[0.5, 0.5]]]
    assert choice.tolist() == [[winner]]


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("kind", ["normal", "ties", "duplicates", "offset", "mixed scales", "constant"])
def test_averages_among_very_wide_points_equal_a_loop(kind, weights):
    random = np.random.default_rng(5)
    values = DATA[kind](random, (40, 600))
    points, queries, ks = (
        np.vstack([values[:30], values[:3]]),
        np.vstack([values[25:], values[:2]]),
        [1, 4, 33],
    )
    codes = random.integers(3, size=len(points), dtype=np.int32)
    assert products.suits(points, "euclidean")
    shares, choice = LocalAverage(points, codes, 4, "euclidean", weights).predict(queries, ks)
    for row, query in enumerate(queries):
        distances = loop_distances(points, query, "euclidean")
        for place, k in enumerate(ks):
            expected, winner = loop_vote(loop_weights(distances, k, weights, 0.0), distances, codes, 4)
            assert np.abs(shares[row, place] - expected).max() < 1e-12
            assert choice[row, place] == winner


def test_a_query_beyond_any_scale_gets_the_mean():
    average = LocalAverage(np.array([[0.0], [1.0]]), np.array([2.0, 4.0]), 0)
    assert average.predict(np.array([[1e300], [-np.inf]]), [1])[0].ravel().tolist() == [3, 3]


def test_chunks_from_many_threads_equal_one_call():
    random = np.random.default_rng(7)
    points, queries = random.normal(size=(2, 4000, 14))
    targets, chunks = random.normal(size=4000), np.array_split(queries, [1, 20, 1000, 1001, 2500])
    whole = LocalAverage(points, targets, 0).predict(queries, [3, 20])[0]
    for mapping in (ThreadPoolExecutor(4).map, threads.run):
        shared = LocalAverage(points, targets, 0)
        parts = mapping(lambda chunk, shared=shared: shared.predict(chunk, [3, 20])[0], chunks)
        np.testing.assert_array_equal(np.concatenate(list(parts)), whole)


def test_a_k_above_the_rows_makes_every_point_a_candidate():
    """As when one partition of a table is searched."""
    points, pieces = np.random.default_rng(8).normal(size=(1100, 6)), []
    index.Index(points, "euclidean").search(points[:40], 5000, 0.0, pieces.append)
    sizes = [np.diff(found.starts[: len(found.rows) + 1]) for found in pieces]
    assert np.concatenate(sizes).tolist() == [1100] * 40


def test_queries_that_cost_far_more_than_planned_are_handed_back_and_finished(monkeypatch):
    monkeypatch.setattr(index, "_PIECE", 1e4)
    monkeypatch.setattr(index.Index, "_plan", lambda *_: (False, 1.0))
    values = np.random.default_rng(9).normal(size=(2200, 10))
    assert_equals_loop(values[:2000], values[2000:], 3, "euclidean")


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("k", [1, 30])
def test_rounding_to_the_grid_loses_no_neighbour(method, metric, k):
    """Neighbours are a few steps of the grid apart, so the grid often puts them in the wrong order."""
    random = np.random.default_rng(10)
    centres = random.normal(size=(30, 12))[random.integers(30, size=5500)]
    values = centres + 5e-3 * random.normal(size=(5500, 12))
    assert_equals_loop(values[:5000], values[5000:], k, metric)


def test_the_screen_of_other_processors_equals_a_loop(tmp_path):
    """With the multiply-add that ARM uses, on blocks as wide as AVX-512's."""
    program = f"""
import runpy, numpy as np
from fhat.numerics.neighbours import grid
from fhat.numerics.neighbours import index
from fhat.numerics import vectors
vectors.register_bits = lambda: 512
grid._X86 = False
index.Index._plan = lambda *_: (True, 1e6)
index.Index._walk = None
check = runpy.run_path({__file__!r})["assert_equals_loop"]
values = np.random.default_rng(8).normal(size=(3050, 11))
for metric in {METRICS}:
    for k in (4, 100):
        check(values[:3000], values[3000:], k, metric)
"""
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", program], env=os.environ | settings, check=True)
