import inspect

import pytest

import fhat

TABLE = {"x": [1.5, 2.0, 4.5, 3.0] * 5, "y": [0.5 * row for row in range(20)]}


@pytest.mark.parametrize("function", [fhat.compare, fhat.fit])
def test_every_keyword_is_suggested_when_it_is_mistyped(function):
    own = inspect.signature(function).parameters.keys() - {"table", "target", "options"}
    for keyword in [*own, "sheet", "intercept"]:
        with pytest.raises(fhat.InputError, match=f'Did you mean "{keyword}"'):
            function(TABLE, "y", **{keyword + "_": 1})


def test_another_models_keyword_is_refused_by_naming_the_model():
    with pytest.raises(fhat.InputError, match='The model "linear" has no option "k"'):
        fhat.fit(TABLE, "y", k=3)
    with pytest.raises(fhat.InputError, match='"k" belongs to knn'):
        fhat.compare(TABLE, "y", models=["linear"], k=3)
