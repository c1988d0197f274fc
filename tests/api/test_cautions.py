import warnings

import numpy as np
import pytest

import fhat


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ({"x": 15.0, "g": "a"}, "1 row had a number outside the training range"),
        ({"x": None, "g": "a"}, "1 row had a gap"),
        ({"x": 5.0, "g": "new"}, "1 row had a level that training never saw"),
    ],
)
def test_python_warns_of_whatever_the_command_reports(row, said):
    x = np.linspace(0, 10, 40) ** 1.01
    model = fhat.fit({"x": x, "g": ["a", "b"] * 20, "y": np.sin(x)}, "y", features=["x", "g"])
    with pytest.warns(fhat.PredictionWarning, match=said):
        model.predict([row])
    with warnings.catch_warnings(action="error"):
        model.predict({"x": 5.0, "g": "a"})
