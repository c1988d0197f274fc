"""Your table: uploads and comparisons over HTTP."""

import re
import time

import httpx
import numpy as np
import pandas as pd
import psutil
import pyreadstat
import pytest

import fhat
from fhat.lab import fields
from fhat.lab.pages import table
from fhat.lab.tables import workspace
from fhat.tables.limits import check_memory


@pytest.fixture
def client(lab):
    with httpx.Client(base_url=lab, timeout=120, trust_env=False) as client:
        yield client


def upload(client, content, name="rows.csv"):
    return client.post("/api/tables", params={"name": name}, content=content).json()["table"]


def start(client, token, **settings):
    reply = client.post(f"/api/tables/{token}/comparisons", params={"effort": "quick"} | settings).json()
    return f"/api/jobs/{reply['job']}"


def wait(client, comparison, until=lambda status: status["stage"] != "running"):
    deadline = time.monotonic() + 120
    while not until(status := client.get(comparison).json()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return status


def doubts(about):
    return " ".join(column["doubt"] for column in about["columns"] if "doubt" in column)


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
    assert client.get(f"/api/models/{escaped}").status_code in (400, 404)
    assert client.post(f"/api/models/{token}/predictions", params={"table": str(mine)}).status_code == 400
    named = {"table": token, "format": "csv/../../mine"}
    assert client.post(f"/api/models/{token}/predictions", params=named).status_code == 400
    started = client.post(
        f"/api/tables/{token}/comparisons", params={"target": "d", "test": str(mine)}
    ).json()
    client.delete(f"/api/jobs/{started['job']}")
    assert "test=" not in started["python"]


@pytest.mark.parametrize("name", ["-", "~", "~rows.csv", "--help"])
def test_a_name_that_means_something_else_as_a_path_is_spelled_as_a_file(client, name):
    token = upload(client, "a,b\n1,2\n", name)
    started = client.post(f"/api/tables/{token}/comparisons", params={"target": "b"}).json()
    client.delete(f"/api/jobs/{started['job']}")
    assert f'compare("./{name}"' in started["python"]


@pytest.mark.parametrize("cost", ["0", "-1", "nan", "inf", "ten"])
def test_a_cost_is_a_number_above_zero(client, cost):
    reply = client.post("/api/tables/blobs/comparisons", params={"target": "y", "cost:blue": cost})
    assert reply.status_code == 400 and "above 0" in reply.json()["error"]


def test_old_uploads_make_room_and_a_file_given_at_the_start_is_never_removed(tmp_path):
    (own := tmp_path / "own.csv").write_text("a\n1\n")
    held = workspace.Workspace()
    kept, places = (
        held.keep(own),
        [held.place_for(name) for name in ["", "..", "-", *["a.csv"] * workspace.MOST_KEPT]],
    )
    tokens = [held.upload(place) for place in places if place.write_text("a\n1\n")]
    assert [place.exists() for place in places] == [False] * 3 + [True] * workspace.MOST_KEPT
    with pytest.raises(fhat.InputError, match="no longer has"):
        held.file(tokens[0])
    assert held.file(kept) == own
    held.close()
    assert own.exists() and not places[-1].exists()


def test_an_spss_upload_is_read_and_its_code_can_be_called_missing_or_real(client, tmp_path):
    frame = pd.DataFrame({"dose": [1.0, 2, 1, 2], "age": [31.0, 999, 45, 999]})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels={"dose": {1: "low", 2: "high"}})
    table = f"/api/tables/{upload(client, (tmp_path / 't.sav').read_bytes(), 't.sav')}"
    assert '"999" in “Numbers that are real”' in doubts(client.get(table).json())
    for field in ("missing_words", "not_missing"):
        columns = client.get(table, params={field: "999"}).json()["columns"]
        assert [column["kind"] for column in columns] == ["text", "number"]


def test_a_stray_word_among_numbers_can_be_called_missing(client):
    text = "a,b\nlost,1\n" + "".join(f"{row},{row}\n" for row in range(30))
    table = f"/api/tables/{upload(client, text)}"
    assert "lost" in doubts(client.get(table).json())
    assert client.get(table, params={"missing_words": "gone, lost"}).json()["columns"][0]["kind"] == "number"


NUMBERED = "".join(f"{row},{row}\n" for row in range(30))


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("a;b\n1,250;1\n2,500;2\n", "decimal", ","),
        ("a,b\n01/02/2020,1\n03/04/2020,2\n", "day_first", "True"),
        (f"a,b\nlost,1\n{NUMBERED}", "missing_words", '"lost"'),
        (f'"a, in full",b\nlost,1\n{NUMBERED}', "as_text", "a, in full"),
        (NUMBERED, "header", "1"),
    ],
)
def test_a_doubt_about_a_file_names_the_field_that_settles_it(client, text, field, value):
    address, label = f"/api/tables/{upload(client, text)}", fields.LABELS[field]

    def told(**fields):
        about = client.get(address, params=fields).json()
        return doubts(about) or " ".join(about["notes"]), bool(doubts(about))

    doubt, _ = told()
    assert f"“{label}”" in doubt and not re.search("--|=|Python", doubt)
    assert f">{label}</" in client.get("/table").text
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
    assert fields.for_page(refusal.value.note).endswith("is free. Use fewer of its rows or columns.")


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
    comparison = start(client, upload(client, "\n".join(lines)), target="c0", effort="")
    wait(client, comparison, until=lambda status: status.get("steps", 1))
    for seed in range(5):
        client.get("/api/knn", params={"seed": seed}).raise_for_status()
    assert client.get(comparison).json()["stage"] == "running"
    workers = [child for child in psutil.Process().children() if "fhat.lab.tables.worker" in child.cmdline()]
    workers = [own for own in workers if "fhat-lab-" in own.cwd()]  # a spare one has not gone to a table
    assert client.delete(comparison).json() == {"stage": "stopped"}
    assert workers and not any(worker.is_running() for worker in workers)
