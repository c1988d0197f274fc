"""The three parts of test error."""

from random import Random

from fhat.practice.calculations.fitted import mean
from fhat.practice.calculations.scores import squared_error
from fhat.practice.skills import Working


def _parts(random: Random) -> dict[str, float]:
    bias = random.choice([-3, -2, -1.5, -0.5, 0.5, 1.5, 2, 3])
    variance, noise = random.choice([0.5, 1.5, 2, 3, 4, 5]), random.choice([0.25, 0.5, 1, 2, 4])
    return {
        "bias": bias,
        "square": bias**2,
        "variance": variance,
        "noise": noise,
        "total": bias**2 + variance + noise,
    }


def total(random: Random) -> Working:
    parts = _parts(random)
    bias, square, variance, noise, answer = parts.values()
    slips = {
        "unsquared": bias + variance + noise,
        "noiseless": square + variance,
        "squared": square + variance**2 + noise**2,
    }
    return Working(answer, parts, slips)


def missing_variance(random: Random) -> Working:
    parts = _parts(random)
    bias, _, answer, noise, whole = parts.values()
    return Working(answer, parts, {"unsquared": whole - bias - noise, "noiseless": answer + noise})


def knn_variance(random: Random) -> Working:
    spread, k = random.choice([2, 3, 4, 5, 6, 10]), random.choice([2, 4, 5, 8, 10, 20])
    slips = {"unsquared": spread / k, "single": spread**2, "spread": spread / k**0.5}
    return Working(spread**2 / k, {"spread": spread, "k": k, "noise": spread**2}, slips)


def _fits(random: Random) -> tuple[int, list[int]]:
    """A truth, and predictions whose mean is a whole number."""
    centre, gaps = random.randint(12, 30), random.choices(range(-3, 4), k=random.choice([3, 4]))
    return centre + random.choice([-4, -3, -2, 2, 3, 4]), [centre + gap for gap in [*gaps, -sum(gaps)]]


def squared_bias(random: Random) -> Working:
    truth, predictions = _fits(random)
    n, centre = len(predictions), mean(predictions)
    values = {"n": n, "truth": truth, "predictions": predictions, "mean": centre, "bias": centre - truth}
    slips = {"unsquared": abs(centre - truth), "total": squared_error([truth] * n, predictions)}
    return Working(squared_error([truth] * n, [centre] * n), values, slips, list(enumerate(predictions, 1)))


def variance(random: Random) -> Working:
    truth, predictions = _fits(random)
    n, centre = len(predictions), mean(predictions)
    answer = squared_error([centre] * n, predictions)
    values = {"n": n, "truth": truth, "mean": centre, "squares": [(one - centre) ** 2 for one in predictions]}
    slips = {"total": squared_error([truth] * n, predictions), "sample": answer * n / (n - 1)}
    return Working(answer, values, slips, list(enumerate(predictions, 1)))
