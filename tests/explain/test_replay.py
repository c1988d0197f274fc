import numpy as np
import pytest

import fhat


@pytest.mark.parametrize("options", [{"folds": 10}, {"folds": 3}, {"time": "day"}])
def test_a_sample_of_held_out_rows_stays_inside_each_fold(options):
    random = np.random.default_rng(0)
    table = {"x": random.normal(size=1500), "day": random.normal(size=1500), "y": random.normal(size=1500)}
    replay = fhat.compare(table, "y", models=["linear"], **options).inspect("linear").replay
    for most in range(20, 1600):
        tests = replay.held_out(most)
        for fold, rows in tests.items():
            own = replay.folds.rows.target[slice(*replay.plan.splits[fold][1])]
            assert len(set(rows.target) & set(own)) == len(rows) > 0
        assert min(most, replay.folds.block_sizes.sum()) <= sum(map(len, tests.values())) < most + len(tests)
