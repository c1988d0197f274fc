"""A file as people save it gives the clean file's table."""

import gzip
import io
import os
import threading
from types import SimpleNamespace

import polars as pl
import psutil
import pytest

import fhat
from fhat import InputError
from fhat.tables import limits
from fhat.tables.reading import read
from tests.tables.helpers import cells, contents, of_text

TABLE = {
    "town": ["Zürich", "São Paulo", "Leeds", "Zürich", "Leeds", "Málaga"],
    "price": [1250.5, 980.25, None, 2100.0, -40.5, 310.0],
    "units": [3, 12, 7, 1500, 9, 4],
}
HEADER = "town,price,units\n"
ROWS = "Zürich,1250.5,3\nSão Paulo,980.25,12\nLeeds,,7\nZürich,2100,1500\nLeeds,-40.5,9\nMálaga,310,4\n"
CLEAN = HEADER + ROWS
LINES = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
ALIGNED = """\
town         price   units
Zürich      1250.5       3
São Paulo   980.25      12
Leeds                    7
Zürich        2100    1500
Leeds        -40.5       9
Málaga         310       4
"""


def inserted(at, *lines):
    return "\n".join([*LINES[:at], *lines, *LINES[at:]]) + "\n"


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1250", "1.250").replace("2100", "2.100").replace("1500", "1.500"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"').replace("1500", '"1,500"'),
    "declared separator": "sep=;\n" + EUROPEAN,
    "title with a comma": "Sales, by town\n\n" + EUROPEAN,
    "aligned": ALIGNED,
    "aligned under a title": "Sales by town\n\n" + ALIGNED,
    "single spaces": CLEAN.replace("São Paulo", '"São Paulo"').replace(",,", ",NA,").replace(",", " "),
    "markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n" for line in [LINES[0], "---,---,---", *LINES[1:]]
    ),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Sales,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-01-05\nBy,Ann\n\n" + CLEAN,
    "types and roles": inserted(1, "discrete,continuous,continuous", ",,class"),
    "short types and roles": inserted(1, "d,c,c", ",class,"),
    "separator after the header": HEADER.replace("\n", ",\n") + ROWS,
    "byte order mark before a quote": "\ufeff" + CLEAN.replace("town", '"town"'),
    "group names": "Where,How much,How much\n" + CLEAN,
    "units": inserted(1, ",€,(pieces)"),
    "empty rows": inserted(3, "", ",,", "   ") + ",,\n\n\n",
    "empty columns": "".join(f",{line},,\n" for line in LINES),
    "separator after each row": HEADER + ROWS.replace("\n", ",\n"),
    "joined files": inserted(4, LINES[0]),
    "total": CLEAN + "Total,4600.25,1535\n",
    "total in another language": CLEAN + "Yhteensä,4600.25,1535\n",
    "total first": inserted(1, "Total,4600.25,1535"),
    "subtotals": inserted(3, "Subtotal,2230.75,15") + "Subtotal,2369.5,1520\nGrand total,4600.25,1535\n",
    "average and source": CLEAN + "Average,,255.8\n\nSource: the shop\n",
    "pandas index": "".join(f"{row - 1 if row else ''},{line}\n" for row, line in enumerate(LINES)),
    "r row names": HEADER + "".join(f'"{row}",{line}\n' for row, line in enumerate(LINES[1:], 1)),
    "stray spaces": CLEAN.replace(",", " , ").replace("Paulo", " Paulo"),
    "quotes after spaces": "".join('"' + line.replace(",", '", "') + '"\n' for line in LINES),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(form):
    assert contents(of_text(FORMS[form])) == TABLE


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("decimal commas", 'comma in "price" as the decimal mark'),
        ("thousands points", 'point in "price" and "units" as a thousands mark'),
        ("cp1252", "cp1252"),
        ("title", "starts at line 3"),
        ("units", "Left out line 2"),
        ("total", "totals in line 8"),
    ],
)
def test_each_decision_is_noted(form, note):
    assert note in " ".join(of_text(FORMS[form]).notes)


def test_a_clean_file_has_no_notes():
    assert of_text(CLEAN).notes == ()


def test_a_saved_index_names_the_rows():
    assert cells(of_text(",x\nAnn,1\nBo,2\n").labels["column 1"]) == ["Ann", "Bo"]


def test_a_case_called_total_stays():
    table = of_text("firm,sales,staff\nShell,5,10\nEni,3,20\nBP,4,15\nEquinor,2,8\nTotal,6,12\n")
    assert cells(table.column("firm"))[-1] == "Total"


def test_a_level_called_total_or_average_and_a_person_called_max_stay():
    rows = [f"{('Total', 'Low', 'Average', 'High', 'Low')[row % 5]},{row * row % 7}\n" for row in range(203)]
    assert of_text("grade,n\n" + "".join(rows)).rows == 203
    assert of_text("name,age,height\nAnn,31,170\nBo,25,181\nCy,40,165\nMax,33,\n").rows == 4


def test_a_row_is_placed_by_its_line():
    table = of_text('Title\n\nx,note\n1,"two\nlines"\n\n2,b\n')
    assert [table.place(row) for row in range(2)] == ["line 4", "line 7"]


@pytest.mark.parametrize(
    ("text", "options", "names", "rows"),
    [
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n6.3,3.3,virginica\n", {}, ["V1", "V2", "V3"], 3),
        ("country,2019,2020\nPeru,1,2\nChad,3,4\n", {}, ["country", "2019", "2020"], 2),
        ("0,1,2\n0.5,0.1,3\n0.2,0.4,1\n", {}, ["0", "1", "2"], 2),
        ("7,3\n5,6\n", {"header": 1}, ["7", "3"], 1),
        ("a,b\nc,d\n", {"header": 0}, ["V1", "V2"], 2),
        ("x,x,,y\n1,2,3,4\n", {}, ["x", "x (2)", "column 3", "y"], 1),
        ("town\nNew York\nSan Jose\n", {}, ["town"], 2),
        ("x\n1,5\n\n2,25\n\n", {"separator": ";"}, ["x"], 2),
        ("x y\n1,5 2,5\n3,5 4\n", {}, ["x", "y"], 2),
        ('part,n\n5" nail,1\n6" nail,2\nscrew,3\n', {}, ["part", "n"], 3),
        ("Sales, by town\nx,y\n1,2\n3,4\n", {}, ["x", "y"], 2),
        ("Sales, 2024\nx,y\n1,2\n3,4\n", {}, ["x", "y"], 2),
        ("Saved,2024-01-01\n\nx,y\n1,2\n3,4\n", {}, ["x", "y"], 2),
        ("# made, once\n" * 30 + "x,y,z\n" + "1,2,3\n" * 40, {}, ["x", "y", "z"], 40),
        ("Sales, 2024\nx,2019,2020\n" + "7,1,2\n" * 9, {}, ["x", "2019", "2020"], 9),
        ("# made, once\n# version, 2\nkind,x\n" + "a,1\n" * 9, {}, ["kind", "x"], 9),
        ("#,x\n1,2\n", {}, ["#", "x"], 1),
        ("body weight,body height\nkg,cm\n1,2\n3,4\n", {}, ["body weight", "body height"], 2),
        ("Q1,Q2\nHow old?,How tall?\n1,2\n3,4\n", {}, ["Q1", "Q2"], 2),
        ("type,Na,missing\na,1,2\nb,3,4\n", {}, ["type", "Na", "missing"], 2),
        ("a,b\n", {}, ["a", "b"], 0),
    ],
)
def test_names_and_rows(text, options, names, rows):
    table = of_text(text, **options)
    assert (list(table.columns), table.rows) == (names, rows)


@pytest.mark.parametrize(("ending", "rows"), [("", 3), (",,\n", 4), (",,\n,,\n,,\n", 3)])
def test_prediction_keeps_empty_rows_but_not_a_run_of_them_at_the_end(ending, rows):
    assert of_text("a,b,c\n1,2,3\n,,\n4,5,6\n" + ending, like={"a": "number"}).rows == rows


def test_a_short_line_is_named():
    assert "fewer values than columns in line 3" in of_text("a,b,c\n1,2,3\n4,5\n6,7,\n").notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "There is nothing in"),
        (inserted(3, "Leeds, West,5.5,3"), "Line 4 .* has 4 values, and the table has 3 columns"),
        (inserted(3, '"Leeds,5.5,3'), "line 4 .* opens a quote"),
        ('[{"x": 1}, {"x": 2}]', "JSON"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (b"PAR1" + bytes(50), "as Parquet"),
        (b"PK\x03\x04" + bytes(50), "as a workbook"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "Cannot read"),
        ("x," * limits.MOST_COLUMNS + "y\n", "the limit is 100,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        of_text(content)


def test_paths_that_are_not_files(tmp_path):
    (tmp_path / "cars.csv").write_text(CLEAN)
    for path, message in [(tmp_path / "car.csv", 'Did you mean "cars.csv"'), (tmp_path, "is a folder")]:
        with pytest.raises(InputError, match=message):
            read(path)


def test_a_file_is_known_by_its_content_and_its_name_is_no_pattern(tmp_path):
    pl.DataFrame(TABLE).write_parquet(tmp_path / "a[1].csv")
    (tmp_path / "b[1].parquet").write_text(HEADER + ROWS * 2000)
    assert contents(read(tmp_path / "a[1].csv")) == TABLE
    assert contents(read(tmp_path / "b[1].parquet")) == {
        name: values * 2000 for name, values in TABLE.items()
    }


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=(HEADER + ROWS * 2000,), daemon=True).start()
    assert read(pipe).rows == 12_000


def test_open_text_is_read():
    assert contents(read(io.StringIO(CLEAN))) == TABLE


def test_a_file_too_large_for_memory_is_refused_with_the_way_out(tmp_path, monkeypatch):
    with (tmp_path / "big.csv").open("w") as file:
        file.write(HEADER + ROWS * 2000)
        file.truncate(500_000_000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1e9))
    with pytest.raises(InputError, match=r'pip install ".\[dask\]" .* scheduler="local"'):
        read(tmp_path / "big.csv")


def test_words_set_to_the_right_stay_in_their_column():
    columns = {"mpg": [31, 25, 26], "bags": ["no", "Driver & Passenger", "Driver only"], "n": [1, 2, 3]}
    assert contents(of_text(pl.DataFrame(columns).to_pandas().to_string(index=False))) == columns


@pytest.mark.parametrize("footer", ["(12 rows affected)", "Source: the town hall, as it stood in May"])
@pytest.mark.parametrize("city", ["New York", "Paris"])
@pytest.mark.parametrize("width", [3, 4])
def test_a_remark_under_aligned_text_does_not_join_its_columns(footer, city, width):
    rows = [["area", "income", "city", "y"], *([10 + n, 100 + 37 * n, city, n % 5] for n in range(12))]
    text = "".join("".join(str(cell).ljust(10) for cell in row[:width]).rstrip() + "\n" for row in rows)
    assert contents(of_text(f"{text}\n{footer}\n")) == contents(of_text(text))
    assert list(of_text(text).columns) == rows[0][:width]


def test_lines_wrapped_in_quotes_are_named_as_the_cause():
    with pytest.raises(InputError, match="quotes around whole lines"):
        of_text('"x,y"\n"a,2"\n"b,4"\n').column("y")


def test_a_survey_with_only_worded_answers_loses_its_other_header_rows():
    ids = '"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"'
    table = of_text(f"Q1,Q2\nDo you walk?,Which side?\n{ids}\nYes,Left\nNo,Right\n")
    assert contents(table) == {"Q1": ["Yes", "No"], "Q2": ["Left", "Right"]}


@pytest.mark.parametrize("doubled", [0, 7, 150])
def test_doubled_tabs_that_line_numbers_up_are_one(doubled):
    lines = [f"{row}.5\t{chr(9) * (row == doubled)}7\t{row % 3}\n" for row in range(160)]
    table = contents(of_text("".join(lines)))
    assert (list(table), table["V2"]) == (["V1", "V2", "V3"], [7] * 160)
    assert contents(of_text("a\tb\tc\n1\t\t3\n4\t5\t6\n"))["b"] == [None, 5]


def test_a_separator_after_the_header_needs_no_note():
    assert of_text(FORMS["separator after the header"]).notes == ()


def test_a_saved_index_is_told_once():
    model = fhat.fit(io.StringIO(FORMS["pandas index"]), "units", "linear", drop=["town"])
    assert list(model.excluded) == ["column 1"]
    assert not any("index" in note for note in model.notes)


def test_two_stray_quotes_do_not_swallow_the_rows_between_them():
    remarks = ["fine", '"unclosed', *["fine"] * 5, 'about 6"', "fine"]
    with pytest.raises(InputError, match=r"line 3 .* opens a quote"):
        of_text("x,remark,y\n" + "".join(f"{row},{word},1\n" for row, word in enumerate(remarks)))
    assert of_text('x,remark,y\n1,"Flat 2, Mill Lane,\nLeeds",1\n2,fine,1\n').rows == 2


def test_the_row_numbers_that_r_prints_are_no_part_of_the_first_column():
    rows = [f"{row:<3} {'Female' if row % 3 else '  Male'} {row % 7}.5 R on L\n" for row in range(95, 125)]
    table = of_text("       Sex   x   Fold\n" + "".join(rows))
    assert table.column("Sex").levels == ("Female", "Male")
