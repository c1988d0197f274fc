import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import fhat
from fhat.design.formula.parser import parse

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "y": RANDOM.uniform(1, 9, 120),
        "a": RANDOM.normal(size=120),
        "b": RANDOM.uniform(1, 3, 120),
        "n": RANDOM.choice([4, 8, 12], 120),
        "g": RANDOM.choice(["p", "q", "r"], 120),
        "h": RANDOM.choice([True, False], 120),
    }
)


def terms(formula, table=TABLE, **asked):
    return list(fhat.fit(table, formula=formula, **asked).coefficients()["term"])


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("b + a", "1 b a"),
        (". - n - g", "1 a b hTRUE"),
        ("a:b + n", "1 n a:b"),
        ("b + a + a:b", "1 b a b:a"),
        ("a * g", "1 a gq gr a:gq a:gr"),
        ("a:g", "1 a:gp a:gq a:gr"),
        ("g / a", "1 gq gr gp:a gq:a gr:a"),
        ("g + a %in% g", "1 gq gr gp:a gq:a gr:a"),
        ("g * h", "1 gq gr hTRUE gq:hTRUE gr:hTRUE"),
        ("g + h - 1", "gp gq gr hTRUE"),
        ("0 + a + h", "a hFALSE hTRUE"),
        ("-1 + a", "a"),
        ("a - 1 + 1", "1 a"),
        ("a + -b + a", "1 a"),
        ("(a + b + n)^2 - a:n", "1 a b n a:b b:n"),
        ("a * (b + n)", "1 a b n a:b a:n"),
        ("C(n) + log (b)", "1 C(n)8 C(n)12 log(b)"),
        (". - n - g - h + factor(n)", "1 a b factor(n)8 factor(n)12"),
        ("a + `b`", "1 a b"),
    ],
)
def test_terms_are_named_and_ordered_as_in_r(right, expected):
    assert terms(f"y ~ {right}") == ["(Intercept)" if word == "1" else word for word in expected.split()]


@pytest.mark.parametrize(
    ("right", "columns"),
    [
        ("I(-a^2 + 2*b/(1 + n)) + sqrt(b)", lambda t: [1, -(t.a**2) + 2 * t.b / (1 + t.n), t.b**0.5]),
        ("I(a > 0.5) + I(b^-1)", lambda t: [1, t.a > 0.5, 1 / t.b]),
        ("h + a - 1", lambda t: [~t.h, t.h, t.a]),
        ("a:b - 1", lambda t: [t.a * t.b]),
        ("g:a", lambda t: [1, *(t.a * (t.g == level) for level in "pqr")]),
        ("poly(log(b), 2, raw = T):a", lambda t: [1, np.log(t.b) * t.a, np.log(t.b) ** 2 * t.a]),
        ("cut(a, breaks = c(-Inf, -1, 0.5, Inf))", lambda t: [1, (t.a > -1) & (t.a <= 0.5), t.a > 0.5]),
        ("C(n) * a", lambda t: [1, t.n == 8, t.n == 12, t.a, (t.n == 8) * t.a, (t.n == 12) * t.a]),
    ],
)
def test_the_fit_is_least_squares_on_columns_made_by_hand(right, columns):
    matrix = np.column_stack(np.broadcast_arrays(*columns(TABLE))).astype(float)
    expected = np.linalg.lstsq(matrix[:100], np.log(TABLE.y[:100]))[0]
    model = fhat.fit(TABLE[:100], formula=f"log(y) ~ {right}")
    assert_allclose(model.coefficients()["estimate"], expected)
    assert_allclose(model.predict(TABLE[100:].drop(columns="y")), matrix[100:] @ expected)


def test_what_was_learned_is_replayed_on_any_rows():
    model = fhat.fit(TABLE, formula="y ~ poly(a, 3) * C(n) + cut(b, 4)")
    assert_allclose([model.predict(TABLE[row : row + 1])[0] for row in range(5)], model.predict(TABLE)[:5])
    odd = model.answer({"a": [None, TABLE.a.mean(), 0], "b": [2, 2, 99], "n": [4, 4, 5]})
    assert odd.predictions[0] == pytest.approx(odd.predictions[1])
    assert (odd.cautions.gaps, odd.cautions.new_levels, odd.cautions.outside) == (1, 1, 1)


def test_rows_with_gaps_are_left_out_before_anything_is_learned():
    holed = TABLE.assign(a=TABLE.a.where(TABLE.b < 2.5), n=np.nan)
    one, other = (
        fhat.fit(own, formula="y ~ a + poly(b, 2) + cut(b, 3)") for own in (holed, TABLE[TABLE.b < 2.5])
    )
    pd.testing.assert_frame_equal(one.coefficients(), other.coefficients())


@pytest.mark.parametrize(("model", "dial"), [("ridge", "penalty"), ("knn", "k")])
def test_other_models_take_the_terms_as_columns(model, dial):
    made = TABLE.assign(product=TABLE.a * TABLE.b, square=TABLE.b**2)
    one = fhat.fit(TABLE, formula="y ~ a:b + g + poly(b, 2, raw = TRUE)", model=model)
    other = fhat.fit(made, "y", model, features=["product", "g", "b", "square"], **{dial: one.value})
    assert_allclose(one.predict(TABLE), other.predict(made))


def test_the_dot_leaves_out_what_fit_leaves_out():
    table = TABLE[["y", "a", "b"]].assign(id=range(120), person=np.arange(120) % 10)
    model = fhat.fit(table, formula="log(y) ~ .^2", group="person")
    assert (model.features, list(model.excluded)) == (["a", "b"], ["id"])
    assert terms("y ~ . + id", table, drop=["b", "person"]) == ["(Intercept)", "a", "id"]
    assert terms("~ .", table, target="y", features=["b"], intercept=False) == ["b"]


@pytest.mark.parametrize(
    "name", ["a b", "a.b", "class", "x (kg) ~ 1", "2020", "größe", "it's", "_0", "a\\b", "."]
)
def test_any_name_can_be_quoted(name):
    table = TABLE.rename(columns={"b": name, "a": "a_b"})
    assert terms(f'y ~ `{name}` * a_b + log("{name}")', table)[1:] == [
        name,
        "a_b",
        f"log({name})",
        f"{name}:a_b",
    ]


def test_names_with_dots_and_pythons_keywords_need_no_quotes():
    table = TABLE.rename(columns={"a": "lambda", "b": "Sepal.Length"})
    assert terms("y ~ I(lambda*Sepal.Length)", table)[1] == "I(lambda * Sepal.Length)"


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y a", 'one "~"'),
        ("y ~", "nothing after"),
        ("~ a", "no target"),
        ("y + b ~ a", "one column"),
        ("y ~ a b", "backticks"),
        ("y ~ (a + b", "cannot be read"),
        ("y ~ a +", "cannot be read"),
        ("y ~ `a", "not closed"),
        ("y ~ aa", 'Did you mean "a"'),
        ("y ~ a - typo", "typo"),
        ("y ~ y + a", "is the target"),
        ("y ~ 0", "nothing to fit"),
        ("y ~ 2 * a", r"inside I\(\)"),
        ("y ~ a + a^2", r"I\(x\^2\)"),
        ("y ~ log(a)", "no usable value"),
        ("log(a) ~ b", "no usable value"),
        ("y ~ log(g)", "needs numbers"),
        ("y ~ log(b, 2)", "one value"),
        ("y ~ log(poly(b, 2))", "inside another"),
        ("y ~ poly(a, 2.5)", "degree from 1 to 30"),
        ("y ~ poly(a, b)", "degree from 1 to 30"),
        ("y ~ cut(a, 1)", "bins"),
        ("y ~ cut(a, c(0, 1, 2))", "leave rows out"),
        ("y ~ . + C(n)", "- n after the dot"),
        ("y ~ a + (1 | g)", "cannot hold"),
        ("y ~ np.log(b)", "cannot hold"),
        ("y ~ {a + 1}", "cannot hold"),
        ("y ~ " + " * ".join(f"I(a + {step})" for step in range(40)), "nested|multiplies out"),
        ("y ~ (" + " + ".join(f"I(a + {step})" for step in range(40)) + ")^30", "multiplies out"),
        ("y ~ " + ":".join(f"poly(a + {step}, 30)" for step in range(8)), "limits"),
        ("y ~ " + "a + " * 9000 + "b", "letters"),
        ("y ~ I(" + "-" * 400 + "a)", "cannot hold"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_formulas_get_their_cause(formula, words):
    with pytest.raises(fhat.InputError, match=words):
        fhat.fit(TABLE, formula=formula)


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"formula": "y ~ a", "target": "b"}, "Leave out target"),
        ({"formula": "y ~ a", "drop": ["b"]}, "nothing to do"),
        ({"formula": "y ~ a * b", "model": "polynomial"}, r"poly\(\)"),
        ({"formula": "h ~ a - 1"}, "needs its intercept"),
    ],
)
def test_keywords_that_clash_with_a_formula(asked, words):
    with pytest.raises(fhat.InputError, match=words):
        fhat.fit(TABLE, **asked)


@pytest.mark.parametrize("code", ["open('{}', 'w')", "I(open('{}', 'w'))", "I(a.to_csv('{}'))"])
def test_nothing_is_run_as_python(tmp_path, code):
    with pytest.raises(fhat.InputError, match="cannot hold"):
        fhat.fit(TABLE, formula="y ~ " + code.format(tmp_path / "made"))
    assert not list(tmp_path.iterdir())


def test_a_long_sum_is_not_too_deep():
    assert len(parse("y ~ " + " + ".join(f"x{place}" for place in range(2000)))[1].parts) == 2000


PIECES = [*"abg.+-*:/^()012,= ", "log(", "I(", "poly(", "cut(", "C(", "c(", "%in%", "`", "raw=T", "1e999"]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES), max_size=8),
    st.sampled_from(["y ~ {}", "y ~ I({})", "y ~ a + poly(a, {})", "{} ~ b"]),
)
def test_any_text_fits_or_is_refused(pieces, frame):
    try:
        model = fhat.fit(TABLE, formula=frame.format("".join(pieces)))
    except fhat.InputError:
        return
    assert len(model.predict(TABLE)) == 120
    assert len(model.summary().sentences) == len(model.coefficients())
