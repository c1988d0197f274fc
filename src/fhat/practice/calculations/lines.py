"""Least squares, coefficients, steps and ridge."""

from random import Random

from fhat.practice.calculations.fitted import mean, predicted
from fhat.practice.skills import Working


def _plane(intercept: float, first: float, second: float, at: list[list[int]]) -> list[float]:
    """The predictions of the linear model with these coefficients, which these four rows pin down."""
    corners = [[0, 0], [1, 0], [0, 1], [1, 1]]
    return predicted("linear", corners, [intercept + first * a + second * b for a, b in corners], at).tolist()


def predict(random: Random) -> Working:
    intercept = random.randint(2, 12)
    per_year, per_age = random.choice([1.5, 2, 3]), random.choice([0.2, 0.4, 0.5])
    education, age = random.randint(9, 18), random.randrange(25, 65, 5)
    answer, swapped = _plane(intercept, per_year, per_age, [[education, age], [age, education]])
    values = {"intercept": intercept, "per_year": per_year, "per_age": per_age}
    values |= {"education": education, "age": age, "first": per_year * education, "second": per_age * age}
    return Working(answer, values, {"intercept": answer - intercept, "swapped": swapped})


def change(random: Random) -> Working:
    intercept, area = random.randrange(300, 700, 50), random.randint(6, 14)
    slope, gap = -random.randrange(15, 50, 5), random.randint(2, 6)
    near, far = _plane(intercept, area, slope, [[50, 0], [50, gap]])
    rows = [("intercept", intercept), ("area (m²)", area), ("distance (km)", slope)]
    slips = {"one": slope, "intercept": intercept + gap * slope}
    return Working(far - near, {"gap": gap, "slope": slope}, slips, rows)


def step(random: Random) -> Working | None:
    cut = random.choice([35, 40, 45])
    age, *ages = random.sample([one for one in range(22, 60) if one != cut], 7)
    rows = [(one, one + random.randint(-9, 15)) for one in ages]
    inside = [income for one, income in rows if (one < cut) == (age < cut)]
    if not 2 <= len(inside) <= 4:
        return None
    total = sum(income for _, income in rows)
    slips = {"everyone": total / 6, "other": (total - sum(inside)) / (6 - len(inside))}
    return Working(
        mean(inside), {"cut": cut, "age": age, "inside": inside, "count": len(inside)}, slips, rows
    )


def _line(random: Random) -> tuple[dict[str, float], list[tuple[int, int]]]:
    """Sums over these inputs give coefficients with at most two decimals."""
    xs = random.choice([(0, 1, 2, 3), (1, 2, 3, 4), (0, 1, 3, 4), (1, 2, 4, 5), (0, 1, 2, 3, 4)])
    start, rise = random.choice([(3, 1), (3, 2), (9, -1), (13, -2)])
    rows = [(x, start + rise * x + random.randint(-2, 2)) for x in xs]
    at_zero, at_one = predicted("linear", xs, [y for _, y in rows], [0, 1])
    n, x, y = len(xs), sum(xs), sum(y for _, y in rows)
    xx, xy = sum(x * x for x in xs), sum(x * y for x, y in rows)
    sums = {"n": n, "x": x, "y": y, "xx": xx, "xy": xy, "top": n * xy - x * y, "bottom": n * xx - x * x}
    return sums | {"slope": at_one - at_zero, "intercept": at_zero}, rows


def slope(random: Random) -> Working:
    line, rows = _line(random)
    (left, low), (right, high) = rows[0], rows[-1]
    slips = {
        "origin": line["xy"] / line["xx"],
        "ends": (high - low) / (right - left),
        "intercept": line["intercept"],
    }
    return Working(line["slope"], line, slips, rows)


def intercept(random: Random) -> Working:
    line, rows = _line(random)
    return Working(line["intercept"], line, {"slope": line["slope"], "mean": line["y"] / line["n"]}, rows)


def ridge(random: Random) -> Working:
    xs, penalty = [-1, -1, 1, 1], random.choice([1, 4, 6, 16])
    ys = [6 + 3 * x + random.randint(-2, 3) for x in xs]
    at_zero, at_one = predicted("ridge", xs, ys, [0, 1], penalty)
    products = [x * y for x, y in zip(xs, ys, strict=True)]
    slips = {"plain": sum(products) / len(xs)}
    values = {"penalty": penalty, "products": products, "xy": sum(products), "n": len(xs)}
    return Working(at_one - at_zero, values | slips, slips, list(zip(xs, ys, strict=True)))
