"""Neighbourhoods in many dimensions."""

from random import Random

from fhat.practice.skills import Working
from fhat.worlds import dimension


def cells(random: Random) -> Working:
    bins, p = random.choice([2, 3, 4, 5, 10]), random.randint(3, 5)
    return Working(
        bins**p, {"bins": bins, "p": p, "factors": [bins] * p}, {"added": bins * p, "swapped": p**bins}
    )


def edge(random: Random) -> Working:
    share, p = random.choice([0.01, 0.04, 0.05, 0.1, 0.25]), random.choice([2, 3, 5, 10, 20])
    return Working(dimension.edge(share, p), {"share": share, "p": p}, {"share": share, "divided": share / p})


def near_edge(random: Random) -> Working:
    margin, p = random.choice([0.01, 0.05, 0.1]), random.choice([2, 3, 4, 5, 8, 10])
    answer = dimension.near_edge(margin, p)
    values = {"margin": margin, "p": p, "clear": 1 - 2 * margin, "inside": 1 - answer}
    slips = {"inside": 1 - answer, "one_side": dimension.near_edge(margin / 2, p), "one": 2 * margin}
    return Working(answer, values, slips)


def nearest(random: Random) -> Working:
    n, p = random.choice([50, 100, 200, 500, 1000]), random.choice([3, 5, 10, 20])
    inner = dimension.nearest_distance(n, 1)
    return Working(dimension.nearest_distance(n, p), {"n": n, "p": p, "inner": inner}, {"rootless": inner})


def linear_error(random: Random) -> Working:
    noise, p, n = random.choice([2, 4, 5]), random.choice([10, 20, 25, 40]), random.choice([400, 500, 1000])
    extra = noise * p / n
    slips = {"floor": noise, "extra": extra, "training": noise - extra}
    return Working(noise + extra, {"noise": noise, "p": p, "n": n}, slips)
