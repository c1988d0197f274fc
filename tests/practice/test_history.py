import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from fhat import InputError
from fhat.practice.history import Answer, History
from fhat.practice.memory import Memory


def test_format_1_opens_whole(tmp_path, course):
    shutil.copy(Path(__file__).parent / "fixtures" / "format-1.sqlite", tmp_path / "practice.sqlite")
    history = History(tmp_path)
    assert [(answer.item, answer.typed, answer.correct) for answer in history.answers()] == [
        ("accuracy", "15%", False),
        ("accuracy", "17/20", True),
        ("card:bias", "", True),
    ]
    assert history.answers()[0].at == datetime(2027, 1, 1, 6, 0, tzinfo=UTC)
    assert history.exam() == date(2027, 6, 1)
    assert history.writings() == {"u-shape": "Bias falls,\nvariance rises ≈ a U."}
    assert [draft["text"] for draft in history.to_dict()["writings"]] == [
        "Bias falls",
        history.writings()["u-shape"],
    ]
    memory = Memory(history)
    memory.refresh()
    assert memory.due([*course.skills, *course.cards], datetime(2027, 2, 1, tzinfo=UTC)) == [
        "accuracy",
        "card:bias",
    ]


def test_writers_that_start_together_lose_nothing(tmp_path):
    def sitting(name):
        history = History(tmp_path)
        for number in range(1, 16):
            assert history.add(
                Answer(datetime.now(UTC), name, number, "mse", "scores", f"{name}{number}", "1", True), 0
            )
            history.write("u-shape", name, f"{name} {number}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(sitting, "abcd"))
    saved = History(tmp_path).to_dict()
    assert len(saved["answers"]) == 60
    assert {draft["text"] for draft in saved["writings"]} == {"a 15", "b 15", "c 15", "d 15"}


def test_a_format_1_text_is_kept_when_a_stale_window_writes(tmp_path):
    shutil.copy(Path(__file__).parent / "fixtures" / "format-1.sqlite", tmp_path / "practice.sqlite")
    history = History(tmp_path)
    newest, older = history.drafts()["u-shape"]
    history.write("u-shape", "stale", "Bias falls!", seen=older["at"])
    history.write("u-shape", "stale", "Bias falls!!", seen=older["at"])
    assert history.writings() == {"u-shape": newest["text"]}
    history.write("u-shape", "fresh", "A U.", seen=newest["at"])
    texts = [draft["text"] for draft in history.drafts()["u-shape"]]
    assert texts == ["A U.", newest["text"], "Bias falls!!", "Bias falls"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 2", "newer fhat"),
        ("PRAGMA application_id = 7", "not a practice history"),
        (None, "Cannot use"),
    ],
)
def test_a_file_that_it_cannot_read_is_refused_and_left_alone(tmp_path, change, message):
    path = History(tmp_path).path
    if change:
        with closing(sqlite3.connect(path)) as database:
            database.execute(change)
    else:
        path.write_text("my notes " * 50)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        History(tmp_path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("typed", ["01/02/2030", "1999-01-01", "9999-12-31", "soon"])
def test_a_doubtful_exam_date_is_refused(tmp_path, typed):
    history = History(tmp_path)
    history.set_exam(str(date.today()))
    with pytest.raises(InputError, match="exam date"):
        history.set_exam(typed)
    assert history.exam() == date.today()
    history.set_exam("none")
    assert history.exam() is None
