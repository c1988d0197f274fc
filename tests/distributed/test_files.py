"""Folders, globs and large files read as the one table that they hold."""

import gzip
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import fhat
from fhat.api.predicting import Predictions
from fhat.distributed.reading import splitting
from fhat.distributed.reading.sources import source_of
from fhat.tables.options import DEFAULTS
from fhat.tables.reading import read


def quarters(frame):
    return [frame[start : start + 150] for start in range(0, 600, 150)]


def folder_of(frame, folder, **options):
    """The parts in a folder, and the same text as one file."""
    (folder / "parts").mkdir()
    for number, part in zip((1, 2, 10, 11), quarters(frame), strict=True):
        part.to_csv(folder / "parts" / f"part-{number}.csv", index=False, **options)
    (folder / "parts" / "_SUCCESS").touch()
    frame.to_csv(folder / "whole.csv", index=False, **options)
    return folder / "parts", folder / "whole.csv"


def assert_read_alike(client, parts, whole, **options):
    model = fhat.fit(parts, "y", missing="fill", scheduler=client, **options)
    expected = fhat.fit(whole, "y", missing="fill", **options)
    assert model.fitted.schema == expected.fitted.schema
    assert (model.rows, model.excluded) == (expected.rows, expected.excluded)
    assert_allclose(model.fitted.path.slopes, expected.fitted.path.slopes, rtol=1e-7, atol=1e-12)
    return model


def test_what_one_partition_cannot_tell_is_settled_by_the_others(client, table, tmp_path):
    row = np.arange(600)
    frame = table().assign(
        day=[f"{1 + at % (12 if at < 300 else 28):02}/{1 + at % 5:02}/2020" for at in row],
        code=np.where(row < 450, (10 + row % 3).astype(str), "07"),
        answer=np.where(row % 3, np.where(row < 200, "yes", "Yes"), np.where(row < 500, "No", "n/a")),
        region=np.where(row < 150, "NA", np.where(row % 2, "EU", "APAC")),
        flag=np.where(row % 7, "TRUE", "FALSE"),
        late=np.where(row < 300, np.nan, np.sin(row)),
    )
    model = assert_read_alike(client, *folder_of(frame, tmp_path, sep=";", decimal=","))
    levels = {feature.name: feature.levels for feature in model.fitted.schema.texts}
    assert (levels["answer"], levels["region"]) == (("No", "Yes"), ("APAC", "EU", "NA"))
    assert model.fitted.schema.kinds["day"] == "date" and levels["code"] == ("07", "10", "11", "12")


def test_what_a_parquet_file_shows_only_after_its_first_rows(client, table, tmp_path, monkeypatch):
    monkeypatch.setattr("fhat.distributed.posing.column_types.TRIED", 20)
    row = np.arange(600)
    frame = table().assign(
        late=np.where(row < 50, None, np.where(row % 3, "north", "south")),
        code=np.where(row < 450, (10 + row % 3).astype(str), "07"),
    )
    frame.to_parquet(path := tmp_path / "rows.parquet")
    kinds = assert_read_alike(client, path, path).fitted.schema.kinds
    assert kinds["late"] == kinds["code"] == "text"


@pytest.mark.parametrize(("ending", "header"), [("\n", True), ("\r\n", True), ("\n", False)])
def test_a_large_file_is_cut_between_records(client, table, tmp_path, monkeypatch, ending, header):
    monkeypatch.setattr(splitting, "TEXT_BYTES", 5000)
    frame, path = table().replace({"red": 'dark\n"red",\n' + "and\n" * 9 + "more"}), tmp_path / "large.csv"
    frame = frame[1:]  # a first row with gaps could pass for a header
    frame.to_csv(path, index=False, lineterminator=ending, header=header)
    assert len(source_of(path, DEFAULTS, None).pieces) > 5
    target = "y" if header else read(path).columns.popitem()[0]
    model, expected = fhat.fit(path, target, scheduler=client), fhat.fit(path, target)
    assert model.rows == expected.rows == len(frame.dropna())
    assert_allclose(model.fitted.path.slopes, expected.fitted.path.slopes, rtol=1e-7)


def test_a_bad_value_is_placed_by_its_line_in_the_file(client, table, tmp_path, monkeypatch):
    monkeypatch.setattr(splitting, "TEXT_BYTES", 5000)
    frame = table().astype({"b": object})
    frame.loc[498, "b"] = "twelve"
    frame.to_csv(tmp_path / "large.csv", index=False)
    with pytest.raises(fhat.InputError, match=r'"twelve" in line 500 of large\.csv'):
        fhat.fit(tmp_path / "large.csv", "y", scheduler=client)
    assert_read_alike(client, tmp_path / "large.csv", tmp_path / "large.csv", missing_words="twelve")


@pytest.mark.parametrize("spoiled", [slice(0, 149), slice(450, 599)])
def test_a_partition_of_words_does_not_make_numbers_text(client, table, tmp_path, spoiled):
    frame = table().astype({"b": object})
    frame.loc[spoiled, "b"] = "pending"
    with pytest.raises(fhat.InputError, match=r'"b" holds mostly numbers.*"pending".*missing_words='):
        fhat.fit(folder_of(frame, tmp_path)[0], "y", scheduler=client)


def test_parquet_row_groups_keyed_folders_and_packed_text(client, table, tmp_path, monkeypatch):
    monkeypatch.setattr(splitting, "CELLS", 1000)
    frame = table()
    frame.to_parquet(tmp_path / "one.parquet", row_group_size=70)
    assert len(source_of(tmp_path / "one.parquet", DEFAULTS, None).pieces) == 4
    assert_read_alike(client, tmp_path / "one.parquet", frame, features=["a", "kind"])
    frame.to_parquet(tmp_path / "keyed", partition_cols=["c"])
    assert_read_alike(client, tmp_path / "keyed", frame[["a", "b", "kind", "y", "c"]])
    for number, part in enumerate(quarters(frame)):
        (tmp_path / f"{number}.csv.gz").write_bytes(gzip.compress(part.to_csv().encode()))
    assert assert_read_alike(client, tmp_path / "*.gz", frame, features=["a", "b"]).rows == 600


@pytest.mark.parametrize("first", [1930, 1960])
def test_two_digit_years_get_the_century_of_the_whole_table(client, table, tmp_path, first):
    frame = table().assign(born=[f"25/03/{(first + row // 9) % 100:02}" for row in range(600)])
    parts, whole = folder_of(frame, tmp_path)
    model = assert_read_alike(client, parts, whole)
    assert model.fitted.habits.centuries == read(whole).habits.centuries != ()


def test_a_unit_holds_for_every_partition_and_for_predictions(client, table, tmp_path):
    frame = table().assign(mass=[f"{50 + row % 47} kg" for row in range(600)])
    parts, whole = folder_of(frame, tmp_path)
    model = assert_read_alike(client, parts, whole)
    frame.assign(mass=frame.mass.str.replace("kg", "lb")).to_csv(parts / "part-12.csv", index=False)
    with pytest.raises(fhat.InputError, match='Convert the column to "kg"'):
        model.predict(parts / "part-12.csv")
    with pytest.raises(fhat.InputError, match=r'part-12\.csv.*Convert the column to "kg"'):
        fhat.fit(parts, "y", scheduler=client)


def test_an_identifier_that_is_numbers_in_some_files_keeps_its_groups_whole(client, table, tmp_path):
    names = [f"{row % 60:02}" if row > 300 else str(10 + row % 50) for row in range(600)]
    parts, whole = folder_of(table().assign(patient_id=names), tmp_path)
    study = fhat.compare(parts, "y", models=["linear"], scheduler=client)
    assert "keeps each of 60 groups whole" in study.method
    assert vars(study.error) == pytest.approx(vars(fhat.compare(whole, "y", models=["linear"]).error))


def test_a_report_repeats_the_scheduler(client, table, tmp_path):
    parts, _ = folder_of(table(), tmp_path)
    address = client.scheduler.address
    for scheduler in (client, address):
        study = fhat.compare(parts, "y", models=["linear"], folds=2, scheduler=scheduler)
        assert study.call.shell().endswith(f" --scheduler {address}")
        assert study.call.python().endswith(f', scheduler="{address}")')


def test_whole_number_categories_stay_numbers(parted):
    frame = pd.DataFrame({"x": np.arange(90.0) % 30, "y": pd.Categorical([10, 2, 7] * 30)})
    assert fhat.fit(parted(frame), "y", "lda").classes.tolist() == [2, 7, 10]


def test_labelled_files_and_categoricals_keep_their_order(client, table, tmp_path):
    frame, order = table().assign(dose=np.arange(600) // 200), ("low", "mid", "high")
    for number, part in enumerate(quarters(frame)):
        labels = {"dose": dict(enumerate(order))}
        pyreadstat.write_sav(part, tmp_path / f"{number}.sav", variable_value_labels=labels)
    whole = frame.assign(dose=pd.Categorical.from_codes(frame.dose, order))
    for parts in (tmp_path / "*.sav", whole):
        model = assert_read_alike(client, parts, whole, features=["a", "dose"])
        assert model.fitted.schema.texts[0].levels == order
        assert bool(model.fitted.schema.texts[0].value_labels) == (parts is not whole)


def test_parts_with_no_rows(client, table, tmp_path):
    parts, whole = folder_of(table(), tmp_path)
    for name in ("part-0.csv", "part-3.csv"):
        table()[:0].to_csv(parts / name, index=False)
    table()[:0].to_parquet(parts / "part-4.parquet")
    assert_read_alike(client, parts / "*", whole)


def test_files_that_do_not_belong_together(client, table, tmp_path):
    parts, _ = folder_of(table(), tmp_path)
    table().drop(columns="b").to_csv(parts / "part-12.csv", index=False)
    with pytest.raises(fhat.InputError, match=r'has a column "b", and part-12\.csv does not'):
        fhat.fit(parts, "y", scheduler=client)
    with pytest.raises(fhat.InputError, match="There are no files at"):
        fhat.fit(parts / "*.parquet", "y", scheduler=client)


@pytest.mark.parametrize("odd", ["part-0.csv", "part-12.csv"])
def test_a_dropped_column_must_be_in_some_file_but_need_not_be_in_all(client, table, tmp_path, odd):
    for name in ("part-0.csv", "part-12.csv"):
        own = table().drop(columns="b").assign(extra=1.5) if name == odd else table()
        own.to_csv(tmp_path / name, index=False)
    found = fhat.fit(tmp_path, "y", drop=["B", "extra"], scheduler=client)
    expected = fhat.fit(pd.concat([table()] * 2), "y", drop=["b"])
    assert found.predict(table()) == pytest.approx(expected.predict(table()))
    with pytest.raises(fhat.InputError, match='No column "other" in'):
        fhat.fit(tmp_path, "y", drop=["b", "extra", "other"], scheduler=client)


def test_predictions_have_the_same_columns_as_in_memory(client, table, tmp_path):
    parts, whole = folder_of(table().assign(ticket=[f"{row:04}" for row in range(600)]), tmp_path)
    fhat.compare(whole, "y", models=["spline"], folds=2).model.save(tmp_path / "model.fhat")
    fitted, asked = fhat.load(tmp_path / "model.fhat").fitted, (DEFAULTS, ["ticket"], 0.9, True)
    found, expected = Predictions(fitted, str(parts), *asked, client), Predictions(fitted, str(whole), *asked)
    frame = pl.concat(found)
    assert_frame_equal(frame, pl.concat(expected))
    assert {"prediction_low", "reason_3", "ticket"} < set(frame.columns)
    assert (found.rows, found.notes) == (expected.rows, expected.notes)


def test_the_commands(workers, table, tmp_path, run_fhat):
    parts, whole = folder_of(table(True), tmp_path)
    saved, address = tmp_path / "model.fhat", workers.scheduler_address
    words = ("--target", "y", "--models", "lda", "--json")
    done = run_fhat("compare", parts, *words, "--scheduler", "local", "--save", saved)
    assert done.returncode == 0 and "distributed" not in done.stderr
    assert json.loads(done.stdout)["error"] == pytest.approx(
        vars(fhat.compare(whole, "y", models=["lda"]).error)
    )
    predicted = pd.read_csv(
        io.StringIO(run_fhat("predict", saved, parts / "*.csv", "--scheduler", address).stdout)
    )
    assert_allclose(predicted.iloc[:, 1:], fhat.load(saved).predict_proba(whole))
