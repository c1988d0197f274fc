"""Typed parsing gives what plain text gives, cells are those of Python's csv module, and nothing ends in a crash."""

import csv
import io
import os
import random
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fhat import InputError
from fhat.tables import body
from fhat.tables.columns import cells
from fhat.tables.options import Habits
from fhat.tables.reading import batches
from fhat.tables.text import delimited
from fhat.tables.text.records import records_of
from tests.tables.helpers import contents, of_text

RUNS = int(os.environ.get("FHAT_PROPERTY_RUNS", "250"))
ODD = [
    *("", " ", "NA", "nan", "inf", "?", "007", "-0", "+3", " 4", "5 ", "1e3", "1.", "1.234", "1,234", "2,5"),
    *("9007199254740993", "a b", 'say "hi"', '5" nail', "two\nlines", "x,y", "x;y", "é", "true", "Total"),
    *("2024-01-31", "2024-1-5", "01/02/2024", "12%", "\r", "\t"),
]
USUAL = [
    lambda chance: str(chance.randrange(-50, 900)),
    lambda chance: f"{chance.gauss(0, 9):.2f}",
    lambda chance: f"{chance.uniform(1, 9):.3f}",
    lambda chance: f"{chance.gauss(0, 9):.1f}".replace(".", ","),
    lambda chance: chance.choice(["oak", "elm", "ash, red"]),
    lambda chance: chance.choice(["oak", "NA", "DNA"]),
    lambda chance: chance.choice(["NA", str(chance.randrange(90))]),
    lambda chance: chance.choice(["NA", "0.5", f"{chance.gauss(0, 9):.2f}"]),
    lambda chance: f"2024-03-{chance.randrange(10, 29)}",
    lambda chance: f"2024-03-11T10:{chance.randrange(10, 59)}:07",
]


def made_file(seed):
    """Regular at the top, where the layout is judged, with a few oddities anywhere."""
    chance = random.Random(seed)
    makers = chance.choices(USUAL, k=chance.randint(2, 4))
    rows = [[make(chance) for make in makers] for _ in range(chance.choice([3, 20, 140]))]
    for _ in range(chance.randrange(3)):
        chance.choice(rows[-10:])[chance.randrange(len(makers))] = chance.choice(ODD)
    ending, separator = chance.choice(["\n", "\n", "\r\n"]), chance.choice(",,;\t ")
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(file := io.StringIO(), delimiter=separator, lineterminator=ending, quoting=quoting).writerows(
        [list("wxyz"[: len(makers)]), *rows]
    )
    text = file.getvalue()
    if chance.random() < 0.4:
        at = len(text) - chance.randrange(min(60, len(text)))
        text = (
            text[:at]
            + chance.choice(["", ending, ending * 2, '"', " ", separator])
            + text[at + chance.randrange(2) :]
        )
    return text


def outcome(text, **options):
    try:
        table = of_text(text, **options)
    except InputError as error:
        return str(error)
    for column in table.columns.values():
        assert len(column.values) == table.rows
        assert column.values.dtype == (np.int32 if column.coded else np.float64)
        assert list(column.levels) == sorted(set(column.levels))
        if column.coded:
            assert set(column.values.tolist()) - {-1} == set(range(len(column.levels)))
    types = [(column.kind, column.whole) for column in table.columns.values()]
    return contents(table), types, table.notes, [table.place(row) for row in range(table.rows)]


def test_typed_and_bulk_parsing_change_nothing():
    def without_notes(text):  # NA is counted only where it was read as text
        found = outcome(text)
        return found if isinstance(found, str) else (*found[:2], found[3])

    for seed in range(RUNS):
        text = made_file(seed)
        with patch.object(delimited, "_type", return_value=pl.String):
            as_text = without_notes(text)
        with patch.object(cells, "BULK_ROWS", 2), patch.object(body, "BULK_ROWS", 2):
            assert without_notes(text) == as_text, seed


def test_cells_and_lines_are_those_of_the_csv_module():
    chance = random.Random(0)
    written = ["", "a", "1", '5" nail', '"x,y"', '"two\nlines"', '"say ""hi"""', '""', ' "b"', "é"]
    for _ in range(RUNS):
        rows = [chance.choices(written, k=chance.randint(1, 4)) for _ in range(chance.randint(1, 6))]
        text = chance.choice(["\n", "\r\n", "\r"]).join(map(",".join, rows)) + chance.choice(["", "\n"])
        reader = csv.reader(io.StringIO(text, None), skipinitialspace=True)
        expected = [(row or [""], reader.line_num) for row in reader]
        records = records_of(text.encode(), ",")
        found = map(records.cells, range(len(records.widths)))
        assert list(zip(found, records.lines[1:].tolist(), strict=True)) == expected, text


@pytest.mark.parametrize("distinct", [3, 2500, 25_000])
def test_long_text_columns_keep_their_words(distinct):
    words = [
        f"id-{number * 7919 % distinct}" if number % 11 else None for number in range(max(2 * distinct, 3000))
    ]
    words[-1] = "late"
    assert contents(of_text("x,k\n" + "".join(f"{word or ''},a\n" for word in words)))["x"] == words


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n"), ("utf-8", "\r")]
)
@pytest.mark.parametrize("block_bytes", [257, 3000])
def test_batches_give_every_row_once(encoding, ending, block_bytes):
    words = ["oak"] * 300 + ["café au lait", f"two{ending}lines", "a;b", "elm"] * 100
    lines = [f'{row},5;"{word}"' for row, word in enumerate(words)]
    data = ending.join(["Title", "x;word", *lines, "Source: a survey", ""]).encode(encoding)
    tables = list(batches(io.BytesIO(data), like={"x": "number", "word": "text"}, block_bytes=block_bytes))
    assert len(tables) > 2
    assert [x for table in tables for x in contents(table)["x"]] == [row + 0.5 for row in range(700)]
    assert [word for table in tables for word in contents(table)["word"]] == [
        w.replace("\r", "\n") if ending == "\r" else w for w in words
    ]
    assert tables[-1].place(tables[-1].rows - 1) == "line 802"


def test_a_batch_that_shows_the_habit_was_wrong_is_refused():
    data = ("day,k\n" + "01/02/2024,a\n" * 500 + "01/13/2024,a\n").encode()
    with pytest.raises(InputError, match="day_first=True or day_first=False"):
        list(batches(io.BytesIO(data), like={"day": "date"}, habits=Habits(day_first=True), block_bytes=1000))


PIECES = st.sampled_from(
    [*ODD, *'xx,,,,;\t|"\n\n\n\n', "  ", "1", "2.5", "\0", "sep=", "(", ":", "²", "٣", "\ufeff", "{}"]
)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "header": st.integers(0, 3),
        "separator": st.sampled_from([",", "space", ";"]),
        "encoding": st.sampled_from(["utf-16", "ascii", "hex", "none"]),
        "like": st.sampled_from(["number", "date", "text", "boolean"]).map(lambda kind: {"x": kind}),
    },
)


@settings(max_examples=2 * RUNS)
@given(
    st.sampled_from(["", "x,y\n", "x\n", "x  y\n"]),
    st.lists(PIECES, max_size=40).map("".join).map(str.encode) | st.binary(max_size=40),
    st.just({}) | OPTIONS,
)
def test_any_text_ends_in_a_table_or_a_refusal(header, rest, options):
    assert outcome(header.encode() + rest, **options)


@pytest.mark.parametrize("piece", [7, 64])
@pytest.mark.parametrize(
    ("last", "value", "short"), [("7,a,", 7, False), ("007,a,", "007", False), ("7,a", 7, True)]
)
def test_a_late_code_or_short_line_is_found_wherever_the_pieces_end(piece, last, value, short):
    text = "n,word,x\n" + "".join(f'{row},"a,b",{row % 3 or ""}\n' for row in range(130)) + last
    with patch("fhat.tables.text.records._PIECE", piece):
        table = of_text(text)
    assert (contents(table)["n"][-1], "in line 132" in "".join(table.notes)) == (value, short)


@pytest.mark.parametrize("gap", ["", "NA"])
def test_the_lines_of_a_regular_file_are_not_measured(gap):
    data = "".join(f'{row},"a,b",{row % 3 or gap}\r\n' for row in range(9)).encode()
    with patch("fhat.tables.text.records._measured", side_effect=AssertionError):
        records = records_of(data, ",", [pl.Int64, pl.String, pl.Int64])
    assert (records.frame.rows(), records.na) == (
        [(row, "a,b", row % 3 or None) for row in range(9)],
        bool(gap),
    )


@pytest.mark.parametrize(
    ("late", "outcome"),
    [
        ("1,2\n1,2,3,4", "Line 202 .* has 4 values"),
        ("1,2,3,,5", "Line 202 .* has 5 values"),
        ('1,"2,3\n1,"2",3', "line 202 .* opens a quote"),
        ('1,5" nail,3\n1,6" nail,3', ['5" nail', '6" nail']),
        ('1, "b",3\n1,"c" ,3', ["b", "c"]),
        ("1,b,3\r1,c,3,,", ["b", "c"]),
    ],
)
def test_a_fault_below_the_first_rows_is_met_as_one_among_them(late, outcome):
    text = "n,word,x\n" + "1,a,\n" * (200 - late.startswith("1,2\n")) + late + "\n"
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            of_text(text)
    else:
        assert contents(of_text(text))["word"][200:] == outcome


def test_tabs_that_are_doubled_in_all_the_first_lines_are_one():
    lines = [f"{row}.5\t{chr(9) * (row < 150)}7\t{row % 3}\n" for row in range(160)]
    assert contents(of_text("".join(lines)))["V2"] == [7] * 160
