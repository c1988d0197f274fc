"""No save, report or export replaces a file of another kind, whatever its name."""

import io
import os
import zipfile

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.main import get_command

import fhat
from fhat.cli import application

TABLE = pl.DataFrame({"x": range(30), "z": [row % 7 / 3 for row in range(30)]}).with_columns(
    x=pl.col("x") * 7 % 30 / 4, y=pl.col("z") * 2 + pl.col("x") % 3
)
FHAT = get_command(application())
ROWS = (".csv", ".tsv", ".xlsx", ".parquet")
PICTURES = (".svg", ".png", ".pdf", ".json")


def command(*words):
    FHAT.main(list(map(str, words)), standalone_mode=False)


def packed(write):
    write(file := io.BytesIO())
    return file.getvalue()


def archive(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("table.csv", TABLE.write_csv())


def users_files():
    scored = pl.DataFrame({"prediction": [1.5], "my notes": ["check this"]})
    writers = ("write_csv", "write_parquet", "write_excel", "write_json")
    tables = [packed(getattr(frame, writer)) for frame in (TABLE, scored) for writer in writers]
    return [*tables, packed(archive), b'{"format": 1}', b"<?xml version='1.0'?><rows/>", b"SQLite format 3\0"]


@pytest.fixture(scope="module")
def writers(tmp_path_factory):
    """Each way to write a file: its kind, the ending that it needs, and the function."""
    home = tmp_path_factory.mktemp("home")
    study = fhat.compare(TABLE, "y", models=["linear"])
    chart, model, table = study.plot(), home / "model", home / "table.csv"
    study.model.save(model)
    TABLE.write_csv(table)

    def export(what):
        words = ("practice", "--data-dir", home, "--count", 1, "--export", what, "--out")
        return lambda path: command(*words, path)

    def predict(path):
        command("predict", model, table, "--out", path)

    return [
        ("model", "", study.model.save),
        ("page", "", study.report),
        ("page", "", export("sheet")),
        ("page", ".html", chart.save),
        *((what, "", export(what)) for what in ("anki", "moodle", "history")),
        *((ending, ending, chart.save) for ending in PICTURES),
        *(("predictions", ending, predict) for ending in ROWS),
    ]


@pytest.fixture(scope="module")
def written(writers, tmp_path_factory):
    """What each writer writes. Each does so twice, since it must replace a file of its own."""
    files = []
    for kind, ending, write in writers:
        write(path := tmp_path_factory.mktemp("own") / f"file{ending}")
        os.utime(path, (0, 0))
        write(path)
        assert path.stat().st_mtime > 0
        files.append((kind, path.read_bytes()))
    return files


def assert_kept(writer, content, path):
    _, ending, write = writer
    (path := path.with_name(path.name + ending)).write_bytes(content)
    with pytest.raises(fhat.InputError, match="would overwrite"):
        write(path)
    assert path.read_bytes() == content


def test_no_writer_replaces_another_writers_file_or_a_users_table(writers, written, tmp_path):
    files = [*written, *(("theirs", content) for content in users_files())]
    for writer in writers:
        for kind, content in files:
            if kind != writer[0]:
                assert_kept(writer, content, tmp_path / "file")


@settings(max_examples=60)
@given(
    data=st.data(),
    content=st.binary(min_size=1) | st.text(min_size=1).map(str.encode),
    name=st.sampled_from(["a", "a.fhat", "a.html", "a.csv", "Δ t"]),
)
def test_no_writer_replaces_any_other_bytes(writers, tmp_path, data, content, name):
    assert_kept(data.draw(st.sampled_from(writers)), content, tmp_path / name)


@pytest.mark.parametrize("source", ["out.csv", "./out.csv", "o*.csv", "."])
def test_predictions_that_are_also_the_input_are_kept(tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    fhat.fit(TABLE, "y", "linear", features=["x"]).save("model")
    (tmp_path / "out.csv").write_text("prediction,x\n1,2\n")
    with pytest.raises(fhat.InputError, match="the table that is being read"):
        command("predict", "model", source, "--keep", "x", "--out", "out.csv")
