"""Binning, keys and boosting's kernels, each against a plain version."""

from dataclasses import replace

import numpy as np
import pytest

from fhat.numerics.trees import booster, growing
from fhat.numerics.trees.binning import bin_counts, binned, edges_of
from fhat.numerics.trees.booster import Booster, Settings
from fhat.numerics.trees.gradients import LOGISTIC, POISSON, SOFTMAX, SQUARED
from fhat.numerics.trees.ordering import keys_of

GREEDY = Settings(
    SQUARED, 0, tries=4, again=0, closer=0, noise=0, penalty=2, depth=3, rate=0.3, top_rate=0.3, ramp=1
)


def test_few_values_get_a_bin_each_with_edges_midway():
    numbers = np.array([[4, 1, np.nan, 2, 4, 9], [5] * 6, [np.nan] * 6])
    edges = edges_of(numbers)
    assert edges[0, 1:4] == pytest.approx([1.5, 3, 6.5])
    assert binned(numbers, edges).tolist() == [[3, 1, 0, 2, 3, 4], [1] * 6, [0] * 6]
    assert bin_counts(edges).tolist() == [4, 1, 1]
    rare = np.append(np.zeros(9000), np.arange(1.0, 255))[None]
    assert len(np.unique(binned(rare, edges_of(rare)))) == 255


def test_many_values_get_bins_of_equal_counts_around_a_common_one():
    values = np.random.default_rng(0).normal(size=5080)
    numbers = np.append(values, np.full(5000, values.min() - 1))[None]
    assert np.bincount(binned(numbers, edges_of(numbers))[0]).tolist() == [0, 5000] + [20] * 254


@pytest.mark.parametrize("rows", [1, 7, 5000])
def test_a_bin_counts_the_edges_below_the_number(rows):
    normal = np.random.default_rng(rows).normal(size=3000)
    train = np.array([normal, np.exp(9 * normal), normal.round(), 1e9 + normal, 1 + (normal > 0) * 2e-16])
    edges = edges_of(train)
    on_edges = np.where(np.isfinite(edges), edges, 0.0)
    numbers = np.hstack([on_edges[:, 1:], np.nextafter(on_edges, np.inf), train, train * -1e50])[:, :rows]
    assert binned(numbers, edges).tolist() == [*map(list, map(np.searchsorted, edges, numbers))]


def test_a_new_number_midway_falls_the_same_way_in_any_units():
    for scale, offset in np.random.default_rng(0).lognormal(size=(50, 2)):
        edges = edges_of(np.array([[1.0, 3, 5, 7]]) * scale + offset)
        assert binned(np.array([[2.0, 4, 6]]) * scale + offset, edges).tolist() == [[1, 2, 3]]


def test_keys_tell_apart_columns_and_levels_with_equal_counts():
    random = np.random.default_rng(0)
    bins = random.permuted(np.tile(np.arange(60, dtype=np.uint8) % 3, (4, 1)), axis=1)
    codes, rows, names = np.arange(60) % 4, random.permutation(60), np.array([2, 0, 3, 1])
    keys = keys_of(bins, [codes], np.zeros(60, int), 0)
    other = keys_of(bins[::-1, rows], [names[codes[rows]]], np.zeros(60, int), 0)
    assert len({*keys.numbers, *keys.levels[0]}) == 8
    assert np.array_equal(other.numbers[::-1], keys.numbers)
    assert np.array_equal(other.levels[0][names], keys.levels[0])
    assert np.array_equal(bins[:, rows][:, other.shuffle()], bins[:, keys.shuffle()])


def derivatives(loss, target, scores):
    """Of the log likelihood: the first, and minus the second."""
    if loss == SQUARED:
        return target - scores, np.ones_like(scores)
    means = np.exp(scores)
    if loss == POISSON:
        return target - means, means
    chances = means / (1 + means if loss == LOGISTIC else means.sum(axis=0))
    return (target == np.arange(len(scores))[:, None]) - chances, chances * (1 - chances)


def gain(right, leaf, gradient, curvature, penalty):
    total = 0.0
    for node in np.unique(leaf):
        mean = gradient[leaf == node].sum() / curvature[leaf == node].sum()
        for side in (leaf == node) & right, (leaf == node) & ~right:
            total += (gradient - mean * curvature)[side].sum() ** 2 / (curvature[side].sum() + penalty)
    return total


@pytest.mark.parametrize(("loss", "outputs"), [(SQUARED, 1), (POISSON, 1), (LOGISTIC, 1), (SOFTMAX, 3)])
def test_without_noise_boosting_equals_a_plain_greedy_version(loss, outputs):
    """A level of a softmax tree serves one class, drawn at random, so its cut must be the best for some class."""
    random = np.random.default_rng(loss)
    bins = random.integers([[0], [1], [90], [245]], [[16], [3], [97], [256]], (4, 1100)).astype(np.uint8)
    signal = np.sin(bins[0] / 3) + bins[1] * (bins[2] > 93) + random.normal(size=1100)
    target = {SQUARED: signal, POISSON: random.poisson(np.exp(signal / 2)), LOGISTIC: signal > 0.5}.get(
        loss, np.digitize(signal, [0, 1.5])
    )
    scores = random.normal(0, 0.2, (outputs, 1100)).astype(np.float32)
    trees = Booster.of(replace(GREEDY, loss=loss), bins, np.arange(4), target, scores).grown(6)
    plain = scores.astype(np.float64)
    for columns, cuts in zip(trees.columns, trees.cuts, strict=True):
        gradients, curvatures = derivatives(loss, target, plain)
        leaf, steps = np.zeros(1100, int), gradients.sum(axis=1) / (curvatures.sum(axis=1) + 2)
        steps = np.repeat(steps[:, None], 1100, axis=1)
        for level, (column, cut) in enumerate(zip(columns, cuts, strict=True), start=1):
            shares = [
                gain(bins[column] > cut, leaf, *own, 1)
                / max(gain(line > other, leaf, *own, 1) for line in bins for other in np.unique(line))
                for own in zip(gradients, curvatures, strict=True)
            ]
            assert max(shares) == pytest.approx(1, abs=1e-3)
            leaf = 2 * leaf + (bins[column] > cut)
            for rows in leaf == np.unique(leaf)[:, None]:
                left = (gradients - curvatures * steps)[:, rows].sum(axis=1, keepdims=True)
                weight = curvatures[:, rows].sum(axis=1, keepdims=True)
                steps[:, rows] += left / (weight + 2 * growing.DEEPER**level)
        plain += 0.3 * steps
    trees.add(bins, scores)
    np.testing.assert_allclose(scores, plain, atol=2e-4)


def test_coarse_cells_at_random_offsets_reach_an_exact_step():
    bins = np.tile(np.arange(256, dtype=np.uint8), (1, 4))
    scores = np.zeros((1, 1024), np.float32)
    settings = replace(GREEDY, depth=1, tries=200)
    for step in 0, 101, 254:
        assert Booster.of(settings, bins, np.zeros(1), bins[0] > step, scores).grown(1).cuts[0, 0] == step


@pytest.mark.parametrize("batch", [2**15, 200])
def test_trees_do_not_depend_on_threads_or_on_where_growth_paused(batch, monkeypatch):
    monkeypatch.setattr(booster, "SMALLEST_BATCH", batch)
    random = np.random.default_rng(0)
    bins = random.integers(256, size=(9, 1300), dtype=np.uint8)
    target, found = np.sin(bins[0] / 40) + (bins[1] > 99), []
    for count, stops in ("1", [61]), ("2", [3, 22, 9, 61]), ("5", [40, 61]):
        monkeypatch.setenv("FHAT_THREADS", count)
        run = Booster.of(
            replace(GREEDY, noise=4, again=0.4, closer=0.5), bins, np.arange(9), target, np.zeros((1, 1300))
        )
        found.append([run.grown(stop) for stop in stops][-1])
    assert len(run.batches) == (4 if batch == 200 else 1)
    assert all(np.array_equal(trees.leaves, found[0].leaves) for trees in found)
    found[0].add(bins, scores := np.zeros((1, 1300), np.float32))
    assert np.mean((scores - target) ** 2) < 0.03 * target.var()
