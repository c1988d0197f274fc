"""The reports, opened in Chromium."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fhat

SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll('svg text')].map(
    text => parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a))"""


@pytest.fixture(scope="module")
def opened(browser):
    """Opens a page, checks that it is offline and fits a desktop and a phone, and returns it."""
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))

    def open_(html):
        page.set_content(html)
        for width in (1200, 375):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate(SMALLEST_TEXT) >= 7
        assert not requests
        assert not page.locator("script, img, b").count()
        return page

    yield open_
    page.close()


def test_default_opens_with_what_to_do_then_the_evidence(opened, dataset):
    table = dataset("ISLR", "Default")
    study = fhat.compare(table.assign(note=1.5), "default", models=["logistic"], drop=["note"])
    page, held = opened(study.report()), study.predictions()
    assert page.evaluate(SMALLEST_TEXT) >= 10
    answer, member = " ".join(page.inner_text(".answer").split()), held.truth == "Yes"
    assert answer.startswith('Sort new rows by their chance of "Yes"')
    flagged, in_top = held.prediction == "Yes", member[held.p_Yes.nlargest(1000).index].sum() / 333
    for said in (
        'only 3.3% of the rows are "Yes"',
        f'catches {flagged[member].mean():.0%} of the "Yes" rows, and {member[flagged].mean():.0%} of its flags',
        f"you find {in_top:.0%} of them. The AUC is {roc_auc_score(member, held.p_Yes):.3f}",
    ):
        assert said in answer and said in " ".join(str(study).split())
    assert 'relies most on "balance"' in answer
    assert page.locator("h2").all_inner_texts() == [
        "What matters, and how",
        "Where it goes wrong",
        "How to use it",
        "How the models compare",
        "The model's coefficients",
        "How good its chances are",
        "Would more rows help?",
        "What was done to the data",
        "How to repeat this",
    ]
    terms = page.locator("section", has_text="The model's coefficients").locator("td:first-child")
    assert terms.all_inner_texts() == [
        "balance",
        "student is Yes, not No",
        "income",
        "starting value (intercept)",
    ]
    text = page.inner_text("body")
    assert 'Left out as you asked: "note"' in text and not re.search(r"studentYes|\de-0", text)
    assert page.pdf().startswith(b"%PDF")


def test_costs_name_their_class_and_are_repeated(opened, dataset, tmp_path):
    dataset("ISLR", "Default")[:3000].to_csv(path := tmp_path / "loans.csv", index=False)
    study = fhat.compare(path, "default", models=["lda"], costs={"Yes": 10})
    page = opened(study.report())
    assert 'picks "Yes" where its chance is above 9.09%' in page.inner_text(".answer")
    assert f"{study.cost.estimate:.3f} for each row (95% interval" in page.inner_text(".answer")
    assert page.inner_text("tr.marked td >> nth=0") == "9.09%"
    assert "--costs Yes=10" in page.inner_text("body")


def test_a_number_opens_with_the_median_miss_and_folds_long_tables(opened, dataset):
    table = dataset("ggplot2", "diamonds").sample(1500, random_state=0)
    study = fhat.compare(table, "price", models=["linear"], transform="log")
    page = opened(study.report())
    assert f"typically off by {study.median_miss.estimate:.0f} " in page.inner_text(".answer")
    assert page.inner_text(".answer").count("typical") == str(study).count("typical") == 1  # never the RMSE
    assert 'As "carat" (and with it "x", "y" and "z") goes' in page.inner_text("body")
    assert page.locator("details table").count() == 1 and not page.locator("details table").is_visible()


def test_poisson_terms_add_up_to_a_log(opened):
    x = np.linspace(0, 2, 80)
    table = pd.DataFrame({"x": x, "y": np.random.default_rng(0).poisson(np.exp(1 + x))})
    study = fhat.compare(table, "y", models=["poisson"])
    assert 'adds them up to get the log of the expected "y".' in opened(study.report()).inner_text("body")
    start, slope = study.model.coefficients()["estimate"]
    assert np.log(study.model.predict({"x": [1.0]})[0]) == pytest.approx(start + slope)


def test_smarket_without_today_claims_nothing(opened, dataset):
    study = fhat.compare(dataset("ISLR", "Smarket"), "Direction", drop=["Today"], effort="quick")
    page = opened(study.report())
    assert page.inner_text(".answer").startswith("Nothing")
    text = page.inner_text("body").casefold()
    claims = ("best model", "relies most", "p-value", "roc curve", "more rows help", "how to use")
    assert [claim for claim in claims if claim in text] == []


def test_wage_warns_of_logwage_before_anything_else(opened, dataset):
    features = ["logwage", "age", "education"]
    page = opened(
        fhat.compare(dataset("ISLR", "Wage"), "wage", models=["polynomial"], features=features).report()
    )
    caution, without, _ = page.locator(".answer p").all_inner_texts()
    assert caution.startswith('"logwage" all but gives the answer away')
    assert without.startswith('Without "logwage"')
    assert 'relies most on "education"' in page.locator("section").first.inner_text()


def test_nci60_names_every_cell_line_and_stays_small(opened, dataset):
    html = fhat.explore(dataset("ISLR", "NCI60")).report()
    page = opened(html)
    assert "11.4% of the variance" in page.inner_text(".answer")  # as in ISLR's lab
    assert sum(text.endswith(", RENAL") for text in page.locator("svg text").all_text_contents()) == 9
    assert len(html) < 500_000


NAMES = ["<b>a</b>", 'b.c["d"]', "e'\\", "{{7*7}}"]
LEVELS = ["</script>", "<img src=x>", "a&amp;b", "__proto__"]


def awkward():
    random = np.random.default_rng(0)
    kind, other = random.integers(4, size=(2, 300))
    numbers = random.normal(size=(2, 300)) + 8 * np.array([kind // 2, (kind + other) % 2])
    columns = [*numbers, np.array(LEVELS)[other], np.array(LEVELS)[kind]]
    return pd.DataFrame(dict(zip(NAMES, columns, strict=True)))


def test_names_and_levels_appear_as_typed_in_a_study(opened):
    study = fhat.compare(awkward(), NAMES[3], models=["knn"])
    page = opened(study.report())
    assert page.title() == f"Predicting {NAMES[3]}"
    assert {*NAMES[:3], *LEVELS} <= set(page.locator("svg text").all_text_contents())
    assert all(each in page.inner_text("body") for each in NAMES + LEVELS)
    assert all(name in str(study) for name in NAMES)
    assert NAMES[3] in opened(study._repr_html_()).inner_text("h1")
    assert '"</script>' not in study.plot("confusion").to_html()


def test_names_and_levels_appear_as_typed_in_an_exploration(opened):
    found = fhat.explore(awkward())
    page = opened(found.report())
    assert set(NAMES[:2]) <= set(page.locator("svg text").all_text_contents())
    assert all(name in page.inner_text("table") and name in str(found) for name in NAMES)


def test_the_demo_writes_its_report(opened, run_fhat, tmp_path):
    assert "fhat-demo.html" in run_fhat("demo", cwd=tmp_path).stdout
    page = opened((tmp_path / "fhat-demo.html").read_text(encoding="utf-8"))
    assert "The true error is inside the interval." in page.inner_text("body")
