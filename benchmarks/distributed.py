"""fhat on two Dask worker processes, with a Parquet table four times their total memory limit.

python -m benchmarks.distributed [--rows N] [scale] [peers] [trees] [fits] [passes]

scale   compares the parametric models on a tenth of the table and on all of it: time, and the workers' memory
peers   races dask-ml on a tenth of it, where dask-ml's arrays still fit in the workers' memory
trees   races LightGBM and XGBoost on a tenth of it
fits    fits each parametric model on a tenth of it, for the time a row
passes  counts each model's passes and bytes

The table is written to a temporary folder, and removed afterwards. Peak memory is read from Linux's /proc.
Each worker imports this file, so what only the peers need is imported where they run.
"""

import argparse
import logging
import os
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import dask
import numpy as np
import polars as pl
from distributed import Client, LocalCluster

import fhat
from benchmarks.harness import best_time, finish, race, verdict
from fhat.numerics import threads

WORKERS, LIMIT = 2, 500e6
NAMES = [f"x{place}" for place in range(20)]
ROW_BYTES = 8 * (len(NAMES) + 1)
FILE_ROWS = 100_000
FILES = 240
COMPARED = {
    "y": {"linear": None, "ridge": None, "polynomial": [1, 2], "step": [2]},
    "label": {"linear": None, "logistic": [0], "lda": [0], "qda": [0], "naive-bayes": None},
}
TREES = 300
FITTED = {
    "y": {
        "linear": {},
        "ridge": {"penalty": 10},
        "lasso": {"penalty": 1e4},
        "polynomial": {"degree": 3},
        "step": {"bins": 4},
    },
    "label": {"logistic": {}, "lda": {}, "qda": {}, "naive-bayes": {}},
}


def write(folder, number):
    """The first tenth of the files can be picked by their names."""
    random = np.random.default_rng(number)
    inputs = random.normal(size=(len(NAMES), FILE_ROWS))
    signal = np.linspace(-0.5, 0.5, len(NAMES)) @ inputs
    columns = dict(zip(NAMES, inputs, strict=True)) | {"y": signal + random.normal(size=FILE_ROWS)}
    columns["label"] = (signal + random.logistic(size=FILE_ROWS) > 0).astype(np.int8)
    pl.DataFrame(columns).write_parquet(
        f"{folder}/{number % 10}-{number}.parquet", compression="uncompressed"
    )


def curved(seed):
    """Rows for the flexible models, whose target has bends and two products."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(len(NAMES), FILE_ROWS))
    signal = 2 * np.sin(x[0] * x[1]) + np.abs(x[2]) + x[3] * (x[4] > 0) + np.tanh(2 * x[5])
    signal += 0.3 * x[6:10].sum(axis=0)
    return pl.DataFrame(dict(zip(NAMES, x, strict=True)) | {"curved": signal + random.normal(size=FILE_ROWS)})


def peak(reset=False):
    if reset:
        return Path("/proc/self/clear_refs").write_text("5")
    (line,) = (
        line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM")
    )
    return int(line.split()[1]) * 1024


def measured(client, work):
    """Seconds, the peak memory of the hungriest worker and of this process, and the answer."""
    workers = client.run(peak, True).keys()
    peak(True)
    start = time.perf_counter()
    answer = work()
    seconds, peaks = time.perf_counter() - start, client.run(peak)
    assert peaks.keys() == workers, "a worker was restarted"
    return seconds, max(peaks.values()), peak(), answer


def scale(client, folder, rows):
    size, limit = rows * ROW_BYTES, WORKERS * LIMIT
    verdict(
        "table against the workers' memory limit",
        f"{size / 1e9:.2f} GB, {size / limit:.1f}x",
        size >= 4 * limit,
    )
    for target, models in COMPARED.items():

        def run(files, target=target, models=models):
            return fhat.compare(
                f"{folder}/{files}", target, features=NAMES, models=models, folds=3, scheduler=client
            )

        run("0-0.parquet")  # loads the libraries
        small, large = (measured(client, lambda files=files: run(files)) for files in ("0-*", "*"))
        study = large[3]
        name = f"compare {len(models)} models, {study.task}, {rows // 10:,} and {rows:,} rows"
        assert study.rows == rows and study.beats_baseline
        assert study.task == "classification" or abs(study.error.estimate - 1) < 0.01, (
            "the noise has variance 1"
        )
        growth = large[0] / small[0]
        verdict(f"{name}, time", f"{small[0]:.1f} s and {large[0]:.1f} s | {growth:.1f}x", growth < 12.5)
        for place, whose in ((1, "a worker"), (2, "the client and scheduler")):
            peaks = f"{small[place] / 1e6:.0f} MB and {large[place] / 1e6:.0f} MB"
            verdict(f"{name}, peak memory of {whose}", peaks, large[place] < 1.25 * small[place])


def fit(client, folder, target, model, **options):
    return fhat.fit(f"{folder}/0-*", target, model, features=NAMES, scheduler=client, **options)


def fits(client, folder, rows):
    for target, models in FITTED.items():
        for model, options in models.items():
            seconds, _ = best_time(partial(fit, client, folder, target, model, **options), repeats=1)
            print(
                f"      fit {model}, {rows // 10:,} rows | {rows / 1e7 / seconds:.2f} million rows a second"
            )


def once(work):
    start = time.perf_counter()
    answer = work()
    return time.perf_counter() - start, answer


def against(name, ours, peers, agree, must):
    """`ours` and each peer are seconds and an answer. A slow peer is run only once, with its libraries loaded."""
    agreed = all(agree(ours[1], answer) for _, answer in peers.values())
    ratio = min(seconds for seconds, _ in peers.values()) / ours[0]
    listed = ", ".join(f"{peer} {seconds:.3g} s" for peer, (seconds, _) in peers.items())
    measured = f"fhat {ours[0]:.3g} s | {listed} | {ratio:.2f}x (must {must:g}x)"
    verdict(name, measured if agreed else f"{measured} | the answers differ", agreed and ratio >= must)


def peers(client, folder, rows):
    import dask.dataframe as dd
    from dask_ml import linear_model, naive_bayes

    warnings.filterwarnings("ignore", "Dask configuration key")

    def theirs(estimator, target, answer=lambda fitted: fitted.coef_):
        def run():
            frame = dd.read_parquet(f"{folder}/0-*")
            both = frame[[*NAMES, target]].astype(float).to_dask_array(lengths=True).persist()
            return np.asarray(answer(estimator.fit(both[:, :-1], both[:, -1])))

        return run

    def slopes(target, model, **options):
        return fit(client, folder, target, model, **options).coefficients()["estimate"].to_numpy()[1:]

    def raced(model, ours, others):
        race(f"fit {model}, {rows // 10:,} rows", ours, others, partial(np.allclose, atol=2e-3), must=5)

    bayes = theirs(
        naive_bayes.GaussianNB(classes=[0, 1]),
        "label",
        lambda fitted: dask.compute(fitted.theta_, fitted.sigma_)[0],
    )
    for model, target, peer in (
        ("linear", "y", linear_model.LinearRegression),
        ("logistic", "label", linear_model.LogisticRegression),
    ):
        solvers = {f"dask-ml {own}": theirs(peer(solver=own, C=1e9), target) for own in ("lbfgs", "newton")}
        raced(model, partial(slopes, target, model), solvers)
    raced("naive-bayes", lambda: fit(client, folder, "label", "naive-bayes").record.means, {"dask-ml": bayes})


def trees(client, folder, rows):
    import dask.dataframe as dd
    import lightgbm
    import xgboost.dask

    warnings.simplefilter("ignore", fhat.PredictionWarning)
    (folder := Path(folder, "curved")).mkdir()
    for number in range(rows // 10 // FILE_ROWS):
        curved(number).write_parquet(folder / f"0-{number}.parquet", compression="uncompressed")
    later, frame = curved(10**6).to_pandas(), dd.read_parquet(f"{folder}/0-*")

    def with_error(work):
        seconds, model = once(work)
        return seconds, np.mean((model.predict(later[NAMES]) - later.curved) ** 2)

    def boosted(trees):
        kept = frame.persist()  # so that the inputs and the target have the same partitions
        peer = lightgbm.DaskLGBMRegressor(n_estimators=trees, client=client, verbose=-1)
        return peer.fit(kept[NAMES], kept.curved).to_local()

    compared = partial(fhat.compare, target="curved", features=NAMES, scheduler=client)
    compared(later[:2000], folds=2)  # loads the kernels
    boosted(1)
    peer = {f"LightGBM, {TREES} trees": with_error(partial(boosted, TREES))}
    for name, work, must in (
        (f"fit boosting, {TREES} trees", partial(fit, client, folder, "curved", "boosting", trees=TREES), 1),
        ("fit spline", partial(fit, client, folder, "curved", "spline"), 1),
        ("default compare", lambda: compared(f"{folder}/0-*").model, 0.33),
    ):
        ours = with_error(work)
        errors = f"MSE {ours[1]:.3f} against {min(error for _, error in peer.values()):.3f}"
        against(
            f"{name}, {rows // 10:,} rows, {errors}", ours, peer, lambda own, other: own <= 1.02 * other, must
        )

    # The time of a prediction depends on the trees, and not on how many rows they were fitted to.
    model = fhat.fit(later, "curved", "boosting", trees=TREES)
    booster = xgboost.train({"max_depth": 6, "eta": 0.1}, xgboost.DMatrix(later[NAMES], later.curved), TREES)
    truth = frame.curved.compute().to_numpy()

    def timed(predict):
        seconds, predictions = best_time(predict, repeats=1)
        return seconds, np.mean((np.asarray(predictions) - truth) ** 2)

    others = {"XGBoost": timed(lambda: xgboost.dask.inplace_predict(client, booster, frame[NAMES]).compute())}
    name = f"predictions, {rows // 10:,} rows, {TREES} trees"
    against(name, timed(partial(model.predict, frame)), others, lambda own, other: own <= 1.02 * other, 1)


class Ledger(logging.Handler):
    def __init__(self):
        super().__init__()
        self.lines = []

    def emit(self, record):
        self.lines.append(record.args[1:])


def passes(client, folder, rows):
    log, ledger = logging.getLogger("fhat.distributed"), Ledger()
    log.setLevel(logging.DEBUG)
    log.addHandler(ledger)

    def counted(name, function, target, **options):
        ledger.lines.clear()
        function(f"{folder}/[01]-[01].parquet", target, features=NAMES, scheduler=client, **options)
        sent, back = np.sum(ledger.lines[1:], axis=0) / 1e3  # the first looks at one partition only
        print(f"| {name} | {len(ledger.lines) - 1} | {sent:,.0f} kB | {back:,.0f} kB |", flush=True)

    print("| job | passes | sent to a worker | merged results |")
    for target, models in FITTED.items():
        for model, options in models.items():
            counted(f"fit {model}", fhat.fit, target, model=model, **options)
            counted(f"compare {model}", fhat.compare, target, models=[model])
        counted(f"compare all parametric, {target}", fhat.compare, target, models=list(COMPARED[target]))
    counted("compare knn", fhat.compare, "y", models=["knn"])
    log.setLevel(logging.NOTSET)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--rows", type=float, default=FILES * FILE_ROWS, help="rounded to a whole million")
    parser.add_argument("parts", nargs="*", default=["scale", "peers", "trees"])
    asked = parser.parse_args()
    # Libraries alone fill most of so small a limit, and a paused worker would wait for ever. One over it is killed.
    dask.config.set({"distributed.worker.memory.pause": False})
    files = 10 * max(round(asked.rows / FILE_ROWS / 10), 1)
    with tempfile.TemporaryDirectory(prefix="fhat-benchmark-") as folder:
        needed = [
            number for number in range(files) if "scale" in asked.parts or number % 10 == 0 or number == 1
        ]
        threads.run(partial(write, folder), needed)
        parts = {own.__name__: own for own in (scale, peers, trees, fits, passes)}
        for part in asked.parts:
            limit = LIMIT if part in ("scale", "fits") else 4e9
            # The peers are faster if glibc keeps freed arrays.
            if part in ("peers", "trees"):
                os.environ |= {"MALLOC_TRIM_THRESHOLD_": "16777216", "MALLOC_MMAP_THRESHOLD_": "8388608"}
            options = {
                "dashboard_address": None,
                "silence_logs": logging.ERROR,
                "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
            }
            with (
                LocalCluster(
                    n_workers=WORKERS, threads_per_worker=1, memory_limit=limit, host="127.0.0.1", **options
                ) as cluster,
                Client(cluster) as client,
            ):
                parts[part](client, folder, files * FILE_ROWS)
    finish()
