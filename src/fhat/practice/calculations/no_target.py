"""Clusters and components."""

from random import Random

import numpy as np

from fhat.practice.skills import Working
from fhat.unsupervised.components import principal_components
from fhat.unsupervised.kmeans import means


def centre(random: Random) -> Working | None:
    values, (first, second) = sorted(random.sample(range(1, 21), 6)), random.sample(range(3, 19), 2)
    nearer = [abs(value - first) < abs(value - second) for value in values]
    if not 2 <= sum(nearer) <= 4 or (first + second) / 2 in values:
        return None
    other, answer = means(np.array(values, float)[:, None], np.array(nearer, int))[:, 0]
    mine = [value for value, flag in zip(values, nearer, strict=True) if flag]
    told = {"first": first, "second": second, "values": values, "mine": mine, "count": len(mine)}
    return Working(answer, told, {"everyone": sum(values) / 6, "other": other})


def explained(random: Random) -> Working | None:
    variances = sorted(random.sample(range(1, 30), 4), reverse=True)
    total = sum(variances)
    if total not in (20, 25, 40, 50):
        return None
    axes = np.diag(np.sqrt(variances))  # with their mirror images, they vary in just that proportion
    shares = principal_components(np.vstack([axes, -axes])).shares
    values = {"variances": variances, "total": total, "kept": sum(variances[:2])}
    slips = {"first": shares[0], "second": shares[1], "rest": shares[2:].sum()}
    return Working(shares[:2].sum(), values, slips, list(enumerate(variances, 1)))
