import math

import numpy as np
import pytest

from fhat import InputError
from fhat.tables.columns.levels import recode
from fhat.tables.options import Habits, ReadOptions
from fhat.tables.reading import read
from tests.tables.helpers import cells, column_of, contents, of_text


@pytest.mark.parametrize(
    ("words", "values"),
    [
        (["28,7", "3"], [28.7, 3]),
        (["1,234,567", "2,000"], [1234567, 2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1\xa0234,5", "1'000"], [1234.5, 1000]),
        (["12,34,567", "1"], [1234567, 1]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1.234", "2.850", "993"], [1.234, 2.85, 993]),
        (["−1.5", "(2.5)", "3.5-", "+4", "１２"], [-1.5, -2.5, -3.5, 4, 12]),
        (["$1,200.50", "-$3", "($4.00)", "5"], [1200.5, -3, -4, 5]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12.3%", "7%", "0"], [0.123, 0.07, 0]),
        (["36 months", "60 months"], [36, 60]),
        (["1,5E+03", "2e-2"], [1500, 0.02]),
        (["1:30", "2:15 pm"], [1.5, 14.25]),
        (["inf", "-Inf", "1"], [math.inf, -math.inf, 1]),
        (["1", "?", "n/a", "#DIV/0!", "NA", "-", "NULL", " "], [1] + [None] * 7),
    ],
)
def test_numbers(words, values):
    assert column_of(*words)[0] == values


def test_missing_words_are_counted():
    assert column_of("1", "?", "2", "?", "n/a")[1] == 'Read "?" and "n/a" as missing: 3 values.'


@pytest.mark.parametrize(
    "word",
    [
        *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31-Jan-24", "31JAN2024"),
        *("Jan 31, 2024", "Wednesday, 31st January 2024", "2024-01-31T00:00:00Z", "1/31/2024 12:00 AM"),
        "2024-01-31 05:30:00+05:30",
    ],
)
def test_dates(word):
    assert column_of(word, "n/a")[0] == ["2024-01-31", None]


@pytest.mark.parametrize(
    ("text", "message", "option", "value"),
    [
        ('x,k\n12,a\n"1,234",b\n', '"x" has "1,234" in line 3 .* decimal=', {"decimal": "."}, 1234),
        ('x,k\n12,a\n"1,234",b\n', "1234 or 1.234", {"decimal": ","}, 1.234),
        ("x;k\n12;a\n1.234;b\n", "decimal=", {"decimal": ","}, 1234),
        ("x\tk\n12\ta\n1.230\tb\n", "decimal=", {"decimal": ","}, 1230),
        ("x,k\n01/01/2024,a\n01/02/2024,b\n", "line 3 .* day_first=True", {"day_first": True}, "2024-02-01"),
        ("x,k\n01/01/2024,a\n01/02/2024,b\n", "day_first=False", {"day_first": False}, "2024-01-02"),
        ("x,k\n1,a\n2,a\nheavy,b\n", '"x" has "heavy" in line 4 .* as_text=', {"as_text": "x"}, "heavy"),
        ("x,k\n1,a\n2,a\nheavy,b\n", r'missing_words=\["heavy"\]', {"missing_words": "Heavy"}, None),
        ("x,k\n1,a\n2,a\nheavy,b\n", "among numbers", {"skip": ["X"]}, "heavy"),
        ("x,k\n2024-01-05,a\n2024-01-06,a\n2024-02-30,b\n", "among dates", {"as_text": "x"}, "2024-02-30"),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(text, message, option, value):
    with pytest.raises(InputError, match=message):
        of_text(text)
    assert cells(of_text(text, **option).column("x"))[-1] == value


def test_another_column_settles_a_doubt():
    assert contents(of_text("x;y\n1.234;2,5\n"))["x"] == [1234]
    assert contents(of_text('x,y\n"1,234",2.5\n'))["x"] == [1234]
    assert contents(of_text("x,y\n01/02/2024,01/13/2024\n"))["x"] == ["2024-01-02"]


def test_measurements_beside_a_common_word_or_in_two_units_are_not_categories():
    with pytest.raises(InputError, match='"unknown"'):
        column_of(*map(str, range(20)), *["unknown"] * 50)
    with pytest.raises(InputError, match='"500 g"'):
        column_of(*(f"{weight} kg" for weight in range(20)), "500 g")


@pytest.mark.parametrize(
    ("words", "noted"),
    [
        (["02134", "10001", "94110"], True),
        (["0", "1", "2", "1", "0", "3+", "3+"], True),
        (["123456789012345678", "123456789012345679"], True),
        ([*map(str, range(100, 160)), *(f"PC {number}" for number in range(20))], True),
        (["1. White", "2. Black", "2. Black"], False),
        (["3 months", "3 months", "1 year"], False),
        (["0 on", "1 off", "1 off"], False),
        (["2010-11", "2011-12", "2019-20"], False),
        (["1st", "2nd", "3rd"], False),
        (["1.2.10", "1.3.11"], False),
        (["AA", "Aa", "aa", "BB"], False),
        (["None", "-", "Some", "Nan"], False),
    ],
)
def test_codes_and_labels_stay_as_written(words, noted):
    values, notes = column_of(*words)
    assert (values, "as categories" in notes) == (words, noted)


def test_levels_in_another_case_are_one_level():
    values, notes = column_of("Male", " male", "Male", "MALE", "Female")
    assert values == ["Male"] * 4 + ["Female"]
    assert notes == 'In "x", read "MALE" and "male" as "Male".'
    assert column_of("a", "A", "b", as_text=["x"])[0] == ["a", "A", "b"]


def test_one_note_names_all_the_levels_that_were_joined():
    notes = column_of("Oak", "Oak", "oak", "Elm", "Elm", "ELM")[1]
    assert notes == 'In "x", read "ELM" and "oak" as "Elm" and "Oak".'


def test_na_is_a_region_beside_regions_and_a_gap_where_r_wrote_it():
    table = of_text("region,kind,sold,x\nNA,oak,yes,1\nEU,NA,NA,NA\nAPAC,elm,no,3\n")
    assert contents(table) == {
        "region": ["NA", "EU", "APAC"],
        "kind": ["oak", None, "elm"],
        "sold": ["yes", None, "no"],
        "x": [1, None, 3],
    }
    assert column_of("NA", "Europe", "Asia")[0][0] == "NA"


def test_booleans_and_whole_numbers():
    table = of_text("b,n,x\nTRUE,1.0,1.5\nfalse,2.0,2\n")
    assert (table.column("B").kind, cells(table.column("b"))) == ("boolean", ["True", "False"])
    assert (table.column("n").whole, table.column("x").whole) == (True, False)


def test_a_number_can_mean_missing():
    assert contents(of_text("a,b\n-999,1.5\n2,-999.0\n", missing_words=[-999])) == {
        "a": [None, 2],
        "b": [1.5, None],
    }


def test_prediction_reads_by_name_with_the_kinds_of_training():
    like = {"zip code": "text", "x": "number", "gone": "number", "flag": "boolean", "day": "date"}
    table = of_text("junk,Day,flag,gone, X ,ZIP_CODE\n01/02/2024,45292,1,,007,10\nq,45293,0,,8,1.0\n", like)
    assert contents(table) == {
        "zip code": ["10", "1.0"],
        "x": [7, 8],
        "gone": [None, None],
        "flag": ["True", "False"],
        "day": ["2024-01-01", "2024-01-02"],
    }


def test_prediction_names_what_is_missing_or_wrong():
    with pytest.raises(InputError, match='No columns "a" and "c"'):
        of_text("b,z\n1,2\n", dict.fromkeys("abc", "number"))
    with pytest.raises(InputError, match=r'"a" has "low" in line 2 .* needs numbers'):
        of_text("a,z\nlow,2\n", {"a": "number"})


def test_the_habits_of_training_settle_only_what_a_later_file_leaves_open():
    training = of_text("x;day\n2,5;13/01/2024\nunasked;14/01/2024\n3;15/01/2024\n", missing_words=["unasked"])
    assert training.habits == Habits(",", True, ("unasked",), in_hours=True)
    like = {"x": "number", "day": "date"}
    later = of_text("x;day\n1,234;01/02/2024\nunasked;\n", like, training.habits)
    assert contents(later) == {"x": [1.234, None], "day": ["2024-02-01", None]}
    other = of_text("x,day\n1.234,01/02/2024\n2,01/13/2024\n", like, training.habits)
    assert contents(other) == {"x": [1.234, 2], "day": ["2024-01-02", "2024-01-13"]}


@pytest.mark.parametrize(
    ("values", "levels", "codes"),
    [
        (["B", "a ", "c", None, "NA", "?"], ("a", "b"), [1, 0, -2, -1, -1, -1]),
        (["a", "A", "NA"], ("A", "NA", "a"), [2, 0, 1]),
        ([1.0, 2.0, np.nan, 3.0], ("01", "02"), [0, 1, -1, -2]),
        (["1", "01", "001"], ("01", "1"), [1, 0, -2]),
        (["'=1+1"], ("=1+1",), [0]),
    ],
)
def test_levels_meet_those_of_training(values, levels, codes):
    assert recode(read({"x": values}, like={"x": "text"}).column("x"), levels).tolist() == codes


@pytest.mark.parametrize("keywords", [{"decimal": ";"}, {"header": -1}, {"separator": "ab"}, {"shet": 1}])
def test_a_wrong_option_is_refused(keywords):
    with pytest.raises(InputError):
        ReadOptions.of(keywords)


@pytest.mark.parametrize(
    ("words", "dates"),
    [
        (["01-Jul-67", "01-Jul-91", "01-Apr-15"], ["1967-07-01", "1991-07-01", "2015-04-01"]),
        (["13/01/21", "13/01/34", "13/01/48", "13/01/60"], [f"19{y}-01-13" for y in (21, 34, 48, 60)]),
        (["13/01/70", "13/01/24"], ["1970-01-13", "2024-01-13"]),
        (["13/01/26", "13/01/31 10:00"], ["2026-01-13", "2031-01-13T10:00:00"]),
        (["Jul-67", "Aug-99", "Apr-15"], ["1967-07-01", "1999-08-01", "2015-04-01"]),
        (["Nov-23", "Dec-23", "Jan-24"], ["2023-11-01", "2023-12-01", "2024-01-01"]),
        (["07/1967", "4/2015"], ["1967-07-01", "2015-04-01"]),
        (["19890607", "", "20240229"], ["1989-06-07", None, "2024-02-29"]),
        (["Jan-01", "Jan-02", "Jan-03"], ["Jan-01", "Jan-02", "Jan-03"]),
        (["1/2020", "2/2020", "57/2020"], ["1/2020", "2/2020", "57/2020"]),
        (["19890607", "20230229"], [19890607, 20230229]),
    ],
)
def test_dates_that_leave_something_out(words, dates):
    assert column_of(*words)[0] == dates


def test_a_later_table_has_the_century_of_training_and_may_have_compact_dates():
    training = of_text("day,k\n13/01/21,a\n13/01/34,a\n13/01/48,a\n13/01/60,a\n")
    assert 'Read the two-digit years in "day" as 1921 to 1960.' in training.notes
    for word in ("13/01/22", "19220113"):
        assert contents(of_text(f"day\n{word}\n", {"day": "date"}, training.habits)) == {
            "day": ["1922-01-13"]
        }


@pytest.mark.parametrize(
    ("trained", "later", "outcome"),
    [
        ("62 kg", "137 lb", '"x" has "137 lb" in line 2 .* Convert the column to "kg"'),
        ("$62", "62 €", "Convert"),
        ("62 m", "62 ms", "Convert"),
        ("14.07%", "14.07", '"x" has 14.07 in line 2 .* 14.07% or 1407%'),
        ("14.07%", "0.5", "0.5% or 50%"),
        ("14.07%", "150%", 1.5),
        ("14.07%", "0", 0),
        ("62 kg", "70", 70),
        ("62 lbs", "1 LB", 1),
        ("$62", "70 USD", 70),
    ],
)
def test_a_later_table_must_keep_the_unit_of_training(trained, later, outcome):
    habits, like = of_text(f"x,k\n{trained},a\n").habits, {"x": "number"}
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            of_text(f"x,k\n{later},a\n", like, habits)
    else:
        assert contents(of_text(f"x,k\n{later},a\n", like, habits)) == {"x": [outcome]}


def test_a_frame_may_give_percentages_as_fractions():
    habits, like = of_text("x,k\n14%,a\n").habits, {"x": "number"}
    assert contents(read({"x": [0.14, 0.2, 1.5]}, like=like, habits=habits)) == {"x": [0.14, 0.2, 1.5]}
    with pytest.raises(InputError, match="14% or 1400%"):
        read({"x": 14}, like=like, habits=habits)


def test_other_columns_show_the_decimal_comma_between_commas_too():
    table = of_text('income,y\n1.200,"1.200,50"\n950,"950,50"\n2.850,"2.850,50"\n')
    assert contents(table) == {"income": [1200, 950, 2850], "y": [1200.5, 950.5, 2850.5]}


@pytest.mark.parametrize(
    "words", [["$ 12.50", "$ -   ", "$ 3.00"], ["12,50 €", "-   €", "3,00 €"], ["$12.50", "$-", "$3"]]
)
def test_the_dash_of_the_accounting_format_is_zero(words):
    assert column_of(*words)[0] == [12.5, 0, 3]


@pytest.mark.parametrize("words", [["10%", "0.2"] * 20, [*(f"{n}%" for n in range(40)), "0.2"]])
def test_a_percent_sign_on_only_some_numbers_is_refused(words):
    with pytest.raises(InputError, match=r'"x" has "0\.2" in line \d+ .* without the % sign'):
        column_of(*words)


def test_a_full_stop_or_full_width_letters_make_no_new_level():
    values, notes = column_of("Oslo", "Oslo", "Oslo.", "\uff2f\uff53\uff4c\uff4f", "Rome", "A", "A.")
    assert values == ["Oslo"] * 4 + ["Rome", "A", "A."]
    assert '"Oslo."' in notes
    later = of_text("x\nRome.\nOslo\n", like={"x": "text"}).column("x")
    assert recode(later, ("Oslo", "Rome")).tolist() == [1, 0]


def test_a_common_word_beside_a_few_numbers_is_a_level():
    assert column_of(*["2", "4", "more"] * 10)[0] == ["2", "4", "more"] * 10
    with pytest.raises(InputError, match='"oops"'):
        column_of(*["2", "4", "6"] * 30, "oops", "oops")


@pytest.mark.parametrize(
    ("real", "codes"),
    [
        ([0.5, 3, 8.25, 11], [-200]),
        ([0, 20_000, 90_000], [-99]),
        ([-12, 4, 30], [-999]),
        ([18, 40, 77], [9999]),
        ([1, 2, 5], [98, 99]),
    ],
)
def test_a_repeated_code_far_from_the_rest_is_a_doubt(real, codes):
    values = (real + codes) * 3
    with pytest.raises(
        InputError, match=rf'"x" has {codes[0]}.* missing_words=\["{codes[0]}".* not_missing='
    ):
        read({"x": values})
    assert column_of(*map(str, values), not_missing=codes)[0] == values
    assert column_of(*map(str, values), missing_words=codes)[0] == (real + [None] * len(codes)) * 3


@pytest.mark.parametrize(
    "values",
    [
        [5, 49, 99, 99],
        [-100, -100, -40, 10],
        [-10, -10, 0, 5],
        [0, 0, 99, 99],
        [1, 2, 3, 999],
        [1, 2, 500, 500],
    ],
)
def test_other_extremes_are_real(values):
    assert cells(read({"x": values}).column("x")) == values
