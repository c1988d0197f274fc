"""A fit with its coefficient table, from a frame, beside statsmodels. Run: python -m benchmarks.inference"""

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.stats.outliers_influence import variance_inflation_factor

import fhat
from benchmarks import harness


def simulated(rows, columns):
    random = np.random.default_rng(rows)
    inputs = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))
    signal = inputs @ random.normal(size=columns) / columns**0.5
    table = pd.DataFrame(inputs).add_prefix("x")
    return table.assign(
        y=signal + random.normal(size=rows),
        won=1 * (signal + random.logistic(size=rows) > 0),
        kind=random.choice(list("abcde"), rows),
        person=random.integers(0, rows // 10, rows),
    )


def theirs(result):
    return np.array([result.params, result.bse, result.pvalues, *result.conf_int().to_numpy().T])


def agree(ours, peer):
    """In any order of terms."""
    if isinstance(ours, pd.DataFrame):
        ours = ours[["estimate", "std_error", "p_value", "low", "high"]].to_numpy().T
    return np.allclose(np.sort(ours), np.sort(peer), rtol=1e-6, atol=1e-9)


def races(rows, columns):
    grouped, features = simulated(rows, columns), [f"x{place}" for place in range(columns)]
    table = grouped.drop(columns="person")  # or fhat would allow for it unasked, which the peer does not
    formula = "y ~ x0 * kind + x1 + I(x1 {} 2) + x2:x3"

    def matrix():
        return sm.add_constant(table[features])

    def fit(target):
        return fhat.fit(table, target, features=features)

    work = {
        "least squares": (lambda: fit("y").coefficients(), lambda: theirs(sm.OLS(table.y, matrix()).fit())),
        "HC3": (
            lambda: fit("y").coefficients(errors="hc3"),
            lambda: theirs(sm.OLS(table.y, matrix()).fit(cov_type="HC3", use_t=True)),
        ),
        "grouped rows": (
            lambda: fhat.fit(grouped, "y", features=features, group="person").coefficients(),
            lambda: theirs(
                sm.OLS(table.y, matrix()).fit(
                    cov_type="cluster", cov_kwds={"groups": grouped.person}, use_t=True
                )
            ),
        ),
        "logistic": (
            lambda: fit("won").coefficients(),
            lambda: theirs(sm.Logit(table.won, matrix()).fit(disp=0)),
        ),
        "formula": (
            lambda: fhat.fit(table, formula=formula.format("^")).coefficients(),
            lambda: theirs(smf.ols(formula.format("**"), table).fit()),
        ),
    }
    if rows <= 100_000:  # the peer refits once for each column
        work["VIF"] = (
            lambda: fit("y").vif()["vif"],
            lambda: [
                variance_inflation_factor(inputs, place + 1)
                for inputs in [matrix().to_numpy()]
                for place in range(columns)
            ],
        )
    for name, (ours, peer) in work.items():
        harness.race(f"{name}, {rows:,} x {columns}", ours, {"statsmodels": peer}, agree, slow=4.0)


if __name__ == "__main__":
    for shape in ((500, 10), (20_000, 20), (1_000_000, 30)):
        races(*shape)
    harness.finish()
