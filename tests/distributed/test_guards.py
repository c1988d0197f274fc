"""The guards find on a cluster what they find in memory."""

import numpy as np
import pytest

import fhat
from tests.validation.test_dependence import subjects, walks


def tables():
    (people, who), (series, dates) = subjects(), walks()
    shops = series.diff().fillna(0).assign(shop=np.arange(400) % 20)
    return {
        "clumps": people,
        "column": people.assign(q=[f"P{own}" for own in who]),
        "date": series.assign(when=dates),
        "parts": series.assign(year=dates.year, month=dates.month, day=dates.day),
        "doubt": shops.assign(shop="s" + shops.shop.astype(str), y=shops.y + shops.shop % 3),
    }


@pytest.mark.parametrize("kind", tables())
def test_the_answer_is_the_same_as_in_memory(client, parted, kind):
    frame = tables()[kind]
    study, expected = (fhat.compare(own, "y", models=["linear"]) for own in (parted(frame, 2), frame))
    assert study.meant_for or study.other_errors
    assert (study.meant_for, study.method, study.features) == (
        expected.meant_for,
        expected.method,
        expected.features,
    )
    assert vars(study.error) == pytest.approx(vars(expected.error))
    others = [[own.error.estimate for own in each.other_errors] for each in (study, expected)]
    assert others[0] == pytest.approx(others[1])


def test_a_draw_shows_a_drift_and_warns_of_clumps_that_it_cannot_hold(client, parted, drawing):
    drawing(200)
    drifting, clumped = (
        fhat.compare(parted(tables()[own], 2), "y", models=["linear"]) for own in ("date", "clumps")
    )
    assert drifting.meant_for == "later rows"
    assert "near copies" in clumped.model.cautions[0]


def test_a_dropped_date_still_shows_the_drift(client, parted):
    frame = tables()["date"]
    dates = frame.select_dtypes("datetime").columns.tolist()
    assert fhat.compare(parted(frame, 2), "y", models=["linear"], drop=dates).meant_for == "later rows"
