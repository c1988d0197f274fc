import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import calibration_curve

import fhat
from fhat.design.decision import Decision
from fhat.validation.confusion import calibration_bands, confusion_counts, found_in_top, roc_curve


@pytest.mark.parametrize("threshold", [0.5, 0.2])
def test_thresholds_agree_with_r(islr, dataset, threshold):
    table = dataset("ISLR", "Default")
    chances = fhat.fit(table, "default", model="lda", features=["balance", "student"]).predict_proba(table)
    counts = confusion_counts(
        (table["default"] == "Yes").to_numpy(int), Decision((), threshold, 1).choose(chances), 2
    )
    assert counts.tolist() == islr["lda_default_thresholds"][f"confusion_at_{threshold}"]


def test_below_the_threshold_the_likeliest_other_class_is_picked():
    assert Decision((), 0.7, 0).choose(np.array([[0.6, 0.1, 0.3], [0.8, 0.1, 0.1]])).tolist() == [2, 0]


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), max_size=40))
def test_each_point_of_the_roc_curve_is_a_threshold_and_ties_count_half(rows):
    member, score = map(np.array, zip(*rows, (True, 3), (False, 3), strict=True))
    curve = roc_curve(member, score / 6)
    assert curve.area == pytest.approx(metrics.roc_auc_score(member, score))
    for threshold, caught, alarms in zip(curve.thresholds, curve.caught, curve.false_alarms, strict=True):
        flagged = score / 6 > threshold
        assert (caught, alarms) == pytest.approx((flagged[member].mean(), flagged[~member].mean()))


def test_a_long_curve_is_thinned_but_keeps_its_ends_and_its_area():
    random = np.random.default_rng(0)
    chance = random.random(50_000)
    member = random.random(50_000) < chance
    curve = roc_curve(member, chance)
    assert len(curve.caught) <= 2000
    assert (curve.caught[0], curve.caught[-1], curve.false_alarms[-1]) == (0, 1, 1)
    assert curve.area == pytest.approx(metrics.roc_auc_score(member, chance))
    bands = calibration_bands(member, chance, 10)
    np.testing.assert_allclose(
        (bands.members / bands.rows, bands.predicted), calibration_curve(member, chance, n_bins=10)
    )


def test_tied_rows_at_the_edge_of_the_top_count_evenly():
    member = np.array([1, 1, 0, 0, 0, 1, 0, 0, 0, 0], bool)
    assert found_in_top(member, np.array([0.9, *[0.5] * 4, *[0.1] * 5]), 0.3) == pytest.approx(1.5 / 3)
