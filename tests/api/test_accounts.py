"""What a model or a study says of itself is true, and can be followed."""

import numpy as np
import pandas as pd
import pytest

import fhat


def noise(rows=60):
    draw = np.random.default_rng(0)
    return pd.DataFrame(
        {"x": draw.normal(size=rows), "g": draw.choice(["a", "b"], rows), "y": draw.normal(size=rows)}
    )


def words(result):
    return " ".join(str(result).split())


def test_the_baseline_keeps_its_own_miss_on_a_row_that_every_model_misses():
    table = noise().assign(y=lambda own: own.y + 5 * own.x)
    table.loc[table.x.idxmax(), "y"] += 40
    study = fhat.compare(table, "y", effort="quick", folds="loo")
    assert any("same few rows" in note for note in study.notes)
    misses = [table.y[row] - table.y.drop(row).mean() for row in table.index]
    assert study.baseline == pytest.approx(np.mean(np.square(misses)))


@pytest.mark.parametrize("flipped", [False, True])
def test_a_split_on_a_gap_names_the_column_once(flipped):
    table = noise()
    table.loc[:19, "x"] = np.nan
    table["y"] += np.where(table.x.isna() != flipped, 50, 0)
    tree = fhat.fit(table, "y", "tree", leaves=2, missing="fill")
    assert "x is missing 20 " in words(tree.summary()) and "x is not missing 40 " in words(tree.summary())
    assert "x (missing) x is missing 20" in words(tree.explain(table, row=0))
    assert f"x {table.x[30]:.6g} x is not missing 40" in words(tree.explain(table, row=30))


def test_a_tree_says_why_it_has_fewer_leaves_than_its_dial():
    assert "Up to 50 were allowed" in words(fhat.fit(noise(), "y", "tree", leaves=50).summary())
    assert "were allowed" not in words(fhat.fit(noise(), "y", "tree", leaves=1).summary())


@pytest.mark.parametrize("model", ["tree", "spline"])
def test_a_gap_is_not_said_to_be_learned_or_averaged_where_it_was_not(model):
    fitted = fhat.fit(noise().assign(y=lambda own: own.y + 5 * own.x), "y", model)
    said = words(fitted.explain({"x": [None], "g": [None]}))
    assert said.count("its own rule for a gap") == 2 and " NA " not in said


def test_errors_that_were_asked_for_are_not_withheld_in_silence():
    table = noise()
    table.loc[0, "g"] = "alone"
    with pytest.warns(UserWarning, match="leverage is 1"):
        assert fhat.fit(table, "y").coefficients(errors="bootstrap").std_error.isna().all()


def test_a_model_with_no_curves_still_has_a_first_figure():
    table = pd.DataFrame({"x": np.repeat(np.arange(20.0), 2) ** 1.5, "y": [-1.5, 1.5] * 20})
    flat = fhat.fit(table, "y", "spline", task="regression", independent=True)
    with pytest.raises(fhat.InputError, match="nothing to draw"):
        flat.plot("curves")
    assert type(flat.plot()) is type(flat.plot("residuals"))
