"""Separators and encodings that a detector is apt to mistake."""

import pytest

from fhat import InputError
from tests.tables.helpers import contents, of_text


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("n,tags\n1,a;b\n2,c;d\n", {"n": [1, 2], "tags": ["a;b", "c;d"]}),
        ("name;x\nLi, Bo;1,5\nLee, Ann;2,5\n", {"name": ["Li, Bo", "Lee, Ann"], "x": [1.5, 2.5]}),
        ("size, cm;mass, g\n1,5;2\n3,5;4\n", {"size, cm": [1.5, 3.5], "mass, g": [2, 4]}),
        ('name x\n"Li, Bo" 1\n"Lee, Ann" 2\n', {"name": ["Li, Bo", "Lee, Ann"], "x": [1, 2]}),
        ("era;x\n'80s;1,5\n'90s;2,5\n", {"era": ["'80s", "'90s"], "x": [1.5, 2.5]}),
        ("a,    b\n1.5,  22\n2.5,   3\n", {"a": [1.5, 2.5], "b": [22, 3]}),
        (
            'x\ty\tcar\n1.5   8\t"a b"\n2.5   4\t"c d"\n',
            {"x": [1.5, 2.5], "y": [8, 4], "car": ["a b", "c d"]},
        ),
        ("body weight\n1\n2\n3\n", {"body weight": [1, 2, 3]}),
    ],
)
def test_a_mark_inside_the_values_is_not_the_separator(text, columns):
    assert contents(of_text(text)) == columns


@pytest.mark.parametrize(
    "text",
    ["x, cm;y, cm\n1,5;2,5\n3,5;4,5\n", "x,cm\ty,cm\n1,5\t2,5\n3,5\t4,5\n", "price\n1 234,5\n2 000,1\n"],
)
def test_decimal_commas_never_pass_for_the_separator(text):
    with pytest.raises(InputError, match="separator="):
        of_text(text)


def test_two_marks_that_fit_equally_are_refused():
    text = "Li, Bo;286\nLee, Ann;676\nLi, Bo;138\n"
    with pytest.raises(InputError, match="separator="):
        of_text(text)
    assert contents(of_text(text, separator=";"))["V2"] == [286, 676, 138]


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *(
            (word, "cp1252")
            for word in ("£ sterling", "£120 or £95", "Größe", "très élevé", "sí", "in °C", "“x”", "°F")
        ),
        *((word, "cp1252") for word in ("naïve", "µg/m³", "Nuñez", "Tromsø")),
        ("Łódź", "cp1250"),
        ("µg", "utf-8"),
        ("Москва и Казань", "cp1251"),
        ("Województwo śląskie i małopolskie", "cp1250"),
        ("Αθήνα και Πάτρα", "cp1253"),
        ("男性", "cp932"),
        ("서울", "cp949"),
        ("Nestlé®", "utf-8"),
    ],
)
def test_a_few_words_show_the_encoding(word, encoding):
    text = "n,word\n" + "".join(f"{row},{word}\n" for row in range(6))
    assert contents(of_text(text.encode(encoding)))["word"] == [word] * 6


def test_a_guess_from_one_letter_is_named_and_can_be_corrected():
    data = "n,word\n1,Gdańsk\n".encode("cp1250")
    assert "If letters look wrong, use encoding=" in of_text(data).notes[0]
    assert contents(of_text(data, encoding="cp1250"))["word"] == ["Gdańsk"]


@pytest.mark.parametrize("padding", range(12))
def test_a_long_utf8_file_is_known_wherever_its_letters_fall(padding):
    table = of_text(("a" * padding + "a,b\n" + "é€日本,2\n" * 30_000).encode())
    assert next(iter(table.columns.values())).levels == ("é€日本",)


def test_very_long_values_do_not_stall_the_detector():
    word = "x" * 50_000 + "," + "a.b-" * 10_000
    assert contents(of_text("n;word\n" + f"1;{word}\n" * 3))["word"] == [word] * 3
