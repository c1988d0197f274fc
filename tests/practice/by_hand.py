"""Each calculation again, in plain Python, from nothing but the words and the table that a student sees.

A function takes the prompt, the numbers in it, and the table's rows. It asserts that there is no tie.
"""

import math
import re
from itertools import combinations, product
from statistics import linear_regression, mean, pvariance, stdev

NUMBER = r"(?<![\w.])−?\d+(?:\.\d+)?"


def cell(text):
    return float(text.replace("−", "-")) if re.fullmatch(NUMBER, text) else text


def solve(key, question):
    numbers = [cell(found) for found in re.findall(NUMBER, question.prompt)]
    return SOLVERS[key](
        question.prompt, numbers, [[cell(text) for text in row] for row in question.table[1:]]
    )


def smallest(rows, k, measure):
    ranked = sorted(rows, key=measure)
    assert measure(ranked[k]) - measure(ranked[k - 1]) > 1e-9
    return ranked[:k]


def window(_, numbers, rows):
    age, width = numbers
    assert all(abs(row[0] - age) != width for row in rows)
    return mean(income for one, income in rows if abs(one - age) < width)


def confusion(prompt, _, rows):
    (_, found, missed), (_, alarms, cleared) = rows
    return (
        (missed + alarms) / (found + missed + alarms + cleared)
        if "error" in prompt
        else found / (found + missed)
    )


def diagnosis(_, numbers, rows):
    assert [row[1] for row in rows] == sorted({row[1] for row in rows}, reverse=True)
    assert all(row[1] > 0 for row in rows)
    best = smallest(rows, 1, lambda row: row[2])[0][0]
    return "It fits best" if numbers[0] == best else "It underfits" if numbers[0] < best else "It overfits"


def best_k(_, numbers, rows):
    assert all(0 <= training < held_out < 0.5 for _, training, held_out in rows)
    assert smallest(rows, 1, lambda row: row[2] - row[1])[0] is rows[0]  # as one of its slips says
    assert [row[0] for row in rows] == sorted((row[0] for row in rows), reverse=True)
    return smallest(rows, 1, lambda row: row[2])[0][0]


def tiny(prompt, numbers, _):
    if "Wilson" in prompt:
        return 1.959964**2 / (numbers[0] + 1.959964**2)
    return (1 - numbers[0] / 100) ** numbers[1]


def parts(prompt, numbers, _):
    first, second, noise = numbers
    return first - second**2 - noise if "simulation" in prompt else first**2 + second + noise


def repeated(prompt, numbers, rows):
    predictions = [row[1] for row in rows]
    return (mean(predictions) - numbers[1]) ** 2 if "squared bias" in prompt else pvariance(predictions)


def vote(_, numbers, rows):
    k, *query = numbers
    return mean(row[3] == "red" for row in smallest(rows, int(k), lambda row: math.dist(row[1:3], query)))


def average(_, numbers, rows):
    return mean(row[1] for row in smallest(rows, int(numbers[0]), lambda row: abs(row[0] - numbers[1])))


def step(_, numbers, rows):
    cut, age = numbers
    assert cut not in [age, *(row[0] for row in rows)]
    return mean(income for one, income in rows if (one < cut) == (age < cut))


def line(prompt, _, rows):
    fit = linear_regression(*zip(*rows, strict=True))
    return fit.slope if "slope" in prompt else fit.intercept


def naive(_, numbers, rows):
    spam, other = (math.prod(row[1:]) for row in rows)
    return spam / (spam + other)


def centre(_, numbers, rows):
    first, second, *values, _ = numbers
    assert all(abs(value - first) != abs(value - second) for value in values)
    return mean(value for value in values if abs(value - first) < abs(value - second))


def subsets(prompt, numbers, _):
    inputs = range(int(numbers[0]))
    if "Forward" in prompt:
        return 1 + sum(len(inputs[chosen:]) for chosen in inputs)
    return sum(len(list(combinations(inputs, size))) for size in range(len(inputs) + 1))


def lasso(_, numbers, rows):
    """By trying every slope in steps of a quarter, and not by the rule that the question gives."""
    centre = mean(y for _, y in rows)

    def objective(slope):
        return sum((y - centre - slope * x) ** 2 for x, y in rows) + numbers[-1] * abs(slope)

    return smallest([step / 4 for step in range(-24, 25)], 1, objective)[0]


def additive(_, numbers, rows):
    base, age, years = numbers
    return base + {row[0]: row[1] for row in rows}[age] + {row[2]: row[3] for row in rows}[years]


def gini(_, numbers, rows):
    """As the chance that two draws from a row's leaf differ."""
    leaves = [[True] * int(passes) + [False] * int(fails) for _, passes, fails in rows]
    return mean(mean(one != other for other in leaf) for leaf in leaves for one in leaf)


def split(_, numbers, rows):
    sides = [[y for x, y in rows if (x < numbers[0]) == left] for left in (True, False)]
    return sum(len(side) * pvariance(side) for side in sides)


def averaged(_, numbers, rows):
    """As the mean of the covariances of all pairs of trees."""
    variance, shared, trees = numbers
    return mean(
        variance * (1 if one == other else shared) for one, other in product(range(int(trees)), repeat=2)
    )


def real_alarms(_, numbers, rows):
    payments, frauds, found, false = numbers
    return frauds * found / (frauds * found + (payments - frauds) * false)


# x is the prompt's numbers, in order, and t the table.
SOLVERS = {
    "n-and-p": lambda prompt, x, t: x[1] if "genes" in prompt else x[1] - 2,
    "x-i-j": lambda _, x, t: t[int(x[0]) - 1][int(x[1]) - 1],
    "local-average": window,
    "conditional-mean": lambda _, x, t: sum(value * chance for value, chance in t),
    "bayes-choice": lambda _, x, t: smallest(t, 1, lambda row: -row[1] * row[2])[0][0],
    "bayes-error": lambda _, x, t: sum(share * min(chance, 1 - chance) for _, share, chance in t),
    "mse": lambda _, x, t: mean((truth - guess) ** 2 for truth, guess in t),
    "error-rate": lambda _, x, t: mean(truth != guess for truth, guess in t),
    "accuracy": lambda _, x, t: (x[0] - x[1]) / x[0],
    "confusion-table": confusion,
    "baseline-error": lambda _, x, t: (
        1 - smallest(t, 1, lambda row: -row[1])[0][1] / sum(row[1] for row in t)
    ),
    "over-or-under": diagnosis,
    "read-a-curve": best_k,
    "cross-validation": lambda _, x, t: sum(row[1] for row in t) / x[0] if t else x[1] - x[1] / x[0],
    "tiny-test-set": tiny,
    "add-the-parts": parts,
    "knn-variance": lambda _, x, t: x[0] ** 2 / x[1],
    "measure-the-parts": repeated,
    "distance": lambda _, x, t: math.dist(x[: len(x) // 2], x[len(x) // 2 :]),
    "n-over-k": lambda _, x, t: x[0] / x[1],
    "knn-vote": vote,
    "knn-average": average,
    "standardise": lambda _, x, t: (x[0] - t[0][1]) / t[0][2],
    "nearest-student": lambda _, x, t: smallest(t[:-1], 1, lambda row: math.dist(row[1:], t[-1][1:]))[0][0],
    "use-a-line": lambda _, x, t: x[0] + x[1] * x[3] + x[2] * x[4],
    "read-a-coefficient": lambda _, x, t: x[0] * t[2][1],
    "step-prediction": step,
    "normal-equations": line,
    "ridge-slope": lambda _, x, t: sum(a * b for a, b in t) / (sum(a * a for a, _ in t) + x[0]),
    "odds": lambda _, x, t: x[0] / (x[0] + x[1]),
    "logistic-probability": lambda _, x, t: 1 / (1 + math.exp(-x[0] - x[1] * x[2])),
    "lda-boundary": lambda _, x, t: mean(mean(h for h, r in t if r == result) for result in ("fail", "pass")),
    "naive-bayes": naive,
    "rows-needed": lambda _, x, t: x[1] ** x[0],
    "neighbourhood-edge": lambda _, x, t: (x[2] / 100) ** (1 / x[1]),
    "near-the-edge": lambda _, x, t: 1 - (1 - 2 * x[3]) ** x[0],
    "nearest-distance": lambda _, x, t: (1 - 0.5 ** (1 / x[0])) ** (1 / x[2]),
    "cost-of-inputs": lambda _, x, t: x[0] * (1 + x[1] / x[2]),
    "bootstrap-mean": lambda _, x, t: mean(wage for wage, times in t for _ in range(int(times))),
    "in-the-draw": lambda _, x, t: 1 - (x[0] - 1) ** x[0] / x[0] ** x[0],
    "bootstrap-error": lambda _, x, t: stdev(row[1] for row in t),
    "lucky-winner": lambda _, x, t: sum(
        (1 - x[1] / 100) ** before * x[1] / 100 for before in range(int(x[0]))
    ),
    "count-the-subsets": subsets,
    "pick-the-size": lambda _, x, t: smallest(t, 1, lambda row: row[2])[0][0],
    "lasso-slope": lasso,
    "additive-prediction": additive,
    "past-the-knot": lambda _, x, t: x[0] + x[1] * x[4] + (x[2] * (x[4] - x[3]) if x[4] > x[3] else 0),
    "count-the-coefficients": lambda _, x, t: (x[0] + 1) * (x[1] + 1) - x[0] * x[1],  # pieces, less joins
    "price-of-bending": lambda _, x, t: min(misses + x[0] * bending for _, misses, bending in t),
    "gini": gini,
    "split-by-hand": split,
    "prune-by-hand": lambda _, x, t: smallest(t, 1, lambda row: row[1] + x[0] * row[0])[0][0],
    "boosting-step": lambda _, x, t: t[0][1] + x[0] * mean(truth - guess for truth, guess in t),
    "averaging-trees": averaged,
    "threshold-from-costs": lambda _, x, t: 1 / (1 + x[0] / x[1]),
    "cost-per-row": lambda _, x, t: (t[0][2] * x[0] + t[1][1] * x[1]) / sum(t[0][1:] + t[1][1:]),
    "rare-class": real_alarms,
    "interval-width": lambda _, x, t: x[0] + 2 * math.hypot(x[1], x[2]),
    "nearest-centre": centre,
    "variance-explained": lambda _, x, t: (t[0][1] + t[1][1]) / sum(row[1] for row in t),
}
