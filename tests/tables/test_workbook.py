import datetime as dt
import io
import random
from contextlib import suppress
from pathlib import Path

import openpyxl
import pytest

from fhat import InputError
from fhat.tables import workbook
from tests.tables.helpers import contents, of_text

ROWS = [["x", "kind"], *([number / 4, "ab"[number % 2]] for number in range(6))]
TABLE = {"x": [number / 4 for number in range(6)], "kind": ["a", "b"] * 3}


def book(**sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        for row in rows:
            sheet.append(row)
    made.save(file := io.BytesIO())
    return file.getvalue()


def test_each_type_of_cell():
    rows = [
        ["tiny", "day", "flag", "code", "clock", "mixed", 2024],
        [1.5e-12, dt.date(2024, 1, 31), True, "007", dt.time(6, 30), 1.234, 1],
        ["#DIV/0!", dt.datetime(2024, 2, 1, 12), False, 12, dt.time(18), "2,5", 2],
    ]
    assert contents(of_text(book(Data=rows))) == {
        "tiny": [1.5e-12, None],
        "day": ["2024-01-31", "2024-02-01T12:00:00"],
        "flag": ["True", "False"],
        "code": ["007", "12"],
        "clock": [6.5, 18],
        "mixed": [1.234, 2.5],
        "2024": [1, 2],
    }


def test_a_title_a_margin_and_a_total():
    rows = [[], [None, "Survey"], [], *([None, *row] for row in ROWS), [None, "Total"]]
    table = of_text(book(Data=rows))
    assert contents(table) == TABLE
    assert table.place(0) == "row 5"


def test_a_sheet_named_for_a_year_answers_to_the_number():
    assert contents(of_text(book(Other=[["z"], [1]], **{"2024": ROWS}), sheet=2024)) == TABLE


def test_sheets():
    data = book(Notes=[["About"], ["Made in May"]], Data=ROWS, Other=[["z"], [1]])
    assert contents(of_text(data)) == TABLE
    assert 'Read the sheet "Data"' in of_text(data).notes[0]
    for sheet in ("Other", "other", 3, "3"):
        assert contents(of_text(data, sheet=sheet)) == {"z": [1]}
    with pytest.raises(InputError, match='Did you mean "Data"'):
        of_text(data, sheet="Dat")
    with pytest.raises(InputError, match="nothing in"):
        of_text(book(Empty=[]))


def test_a_word_among_numbers_is_placed_by_its_row():
    with pytest.raises(InputError, match='"x" has "heavy" in row 4'):
        of_text(book(Data=[*ROWS[:3], ["heavy", "a"], *ROWS[3:]]))


def test_limits(monkeypatch):
    stray = openpyxl.load_workbook(io.BytesIO(book(Data=ROWS)))
    stray.active["XFD1048576"].number_format = "0.0"
    stray.save(formatted := io.BytesIO())
    assert contents(of_text(formatted.getvalue())) == TABLE
    stray.active["XFD1048576"] = 1
    stray.save(filled := io.BytesIO())
    with pytest.raises(InputError, match="stray value"):
        of_text(filled.getvalue())
    monkeypatch.setattr(workbook, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="limit for a workbook"):
        of_text(book(Data=ROWS))


def test_a_damaged_workbook_ends_in_a_table_or_a_refusal():
    whole, chance = book(Data=ROWS), random.Random(0)
    for _ in range(150):
        changed = bytearray(whole)
        changed[chance.randrange(4, len(whole))] ^= 1 << chance.randrange(8)
        with suppress(InputError):
            assert contents(of_text(bytes(changed))) == TABLE


def test_a_merged_cell_gives_its_value_to_each_of_its_rows():
    rows = [["city", "year", "x"], ["Waco", 2023, 1.5], [None, None, 2], [None, 2024, 4], ["Tyler", 2023, 7]]
    rows += [[None, 2024, 3], [None, 2025, 5]]
    made = openpyxl.load_workbook(
        io.BytesIO(book(Notes=[["About"]], **{"R&D": [[], *([None, *row] for row in rows)]}))
    )
    for cells in ("B3:B5", "C3:C4", "B6:B7"):
        made["R&D"].merge_cells(cells)
    made.save(file := io.BytesIO())
    table = of_text(file.getvalue())
    assert contents(table) == {
        "city": ["Waco", "Waco", "Waco", "Tyler", "Tyler", None],
        "year": [2023, 2023, 2024, 2023, 2024, 2025],
        "x": [1.5, 2, 4, 7, 3, 5],
    }
    assert 'merged cell its value, in "city" and "year"' in " ".join(table.notes)


@pytest.mark.parametrize("name", ["sample.xls", "sample.ods"])
def test_other_kinds_of_workbook(name):
    """Written with xlwt and odfpy: a sheet of notes, then the table under a title."""
    table = of_text((Path(__file__).parent / "books" / name).read_bytes())
    assert contents(table) == {
        "x": TABLE["x"],
        "kind": ["é", "b"] * 3,
        "day": [f"2024-01-{day}" for day in range(13, 19)],
        "flag": ["True", "False"] * 3,
    }
    assert table.place(0) == "row 4"


def test_a_duration_is_hours():
    rows = [["wait", "k"], [dt.timedelta(hours=36, minutes=30), "a"], [dt.timedelta(minutes=15), "b"]]
    assert contents(of_text(book(Data=rows)))["wait"] == [36.5, 0.25]
