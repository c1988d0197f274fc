import json
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fhat
from fhat.present.repeat import option


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(60, 4)), columns=["a,b", "it's $HOME", 'say "x"', "-y"])
    return table.assign(**{"-y": table["-y"] + table["a,b"]})


def test_the_command_and_the_python_each_repeat_the_study(table, tmp_path, monkeypatch, run_fhat):
    monkeypatch.chdir(tmp_path)
    table.to_csv("my table.csv", index=False, sep=";")
    options = {"features": list(table)[:3], "models": ["knn", "ridge"], "k": range(2, 7), "scale": False}
    study = fhat.compare("my table.csv", "-y", folds=4, seed=3, holdout=0.2, separator=";", **options)
    call = study.call
    assert json.loads(run_fhat(*shlex.split(call.shell())[1:], "--json").stdout) == study.to_dict()
    assert eval(call.python()).to_dict() == study.to_dict()


def test_frames_are_named_and_have_no_command(table):
    call = fhat.compare(table[:40], "-y", models={"knn": np.arange(1, 3)}, test=table[40:]).call
    assert call.shell() is None
    assert call.python() == 'fhat.compare(table, target="-y", models={"knn": [1, 2]}, test=test)'


def test_a_report_never_replaces_an_input(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table[:40].to_csv("train.csv", index=False)
    table[40:].to_csv("test.csv", index=False)
    study, found = (
        fhat.compare("train.csv", "-y", models=["linear"], test="test.csv"),
        fhat.explore("test.csv"),
    )
    with pytest.raises(fhat.InputError, match="overwrite"):
        study.report("test.csv")
    monkeypatch.chdir(tmp_path.parent)
    for result, name in ((study, "train.csv"), (study, "test.csv"), (found, "test.csv")):
        with pytest.raises(fhat.InputError, match="overwrite"):
            result.report(tmp_path / name)


@pytest.mark.parametrize(
    ("word", "posix", "windows"),
    [
        ("a,b", "a,b", "a,b"),
        ("it's 5% & more", '"it\'s 5% & more"', '"it\'s 5% & more"'),
        (r"C:\My data\*.csv", r'"C:\My data\*.csv"', r'"C:\My data\*.csv"'),
        ("it's $5", "'it'\"'\"'s $5'", "'it''s $5'"),
    ],
)
def test_a_word_is_quoted_for_every_shell_or_else_for_this_machines(monkeypatch, word, posix, windows):
    for platform, expected in (("linux", posix), ("win32", windows)):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            assert option("target", word) == f"--target {expected}"
    assert subprocess.check_output(["sh", "-c", f"printf %s {posix}"], text=True) == word
