"""Distances, votes, averages and scaling. Numbers that tie at the k-th neighbour are drawn again."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np

from fhat.design.recipe import recipe_of
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Held
from fhat.models.arrays import fit_path
from fhat.numerics.neighbours import nearest
from fhat.practice.calculations.fitted import predicted
from fhat.practice.skills import Working, write


def _squares(point: Sequence[int], query: Sequence[int]) -> list[int]:
    return [(one - other) ** 2 for one, other in zip(point, query, strict=True)]


def _closest(points: Sequence[Sequence[int]], query: Sequence[int], k: int) -> list[int] | None:
    distances, indices = nearest(np.array(points, float), np.array([query], float), k + 1)
    return None if np.isclose(distances[0, k - 1], distances[0, k]) else sorted(indices[0, :k].tolist())


def distance(random: Random) -> Working | None:
    gaps = random.choices(range(1, 13), k=random.choice([2, 2, 3, 4]))
    if not math.hypot(*gaps).is_integer():  # the root should need no calculator
        return None
    first = random.choices(range(9), k=len(gaps))
    second = [value + gap * random.choice([-1, 1]) for value, gap in zip(first, gaps, strict=True)]
    squares = _squares(first, second)
    distances, _ = nearest(np.array([first], float), np.array([second], float), 1)
    values = {"first": first, "second": second, "gaps": gaps, "squares": squares, "total": sum(squares)}
    return Working(distances[0, 0], values, {"squared": sum(squares), "manhattan": sum(gaps)})


def freedom(random: Random) -> Working:
    k = random.choice([2, 4, 5, 10, 20, 25])
    n = k * random.choice([6, 8, 10, 12, 20, 30, 40, 50])
    path = fit_path("knn", np.arange(n)[:, None], np.arange(n), [k])
    return Working(path.df[0], {"n": n, "k": k}, {"k": k, "one": 1, "upside_down": k / n})


def vote(random: Random) -> Working | None:
    k = random.choice([3, 3, 5])
    query, *points = (divmod(place, 6) for place in random.sample(range(36), k + 4))
    red = random.choices([0, 1], k=len(points))
    if (closest := _closest(points, query, k)) is None:
        return None
    share = predicted("knn", points, red, [query], k, classes=2, scale=False)[0, 1]
    classes = ["red" if flag else "blue" for flag in red]
    values = {
        "k": k,
        "query": query,
        "squares": [sum(_squares(point, query)) for point in points],
        "nearest": [row + 1 for row in closest],
        "classes": [classes[row] for row in closest],
        "reds": sum(red[row] for row in closest),
        "winner": "red" if share > 0.5 else "blue",
    }
    rows = [(row + 1, *point, classes[row]) for row, point in enumerate(points)]
    return Working(share, values, {"other": 1 - share, "everyone": sum(red) / len(red)}, rows)


def average(random: Random) -> Working | None:
    k, (age, *ages) = random.choice([2, 3, 4]), random.sample(range(22, 60), 7)
    incomes, gaps = [one + random.randint(-9, 15) for one in ages], [abs(one - age) for one in ages]
    closest = _closest([[one] for one in ages], [age], k)
    if closest is None or gaps.count(min(gaps)) > 1:
        return None
    theirs = [incomes[row] for row in closest]
    values = {"k": k, "age": age, "gaps": gaps, "ages": [ages[row] for row in closest], "incomes": theirs}
    slips = {"everyone": sum(incomes) / 6, "nearest": incomes[gaps.index(min(gaps))], "total": sum(theirs)}
    answer = predicted("knn", ages, incomes, [age], k, scale=False)[0]
    return Working(answer, values, slips, list(zip(ages, incomes, strict=True)))


def student(random: Random) -> Working | None:
    tracks = random.sample(["arts", "law", "science", "business"], 4)
    new, *known = (random.choices(range(1, 6), k=6) for _ in range(5))
    if _closest(known, new, 1) is None:
        return None
    shares = predicted("knn", known, range(4), [new], 1, classes=4, scale=False)[0]
    rows = [(track, *ratings) for track, ratings in zip(tracks, known, strict=True)]
    squares = [_squares(ratings, new) for ratings in known]
    lines = [
        write("{}: {:+} = {}", track, parts, sum(parts)) for track, parts in zip(tracks, squares, strict=True)
    ]
    return Working(tracks[shares.argmax()], {"lines": lines}, rows=[*rows, ("(new)", *new)])


def standardise(random: Random) -> Working:
    mean, test_mean = random.sample(range(36, 50), 2)
    spread, test_spread = random.sample([4, 5, 8, 10], 2)
    age = mean + random.choice([-15, -12, -10, -6, -4, -2, 2, 4, 6, 10, 12, 15, 20])
    train = Rows.of(np.array([[mean - spread, mean + spread]], float), np.array([0.0, 1.0]))
    answer = recipe_of(Held([train], Layout(1, (), 0))).standardised(Rows.of(np.array([[age]], float)))[0, 0]
    slips = {
        "test": (age - test_mean) / test_spread,
        "centred": age - mean,
        "variance": (age - mean) / spread**2,
    }
    rows = [("training", mean, spread), ("test", test_mean, test_spread)]
    return Working(answer, {"age": age, "mean": mean, "spread": spread}, slips, rows)
