"""Subsets of the inputs, and the lasso."""

from math import copysign
from random import Random

from fhat.practice.calculations.curves import valley
from fhat.practice.drawing import Working


def all_subsets(random: Random) -> Working:
    p = random.randint(5, 10)
    return Working(2**p, {"p": p}, {"square": p * p, "empty": 2**p - 1, "forward": 1 + p * (p + 1) // 2})


def forward(random: Random) -> Working:
    p = random.randint(4, 8)
    rounds = list(range(p, 0, -1))
    slips = {"all": 2**p, "kept": p + 1, "empty": sum(rounds)}
    return Working(1 + sum(rounds), {"p": p, "rounds": rounds}, slips)


def best_size(random: Random) -> Working:
    best = random.randint(1, 4)
    training, held_out = valley(random, 6, best)
    rows = list(zip(range(1, 7), training, held_out, strict=True))
    return Working(best + 1, {"lowest": held_out[best]}, {"training": 6, "error": held_out[best]}, rows)


def lasso(random: Random) -> Working:
    xs, penalty, rise = [-1, -1, 1, 1], random.choice([4, 6, 12, 16]), random.choice([-3, -2, 1, 2, 3])
    ys = [7 + rise * x + random.randint(-2, 2) for x in xs]
    products = [x * y for x, y in zip(xs, ys, strict=True)]
    xy = sum(products)
    left = copysign(max(abs(xy) - penalty / 2, 0), xy)
    slips = {"plain": xy / 4, "ridge": xy / (4 + penalty)}
    if not left:
        slips["past"] = (xy - copysign(penalty / 2, xy)) / 4
    values = {"penalty": penalty, "products": products, "xy": xy, "half": penalty / 2, "left": left}
    return Working(left / 4, values, slips, list(zip(xs, ys, strict=True)))
