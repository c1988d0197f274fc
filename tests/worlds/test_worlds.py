import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from fhat import InputError, worlds
from fhat.models.arrays import fit_path
from fhat.worlds.classification import Population


def test_a_regression_sample_is_f_plus_noise_on_the_cube():
    world = worlds.Regression(lambda X: 3 * X[:, 0] - X[:, 2], p=3, noise=0.5)
    X, y = world.sample(20_000)
    assert X.shape == (20_000, 3)
    assert stats.kstest(X.ravel(), stats.uniform(-1, 2).cdf).pvalue > 0.01
    assert stats.kstest(y - 3 * X[:, 0] + X[:, 2], stats.norm(0, 0.5).cdf).pvalue > 0.01
    assert world.ideal([0.5, 0, 1]) == pytest.approx([0.5])
    assert world.ideal_error == 0.25


@pytest.mark.parametrize("world", [worlds.Regression(worlds.curved), worlds.mixture()])
def test_a_larger_sample_extends_a_smaller_one_and_a_new_seed_changes_it(world):
    small, large, other = world.sample(30, 4), world.sample(100, 4), world.sample(30, 5)
    assert np.array_equal(small[0], large[0][:30]) and np.array_equal(small[1], large[1][:30])
    assert not np.isin(small[0], other[0]).any()


def test_a_function_may_work_in_place_or_return_a_constant_or_a_column():
    def doubling(X):
        X *= 2
        return X[:, :1]

    X, y = worlds.Regression(doubling, noise=0).sample(50)
    assert np.array_equal(y, 2 * X[:, 0])
    assert worlds.Regression(lambda X: 3, noise=0).sample(4)[1].tolist() == [3] * 4


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: worlds.Regression("sin(x)"), "Give a function"),
        (lambda: worlds.Regression(np.sin).sample(10), "one number for each"),
        (lambda: worlds.Regression(lambda x: x[0]).sample(10), "one number for each"),
        (lambda: worlds.Regression(math.sin, p=1).sample(10), "TypeError.*np.sin in place of math.sin"),
        (lambda: worlds.Regression(lambda x: x if x > 0 else 0).sample(10), "ValueError.*np.where"),
        (lambda: worlds.Regression(lambda x1, x2: x1 + x2).sample(10), "all rows at once"),
        (lambda: worlds.Regression(lambda X: X[:, 2]).sample(10), r"shape \(10, 2\), with IndexError"),
        (lambda: worlds.Regression(lambda X: None).sample(10), "returned None"),
        (lambda: worlds.Regression(lambda X: "high").sample(10), "returned 'high'"),
        (lambda: worlds.Regression(lambda X: 1j * X[:, 0]).sample(10), "not a real number"),
        (lambda: worlds.Regression(lambda X: X[:, 0] * np.nan).sample(10), "missing or infinite"),
        (lambda: worlds.Regression(worlds.curved, p=0), "p cannot be 0"),
        (lambda: worlds.Regression(worlds.curved, noise=-1), "noise cannot be -1"),
        (lambda: worlds.Regression(worlds.curved, p=1000).sample(10**7), "the limit is"),
        (lambda: worlds.Regression(worlds.curved).sample(10, seed=-1), "seed cannot be -1"),
        (lambda: worlds.mixture(overlap=0), "overlap cannot be 0"),
        (lambda: worlds.mixture().ideal([1, 2, 3]), "p = 2"),
        (lambda: worlds.Mixture([[0, 1], [1, 0]]), "Give centres"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(make, words):
    with pytest.raises(InputError, match=words):
        make()


def test_two_gaussians_have_the_textbook_bayes_error_in_any_dimension():
    for p in 1, 2, 7:
        world = worlds.gaussians(separation=3, overlap=1.5, p=p)
        X, y = world.sample(100_000)
        assert world.ideal_error == pytest.approx(stats.norm.cdf(-1))
        assert np.mean(world.ideal(X) != y) == pytest.approx(stats.norm.cdf(-1), abs=0.004)


def test_the_bayes_error_of_three_classes_equals_the_integral():
    centres = np.array([[[-1.0], [2.0]], [[0.0], [0.5]], [[1.0], [3.0]]])
    best = integrate.quad(lambda x: stats.norm.pdf(x, centres, 0.6).mean(axis=1).max() / 3, -6, 8, limit=200)[
        0
    ]
    assert worlds.Mixture(centres, 0.6).ideal_error == pytest.approx(1 - best, abs=1e-4)


@settings(max_examples=15)
@given(st.floats(0, 50), st.floats(0.01, 5), st.integers(1, 4), st.integers(0, 99))
def test_the_bayes_error_is_what_the_bayes_rule_scores_on_a_sample(separation, overlap, p, seed):
    world = worlds.mixture(separation, overlap, p, seed)
    X, y = world.sample(30_000, seed)
    assert np.mean(world.ideal(X) != y) == pytest.approx(world.ideal_error, abs=0.013)
    assert world.probabilities(1e4 * X[:5]).sum(axis=1) == pytest.approx(1)


def test_the_default_mixture_follows_esls_recipe():
    centres = np.concatenate([worlds.mixture(seed=seed).centres for seed in range(300)], axis=1)
    assert worlds.mixture().centres.shape == (2, 10, 2)
    assert centres.mean(axis=1) == pytest.approx(np.eye(2), abs=0.06)
    assert centres.std(axis=1) == pytest.approx(np.ones((2, 2)), abs=0.05)
    assert worlds.mixture().overlap ** 2 == pytest.approx(1 / 5)


def test_esls_own_draw_gives_the_books_errors(reference):
    means, train, grid = (
        np.loadtxt(reference / "esl" / f"mixture_{name}.csv", delimiter=",", skiprows=1)
        for name in ("means", "train", "grid")
    )
    book = json.loads((reference / "esl" / "expected.json").read_text())["mixture"]
    world = worlds.Mixture([means[means[:, 0] == label, 1:] for label in (0, 1)])
    X, y, places = train[:, :2], train[:, 2], grid[:, :2]
    assert world.probabilities(places)[:, 1] == pytest.approx(grid[:, 2], abs=1e-9)
    lattice = Population(places, world.probabilities(places) * grid[:, 3:])
    assert lattice.error(world.ideal(places)) == pytest.approx(book["bayes_error"])

    # The book's lattice leaves out the tails, so errors over the whole plane are checked on fresh rows.
    random = np.random.default_rng(0)
    centres = means[random.integers(20, size=400_000)]
    fresh, labels = centres[:, 1:] + random.normal(0, 0.2**0.5, (400_000, 2)), centres[:, 0]
    assert world.ideal_error == pytest.approx(np.mean(world.ideal(fresh) != labels), abs=0.002)

    rules = [(fit_path("linear", X, y, classes=2), book["linear"])]
    rules += [(fit_path("knn", X, y, [int(k)], 2, scale=False), known) for k, known in book["knn"].items()]
    for path, known in rules:
        assert np.mean(path.predict(X).choice[:, 0] != y) == pytest.approx(known["train_error"])
        assert lattice.error(path.predict(places).choice)[0] == pytest.approx(known["grid_test_error"])
        error = np.mean(path.predict(fresh).choice[:, 0] != labels)
        assert world.error(path)[0] == pytest.approx(error, abs=0.002)
        assert world.error(path, rows=5000)[0] == pytest.approx(error, abs=0.01)  # as the lab says


def test_held_out_mistakes_are_binomial_and_share_their_rows():
    world = worlds.gaussians()
    population = world.population(2000)
    bayes = world.ideal(population.places)
    wrong = worlds.holdout.mistakes(population, np.column_stack([bayes, 1 - bayes]), 40, repeats=4000)
    law = stats.binom(40, stats.norm.cdf(-1))
    assert (wrong[:, 0].mean(), wrong[:, 0].std()) == pytest.approx((law.mean(), law.std()), rel=0.03)
    assert (wrong.sum(axis=1) == 40).all()
