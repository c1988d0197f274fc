import logging

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from fhat.distributed import dataset


@pytest.fixture(scope="package")
def workers():
    """A real cluster: two worker processes on loopback. It is no one's default, so other tests never meet it."""
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        memory_limit="2GB",
        silence_logs=logging.CRITICAL,
    ) as cluster:
        yield cluster


@pytest.fixture
def client(workers):
    with Client(workers) as active:
        yield active


@pytest.fixture
def drawing(monkeypatch):
    """After drawing(rows), a table counts as too long for the client, which gets only so many of its rows."""

    def only(rows):
        monkeypatch.setattr(dataset.OnCluster, "fits_client", False)
        monkeypatch.setattr(dataset, "DRAWN_ROWS", rows)

    return only


@pytest.fixture(scope="session")
def table():
    """table(classify) is sorted by its target, has gaps, and has a level that only its last rows hold."""

    def make(classify=False, rows=600):
        random = np.random.default_rng(5)
        frame = pd.DataFrame(
            {
                "a": random.normal(size=rows),
                "b": random.lognormal(size=rows) * 1e3,
                "c": random.integers(4, size=rows),
                "kind": random.choice(["red", "green", "blue"], rows),
            }
        )
        frame["y"] = np.sin(2 * frame.a) + np.log(frame.b) + (frame.kind == "red") + random.normal(size=rows)
        frame = frame.sort_values("y", ignore_index=True)
        frame.loc[rows - 40 :: 2, "kind"] = "violet"
        frame.loc[::37, "a"] = np.nan
        frame.loc[::41, "kind"] = None
        if classify:
            frame["y"] = pd.qcut(frame.y, [0, 0.45, 0.8, 1], labels=False).map(dict(enumerate("LMH")))
        return frame

    return make


@pytest.fixture(scope="session")
def parted():
    return lambda frame, parts=4: dd.from_pandas(frame, npartitions=parts, sort=False)
