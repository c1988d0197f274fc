import errno
import json
import os
import signal
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import fhat
from fhat.cli import application


@pytest.fixture(scope="module")
def cars(tmp_path_factory):
    random = np.random.default_rng(0)
    weight, path = random.normal(3, 1, 60), tmp_path_factory.mktemp("cars") / "cars.csv"
    mpg = 40 - 5 * weight + random.normal(size=60)
    pl.DataFrame({"weight": weight, "[b]\x1b[2J": list("abc") * 20, "mpg": mpg, "guess": mpg + 2}).write_csv(
        path
    )
    return path


def test_json_is_the_studys_dict(run_fhat, cars):
    done = run_fhat(
        "compare",
        cars,
        "--target",
        "mpg",
        "--json",
        "--models",
        "knn,ridge",
        "--k",
        "1..4",
        "--folds",
        5,
        "--drop",
        "guess",
    )
    expected = fhat.compare(cars, "mpg", models={"knn": range(1, 5), "ridge": "cv"}, folds=5, drop="guess")
    assert json.loads(done.stdout) == expected.to_dict()


def test_the_text_answers_the_question_and_keeps_names_as_text(run_fhat, cars):
    text = run_fhat("compare", cars, "--target", "mpg", "--drop", "guess").stdout
    assert all(words in text for words in ("Best model:", "95% interval", "RMSE", "Baseline:", "[b]\\x1b[2J"))
    assert "\x1b" not in text


def test_fit_and_score(run_fhat, cars):
    fitted = json.loads(run_fhat("fit", cars, "--target", "mpg", "--model", "knn", "--k", 7, "--json").stdout)
    assert (fitted["model"], fitted["value"], fitted["rows"]) == ("knn", 7, 60)
    assert "240 / 60 = 4" in run_fhat("score", cars, "--truth", "mpg", "--predicted", "guess").stdout


def run_unhurried(*words):
    """The command with no line of progress, which a busy machine would put before a refusal."""
    script = "from fhat.present import progress; progress.LOG_EVERY = 300; import fhat.__main__"
    command = [sys.executable, "-c", script, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_bad_input_exits_2_without_a_traceback(cars):
    done = run_unhurried("compare", cars, "--target", "mgp")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == 'No column "mgp" in cars.csv. Did you mean "mpg"?\n'


def test_answers_and_reports_name_options_and_leave_users_text_alone(run_fhat, tmp_path):
    table = "day,use time=b,y\n" + "".join(
        f"{2000 + day}-01-15,{day * 7 % 5},{day * 11 % 13}\n" for day in range(40)
    )
    report = tmp_path / "report.html"
    done = run_fhat("compare", "-", "--target", "y", "--models", "linear", "--report", report, input=table)
    for text in " ".join(done.stdout.split()), report.read_text("utf-8"):
        assert "name it in --time." in text and "use time=b" in text


def test_a_search_that_stops_at_its_cap_names_the_dial():
    x = np.random.default_rng(0).uniform(-1, 1, 300)
    table = "x,y\n" + "".join(f"{each},{np.sin(12 * each)}\n" for each in x)
    words = ["compare", "-", "--target", "y", "--models", "polynomial"]
    assert "values in --degree to" in " ".join(CliRunner().invoke(application(), words, table).stdout.split())


def test_a_command_offers_no_option_that_it_lacks(run_fhat):
    table = "day,a,b\n" + "".join(f"{2000 + day}-01-15,{day * 7 % 5},{day * 11 % 13}\n" for day in range(40))
    text = " ".join(run_fhat("explore", "-", input=table).stdout.split())
    assert "works like a row number." in text and "--time" not in text


def test_a_table_of_users_labels_is_never_reworded(run_fhat):
    table = "a,b\ntime=1,time=1\ntime=2,time=1\n"
    text = run_fhat("score", "-", "--truth", "a", "--predicted", "b", input=table).stdout
    assert ["time=2", "time=1", "wrong"] in [line.split() for line in text.splitlines()]


def test_a_refusal_opens_with_the_option_as_it_was_typed(cars):
    assert run_unhurried("compare", cars, "--target", "mpg", "--rank-by", "x").stderr.startswith(
        "--rank-by x cannot"
    )
    assert run_unhurried("simulate", "dimensions", "--test-rows", 0).stderr.startswith(
        "--test-rows cannot be 0"
    )


@pytest.mark.parametrize("option", ["--save", "--report"])
def test_no_output_overwrites_the_input(run_fhat, cars, option):
    before = cars.read_bytes()
    assert run_fhat("compare", cars, "--target", "mpg", option, cars).returncode == 2
    assert cars.read_bytes() == before


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        ("compare TABLE --target mpg --models linear --drop guess --report", "Best model:"),
        ("fit TABLE --target mpg --drop guess --save", "R² is"),
        ("explore TABLE --report", "Explored 60 rows"),
        ("simulate curved --models linear --repeats 3 --report", "The lowest mean squared error"),
    ],
)
def test_a_failed_write_does_not_lose_the_answer(cars, tmp_path, monkeypatch, words, answer):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    words = [str(cars) if word == "TABLE" else word for word in words.split()]
    monkeypatch.setattr(os, "fsync", full_disk)
    done = CliRunner().invoke(application(), [*words, str(tmp_path / "out")])
    assert isinstance(done.exception, fhat.InputError)
    assert answer in done.stdout


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "fhat", "--help"], capture_output=True, text=True
    )
    assert "compare" in done.stdout
    assert not {"numpy", "polars", "numba"} & {
        line.split("|")[-1].strip() for line in done.stderr.splitlines()
    }


def test_once_compiled_a_comparison_imports_no_library_that_it_does_not_use(run_fhat, cars):
    words = ("compare", cars, "--target", "mpg")
    run_fhat(*words)
    done = run_fhat(*words, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numba" in imported
    assert not imported & {"scipy.stats", "sklearn", "altair", "pandas"}


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_long_comparison(tmp_path):
    pl.DataFrame(np.random.default_rng(0).normal(size=(9000, 30))).write_parquet(tmp_path / "long.parquet")
    command = [
        sys.executable,
        "-m",
        "fhat",
        "compare",
        tmp_path / "long.parquet",
        "--target",
        "column_0",
        "--folds",
        "loo",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("Trying the" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130
        assert "Traceback" not in process.stderr.read()
