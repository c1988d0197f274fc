"""The regression function and the Bayes classifier, where the truth is given."""

from random import Random

import numpy as np

from fhat.practice.calculations.fitted import mean
from fhat.practice.skills import Working, write
from fhat.worlds.classification import Population


def _tenths(random: Random) -> list[int]:
    """Three whole numbers that add up to 10."""
    first, second = sorted(random.sample(range(1, 10), 2))
    return [first, second - first, 10 - second]


def local_average(random: Random) -> Working | None:
    ages = sorted(random.sample(range(24, 58), 6))
    age, width = random.randint(32, 48), random.choice([4, 5, 6])
    rows = [(one, one + random.randint(-9, 15)) for one in ages]
    inside = [income for one, income in rows if abs(one - age) < width]
    if not 2 <= len(inside) <= 4 or age - width in ages or age + width in ages:  # nobody on the border
        return None
    values = {"age": age, "width": width, "low": age - width, "high": age + width}
    slips = {"everyone": sum(income for _, income in rows) / 6, "total": sum(inside)}
    return Working(mean(inside), values | {"inside": inside, "count": len(inside)}, slips, rows)


def conditional_mean(random: Random) -> Working | None:
    counts, tenths = sorted(random.sample(range(9), 3)), _tenths(random)
    if tenths.count(max(tenths)) > 1:
        return None
    rows = [(count, tenth / 10) for count, tenth in zip(counts, tenths, strict=True)]
    slips = {"likeliest": counts[tenths.index(max(tenths))], "unweighted": sum(counts) / 3}
    terms = [write("{:×}", row) for row in rows]
    return Working(mean(np.repeat(counts, tenths).tolist()), {"terms": terms}, slips, rows)


def bayes_choice(random: Random) -> Working | None:
    tracks = random.sample(["arts", "law", "science"], 3)
    shares, chances = np.array(_tenths(random)) / 10, np.array(random.sample(range(1, 10), 3)) / 10
    joint = shares * chances
    errors = Population(np.zeros((1, 1)), joint[None] / joint.sum()).error(np.arange(3)[None])
    if np.diff(np.sort(errors))[0] < 0.01:
        return None
    rows = list(zip(tracks, shares, chances, strict=True))
    lines = [write("{}: {} × {} = {}", *row, product) for row, product in zip(rows, joint, strict=True)]
    return Working(tracks[errors.argmin()], {"lines": lines}, rows=rows)


def bayes_error(random: Random) -> Working:
    shares = np.array(_tenths(random)) / 10
    chances = np.array(random.sample([1, 2, 3, 4, 6, 7, 8, 9], 3)) / 10
    joint = shares[:, None] * np.column_stack([chances, 1 - chances])
    error = float(Population(np.arange(3)[:, None], joint).error(joint.argmax(axis=1)))
    smaller = np.minimum(chances, 1 - chances)
    terms = [write("{:×}", pair) for pair in zip(shares, smaller, strict=True)]
    slips = {"accuracy": 1 - error, "unweighted": smaller.mean(), "always": joint[:, 1].sum()}
    rows = list(zip(["foot", "bus", "bicycle"], shares, chances, strict=True))
    return Working(error, {"smaller": list(smaller), "terms": terms}, slips, rows)
