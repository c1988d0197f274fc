import pytest
from hypothesis import given
from hypothesis import strategies as st

from fhat.practice.marking import AskAgain, Mark, mark
from fhat.practice.question import Amount, Choice, Option, Slip

RATE = Amount(0.15, 0.005, share=True, slips=(Slip(0.85, "accuracy"), Slip(3, "count")))
THIRDS = Amount(2 / 3, 0.005, share=True)
PICK = Choice((Option("Bias", "no"), Option("Variance"), Option("Noise", "no")), 1)
INCOME = Amount(127 / 3, 0.01, unit="thousands")
METHODS = ("Linear discriminant analysis", "k-nearest neighbours", "The linear model", "Both, in some cases")


def method(right):
    return Choice(tuple(map(Option, METHODS)), right)


def outcomes(key, forms):
    marks = {typed: mark(key, typed) for typed in forms.split("|")}
    return {"again" if isinstance(one, AskAgain) else one.right for one in marks.values()}


@pytest.mark.parametrize(
    ("key", "forms"),
    [
        (
            RATE,
            "0.15|.15|0,15|,15|3/20|3 / 20|15%|15 %|15|15,0%|15 percent|+0.150|0,150|1.5e-1|0.15.|０.１５",
        ),
        (RATE, "Answer: 0.15|error = 3/20 = 15%|≈0.15|about 15%|0.145|0.155|1.5/10|3÷20|15\u00a0%"),
        (THIRDS, "2 of 3|2 out of 3|0.67|0.667|0.666|0.666...|67%|66,7|⅔|66 2/3%|66⅔%"),
        (Amount(-1.5, 0.01), "-1.5|−1.5|–1,5|- 1.5|minus 1.5|-3/2|3/-2|-1 1/2|-1½|-1,500|-$1.50"),
        (Amount(1250, 0), "1250|1,250|1.250|1 250|1'250|1,250.0|1.250,00|1250.|1.25e3"),
        (Amount(1.25, 0.01), "1,250|1.250|5/4|125%|1.26|1.24"),
        (Amount(100000, 0), "100,000|100 000|1e5"),
        (Amount(0, 0.01), "0|-0|0.00|0/4|0%"),
        (Amount(0.005, 0.0005, share=True), "0.5|0.5%|0.005"),
        (Amount(1, 0.005, share=True), "1|100|100%|3/3"),
        (Amount(0.5625, 0.01), "0.56|9/16|MSE = 0.5625"),
        (PICK, "b|B|b)|(B)|B.| variance |Variance.|B) Variance|Answer: B) Variance|option b"),
        (PICK, "it's variance|the variance|B - variance|b, variance"),
        (method(0), "LDA|linear discriminant|a) lda"),
        (method(1), "kNN|k nearest neighbors|K-nearest"),
        (method(2), "linear model|a linear model"),
        (method(3), "both"),
        (INCOME, "42.33|42.33k|$42,33 K|42.33 thousand|42333|42,333|$42,333.33|42 330"),
        (Amount(64, 0, unit="rows"), "64 rows|4^3 = 64 Rows"),
        (Amount(0.1, 0.005, share=True), "1 in 10"),
    ],
)
def test_right_answers_are_right(key, forms):
    assert outcomes(key, forms) == {True}


@pytest.mark.parametrize(
    ("key", "forms"),
    [
        (RATE, "0.16|0.14|16%|1.5|-0.15|0|1|150|3/17|?"),
        (Amount(1.5, 0.01), "-1.5|15|11/2|1.52|?"),
        (Amount(12, 0), "11|13|12.1|1,2|120"),
        (Amount(0, 0.005, share=True), "0.15|1"),
        (PICK, "a|C|noise|?"),
        (method(0), "knn|both"),
        (INCOME, "45000|45k|4233|42333k"),
    ],
)
def test_wrong_answers_are_wrong(key, forms):
    assert outcomes(key, forms) == {False}


@pytest.mark.parametrize(
    ("key", "forms"),
    [
        (
            RATE,
            "|%|.|fifteen|3/0|1,2,3|0.1 0.15|0.15 or 0.85|nan|inf|1e999|0.1+0.05|print(0.15)|" + "1" * 5000,
        ),
        (RATE, "0.15%|0.2|0.1"),
        (THIRDS, "0.66|0.7|66%"),
        (Amount(22, 0), "2²|22%|22 thousand"),
        (PICK, "|d|2|a or b|A) Variance|ab|not bias|A - variance|bias and variance"),
        (method(0), "linear|cases|the|nearest"),
        (Choice((Option("It can never rise"), Option("It falls and later rises")), 0), "falls|it falls"),
        (INCOME, "42000|42300|42k|42.33 million"),
        (Amount(64, 0, unit="rows"), "64k|64 columns|rows"),
    ],
)
def test_what_cannot_be_judged_is_asked_again(key, forms):
    assert outcomes(key, forms) == {"again"}


def test_it_says_how_it_read_the_answer_and_names_the_slip():
    assert mark(RATE, "3/20") == Mark(True, "0.15")
    assert mark(RATE, "85") == Mark(False, "85% = 0.85", "accuracy")
    assert mark(RATE, "3") == Mark(False, "3", "count")
    near = Amount(4.2, 0.01, slips=(Slip(4, "forgot the noise"),))
    assert mark(near, "4") == Mark(False, "4", "forgot the noise")
    assert isinstance(mark(Amount(4.2, 0.01), "4"), AskAgain)
    assert "sign" in mark(Amount(-2, 0.01), "2").note
    assert "within 0.005" in RATE.rule


def test_an_option_that_looks_like_a_letter_is_not_guessed_at():
    classes = Choice((Option("B"), Option("A")), 1)
    assert isinstance(mark(classes, "A"), AskAgain)
    assert mark(classes, "B)").right and mark(classes, f"Answer: {classes.answer}").right


@given(st.text("0123456789.,/%-−+e '½²=٣", max_size=14))
def test_nothing_typed_can_crash_it(typed):
    for key in (RATE, Amount(1250, 0), PICK):
        assert isinstance(mark(key, typed), Mark | AskAgain)


@given(st.integers(-(10**8), 10**8), st.integers(0, 6))
def test_a_key_accepts_itself(digits, places):
    key = Amount(digits / 10**places, 0)
    assert mark(key, key.answer).right and mark(key, f"{key.value:,.{places}f}").right
