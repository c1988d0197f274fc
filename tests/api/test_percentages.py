import io

import pytest

import fhat


def table(scale):
    return {"rate": [scale * row / 41 for row in range(40)], "y": [100 * row / 41 for row in range(40)]}


def test_a_percentage_is_a_fraction_to_a_model_that_saw_fractions():
    assert fhat.fit(table(1), "y").predict(io.StringIO("rate\n14%\n")) == pytest.approx([14])


@pytest.mark.parametrize("use", ["predict", "intervals", "explain"])
def test_a_percentage_is_refused_by_a_model_that_saw_points(use):
    with pytest.raises(fhat.InputError, match=r"could be 14 or 0\.14"):
        getattr(fhat.fit(table(100), "y"), use)(io.StringIO("rate\n14%\n"))


def test_so_is_one_in_a_test_table():
    with pytest.raises(fhat.InputError, match=r"could be 14 or 0\.14"):
        fhat.compare(table(100), "y", models=["linear"], test=io.StringIO("rate,y\n14%,14\n15%,15\n"))
