"""A model trained on value labels takes the bare codes too."""

import warnings

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import fhat

LABELS = {"area": {3: "north", 1: "south", 7: "west"}, "children": {1: "0", 2: "1", 3: "2 or more"}}


@pytest.mark.parametrize("form, reading", [("sav", {}), ("dta", {"missing_words": ["refused"]})])
def test_codes_and_labels_give_the_same_predictions(form, reading, tmp_path):
    random = np.random.default_rng(0)
    codes = pd.DataFrame({name: random.choice(list(own), 60) for name, own in LABELS.items()})
    codes["y"] = np.sin(codes.area) + codes.children**2
    table = tmp_path / f"survey.{form}"
    getattr(pyreadstat, f"write_{form}")(codes, table, variable_value_labels=LABELS)
    fhat.fit(table, "y", task="regression", independent=True, **reading).save(tmp_path / "m.fhat")
    model = fhat.load(tmp_path / "m.fhat")
    codes.astype(float).to_csv(tmp_path / "codes.csv", index=False)
    with warnings.catch_warnings(action="error"):
        for rows in (table, codes, tmp_path / "codes.csv", codes.astype(object).replace(LABELS)):
            np.testing.assert_allclose(model.predict(rows), codes.y)
    with pytest.warns(
        fhat.PredictionWarning, match='1 row had a level that training never saw .*"5" in "area"'
    ):
        model.predict({"area": [3, 5], "children": 3})
