"""How often the 95% interval holds the returned model's true error, and what the guards cost in alarms and time.

    python -m benchmarks.coverage [--tables N] [--effort normal] [--workers 2] [WORD ...]

Words pick the settings with any of them in their name; "alarms" and "cost" pick those rows. A setting gets 40 tables,
and up to 320 while its share or its width is too near its bar to call, on either side. The true error is measured on
20,000 new rows. Where a study sets `heavy_tail`, the interval's lower end and the median miss's interval must hold.

Width is against the textbook interval (t, or Wilson) from a 25% holdout. Where rows are
dependent, the holdout counts subjects, distinct rows or stretches of time. Its own coverage is printed too.
"""

import argparse
import os
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

import fhat
from benchmarks.harness import best_time, finish, in_turns, verdict
from fhat.design.problem import Request
from fhat.tables.reading import read
from fhat.validation.dataset import InMemory
from fhat.validation.guards.giveaways import giveaways

FRESH = 20_000
BATCH, MOST_TABLES, ALARM_TABLES = 40, 320, 200


def normal(random, x):
    return random.standard_normal(len(x))


def classes(random, chance):
    return np.where(random.random(len(chance)) < chance, "yes", "no")


def three(random, x):
    return np.array(["a", "b", "c"])[(1.5 * x[:, :3] + random.gumbel(size=(len(x), 3))).argmax(axis=1)]


def framed(x, y):
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def independent(rows, columns, target, shown=lambda x: x):
    """`target` works from standard normal inputs, which the table holds as `shown`."""

    def draw(random, count):
        x = random.standard_normal((count, columns))
        return framed(shown(x), target(random, x))

    return lambda random: (draw(random, rows), draw(random, FRESH))


def pareto(x):
    return stats.norm.sf(x) ** (-1 / 2.5)


def subjects(as_classes):
    """60 subjects with 5 rows each, and no column that names them. New rows are from new subjects."""

    def draw(random, count, each):
        x = random.standard_normal((count, 5))
        own = np.repeat(x[:, 0] + normal(random, x), each)
        x = np.repeat(x, each, axis=0) + 0.1 * random.standard_normal((count * each, 5))
        return framed(x, np.where(own > 0, "yes", "no") if as_classes else own + 0.5 * normal(random, x))

    return lambda random: (draw(random, 60, 5), draw(random, FRESH // 5, 5))


def rounded_copies(random):
    table, fresh = independent(150, 4, lambda r, x: x[:, 0] + normal(r, x))(random)
    return pd.concat([table, table.round(2)]), fresh


def drift(memory):
    """Three unrelated daily series. New rows are from many runs of the next 25 days, one fold's length."""

    def walk(random, start, days):
        steps = random.standard_normal((days, *start.shape))
        return np.array([start := memory * start + step for step in steps])

    def draw(random):
        past = walk(random, np.zeros(3), 400)
        later = walk(random, np.tile(past[-1], (FRESH // 25, 1)), 25).reshape(-1, 3)
        table = framed(past[:, :2], past[:, 2]).assign(date=pd.date_range("2020-01-01", periods=400))
        return table, framed(later[:, :2], later[:, 2])

    return draw


def zero_inflated(random, x):
    return (random.random(len(x)) < expit(x[:, 0] - 1)) * random.gamma(2, np.exp(x[:, 1] / 2))


PLAIN = {
    "pure noise, n = 60": (60, 5, normal),
    "linear, n = 60": (60, 5, lambda r, x: x[:, 0] - x[:, 1] + normal(r, x)),
    "linear, n = 500": (500, 5, lambda r, x: x[:, 0] - x[:, 1] + normal(r, x)),
    "curved, n = 200": (200, 2, lambda r, x: 2 * np.sin(2 * x[:, 0]) + normal(r, x)),
    "interaction, n = 300": (300, 3, lambda r, x: x[:, 0] * x[:, 1] + 0.5 * normal(r, x)),
    "heavy tails (t, 4 df), n = 200": (200, 3, lambda r, x: x[:, 0] + r.standard_t(4, len(x))),
    "uneven noise, n = 200": (200, 3, lambda r, x: x[:, 0] + np.exp(x[:, 1] / 3) * normal(r, x)),
    "100 columns, n = 60": (60, 100, lambda r, x: x[:, :10].sum(axis=1) / 2 + normal(r, x)),
    "classes, pure noise, n = 60": (60, 5, lambda r, x: classes(r, np.full(len(x), 0.5))),
    "classes, straight, n = 60": (60, 3, lambda r, x: classes(r, expit(2 * x[:, 0]))),
    "classes, round, n = 300": (300, 2, lambda r, x: classes(r, expit(2 * (x**2).sum(axis=1) - 3))),
    "classes, nearly apart, n = 100": (100, 2, lambda r, x: classes(r, expit(20 * (x[:, 0] + x[:, 1])))),
    "rare class (5%), n = 300": (300, 4, lambda r, x: classes(r, expit(1.5 * x[:, 0] - 3.9))),
    "three classes, n = 150": (150, 4, three),
    "skewed inputs, n = 200": (
        200,
        2,
        lambda r, x: 1.4 * x[:, 0] + 0.5 * normal(r, x),
        lambda x: np.exp(0.7 * x),
    ),
}
HARD = {
    "lognormal input, n = 200": independent(
        200,
        2,
        lambda r, x: np.exp(x[:, 0] / 2) + x[:, 1] + 0.2 * normal(r, x),
        lambda x: np.c_[np.exp(x[:, 0]), x[:, 1]],
    ),
    "Pareto inputs, n = 200": independent(
        200, 2, lambda r, x: 3 * np.log(pareto(x[:, 0])) + 0.5 * normal(r, x), pareto
    ),
    "lognormal target, n = 200": independent(200, 2, lambda r, x: np.exp(x[:, 0] + normal(r, x))),
    "mildly lognormal target, n = 200": independent(
        200, 2, lambda r, x: np.exp((x[:, 0] + normal(r, x)) / 2.5)
    ),
    "zero-inflated target, n = 200": independent(200, 2, zero_inflated),
    "hidden subjects, 60 x 5 rows": subjects(as_classes=False),
    "hidden subjects, classes, 60 x 5 rows": subjects(as_classes=True),
    "rounded copies, 150 x 2 rows": rounded_copies,
    "drift that returns, 400 days": drift(0.95),
    "drift, random walks, 400 days": drift(1.0),
}
SETTINGS = {name: independent(*how) for name, how in PLAIN.items()} | HARD


def holdouts(name, study, losses):
    """(2, holdouts): the ends of the intervals that holdouts of a quarter of the table would give."""
    if "drift" in name:  # the table's last four stretches, and the interval for one more
        held = study.curve(study.used).held_out
        means = ((held.values[:, 0] - held.truth) ** 2)[-100:].reshape(4, 25).mean(axis=1)
        reach = stats.t.ppf(0.975, 3) * means.std(ddof=1) * 1.25**0.5
        return np.array([[max(means.mean() - reach, 0)], [means.mean() + reach]])
    each = 5 if "subjects" in name else 1
    count = study.rows // 4 // (2 if "copies" in name else each)
    units = losses[: 25 * count * each].reshape(25, count, each).mean(axis=2)
    if study.classes:
        tests = (stats.binomtest(round(own.sum()), count) for own in units)
        return np.transpose([test.proportion_ci(method="wilson") for test in tests])
    return np.array(stats.ttest_1samp(units, 0, axis=1).confidence_interval())


def trial(job):
    """Whether the truth is below or above what is claimed, whether the tail is heavy, and three comparisons."""
    name, seed, effort = job
    table, fresh = SETTINGS[name](np.random.default_rng([seed, list(SETTINGS).index(name)]))
    study = fhat.compare(table, "y", effort=effort)
    with warnings.catch_warnings(action="ignore", category=fhat.PredictionWarning):
        error, predicted, truth = study.error, study.model.predict(fresh), fresh.y.to_numpy()
    if study.classes:
        losses, guessed = predicted != truth, table.y.mode()[0] != truth
    else:
        losses, guessed = (predicted - truth) ** 2, (table.y.mean() - truth) ** 2
    true, (low, high) = losses.mean(), holdouts(name, study, losses)
    below, above = true < error.low, true > error.high
    if error.heavy_tail:
        miss = np.median(losses) ** 0.5
        below, above = below or miss < study.median_miss.low, not below and miss > study.median_miss.high
    width, theirs = (error.high - error.low) / np.median(high - low), np.mean((low <= true) & (true <= high))
    return below, above, error.heavy_tail, theirs, width, true / guessed.mean()


def setting(name, pool, tables, effort):
    bar, results = 0.9 if name in HARD else 0.92, np.empty((0, 6))
    # The settings named for a skewed target have heavy-tailed misses, as has Student's t.
    must = np.inf if "target" in name else 1 if "heavy" in name else 0.9
    while len(results) < (tables or MOST_TABLES):
        jobs = [(name, len(results) + seed, effort) for seed in range(tables or BATCH)]
        results = np.vstack([results, list(pool.map(trial, jobs, chunksize=2))])
        below, above, heavy, theirs = results[:, :4].mean(axis=0)
        held, width = 1 - below - above, np.median(results[:, 4])
        spread = np.array([(bar * (1 - bar)) ** 0.5, stats.iqr(results[:, 4])]) / len(results) ** 0.5
        if (np.abs([held - bar, width - must]) > 1.25 * spread).all():
            break
    worst = results[:, 5].max()
    measured = (
        f"covers {held:.1%} of {len(results)} (must {bar:.0%}; truth below {below:.1%}, above {above:.1%}) | "
        f"heavy tail {heavy:.0%} | at worst {worst:.2f} of guessing's error (must 3)"
    )
    verdict(name, measured, worst <= 3 and held >= bar - 1e-9)
    measured = f"{width:.2f} of a holdout's (must {must:g}), which covers {theirs:.0%}"
    verdict(f"{name}, width", measured, width <= must)


def unrelated_rows(seed):
    """A table of independent rows, with columns of every kind that a guard looks at, and normal noise."""
    random = np.random.default_rng(seed)
    rows, columns = int(random.choice([40, 100, 300, 1000])), int(random.integers(2, 9))
    x = random.standard_normal((rows, columns)) @ (
        np.eye(columns) + random.normal(0, 0.5, (columns, columns))
    )
    x += 3 * random.standard_normal((4, columns))[random.integers(4, size=rows)] * (seed % 3 == 0)
    x /= x.std(axis=0)
    kinds = [
        lambda v: v,
        np.round,
        lambda v: np.round(8 * v),
        lambda v: np.round(v, 1),
        lambda v: 1.0 * (v > 0),
    ]
    kinds = kinds[1:3] if seed % 4 == 0 else kinds
    y = x[:, 0] + np.sin(2 * x[:, 1]) * (seed % 2) + normal(random, x)
    table = framed(np.array([kinds[random.integers(len(kinds))](line) for line in x.T]).T, y)
    if seed % 5 < 2:
        shop = random.integers(12, size=rows)
        table = table.assign(shop=[f"s{own}" for own in shop], y=y + random.standard_normal(12)[shop] / 2)
    if seed % 7 < 2:
        table["date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(400, size=rows), "D")
    return table.assign(y=np.where(table.y > table.y.median(), "a", "b")) if seed % 11 < 3 else table


def alarm(job):
    """Whether a guard changed the folds or inputs, whether the target is a number, and whether its tail is heavy."""
    study = fhat.compare(unrelated_rows(job[0]), "y", effort=job[1])
    return bool(study.meant_for or study.giveaways), not study.classes, study.error.heavy_tail


def guards_cost(name, table):
    """Against a comparison of the classical models. `independent=True` leaves only the search for giveaways."""
    numbers = pd.api.types.is_numeric_dtype(table.y)
    models = (
        ["linear", "ridge", "polynomial", "step"]
        if numbers
        else ["linear", "logistic", "lda", "qda", "naive-bayes"]
    )
    data = InMemory.of(read(table), Request("y"), 0)
    works = [
        partial(fhat.compare, table, "y", models=[*models, "knn"], independent=own) for own in (False, True)
    ]
    works.append(partial(giveaways, data.drawn, data.shuffled))
    guarded, plain, search = in_turns(works, [best_time(work, 3)[0] for work in works])
    added = guarded / (plain - search) - 1
    verdict(f"the guards' cost, {name}", f"{added:.0%} more time (must 50%)", added <= 0.5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int)
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--workers", type=int)
    parser.add_argument("words", nargs="*")
    asked = parser.parse_args()
    os.environ["FHAT_THREADS"] = "1"

    def wanted(name):
        return not asked.words or any(word in name for word in asked.words)

    with ProcessPoolExecutor(asked.workers) as pool:
        for name in filter(wanted, SETTINGS):
            setting(name, pool, asked.tables, asked.effort)
        if wanted("alarms"):
            jobs = [(seed, asked.effort) for seed in range(asked.tables or ALARM_TABLES)]
            changed, numbers, heavy = np.array(list(pool.map(alarm, jobs, chunksize=2))).T
            share, false = changed.mean(), heavy[numbers].mean()
            verdict(
                "false alarms", f"the headline changed in {share:.1%} of {len(jobs)} (must 2%)", share <= 0.02
            )
            verdict("false heavy tails", f"set in {false:.1%} of {numbers.sum()} (must 5%)", false <= 0.05)
    if wanted("cost"):
        for seed in 0, 4, 5, 11:
            table = unrelated_rows(seed)
            guards_cost(f"{len(table):,} x {table.shape[1] - 1}, mixed columns", table)
        long, _ = independent(20_000, 10, lambda r, x: x[:, 0] + normal(r, x))(np.random.default_rng(0))
        guards_cost("20,000 x 10", long)
    finish()


if __name__ == "__main__":
    main()
