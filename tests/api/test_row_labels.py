import numpy as np
import pandas as pd

import fhat


def test_intervals_and_contributions_line_up_with_a_pandas_frame():
    x = np.random.default_rng(0).normal(size=(60, 2))
    table = pd.DataFrame({"a": x[:, 0], "y": x.sum(axis=1)})
    model, rows = fhat.fit(table, "y"), table[table.a > 0][::-1]
    both = rows.assign(middle=model.intervals(rows).prediction, total=model.contributions(rows).sum(axis=1))
    np.testing.assert_allclose([both.middle, both.total], [model.predict(rows)] * 2)
