"""Splits, pruning, averaging and boosting."""

from itertools import accumulate
from random import Random

from fhat.practice.calculations.fitted import mean
from fhat.practice.skills import Working, write


def _gini(passes: int, rows: int) -> float:
    return 2 * passes * (rows - passes) / rows**2


def gini(random: Random) -> Working:
    n = random.choice([5, 10, 20])
    passes = random.randint(1, n - 1)
    share, index = passes / n, _gini(passes, n)
    slips = {"one": index / 2, "error": min(share, 1 - share), "same": 1 - index}
    return Working(index, {"share": share, "rest": 1 - share}, slips, [("this one", passes, n - passes)])


def split_gini(random: Random) -> Working:
    few, many = random.choice([(4, 10), (5, 10), (5, 20), (10, 20)])
    first, second = random.randint(0, few // 2), random.randint(many // 2 + 1, many)
    left, right, n = _gini(first, few), _gini(second, many), few + many
    values = {"left": left, "right": right, "few": few, "many": many, "n": n}
    slips = {"even": (left + right) / 2, "before": _gini(first + second, n)}
    rows = [("left", first, few - first), ("right", second, many - second)]
    return Working((few * left + many * right) / n, values, slips, rows)


def split(random: Random) -> Working | None:
    size = random.choice([2, 3])
    low, high = random.sample(range(1, 9), size), random.sample(range(7, 16), 5 - size)
    if sum(low if size == 3 else high) % 3:
        return None
    left, right, overall = mean(low), mean(high), mean(low + high)
    misses = [y - left for y in low] + [y - right for y in high]
    squares, before = [miss**2 for miss in misses], sum((y - overall) ** 2 for y in low + high)
    values = {"cut": size + 0.5, "left": left, "right": right, "squares": squares, "before": before}
    slips = {"before": before, "mean": sum(squares) / 5, "unsquared": sum(map(abs, misses))}
    return Working(sum(squares), values, slips, list(enumerate(low + high, 1)))


def prune(random: Random) -> Working | None:
    price, savings = random.choice([5, 10, 15]), sorted(random.sample(range(1, 30), 4))
    if price in savings or price > savings[-1]:
        return None
    rows = list(enumerate(reversed(list(accumulate(savings, initial=random.randint(10, 30)))), 1))
    total, kept = min((misses + price * leaves, leaves) for leaves, misses in rows)
    sums = [write("{} + {} × {} = {}", misses, price, size, misses + price * size) for size, misses in rows]
    return Working(kept, {"price": price, "sums": sums, "total": total}, {"largest": 5, "total": total}, rows)


def boost(random: Random) -> Working:
    rate, size = random.choice([0.1, 0.2, 0.5]), random.choice([2, 4])
    so_far, misses = random.sample(range(10, 25), size), random.sample([-6, -4, -2, 2, 4, 6, 8], size)
    first, leaf = so_far[0], mean(misses)
    slips = {"whole": first + leaf, "own": first + rate * misses[0], "step": rate * leaf}
    rows = [(guess + miss, guess) for guess, miss in zip(so_far, misses, strict=True)]
    values = {"rate": rate, "misses": misses, "leaf": leaf, "first": first}
    return Working(first + rate * leaf, values, slips, rows)


def averaged(random: Random) -> Working:
    variance, trees = random.choice([10, 20, 40]), random.choice([4, 5, 10, 20])
    shared = random.choice([0.2, 0.25, 0.4, 0.5])
    floor, rest = shared * variance, (1 - shared) * variance
    values = {"variance": variance, "shared": shared, "trees": trees, "floor": floor, "rest": rest}
    slips = {"independent": variance / trees, "floor": floor, "one": variance}
    return Working(floor + rest / trees, values, slips)
