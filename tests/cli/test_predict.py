import csv
import io
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from typer.testing import CliRunner

import fhat
from fhat.cli import application
from fhat.tables import reading

LINE = {
    "x": [1.0, 2, 3, 4, 5, 6],
    "g": ["01", "02"] * 3,
    "y": [3.0, 15, 7, 19, 11, 23],
}  # 1 + 2x + 10 [g = 02]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fhat.fit(LINE, target="y", model="linear", features=["x", "g"]).save("line.fhat")


def predict(*words, **options):
    return CliRunner().invoke(application(), ["predict", *words], catch_exceptions=False, **options)


def predictions(result):
    return [float(row["prediction"]) for row in csv.DictReader(io.StringIO(result.stdout))]


def test_every_row_is_answered_in_order_and_the_doubtful_ones_are_counted():
    Path("new.csv").write_text("other;G;X\nq;2;1,5\nq;01;NA\n;;\nq;03;3,5\nq;01;100\n")
    result = predict("line.fhat", "new.csv")
    assert predictions(result) == pytest.approx([14, 8, 13, 13, 201])
    for counted in ("2 rows had a gap", "1 row had a level", "1 row had a number outside"):
        assert counted in result.stderr


def test_a_long_file_goes_through_in_blocks(monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 4000)
    x = np.arange(3000) / 7
    pl.DataFrame({"x": x, "g": "01"}).write_csv("new.csv")
    pl.DataFrame({"x": x, "g": "01"}).write_parquet("new.parquet")
    assert predictions(predict("line.fhat", "new.csv")) == pytest.approx(1 + 2 * x)
    predict("line.fhat", "new.parquet", "--out", "out.parquet")
    assert pl.read_parquet("out.parquet")["prediction"].to_list() == pytest.approx(1 + 2 * x)


def test_a_late_refusal_leaves_the_old_output(monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 1000)
    Path("new.csv").write_text("x,g\n" + "1.5,01\n" * 2000 + "heavy,01\n")
    Path("out.csv").write_text("prediction\n1\n")
    with pytest.raises(fhat.InputError, match='"x" has "heavy" in line 2002'):
        predict("line.fhat", "new.csv", "--out", "out.csv")
    assert Path("out.csv").read_text() == "prediction\n1\n"
    assert sorted(path.name for path in Path().iterdir()) == ["line.fhat", "new.csv", "out.csv"]


@pytest.mark.parametrize("out", ["new.csv", "./new.csv", "link.csv", "line.fhat"])
def test_no_input_is_overwritten(out):
    Path("new.csv").write_text("x,g\n1,01\n")
    Path("link.csv").symlink_to("new.csv")
    with pytest.raises(fhat.InputError, match=r"would overwrite|does not write rows to \.fhat"):
        predict("line.fhat", "new.csv", "--out", out)
    assert Path("new.csv").read_text() == "x,g\n1,01\n"


def test_a_header_alone_gives_a_header_alone():
    assert predict("line.fhat", "-", input="x,g\n").stdout == "prediction\n"


def test_classes_come_with_probabilities_and_cannot_run_as_formulas():
    table = {"x": [0.0, 1, 2, 10, 11, 12], "y": ["=1+1"] * 3 + ["-1"] * 3}
    fhat.fit(table, target="y", model="knn", k=1).save("m.fhat")
    Path("new.csv").write_text("id,x\n@home,0.5\n007,11.5\n")
    assert predict("m.fhat", "new.csv", "--keep", "id").stdout.splitlines() == [
        "prediction,probability_-1,probability_=1+1,id",
        "'=1+1,0.0,1.0,'@home",
        "-1,1.0,0.0,007",
    ]
    predict("m.fhat", "new.csv", "--out", "out.xlsx")
    cell = openpyxl.load_workbook("out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_as_a_process_it_reads_standard_input_and_refuses_without_a_traceback(run_fhat):
    assert predictions(run_fhat("predict", "line.fhat", "-", input="g,x\n02,3\n")) == pytest.approx([17])
    refused = run_fhat("predict", "line.fhat", "-", input="a,b\n1,2\n")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert refused.stderr.startswith('No columns "x" and "g" in standard input.')
