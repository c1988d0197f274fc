import datetime as dt
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fhat import InputError
from fhat.tables.frames import frame
from fhat.tables.reading import read
from tests.tables.helpers import cells, contents

GIVEN = {
    "x": [1.5, None, 3.0],
    "n": [1, 2, None],
    "word": ["b", None, "a"],
    "flag": [True, None, False],
    "day": [dt.datetime(2024, 1, 31), None, dt.datetime(1969, 12, 31, 6)],
    "money": [Decimal("1.25"), None, Decimal("2.00")],
    "wait": [dt.timedelta(hours=36), None, dt.timedelta(0)],
}
READ = GIVEN | {
    "flag": ["True", None, "False"],
    "day": ["2024-01-31", None, "1969-12-31T06:00:00"],
    "wait": [36, None, 0],
}
SOURCES = {
    "dict": (lambda: GIVEN, "polars"),
    "rows": (lambda: pl.DataFrame(GIVEN).to_dicts(), "polars"),
    "polars": (lambda: pl.DataFrame(GIVEN), "polars"),
    "lazy": (lambda: pl.LazyFrame(GIVEN), "polars"),
    "polars series": (lambda: pl.DataFrame(GIVEN).to_dict(), "polars"),
    "arrow": (lambda: pa.table(GIVEN), "pyarrow"),
    "pandas": (lambda: pd.DataFrame(GIVEN), "pandas"),
    "pandas objects": (lambda: pd.DataFrame(GIVEN, dtype=object), "pandas"),
    "pandas nullable": (lambda: pd.DataFrame(GIVEN).convert_dtypes(), "pandas"),
    "pandas on arrow": (lambda: pa.table(GIVEN).to_pandas(types_mapper=pd.ArrowDtype), "pandas"),
}


@pytest.mark.parametrize("source", SOURCES)
def test_every_kind_of_frame_gives_one_table(source):
    make, backend = SOURCES[source]
    table = read(make())
    assert (contents(table), table.backend, table.place(2)) == (READ, backend, "row 3")


def test_one_row():
    row = {"x": 1.5, "word": "b"}
    for source in (row, pd.DataFrame([row]).iloc[0], {"x": np.float32(1.5), "word": np.str_("b")}):
        assert contents(read(source)) == {"x": [1.5], "word": ["b"]}


def test_floats_are_not_copied():
    values = np.arange(100.0)
    for source in ({"x": values}, pd.DataFrame({"x": values}, copy=False), pl.DataFrame({"x": values})):
        assert np.shares_memory(read(source).column("x").values, values)


def test_a_wide_pandas_frame_keeps_its_columns_apart():
    values = np.arange(300.0).reshape(3, 100)
    table = read(pd.DataFrame(values).astype({7: int}))
    assert contents(table) == {str(at): values[:, at].tolist() for at in range(100)}


def test_categories_keep_their_order_and_each_occurs():
    levels = ["z", "unused", "2", "Z"]
    for source in (
        pd.DataFrame({"x": pd.Categorical(["z", "2", "Z"], levels)}),
        pl.DataFrame({"x": pl.Series(["z", "2", "Z"], dtype=pl.Enum(levels))}),
    ):
        column = read(source).column("x")
        assert (column.levels, column.values.tolist()) == (("z", "2", "Z"), [0, 1, 2])


def test_text_that_a_frame_holds_on_purpose_stays_text():
    for words in (["4", "6", "4", "6"], ["3 months", "6 months"], ["4", "6", "4", "rotary"]):
        assert cells(read({"x": words}).column("x")) == words


def test_numbers_that_a_question_mark_turned_to_text_are_numbers():
    table = read(pd.DataFrame({"power": ["130", "?", "150"], "mixed": [1.5, "n/a", "2,5"]}))
    assert contents(table) == {"power": [130, None, 150], "mixed": [1.5, None, 2.5]}


def test_a_zone_does_not_move_a_moment():
    moments = pd.DataFrame({"at": pd.to_datetime(["2024-01-31 05:30"]).tz_localize("Asia/Kolkata")})
    assert contents(read(moments)) == contents(read(pl.from_pandas(moments))) == {"at": ["2024-01-31"]}


def test_long_identifiers_stay_apart():
    assert len(read(pl.DataFrame({"id": [2**60, 2**60 + 1]})).column("id").levels) == 2


def test_an_index_names_the_rows():
    table = read(pd.DataFrame({"Unnamed: 0": [0, 1], "x": [1, 2]}, index=["Ann", "Bo"]))
    assert (list(table.columns), cells(table.labels["(index)"])) == (["x"], ["Ann", "Bo"])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.zeros((3, 2)), "needs named columns"),
        (None, "needs named columns"),
        ({"a": [1, 2], "b": [1, 2, 3]}, "equally long"),
        ({"a": np.zeros((3, 2))}, "one value for each row"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns called"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(InputError, match=message):
        read(source)


@pytest.mark.parametrize(
    ("backend", "kind"), [("polars", pl.DataFrame), ("pandas", pd.DataFrame), ("pyarrow", pa.Table)]
)
def test_results_go_back_as_the_kind_asked_for(backend, kind):
    result = frame({"model": np.array(["a", "b", "c"], object), "value": [1, None, 0.5]}, backend)
    assert isinstance(result, kind)
    assert contents(read(result)) == {"model": ["a", "b", "c"], "value": [1, None, 0.5]}


def test_neither_pandas_nor_pyarrow_is_imported(tmp_path):
    pl.DataFrame(GIVEN).write_parquet(tmp_path / "t.parquet")
    pl.DataFrame(GIVEN).drop("wait").write_csv(tmp_path / "t.csv")
    pl.DataFrame(GIVEN).write_excel(tmp_path / "t.xlsx")
    program = """
import sys
from fhat.tables.reading import read
rows = [read(source).rows for source in ("t.parquet", "t.csv", "t.xlsx", {"x": [1]})]
print(rows, {"pandas", "pyarrow"} & {*sys.modules})
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.strip() == "[3, 3, 3, 1] set()"


@pytest.mark.parametrize("rows", [30, 3000])
def test_a_few_numbers_held_as_text_are_labels_at_any_length(rows):
    column = read(pl.DataFrame({"y": [str(row % 3) for row in range(rows)]})).column("y")
    assert (column.kind, column.levels) == ("text", ("0", "1", "2"))


def test_sparse_and_very_wide_integers():
    assert contents(read(pd.DataFrame({"n": pd.arrays.SparseArray([0, 0, 3])}))) == {"n": [0, 0, 3]}
    long = [2**70, None, 2**70 + 1]
    for source in ({"n": long}, pl.DataFrame({"n": pl.Series(long, dtype=pl.Int128)})):
        assert contents(read(source)) == {"n": [str(2**70), None, str(2**70 + 1)]}


@pytest.mark.parametrize(("given", "kind"), [(np.nan, "date"), (np.datetime64("NaT", "s"), "number")])
def test_a_column_of_gaps_takes_any_kind(given, kind):
    column = read({"x": np.array([given, given])}, like={"x": kind}).column("x")
    assert (column.kind, cells(column)) == (kind, [None, None])
