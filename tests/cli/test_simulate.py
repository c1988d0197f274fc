import json

import pytest
from typer.testing import CliRunner

from fhat import InputError
from fhat.cli import application

QUICK = ["--repeats", "8", "--test-rows", "100"]


def simulate(*words):
    done = CliRunner().invoke(application(), ["simulate", *map(str, words), *QUICK], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_a_line_wins_where_the_truth_is_straight_and_loses_where_it_bends():
    for world, winner in ("nearly-linear", "linear"), ("very-curved", "knn"):
        found = json.loads(simulate(world, "--models", "knn,linear", "--noise", 0.5, "--json"))
        assert found["best"]["model"] == winner
        assert found["ideal_error"] == 0.25
        assert found["best"]["test"] == min(row["test"] for row in found["curves"])


def test_the_text_names_the_bayes_error_overall_or_at_a_place():
    assert "15.9%" in simulate("gaussians", "--models", "lda")
    assert "itself has 50.0%" in " ".join(simulate("gaussians", "--models", "lda", "--at", "0.5,0.5").split())


def test_a_place_outside_the_world_is_flagged():
    text = " ".join(simulate("curved", "--models", "linear", "--at", 5).split())
    assert "Input 1 is 5 there, but this world's rows lie between -1 and 1" in text
    for world, place, flagged in ("curved", "-1", 0), ("gaussians", "3,3", 0), ("gaussians", "0,-9", 1):
        assert (
            len(json.loads(simulate(world, "--models", "linear", "--at", place, "--json"))["notes"])
            == flagged
        )


def test_dimensions_gives_the_formulas():
    last = json.loads(simulate("dimensions", "--p", 10, "--n", 500, "--json"))["dimensions"][-1]
    assert (last["p"], round(last["edge"], 3), round(last["nearest_distance"], 4)) == (10, 0.794, 0.5178)


@pytest.mark.parametrize(
    ("words", "figures"),
    [
        (["curved", "--models", "knn,linear"], 2),
        (["mixture", "--models", "knn"], 2),
        (["dimensions", "--p", 3], 5),
    ],
)
def test_the_report_draws_its_figures(words, figures, tmp_path, browser):
    simulate(*words, "--report", tmp_path / "report.html")
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("figure svg").count() == figures
    for figure in page.locator("figure svg").all():
        assert figure.locator(".mark-line path, .mark-shape path").first.bounding_box()["width"] > 100


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["curvd"], 'Did you mean "curved"'),
        (["mixture", "--noise", 1], "has no noise"),
        (["dimensions", "--fixed-inputs"], "has no fixed-inputs option. It takes --p and --noise"),
        (["curved", "--overlap", 1], "--at and --fixed-inputs"),
        (["curved", "--at", "0,1"], "p = 1"),
        (["curved", "--at", "left"], "A place in this world"),
        (["curved", "--n", 1], "n cannot be 1"),
    ],
)
def test_bad_input_is_refused(words, message):
    with pytest.raises(InputError, match=message):
        simulate(*words)
