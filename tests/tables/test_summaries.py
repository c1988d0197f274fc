"""Rows that summarise others, and remarks under a table, are not cases."""

import numpy as np
import pytest

from tests.tables.helpers import contents, of_text

GROUPS = {
    "Austin": [(1, 15, 510), (2, 19, 520), (3, 24, 555)],
    "Tyler": [(1, 3, 260), (2, 4, 262), (3, 9, 280), (4, 2, 271)],
    "Waco": [(1, 8, 116), (2, 2, 104), (3, 6, 128)],
}


def table_with(*summaries, end=""):
    lines = ["city,month,sales,listings"]
    for city, rows in GROUPS.items():
        lines += [",".join(map(str, (city, *row))) for row in rows]
        lines += [summary(city, *np.array(rows).T[1:]) for summary in summaries]
    return "\n".join(lines) + "\n" + end


def subtotal(city, sales, listings):
    return f",,{sales.sum()},{listings.sum()}"


def total(city, sales, listings):
    return f"{city} Total,,{sales.sum()},{listings.sum()}"


def average(city, sales, listings):
    return f"{city} Average,,{sales.mean():.1f},{listings.mean():.1f}"


def count(city, sales, listings):
    return f"{city} Count,,{len(sales)},{len(listings)}"


FORMS = {
    "subtotals": table_with(subtotal),
    "subtotals and their total": table_with(subtotal, end=",,92,3006\n"),
    "subtotals and a named total": table_with(subtotal, end="Total,,92,3006\n"),
    "averages": table_with(average),
    "subtotals and averages": table_with(subtotal, average),
    "named totals and averages": table_with(total, average),
    "counts": table_with(count),
    "count": table_with(end="Count,10,10,10\n"),
    "source with a year": table_with(end="\nSource: the county, 2015\n"),
    "source with words": table_with(end="Source: Land Office, Texas\n"),
    "source with many commas": table_with(end="\nSource: a, b, c, d, e\n"),
    "remarks": table_with(end="\nFigures are provisional, and rounded\nAsk the office, not us\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_summaries_and_remarks_are_left_out_with_a_note(form):
    table = of_text(FORMS[form])
    assert contents(table) == contents(of_text(table_with()))
    assert "Left out the totals" in " ".join(table.notes)


@pytest.mark.parametrize("columns", [1, 2, 5])
def test_cases_with_no_label_or_rated_average_stay(columns):
    chance = np.random.default_rng(columns)
    for _ in range(60):
        labels = chance.choice(["low", "Above average", "high", ""], 25)
        rows = [",".join([label, *map(str, chance.integers(1, 30, columns))]) for label in labels]
        header = ",".join(["grade", *"abcde"[:columns]])
        assert of_text("\n".join([header, *rows])).rows == 25


@pytest.mark.parametrize(
    "sizes", [[2**n for n in range(13)], [2**n for n in range(64)], [1, 1, 2, 4, 8, 16, 32]]
)
def test_a_doubling_series_keeps_its_last_row(sizes):
    assert of_text("size,bytes\n" + "".join(f"{size},{8 * size}\n" for size in sizes)).rows == len(sizes)


@pytest.mark.parametrize("label", ["Total", "Average", ""])
def test_a_row_that_adds_up_stays_if_its_label_is_a_level(label):
    assert of_text(f"g,a,b\nx,140,27\n{label},75,31\ny,310,48\nx,20,90\n{label},545,196\n").rows == 5


@pytest.mark.parametrize("remark", ["(3 rows)\n", "Note: rough\nJones, 2015\n"])
def test_a_remark_with_as_many_words_as_a_case_has_values_is_left_out(remark):
    table = of_text("x y\n1 5\n2 3\n4 9\n" + remark, separator="space")
    assert contents(table) == {"x": [1, 2, 4], "y": [5, 3, 9]}
