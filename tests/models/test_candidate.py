import numpy as np
import pytest

import fhat

TABLE = {"a": [1.0, 2, 3, 5, 2, 8], "b": [2.0, 0, 1, 4, 4, 3], "y": [1.0, 2, 4, 3, 7, 6]}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"components": True}, "components cannot be True"), ({"penalty": 10**400}, "penalty cannot be 1000")],
)
def test_a_bad_setting_is_named(options, message):
    with pytest.raises(fhat.InputError, match=message):
        fhat.fit(TABLE, "y", "ridge", **options)


@pytest.mark.parametrize("value", [np.array(2.0), np.array([2]), np.float32(2)])
def test_a_dial_takes_a_number_in_any_of_numpys_forms(value):
    found, expected = (fhat.fit(TABLE, "y", "ridge", penalty=each).predict(TABLE) for each in (value, 2))
    np.testing.assert_array_equal(found, expected)
