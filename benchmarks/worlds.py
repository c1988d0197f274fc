"""Bias and variance along kNN's dial, against mlxtend. Run: python -m benchmarks.worlds"""

import numpy as np
from mlxtend.evaluate import bias_variance_decomp
from sklearn.neighbors import KNeighborsRegressor

from benchmarks.harness import finish, race
from fhat import worlds

WORLD = worlds.Regression(worlds.curved, p=2, noise=1.0)
KS, N, REPEATS = range(1, 51), 500, 200
PLACES = WORLD.inputs(1000, seed=99)


class FreshSamples(KNeighborsRegressor):
    """mlxtend resamples one training set. Swapping in fhat's samples lets the two answers be compared."""

    def fit(self, X, y):
        return super().fit(*next(self.samples))


def ours():
    frame = worlds.decompose(WORLD, {"knn": KS}, N, REPEATS, at=PLACES, scale=False)
    return frame.select("test", "variance").to_numpy()


def mlxtend():
    samples = [worlds.Experiment(WORLD, N, REPEATS).sample(repeat) for repeat in range(REPEATS)]
    parts = []
    for k in KS:
        model = FreshSamples(k)
        model.samples = iter(samples)
        loss, _, variance = bias_variance_decomp(
            model, *samples[0], PLACES, WORLD.ideal(PLACES), loss="mse", num_rounds=REPEATS, random_seed=0
        )
        parts.append((loss + WORLD.ideal_error, variance * REPEATS / (REPEATS - 1)))
    return np.array(parts)


if __name__ == "__main__":
    race(
        "bias and variance, k=1..50, 200 samples of 500",
        ours,
        {"mlxtend": mlxtend},
        np.allclose,
        must=30,
        slow=4.0,
    )
    finish()
