"""Your table in Chromium: a model's predictions, for a second file and for one row."""

import json
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import fhat
from fhat.lab.pages import table

HOSTILE = "=<img src=x onerror=alert(1)>"
FORMAT_1 = Path(__file__).parents[1] / "store" / "format1"
pytestmark = pytest.mark.usefixtures("patient")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Least squares for price = 2 size + 10 in town b + 0.1 a day, with a little noise."""
    random = np.random.default_rng(0)
    size, town, day = (
        random.uniform(10, 50, 200),
        random.choice(["a", "b", HOSTILE], 200),
        random.integers(0, 100, 200),
    )
    rows = pd.DataFrame({"size": size, "town": town, "sold": np.datetime64("2024-01-01") + day})
    rows["price"] = 2 * size + 10 * (town == "b") + 0.1 * day + random.normal(0, 0.1, 200)
    fhat.fit(rows, "price", "linear").save(path := tmp_path_factory.mktemp("saved") / "prices.fhat")
    return path


def shown_sum(page):
    return [
        float(text.strip("%").replace(",", ""))
        for text in page.locator("#reasons td:last-child").all_text_contents()
    ]


def test_one_row_s_prediction_and_reasons_follow_the_keys_on_a_phone(page, saved):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/table")
    page.set_input_files("#file", saved)
    page.get_by_label("town").select_option("b")
    page.get_by_label("sold").fill("2024-01-11")
    page.get_by_label("size").fill("")
    expect(page.locator("#row-notes")).to_contain_text("This row had a gap")
    for key, size in ("4", 4), ("0", 40):
        page.get_by_label("size").press(key)
        expect(page.locator("#reasons")).to_contain_text(f"size = {size}")
        predicted = float(page.locator("#predicted").text_content())
        assert predicted == pytest.approx(2 * size + 10 + 1, abs=0.1)
        *steps, total = shown_sum(page)
        assert sum(steps) == pytest.approx(total) and total == predicted
        assert ("outside the training range" in page.locator("#row-notes").text_content()) == (size < 10)
    expect(page.locator("#predicted")).to_be_in_viewport()
    ends = fhat.load(saved).intervals({"size": [40], "town": ["b"], "sold": ["2024-01-11"]}, 0.9)
    expect(page.locator("#spread")).to_contain_text(
        f"{ends['prediction_low'][0]:.2f} to {ends['prediction_high'][0]:.2f}"
    )

    page.get_by_label("town").select_option(HOSTILE)
    expect(page.locator("#reasons")).to_contain_text(f"town = {HOSTILE}")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_label("sold").fill("soon")
    expect(page.get_by_role("alert")).to_contain_text('"soon"')
    page.reload()
    expect(page.locator("#about")).to_contain_text('predicting "price"')


def test_a_saved_model_and_a_second_file_give_the_file_that_the_command_writes(
    page, saved, tmp_path, run_fhat
):
    rows = tmp_path / "new.csv"
    rows.write_text(f"id,sold,town,size\n{HOSTILE},2024-02-01,a,20\nb2,2024-02-02,c,lost\n")
    page.goto("/table")
    page.set_input_files("#file", saved)
    page.get_by_role("button", name="Predict a file").click()
    form = page.locator("#predicting")
    expect(form).to_be_visible()
    page.set_input_files("#rows", rows)
    expect(page.get_by_role("alert")).to_contain_text('"lost" in “Words that mean missing”')
    form.locator("summary").click()
    form.get_by_label("Words that mean missing").fill("lost")
    form.get_by_label("Reasons").select_option("True")
    form.get_by_label("Columns to copy").fill("id")
    form.get_by_role("button", name="Predict", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the predictions").click()
    assert download.value.suggested_filename == "new-predictions.csv"
    expect(page.locator("#preview")).to_contain_text(HOSTILE)
    expect(page.locator("#predicting-notes")).to_contain_text("1 row had a level that training never saw")

    words = "--interval 0.9 --why --keep id --missing-words lost --out"
    run_fhat("predict", saved, rows, *words.split(), tmp_path / "out.csv")
    assert download.value.path().read_bytes() == (tmp_path / "out.csv").read_bytes()
    first = pd.read_csv(download.value.path()).iloc[0]
    assert first.prediction_low < 43.1 < first.prediction_high and first.id == f"'{HOSTILE}"
    form.get_by_label("Interval").select_option("95%")
    expect(page.locator("#predictions")).to_be_hidden()


def test_a_cost_moves_the_class_that_the_compared_model_picks(page):
    page.goto("/table?table=blobs&effort=quick")
    page.get_by_label("Column to predict").select_option("x1")
    expect(page.locator("#costs")).to_be_hidden()
    page.get_by_label("Column to predict").select_option("y")
    page.get_by_label("orange").fill("99")
    page.get_by_role("button", name="Compare the models").click()
    page.get_by_role("button", name="Try one row").click()
    expect(page.locator("#about")).to_contain_text('picks "orange" where its chance is above 1%')
    assert 'costs={"orange": 99}' in page.locator("#python").text_content()
    page.locator("#inputs").get_by_label("x2").fill("0")
    page.locator("#inputs").get_by_label("x1").fill("0.7")
    expect(page.locator("#reasons")).to_contain_text("x1 = 0.7")
    *steps, chance = shown_sum(page)
    assert page.locator("#predicted").text_content() == "orange" and 1 < chance < 50
    assert (
        sum(steps) == pytest.approx(chance) and f"orange {chance}%" in page.locator("#spread").text_content()
    )
    page.reload()
    expect(page.get_by_label("orange")).to_have_value("99")


@pytest.fixture
def model_at(lab):
    with httpx.Client(base_url=lab, timeout=120, trust_env=False) as client:

        def upload(content):
            token = client.post("/api/tables", params={"name": "mine.fhat"}, content=content).json()["table"]
            return client, f"/api/models/{token}"

        yield upload


def test_every_model_of_the_first_release_gets_a_form_that_predicts(model_at):
    files = sorted(FORMAT_1.glob("*.fhat"))
    assert len(files) > 10
    for file in files:
        client, address = model_at(file.read_bytes())
        about = client.get(address).raise_for_status().json()
        row = {field["name"]: field["value"] for field in about["fields"]}
        said = client.post(f"{address}/row", json=[*row.values()]).json()["prediction"]
        model = fhat.load(file)
        expected = model.answer({name: [value] for name, value in row.items()}).predictions[0]
        assert (
            said == str(expected)
            if model.classes is not None
            else float(said) == pytest.approx(expected, rel=1e-3)
        )


def test_a_damaged_model_or_a_bad_row_is_refused_in_words(model_at, saved, monkeypatch):
    client, address = model_at(saved.read_bytes()[:-40])
    assert client.get(address).json()["error"].startswith("mine.fhat is damaged")
    client, address = model_at(saved.read_bytes())
    monkeypatch.setattr(table, "MOST_ROW_BYTES", 1000)
    rows = (
        [1],
        {},
        [[1], "a", None],
        ["big", "a", None],
        [1e999, "a", None],
        [10**400, "a", None],
        [1, "a" * 1000, None],
    )
    for body in b"{", b"\xff", *map(json.dumps, rows):
        assert client.post(f"{address}/row", content=body).status_code == 400, body
