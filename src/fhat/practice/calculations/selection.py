"""Choosing a model: error curves, cross-validation, small test sets, subsets of the inputs, and the lasso."""

from itertools import accumulate
from math import copysign
from random import Random

from fhat.practice.calculations.scores import rate
from fhat.practice.skills import Working
from fhat.validation.intervals import wilson


def valley(random: Random, size: int, best: int) -> tuple[list[int], list[int]]:
    """Training errors that keep falling, and held-out errors that are lowest at the position `best`."""
    floor = random.randint(14, 24)
    before = accumulate(random.choices(range(2, 6), k=best), initial=floor)
    after = accumulate(random.choices(range(2, 6), k=size - best - 1), initial=floor)
    held_out = [*reversed(list(before)), *list(after)[1:]]
    return [min(held_out[: place + 1]) - 1 - 2 * place for place in range(size)], held_out


def diagnosis(random: Random) -> Working:
    degrees, best = [1, *sorted(random.sample(range(2, 13), 4))], random.randint(1, 3)
    training, test = valley(random, 5, best)
    verdict = random.choice(["under", "best", "over"])
    asked = random.choice(
        {"under": degrees[:best], "best": [degrees[best]], "over": degrees[best + 1 :]}[verdict]
    )
    rows = list(zip(degrees, training, test, strict=True))
    return Working(verdict, {"degree": asked, "best": degrees[best]}, rows=rows)


def best_k(random: Random) -> Working:
    """The largest k comes first, so that flexibility rises along the curve."""
    ks = [*sorted(random.sample([3, 5, 7, 9, 15, 25, 35, 51, 75], 5), reverse=True), 1]
    best = random.randint(1, 4)
    training, held_out = valley(random, 6, best)
    training[-1] = 0  # at k = 1 each row finds itself
    rows = [(k, low / 100, high / 100) for k, low, high in zip(ks, training, held_out, strict=True)]
    lowest = held_out[best] / 100
    return Working(ks[best], {"lowest": lowest}, {"training": 1, "gap": ks[0], "error": lowest}, rows)


def pooled_error(random: Random) -> Working:
    folds, size = random.choice([4, 5]), random.choice([10, 20])
    mistakes, n = random.choices(range(size * 2 // 5), k=folds), folds * size
    error = rate(sum(mistakes), n)
    slips = {"accuracy": 1 - error, "best": min(mistakes) / size, "total": sum(mistakes) / size}
    values = {"n": n, "folds": folds, "mistakes": mistakes, "wrong": sum(mistakes)}
    return Working(error, values, slips, list(enumerate(mistakes, 1)))


def training_rows(random: Random) -> Working:
    folds, size = random.choice([3, 4, 5, 10]), random.randrange(10, 85, 5)
    n = folds * size
    return Working(n - size, {"n": n, "folds": folds, "size": size}, {"fold": size, "all": n})


def perfect_by_luck(random: Random) -> Working:
    n, error = random.choice([2, 3]), random.choice([0.1, 0.2, 0.25, 0.3, 0.4])
    right = 1 - error
    values = {"n": n, "error": error, "right": right, "factors": [right] * n}
    return Working(right**n, values, {"one": right, "wrong": error**n, "some": 1 - right**n})


def upper_limit(random: Random) -> Working:
    n = random.choice([2, 3, 5, 6, 8, 10, 12, 15, 20])
    high = wilson(0, n).high
    return Working(high, {"n": n}, {"seen": 0, "accuracy": 1 - high})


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
