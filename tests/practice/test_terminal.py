import json
import os
import select
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from fhat.practice.history import History
from tests.practice.test_own_questions import SAMPLE


@contextmanager
def terminal(*words):
    """Runs the command on a pseudo-terminal, and ends by killing it. Gives `after(cue, keys)`."""
    ours, theirs = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "fhat", "practice", *map(str, words)]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs)
    unread = b""

    def after(cue, keys=""):
        nonlocal unread
        while cue.encode() not in unread:
            assert select.select([ours], [], [], 60)[0], unread
            unread += os.read(ours, 4096)
        unread = unread.partition(cue.encode())[2]
        os.write(ours, keys.encode())

    try:
        yield after
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_a_kill_loses_no_marked_answer(tmp_path):
    with terminal("--data-dir", tmp_path) as after:
        after("> ", "a\n")
        after("I read your answer")
    assert [answer.typed for answer in History(tmp_path).answers()] == ["a"]


def test_a_kill_loses_under_a_second_of_typing(tmp_path):
    with terminal("--data-dir", tmp_path, "--explain", "--topics", "knn") as after:
        after("| ", "First, scale.\n")
        after("| ", "Then measurx\x7fe, with no Enter yet")
        after("yet")
        time.sleep(1)
    assert History(tmp_path).writings() == {
        "label-a-student": "First, scale.\nThen measure, with no Enter yet"
    }


def test_a_round_then_progress_then_the_export(run_fhat, tmp_path, student):
    student.rounds = 3
    student.sit()
    typed = [student.reply(right).question.key.answer for right in (True, False, True, True, True)]
    typed[1] = "?"
    where = ["practice", "--data-dir", tmp_path / "real"]
    done = run_fhat(*where, "--seed", 4, "--count", 5, input="\n".join(["what?", *typed]))
    assert done.returncode == 0 and "Question 6" not in done.stdout
    for words in (
        "could not read",
        "one more like the last",
        "4 of 5 right",
        "Needs work",
        "Read ",
        "fhat lab",
    ):
        assert words in done.stdout
    assert "just started" in run_fhat(*where, "--progress").stdout
    run_fhat(*where, "--export", "history", "--out", tmp_path / "all.json")
    assert [answer["typed"] for answer in json.loads((tmp_path / "all.json").read_text())["answers"]] == typed


def test_a_skip_is_offered_after_a_miss_and_can_end_the_round(run_fhat, tmp_path):
    done = run_fhat("practice", "--data-dir", tmp_path, "--count", 1, input="s\n?\n?\n?\n?\nS\n?\n")
    assert done.stdout.count("type s to skip") == 4 and "0 of 4 right" in done.stdout
    assert len(answers := History(tmp_path).answers()) == 4 and len({one.item for one in answers}) == 1


def test_the_first_question_waits_for_no_numerical_library(run_fhat, tmp_path):
    done = run_fhat(
        "practice", "--data-dir", tmp_path, input="q\n", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    assert "Question 1" in done.stdout and "typer" in done.stderr and "numpy" not in done.stderr


def test_flashcards_and_explanations_from_a_pipe(run_fhat, tmp_path):
    where = ["practice", "--data-dir", tmp_path, "--topics", "setup"]
    assert "Also called: feature" in run_fhat(*where, "--cards", input="\nmaybe\ny\n\nn\n").stdout
    assert [answer.correct for answer in History(tmp_path).answers()] == [True, False]
    assert "[ ]" not in run_fhat(*where, "--explain", input="One.\n\n\n").stdout
    assert "[ ]" in run_fhat(*where, "--explain", input="\nTwo.\n\ne\n").stdout
    assert "example answer" not in run_fhat(*where, "--explain", input="\nq\n\n").stdout
    assert History(tmp_path).writings() == {"signal-and-noise": "One.\nTwo."}


@pytest.mark.parametrize("name", ["own.txt", "practice.sqlite"])
def test_an_export_overwrites_neither_the_questions_nor_the_history(run_fhat, tmp_path, name):
    History(tmp_path)
    (tmp_path / "own.txt").write_bytes(SAMPLE.read_bytes())
    before = (tmp_path / name).read_bytes()
    done = run_fhat(
        "practice",
        "--data-dir",
        ".",
        "--questions",
        "own.txt",
        "--export",
        "anki",
        "--out",
        name,
        cwd=tmp_path,
    )
    assert done.returncode == 2 and "overwrite" in done.stderr and (tmp_path / name).read_bytes() == before
