"""The opening of a comparison does not contradict its own figures."""

from dataclasses import replace

import numpy as np
import pytest

import fhat
from fhat.present.study import answer
from fhat.present.study.result import _ranks_clearly


def words(study):
    return " ".join(str(study).split())


def rare(slope):
    random = np.random.default_rng(0)
    x = random.normal(size=600)
    return {"x": x, "y": np.where(slope * x + random.logistic(size=600) > 3.3, "ill", "well")}


def curved():
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, 200)
    return {"x": x, "y": x**2 + random.normal(size=200) / 4}


@pytest.mark.parametrize("slope", [0, 1.5])
def test_a_clear_order_counts_where_the_loss_is_not_clearly_lower(slope):
    study = fhat.compare(rare(slope), "y", models=["logistic"])
    study = replace(study, beats_baseline=False, outranks_baseline=False)
    assert ("Ranking:" in words(study)) == ("can still say which rows" in words(study)) == bool(slope)


def test_luck_gives_no_clear_order_even_in_groups():
    random, together = np.random.default_rng(0), np.repeat(np.arange(60), 10)
    tables = [((random.random(60) < 0.2)[together], random.random(60)[together]) for _ in range(200)]
    assert sum(_ranks_clearly(*own, together) for own in tables) <= 1
    assert sum(_ranks_clearly(*own, None) for own in tables) > 10


def test_another_model_is_quoted_by_the_score_that_set_the_order():
    study = fhat.compare(rare(1.5), "y", models=["logistic"], use="baseline", costs={"ill": 10})
    scores = f"{study.best.score:.4f} (lower is better), against {study.used.score:.4f} for the model used"
    assert scores in words(study)


def test_a_small_gap_is_not_called_clearly_worse():
    study = fhat.compare(curved(), "y", models=["knn", "linear"])
    assert "for the best model. It is clearly worse." in words(study)
    near = replace(study.readable, cv=replace(study.best.cv, estimate=study.best.cv.estimate * 1.005))
    study = replace(study, standings=(study.best, near, study.guessing))
    assert "for the best model. You give up little." in words(study)


def test_a_blend_that_is_first_without_the_lowest_error_says_why():
    x, z, noise = np.random.default_rng(0).normal(size=(3, 200))
    table = {"x": x, "z": z, "y": x**2 + x * z + noise}
    study = fhat.compare(table, "y")
    blend, single = study.standing("blend"), study.standing("polynomial")
    ahead = replace(blend, score=0.0, cv=replace(single.cv, estimate=single.cv.estimate * 1.02))
    assert "The blend comes first" in answer.why_first(replace(study, standings=(ahead, single)))
