"""The command on machines unlike the developer's: a full disk, little memory, and Windows."""

import os
import subprocess
import sys
from unittest import mock

import numpy as np
import polars as pl
import pytest
import typer

import fhat
import fhat.cli

linux = pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's limits on a process")


def limited(name, most):
    import resource

    return lambda: resource.setrlimit(getattr(resource, name), (most, most))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), schema=["Δt", "y"])
    table.write_csv("table.csv")
    fhat.fit(table, "y", "linear").save("line.fhat")


@linux
@pytest.mark.parametrize("out", ["-", "out.csv", "out.xlsx", "out.parquet"])
def test_a_full_disk_ends_with_the_cause_and_leaves_no_part_of_a_file(out):
    # Under this limit Python would also cut short any bytecode that it wrote.
    settings = os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    with open("printed", "w") as printed:  # noqa: PTH123
        done = subprocess.run(
            [sys.executable, "-m", "fhat", "predict", "line.fhat", "table.csv", "--out", out],
            stdout=printed,
            stderr=subprocess.PIPE,
            text=True,
            env=settings,
            preexec_fn=limited("RLIMIT_FSIZE", 1500),
        )
    assert done.returncode == 2
    assert "File too large" in done.stderr and len(done.stderr.splitlines()) == 1
    assert sorted(os.listdir()) == ["line.fhat", "printed", "table.csv"]  # noqa: PTH208


@linux
def test_figures_that_cannot_be_drawn_lose_neither_the_answer_nor_the_model(run_fhat):
    words = "compare table.csv --target y --models linear --save best.fhat --report report.html"
    settings = os.environ | {"FHAT_THREADS": "1", "POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = run_fhat(*words.split(), env=settings, preexec_fn=limited("RLIMIT_AS", 2**32))
    assert (done.returncode, "Cannot draw the figures" in done.stderr) == (2, True)
    assert "guessing" in done.stdout and fhat.load("best.fhat").name


def test_any_name_is_printed_whatever_the_pipes_encoding(run_fhat):
    options = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "encoding": "utf-8"}
    assert "Δt" in run_fhat("fit", "table.csv", "--target", "y", **options).stdout
    assert "Δt" in run_fhat("fit", "table.csv", "--target", "Δ", **options).stderr


def test_windows_is_told_to_leave_patterns_as_typed(monkeypatch):
    given = {}
    monkeypatch.setattr(typer.core.TyperGroup, "main", lambda self, **options: given.update(options))
    monkeypatch.setattr(fhat.cli, "_set_up_streams", lambda: None)
    monkeypatch.setattr(fhat.cli, "gc", mock.Mock())
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    fhat.cli.main()
    assert given["windows_expand_args"] is False
