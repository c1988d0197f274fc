"""Your table: uploads and comparisons over HTTP, then the whole page in Chromium."""

import re
import time
from base64 import b64encode
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil
import pyreadstat
import pytest
from playwright.sync_api import expect

import fhat
from fhat.lab import desk, remedies
from fhat.lab.pages import table
from fhat.tables.limits import check_memory

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def client(lab):
    with httpx.Client(base_url=lab, timeout=120, trust_env=False) as client:
        yield client


def upload(client, content, name="rows.csv"):
    return client.post("/api/tables", params={"name": name}, content=content).json()["table"]


def start(client, token, **settings):
    reply = client.post(f"/api/tables/{token}/comparisons", params=settings).json()
    return f"/api/comparisons/{reply['comparison']}"


def wait(client, comparison, until=lambda status: status["stage"] != "running"):
    deadline = time.monotonic() + 120
    while not until(status := client.get(comparison).json()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return status


def test_an_upload_over_the_limit_is_refused_whether_or_not_it_gives_its_length(client, monkeypatch):
    monkeypatch.setattr(table, "MOST_BYTES", 1000)
    for content in b"x" * 1001, iter([b"x" * 600] * 2):
        reply = client.post("/api/tables", content=content)
        assert reply.status_code == 413 and "fhat lab FILE" in reply.json()["error"]


def test_no_request_can_name_a_path(client, tmp_path):
    (mine := tmp_path / "mine.csv").write_text("a,b\n1,2\n")
    token = upload(client, b"c,d\n3,4\n", name=f"../../..{mine}")
    assert mine.read_text() == "a,b\n1,2\n"
    about = client.get(f"/api/tables/{token}", params={"path": str(mine)}).json()
    assert [column["name"] for column in about["columns"]] == ["c", "d"]
    escaped = str(mine).replace("/", "%2F")
    for address in (
        f"/api/tables/{escaped}",
        "/api/tables/mine.csv",
        f"/static/{escaped}",
        "/static/..%2Fapp.py",
    ):
        assert client.get(address).status_code in (400, 404)
    python = client.post(
        f"/api/tables/{token}/comparisons", params={"target": "d", "test": str(mine)}
    ).json()["python"]
    assert "test=" not in python


def test_old_uploads_make_room_and_a_file_given_at_the_start_is_never_removed(tmp_path):
    (own := tmp_path / "own.csv").write_text("a\n1\n")
    held = desk.Desk()
    kept, places = (
        held.keep(own),
        [held.place_for(name) for name in ["", "..", "-", *["a.csv"] * desk.MOST_KEPT]],
    )
    tokens = [held.upload(place) for place in places if place.write_text("a\n1\n")]
    assert [place.exists() for place in places] == [False] * 3 + [True] * desk.MOST_KEPT
    with pytest.raises(fhat.InputError, match="no longer has"):
        held.table(tokens[0])
    assert held.table(kept) == own
    held.close()
    assert own.exists() and not places[-1].exists()


def test_an_spss_upload_is_read_and_its_code_can_be_called_missing_or_real(client, tmp_path):
    frame = pd.DataFrame({"dose": [1.0, 2, 1, 2], "age": [31.0, 999, 45, 999]})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels={"dose": {1: "low", 2: "high"}})
    table = f"/api/tables/{upload(client, (tmp_path / 't.sav').read_bytes(), 't.sav')}"
    assert '"999" in “Numbers that are real”' in client.get(table).json()["error"]
    for field in ("missing_words", "not_missing"):
        columns = client.get(table, params={field: "999"}).json()["columns"]
        assert [column["kind"] for column in columns] == ["text", "number"]


def test_a_stray_word_among_numbers_can_be_called_missing(client):
    text = "a,b\nlost,1\n" + "".join(f"{row},{row}\n" for row in range(30))
    table = f"/api/tables/{upload(client, text)}"
    assert "lost" in client.get(table).json()["error"]
    assert client.get(table, params={"missing_words": "gone, lost"}).json()["columns"][0]["kind"] == "number"


NUMBERED = "".join(f"{row},{row}\n" for row in range(30))


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("a;b\n1,250;1\n2,500;2\n", "decimal", ","),
        ("a,b\n01/02/2020,1\n03/04/2020,2\n", "day_first", "True"),
        (f"a,b\nlost,1\n{NUMBERED}", "missing_words", '"lost"'),
        (f'"a, in full",b\nlost,1\n{NUMBERED}', "as_text", '"a, in full"'),
        (NUMBERED, "header", "1"),
    ],
)
def test_a_doubt_about_a_file_names_the_field_that_settles_it(client, text, field, value):
    address, label = f"/api/tables/{upload(client, text)}", remedies.LABELS[field]

    def told(**fields):
        about = client.get(address, params=fields).json()
        return about.get("error") or " ".join(about["notes"]), "error" in about

    doubt, _ = told()
    assert f"“{label}”" in doubt and not re.search("--|=|Python", doubt)
    assert f'<label for="set-{field}">{label}</label>' in client.get("/table").text
    settled, refused = told(**{field: value})
    assert not refused and label not in settled


@pytest.mark.parametrize(
    ("text", "settings", "remedy"),
    [
        ("x,y\n1,2\n5,3\n2,8\n7,1\n3,4\n", {}, "Add rows."),
        ("x,y\n" + "".join(f"1,{row}\n" for row in range(30)), {}, "describes the rows to the file."),
        ("g,x,y\n" + "".join(f"1,{row % 7},{row}\n" for row in range(30)), {"group": "g"}, "share”."),
    ],
)
def test_a_refused_comparison_names_no_keyword(client, text, settings, remedy):
    error = wait(client, start(client, upload(client, text), target="y", **settings))["error"]
    assert error.endswith(remedy) and "=" not in error


def test_a_file_too_large_for_memory_is_not_sent_to_an_option():
    with pytest.raises(fhat.InputError) as refusal:
        check_memory(1e18, "rows.csv")
    assert remedies.for_page(refusal.value.note).endswith("is free. Use fewer of its rows or columns.")


def test_a_report_names_the_page_s_own_fields(client):
    text = "day,x,y\n" + "".join(f"{2000 + day}-01-15,{day * 7 % 5},{day * 11 % 13}\n" for day in range(40))
    comparison = start(client, upload(client, text), target="y")
    assert wait(client, comparison)["stage"] == "finished"
    assert "name it in “Rows are in time order by”." in client.get(f"{comparison}/report").text


def test_a_refusal_comes_back_in_words(client):
    comparison = start(client, "curve", target="x4")
    assert 'No column "x4" in curve.csv' in wait(client, comparison)["error"]
    assert client.get(f"{comparison}/model").status_code == 400


def test_the_other_pages_answer_during_a_long_comparison_and_stop_ends_it(client):
    rows = np.random.default_rng(0).integers(0, 1000, (150_000, 24))
    lines = [
        ",".join(f"c{column}" for column in range(24)),
        *(",".join(map(str, row)) for row in rows.tolist()),
    ]
    client.get("/api/knn").raise_for_status()
    comparison = start(client, upload(client, "\n".join(lines)), target="c0")
    wait(client, comparison, until=lambda status: status.get("steps", 1))
    for seed in range(5):
        client.get("/api/knn", params={"seed": seed}).raise_for_status()
    assert client.get(comparison).json()["stage"] == "running"
    workers = [child for child in psutil.Process().children() if "fhat.lab.worker" in child.cmdline()]
    assert client.delete(comparison).json() == {"stage": "stopped"}
    assert workers and not any(worker.is_running() for worker in workers)


def test_a_dropped_file_becomes_a_report_a_model_and_python(page, tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    x, z = random.normal(size=(2, 120))
    y = 3 * x + random.normal(0, 0.1, 120)
    text = f"{HOSTILE};z;y\n" + "".join(f"{a:.3f};{b:.3f};{c:.3f}\n" for a, b, c in zip(x, z, y, strict=True))
    text = text.replace(".", ",")
    page.on("dialog", lambda dialog: pytest.fail("a column's name ran as a script"))
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/table")
    files = page.evaluate_handle(
        "(text) => { const held = new DataTransfer(); held.items.add(new File([text], 'mine.csv')); return held }",
        text,
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": files})
    page.get_by_label("Column to predict").select_option("y")
    expect(page.locator("#size")).to_contain_text("120 rows, 3 columns")
    page.get_by_text("Leave columns out").click()
    assert page.locator("#columns label").all_text_contents() == [HOSTILE, "z", "y"]
    page.get_by_label("z", exact=True).check()
    page.get_by_role("button", name="Compare the models").press("Enter")
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.wait_for_selector("#result")
    expect(page.frame_locator("#report").locator("body")).to_contain_text(HOSTILE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.reload()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the model").click()
    assert download.value.suggested_filename == "mine.fhat"
    download.value.save_as(tmp_path / "downloaded.fhat")
    predicted = fhat.load(tmp_path / "downloaded.fhat").predict({HOSTILE: [1.0, -1.0]})
    assert predicted == pytest.approx([3, -3], abs=0.1)

    monkeypatch.chdir(tmp_path)
    Path("mine.csv").write_text(text)
    exec(page.locator("#python").text_content(), {})
    assert fhat.load("model.fhat").predict({HOSTILE: [1.0, -1.0]}) == pytest.approx(predicted)


def test_a_file_that_cannot_be_read_says_why_and_can_be_read_another_way(page):
    page.goto("/table")
    page.set_input_files("#file", {"name": "empty.csv", "mimeType": "text/csv", "buffer": b""})
    expect(page.get_by_role("alert")).to_contain_text("empty.csv")
    page.set_input_files("#file", {"name": "bare.csv", "mimeType": "text/csv", "buffer": b"a,b\nc,d\ne,f\n"})
    expect(page.locator("#size")).to_contain_text("2 rows")
    page.get_by_label("Line of the names").fill("0")
    page.get_by_label("Line of the names").press("Enter")
    expect(page.locator("#size")).to_contain_text("3 rows")


def test_the_report_follows_light_and_dark(page):
    def brightness():
        """Of the report as it is painted, from 0 to 255: on average, and at its lightest."""
        picture = b64encode(page.locator("#report").screenshot()).decode()
        return page.evaluate(
            """async (picture) => {
              const image = Object.assign(new Image(), { src: `data:image/png;base64,${picture}` });
              await image.decode();
              const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
              canvas.drawImage(image, 0, 0);
              const { data } = canvas.getImageData(20, 20, image.width - 40, 400);
              const greens = data.filter((_, place) => place % 4 === 1);
              return [greens.reduce((a, b) => a + b) / greens.length, greens.reduce((a, b) => Math.max(a, b))];
            }""",
            picture,
        )

    page.goto("/table?table=curve&target=y")
    page.frame_locator("#report").locator("h1").wait_for()
    assert brightness()[0] > 200
    page.emulate_media(color_scheme="dark")
    average, text = brightness()
    assert average < 60 and text > 180


def test_each_thing_to_try_does_what_it_says(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def facts(title):
        """The report's winner, then its error with the ends of the interval."""
        page.get_by_role("link", name=title).click()
        page.wait_for_selector("#result")
        shown = page.frame_locator("#report").locator(".facts div")
        figures = [float(figure) for figure in re.findall(r"\d+\.\d+", shown.nth(1).inner_text())]
        exec(page.locator("#python").text_content(), {})
        assert shown.nth(1).locator("dd").last.inner_text() in Path("report.html").read_text("utf-8")
        return shown.first.locator(".value").inner_text(), figures

    page.goto("/table")
    assert page.locator(".attempt").count() == 3
    winner, (error, *_) = facts("Find a curve")
    assert winner in ("polynomial", "step", "knn") and error == pytest.approx(0.4, rel=0.1)
    assert facts("Offer it pure noise")[0] == "no model"
    *_, low, high = facts("Check it against the truth")[1]
    assert low < 15.9 < high
