"""SPSS, Stata, SAS and ARFF files."""

import datetime as dt
import io
import struct

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import fhat
from fhat.tables.reading import read
from tests.tables.helpers import cells, contents, of_text

CODES = pd.DataFrame({"dose": [3.0, 1, 2, 1], "mass": [1.5, np.nan, 2.25, 4], "town": ["b", "a", "", "b"]})
LABELS = {"dose": {1: "low", 2: "medium", 3: "high"}}
ARFF = """% Plants, from a trial
@RELATION plants

@ATTRIBUTE 'leaf length'\tREAL
@attribute\tsize {small, 'very large', mid}
@attribute seen date "yyyy-MM-dd"
@attribute remark string
@DATA
1.5,'very large',2024-01-31,'tall, très thin'
% a comment
?,small,?,?
{0 3, 1 mid, 2 2024-02-01, 3 ok}
"""


@pytest.mark.parametrize("form", ["sav", "dta", "xport", "por"])
def test_each_format_is_known_by_its_content(tmp_path, form):
    getattr(pyreadstat, f"write_{form}")(CODES, tmp_path / "table.bin")
    assert {name.lower(): values for name, values in contents(read(tmp_path / "table.bin")).items()} == {
        "dose": [3, 1, 2, 1],
        "mass": [1.5, None, 2.25, 4],
        "town": ["b", "a", None, "b"],
    }
    with pytest.raises(fhat.InputError, match="Cannot read"):
        of_text((tmp_path / "table.bin").read_bytes()[:150])


@pytest.mark.parametrize("form", ["sav", "dta"])
def test_value_labels_are_levels_in_the_order_of_their_codes(tmp_path, form):
    frame = CODES.assign(day=dt.date(2024, 1, 31)).astype({"dose": "int32"})
    getattr(pyreadstat, f"write_{form}")(frame, tmp_path / "t", variable_value_labels=LABELS)
    table = read(tmp_path / "t")
    assert cells(table.column("dose")) == ["high", "low", "medium", "low"]
    assert table.column("dose").levels == ("low", "medium", "high")
    assert cells(table.column("day")) == ["2024-01-31"] * 4
    assert contents(read(tmp_path / "t", like={"dose": "number"})) == {"dose": [3, 1, 2, 1]}


def test_declared_missing_codes_are_gaps(tmp_path):
    frame = pd.DataFrame({"age": [30.0, 98, 41, 99], "vote": [1.0, 9, 2, 1], "town": ["a", "NR", "b", "a"]})
    labels = {"age": {99: "refused"}, "vote": {1: "for", 2: "against", 9: "refused"}}
    missing = {"age": [{"lo": 98, "hi": 99}], "vote": [9], "town": ["NR"]}
    pyreadstat.write_sav(frame, tmp_path / "t", variable_value_labels=labels, missing_ranges=missing)
    assert contents(read(tmp_path / "t")) == {
        "age": [30, None, 41, None],
        "vote": ["for", None, "against", "for"],
        "town": ["a", None, "b", "a"],
    }
    frame = pd.DataFrame({"age": pd.Series([30.0, "a", 41.0], dtype=object)})
    pyreadstat.write_dta(frame, tmp_path / "t", missing_user_values={"age": ["a"]})
    assert contents(read(tmp_path / "t")) == {"age": [30, None, 41]}


def test_a_saved_model_knows_the_missing_codes_when_they_come_bare(tmp_path):
    frame = pd.DataFrame({"age": [30.0, -99, 41, 52, 25], "y": [3.0, 4, 4.1, 5.2, 2.5]})
    pyreadstat.write_sav(frame, tmp_path / "t", missing_ranges={"age": [-99]})
    fhat.fit(tmp_path / "t", "y").save(tmp_path / "m.fhat")
    with pytest.warns(fhat.PredictionWarning, match="1 row had a gap"):
        assert fhat.load(tmp_path / "m.fhat").predict({"age": [-99, 50]}) == pytest.approx([3.7, 5])


def test_a_scale_with_labels_at_its_ends_stays_numbers(tmp_path):
    pyreadstat.write_sav(CODES, tmp_path / "t", variable_value_labels={"dose": {1: "least", 3: "most"}})
    table = read(tmp_path / "t")
    assert cells(table.column("dose")) == [3, 1, 2, 1]
    assert "only some of the values have labels" in table.notes[0]


@pytest.mark.parametrize("data", [ARFF.encode(), ARFF.replace("\n", "\r\n").encode("utf-8-sig")])
def test_arff(data):
    table = of_text(data)
    assert contents(table) == {
        "leaf length": [1.5, None, 3],
        "size": ["very large", "small", "mid"],
        "seen": ["2024-01-31", None, "2024-02-01"],
        "remark": ["tall, très thin", None, "ok"],
    }
    assert table.column("size").levels == ("small", "very large", "mid")


def test_a_bad_arff_names_its_line():
    with pytest.raises(fhat.InputError, match=r"as ARFF: .*huge.* line 11"):
        of_text(ARFF.replace("?,small", "?,huge"))


def test_the_commands_fit_and_predict_by_labels(tmp_path, run_fhat):
    frame = pd.DataFrame({"dose": [1.0, 2, 3] * 4, "y": [10.0, 20, 60] * 4})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=LABELS)
    model = fhat.fit(tmp_path / "t.sav", "y", "linear")
    assert model.predict({"dose": ["high", "low"]}) == pytest.approx([60, 10])
    model.save(tmp_path / "m.fhat")
    printed = run_fhat("predict", tmp_path / "m.fhat", tmp_path / "t.sav").stdout.split()
    assert list(map(float, printed[1:])) == pytest.approx(frame.y.tolist())


def sas7bdat(rows):
    """A 32-bit file of two pages, with a column of numbers and one of text. No library here writes the format."""
    head = bytearray(1024)
    head[12:32] = bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")
    head[32:40], head[70] = b'""\x002"\x01\x021', 20  # little-endian, and UTF-8
    head[84:92], head[196:208] = b"SAS FILE", struct.pack("<3i", 1024, 4096, 2)
    head[216:224] = b"9.0401M0"
    sizes = bytearray(b"\xf7" * 4 + bytes(476))
    struct.pack_into("<2i", sizes, 20, 16, len(rows))
    struct.pack_into("<i", sizes, 36, 2)
    parts = [
        sizes,
        b"\xf6" * 4 + struct.pack("<2i", 2, 0),
        struct.pack("<iH34x8s8x", -3, 44, b"masstown"),
        struct.pack("<iH6x8H8x", -1, 24, 0, 36, 4, 0, 0, 40, 4, 0),
        struct.pack("<iH6x2iHBx2iHBx8x", -4, 32, 0, 8, 4, 1, 8, 8, 4, 2),
        *[struct.pack("<i48x", -1026)] * 2,
    ]
    about, end = bytearray(4096), 4096
    struct.pack_into("<3H", about, 16, 0, len(parts), len(parts))
    for at, part in enumerate(parts):
        about[end - len(part) : end], end = part, end - len(part)
        struct.pack_into("<2i", about, 24 + 12 * at, end, len(part))
    values = b"".join(struct.pack("<d8s", mass, town.encode().ljust(8)) for mass, town in rows)
    return bytes(head + about) + (struct.pack("<16x3H2x", 256, len(rows), 0) + values).ljust(4096, b"\0")


def test_sas7bdat():
    data = sas7bdat([(1.5, "Malmö"), (np.nan, "Leeds"), (4, "")])
    assert (
        pd.read_sas(io.BytesIO(data), format="sas7bdat", encoding="utf-8")["mass"].sum() == 5.5
    )  # a second reader takes it too
    assert contents(of_text(data)) == {"mass": [1.5, None, 4], "town": ["Malmö", "Leeds", None]}
    with pytest.raises(fhat.InputError, match="as a file of SAS"):
        of_text(data[:2000])
