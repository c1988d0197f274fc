import numpy as np
import pandas as pd
import pytest

import fhat
from fhat.validation import effort
from fhat.validation.curves import HeldOut
from fhat.validation.intervals import Estimate, estimate
from fhat.validation.stretches import for_next_stretch


def test_the_interval_for_one_more_stretch_holds_it():
    """Each stretch has a level of its own, and its blocks scatter around that."""
    random, held = np.random.default_rng(0), []
    for _ in range(400):
        *levels, next_level = random.gamma(2, size=11)
        sums = np.repeat(levels, 4) * random.chisquare(25, 40)
        wide = for_next_stretch(Estimate(*[sums.mean() / 25] * 3), sums, np.full(40, 25.0), False)
        held.append(wide.low <= next_level <= wide.high)
    assert 0.91 < np.mean(held) < 0.98


def widened(misses):
    blocks = np.arange(len(misses)) // 15
    held = HeldOut(0.0, misses[:, None], blocks * 0, misses[:, None], np.zeros(len(misses)), blocks)
    plain = estimate(misses**2, False, blocks)
    return plain, for_next_stretch(plain, np.bincount(blocks, misses**2), np.bincount(blocks), False, held)


@pytest.mark.parametrize("memory", [0, 0.5, 0.9, 0.98, 1])
def test_the_interval_holds_the_expected_error_of_misses_that_wander(memory):
    """For misses that keep a share of the last one, that error has a formula."""
    random, held, kept = np.random.default_rng(1), [], memory ** (2 * np.arange(31.0))
    for _ in range(300):
        last = 0.0
        misses = np.array([last := memory * last + step for step in random.standard_normal(300)])
        wide = widened(misses)[1]
        held.append(wide.low <= np.mean(kept[1:] * last**2 + np.cumsum(kept[:-1])) <= wide.high)
    assert np.mean(held) > 0.92


def test_independent_misses_get_a_narrower_interval_than_a_holdout():
    """Folds in time score two thirds of the rows, and a holdout scores a quarter."""
    pairs = map(widened, np.random.default_rng(2).standard_normal((300, 300)))
    ratio = np.median([(wide.high - wide.low) / (plain.high - plain.low) for plain, wide in pairs])
    assert ratio < np.sqrt((2 / 3) / (1 / 4))


def test_a_late_jump_is_taken_to_last():
    misses = np.random.default_rng(3).standard_normal(300).cumsum() / 10
    misses[-3:] += 10
    assert widened(misses)[1].high > 0.5 * misses[-1] ** 2 > 10 * np.mean(misses**2)


def test_a_long_table_is_scored_over_the_whole_of_each_stretch(monkeypatch):
    """The first rows of a stretch are the nearest to its training rows, and so the easiest."""
    table = pd.DataFrame({"t": np.arange(3000), "x": np.arange(3000) + 0.5, "y": np.arange(3000) * 0.1})

    def error():
        asked = {"models": {"knn": [1], "boosting": [1]}, "features": ["x"], "time": "t", "use": "knn"}
        study = fhat.compare(table, "y", **asked)
        return study.error.estimate, any("Scoring every row" in note for note in study.notes)

    whole, thinned = error()
    monkeypatch.setattr(effort, "ENOUGH_SCORED", 300)
    monkeypatch.setattr(effort, "FEWEST_SEARCHED", 300)
    assert not thinned and error() == (pytest.approx(whole, rel=0.1), True)


def panel(years=24):
    random = np.random.default_rng(0)
    paths = 5 * random.normal(size=(30, 1)) + random.normal(size=(30, years)).cumsum(axis=1)
    state, year = np.indices(paths.shape).reshape(2, -1)
    names = [f"s{own}" for own in state]
    return pd.DataFrame(
        {"state": names, "year": 1990 + year, "x": random.normal(size=paths.size), "y": paths.ravel()}
    )


def test_a_panel_also_gets_the_error_for_later_years():
    study = fhat.compare(panel(), "y", models=["knn", "tree"])
    (later,) = (own for own in study.other_errors if own.other == "later rows")
    assert later.error.estimate > 1.15 * study.error.estimate
    assert 'give time="year"' in later.remedy


def test_a_panel_is_vouched_for_by_whole_years_and_its_error_is_never_said_to_be_0():
    study = fhat.compare(panel(21), "y", models=["linear"], time="year")
    assert any("about the next 30 rows" in note for note in study.notes)
    sums = np.repeat([1.0] * 9 + [100], 2)
    assert for_next_stretch(Estimate(*[sums.mean()] * 3), sums, np.ones(20), False).low > 0
