"""Your table in Chromium: the file, its columns, the question, and one run's answer."""

import io
import re
import shlex
from base64 import b64encode
from pathlib import Path

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from playwright.sync_api import expect

import fhat

HOSTILE = "<img src=x onerror=alert(1)>"
CURVE = "/table?table=curve&target=y&effort=quick"
DOUBTFUL = "size,dose,town,y\nlost,-99,a,1\n" + "".join(
    f"{row * 7 % 31},{-99 if row < 3 else row % 9},{'abc'[row % 3] if row % 10 else ''},{row * 5 % 17}\n"
    for row in range(40)
)
pytestmark = pytest.mark.usefixtures("patient")


def choose(page, name, content):
    content = content.encode() if isinstance(content, str) else content
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": content})
    expect(page.locator("#name")).to_have_text(name)
    expect(page.locator("#loading")).to_be_empty()


def options(page, label):
    return page.get_by_label(label).locator("option").all_text_contents()[1:]


def held_runs(page):
    """Collects the queries of the comparisons that the page starts. None runs, and none ends."""
    asked = []

    def start(route):
        asked.append(route.request.url.partition("?")[2])
        route.fulfill(json={"job": "held"})

    page.route("**/comparisons?*", start)
    page.route("**/api/jobs/held", lambda route: route.fulfill(json={"stage": "running", "doing": "Held"}))
    return asked


def test_a_dropped_file_becomes_a_report_a_model_and_calls_that_name_it(page, tmp_path, monkeypatch):
    random, name = np.random.default_rng(0), "Ann's cars, 2024 & more #1 [v2].csv"
    x, z = random.normal(size=(2, 120))
    y = 3 * x + random.normal(0, 0.1, 120)
    text = f"{HOSTILE};z;y\n" + "".join(f"{a:.3f};{b:.3f};{c:.3f}\n" for a, b, c in zip(x, z, y, strict=True))
    text = text.replace(".", ",")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/table")
    files = page.evaluate_handle(
        "([text, name]) => { const held = new DataTransfer(); held.items.add(new File([text], name)); return held }",
        [text, name],
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": files})
    page.get_by_label("Column to predict").select_option("y")
    expect(page.locator("#size")).to_contain_text("120 rows, 3 columns")
    assert page.locator("#columns tbody th").all_text_contents() == [HOSTILE, "z", "y"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_label("Leave out z").check()
    page.get_by_label("Effort").select_option("Quick")
    page.get_by_label("Model to use").select_option("simplest")
    page.get_by_label("Hidden groups and drift").select_option("Do not look")
    page.get_by_role("button", name="Compare the models").press("Enter")
    expect(page.get_by_role("progressbar")).to_be_visible()
    report = page.frame_locator("#report")
    expect(report.locator("body")).to_contain_text(HOSTILE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    command = report.locator("pre", has_text="fhat compare").text_content()
    assert shlex.split(command)[2] == name
    assert all(part in command for part in ("--drop z", "--effort quick", "--use simplest", "--independent"))
    assert {"linear", "ridge"} < set(options(page, "Model to use"))

    page.reload()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the model").click()
    assert download.value.suggested_filename == name.replace(".csv", ".fhat")
    download.value.save_as(tmp_path / "downloaded.fhat")
    predicted = fhat.load(tmp_path / "downloaded.fhat").predict({HOSTILE: [1.0, -1.0]})
    assert predicted == pytest.approx([3, -3], abs=0.1)

    monkeypatch.chdir(tmp_path)
    Path(name).write_text(text)
    exec(page.locator("#python").text_content(), {})
    assert fhat.load("model.fhat").predict({HOSTILE: [1.0, -1.0]}) == pytest.approx(predicted)


def test_columns_show_their_types_and_gaps_and_doubts_are_settled_there(page):
    asked = held_runs(page)
    page.goto("/table")
    choose(page, "doses.csv", DOUBTFUL)
    town = page.locator("#columns tr", has_text="town").locator("td").all_text_contents()
    assert town[:3] == ["Categories", "4", "a, b, c"]
    expect(page.get_by_role("alert")).to_contain_text(['"size" has "lost"', '"dose" has -99'])
    page.get_by_label("Column to predict").select_option("y")
    page.get_by_role("button", name="Compare the models").click()
    expect(page.get_by_role("button", name='Words that mean missing: "lost"')).to_be_focused()

    page.get_by_label("Leave out size").check()
    page.get_by_role("button", name='Words that mean missing: "-99"').click()
    expect(page.locator("#columns tr", has_text="dose").locator(".count")).to_have_text("4")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_label("Leave out size").uncheck()
    page.get_by_role("button", name="Type: Categories").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_label("Type of size")).to_have_value("text")
    page.get_by_label("Leave out town").check()
    page.get_by_role("button", name="Compare the models").click()
    expect(page.locator("#working")).to_contain_text("Held")
    assert [query.partition("&")[2] for query in asked] == [
        "target=y&missing_words=%22-99%22&drop=town&as_text=size"
    ]


def test_only_numbers_and_dates_are_offered_as_the_time(page):
    page.goto("/table")
    choose(page, "days.csv", "day,town,open,x\n2024-01-15,a,True,1.5\n2024-02-15,b,False,2.5\n")
    assert options(page, "Rows are in time order by") == ["day", "x"]
    page.get_by_label("Rows are in time order by").select_option("x")
    page.get_by_label("Type of x").select_option("Categories")
    expect(page.get_by_label("Rows are in time order by")).to_have_text("Nothingday")
    expect(page.get_by_label("Rows are in time order by")).to_have_value("")


def test_any_column_of_a_wide_table_can_be_found_and_left_out(page):
    page.goto("/table")
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(5, 500))).add_prefix("gene")
    choose(page, "wide.csv", wide.to_csv(index=False))
    assert page.locator("#columns tbody tr").count() == 100
    page.get_by_label("Find a column").fill("gene499")
    page.get_by_label("Leave out gene499").check()
    page.get_by_label("Find a column").fill("")
    expect(page.get_by_label("Leave out gene499")).to_be_checked()


def test_a_workbook_s_sheets_are_a_list_even_if_the_one_chosen_cannot_be_read(page):
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        pd.DataFrame({"a": range(9), "b": range(9)}).to_excel(writer, sheet_name="2023", index=False)
        pd.DataFrame().to_excel(writer, sheet_name="blank")
        pd.DataFrame({"c": [1, 5, 2], "d": [3, 1, 9]}).to_excel(writer, sheet_name="<b>1", index=False)
    page.goto("/table")
    choose(page, "years.xlsx", book.getvalue())
    sheet = page.locator("#order").get_by_label("Sheet")
    assert sheet.locator("option").all_text_contents()[1:] == ["2023", "blank", "<b>1"]
    page.get_by_label("Type of a").select_option("Categories")
    sheet.select_option("blank")
    expect(page.get_by_role("alert")).to_contain_text('"blank"')
    sheet.select_option("<b>1")
    expect(page.locator("#columns tbody th")).to_have_text(["c", "d"])
    choose(page, "plain.csv", "a,b\n1,2\n")
    expect(sheet).to_be_hidden()


def test_a_new_file_gets_a_fresh_form_even_if_it_has_a_doubt(page):
    asked = held_runs(page)
    page.goto("/table")
    choose(page, "first.csv", DOUBTFUL.replace("lost", "3").replace("-99", "2"))
    page.get_by_label("Leave out town").check()
    page.get_by_label("Type of dose").select_option("Categories")
    page.get_by_label("Rows that belong together share").select_option("size")
    page.get_by_label("Its values are").select_option("Amounts")
    choose(page, "second.csv", DOUBTFUL.replace("-99", "2"))
    page.get_by_role("button", name='Words that mean missing: "lost"').click()
    page.get_by_label("Column to predict").select_option("y")
    page.get_by_role("button", name="Compare the models").click()
    expect(page.locator("#working")).to_contain_text("Held")
    assert [query.partition("&")[2] for query in asked] == ["target=y&missing_words=%22lost%22"]


def test_a_click_straight_after_typing_in_a_reading_field_runs_with_what_was_typed(page):
    asked = held_runs(page)
    page.goto("/table?table=curve")
    page.get_by_label("Column to predict").select_option("y")
    page.locator("#order summary").click()
    page.locator("#order").get_by_label("Words that mean missing").press_sequentially("gone")
    page.get_by_role("button", name="Compare the models").click(delay=300)
    expect(page.locator("#working")).to_contain_text("Held")
    assert asked == ["table=curve&target=y&missing_words=gone"]


def test_a_stopped_run_stays_stopped_after_a_reload_and_can_be_run_again(page):
    started = []
    page.on("request", lambda request: request.method == "POST" and started.append(request))
    page.goto("/table?table=noise&target=x1&effort=thorough")
    for runs in 1, 2:
        with page.expect_response(lambda reply: reply.request.method == "DELETE") as stopping:
            page.get_by_role("button", name="Stop").click()
        assert stopping.value.json() == {"stage": "stopped"}
        page.reload()
        expect(page.locator("#working span")).to_have_text("Stopped.")
        assert len(started) == runs
        if runs == 1:
            page.get_by_role("button", name="Compare the models").click()


def test_pressing_compare_twice_gives_one_answer_which_a_change_marks_out_of_date(page):
    sent = []
    page.on("request", lambda request: request.method != "GET" and sent.append(request.method))
    page.goto("/table?table=curve&effort=quick")
    page.get_by_label("Column to predict").select_option("y")
    page.get_by_role("button", name="Compare the models").dblclick()
    expect(page.frame_locator("#report").locator("h1")).to_be_visible()
    assert sent == ["POST"]

    stale = page.get_by_text("Out of date.")
    expect(stale).to_be_hidden()
    page.get_by_text("The columns", exact=True).click()
    for label, changed, back in (
        ("Column to predict", "x1", "y"),
        ("Effort", "", "quick"),
        ("Type of x2", "text", ""),
    ):
        page.get_by_label(label).select_option(changed)
        expect(stale).to_be_visible()
        page.get_by_label(label).select_option(back)
        expect(stale).to_be_hidden()
    page.get_by_label("Leave out x3").check()
    expect(stale).to_be_visible()


def test_the_page_prints_as_its_report_does_with_the_same_breaks(page):
    def printed():
        sheets = pypdfium2.PdfDocument(page.pdf(format="A4"))
        return [sheet.get_textpage().get_text_range().split("Made with fhat")[0].split() for sheet in sheets]

    page.goto(CURVE)
    page.frame_locator("#report").locator("footer").wait_for()
    of_page = printed()
    page.goto(page.locator("#get-report").get_attribute("href"))
    assert len(of_page) > 2 and of_page == [*filter(None, printed())]


def test_a_file_that_cannot_be_read_says_why_and_can_be_read_another_way(page):
    page.goto("/table")
    page.set_input_files("#file", {"name": "empty.csv", "mimeType": "text/csv", "buffer": b""})
    expect(page.get_by_role("alert")).to_contain_text("empty.csv")
    page.set_input_files("#file", {"name": "bare.csv", "mimeType": "text/csv", "buffer": b"a,b\nc,d\ne,f\n"})
    expect(page.locator("#size")).to_contain_text("2 rows")
    page.locator("#order summary").click()
    page.locator("#order").get_by_label("Line of the names").fill("0")
    page.locator("#order").get_by_label("Line of the names").press("Enter")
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

    page.goto(CURVE)
    page.frame_locator("#report").locator("h1").wait_for()
    assert brightness()[0] > 200
    page.emulate_media(color_scheme="dark")
    average, text = brightness()
    assert average < 60 and text > 180


def test_each_thing_to_try_does_what_it_says(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def tried(title):
        """The study that the page's Python makes, and the page's report, which has the same figures."""
        page.get_by_role("link", name=title).click()
        report, names = page.frame_locator("#report"), {}
        report.locator("footer").wait_for()
        exec(page.locator("#python").text_content(), names)
        written = re.findall(r'<dd class="value">(.*?)</dd>', Path("report.html").read_text("utf-8"))
        assert written and report.locator(".facts .value").all_text_contents() == written
        return names["study"], report.locator(".lines").first

    page.goto("/table")
    assert page.locator(".attempt").count() == 3
    study, lines = tried("Find a curve")
    assert study.best.model in ("polynomial", "step", "spline", "kernel", "blend")
    assert study.error.estimate**0.5 == pytest.approx(0.4, rel=0.1) and "Best model" in lines.text_content()
    study, lines = tried("Offer it pure noise")
    assert study.error.high > study.baseline and "Best model" not in lines.text_content()
    study, _ = tried("Check it against the truth")
    assert study.error.low < 0.159 < study.error.high
