"""Odds, logistic regression, LDA and naive Bayes."""

import math
from random import Random

import numpy as np

from fhat.numerics.softmax import softmax
from fhat.practice.calculations.fitted import predicted
from fhat.practice.skills import Working, write


def _probability(score: float, rival: float) -> float:
    """Of the first of two classes, from their scores on the log scale, as every classifier finds it."""
    scores = np.array([score, rival], float).reshape(2, 1, 1)
    softmax(scores)
    return float(scores[0, 0, 0])


def odds(random: Random) -> Working | None:
    total = random.choice([3, 4, 5, 8, 10, 20])
    yes = random.randint(1, total - 1)
    no = total - yes
    if math.gcd(yes, no) > 1:
        return None
    answer = _probability(math.log(yes), math.log(no))
    return Working(answer, {"yes": yes, "no": no, "total": total}, {"against": no / total, "odds": yes / no})


def logistic(random: Random) -> Working | None:
    intercept, slope = -random.randint(2, 6), random.choice([0.25, 0.5, 1.5])
    hours = random.randrange(2, 17, 2)
    log_odds = intercept + slope * hours
    if abs(log_odds) > 2:
        return None
    answer = _probability(log_odds, 0)
    slips = {"log_odds": log_odds, "odds": math.exp(log_odds)}
    values = {"intercept": intercept, "slope": slope, "hours": hours}
    return Working(answer, values | slips, {"against": 1 - answer} | slips)


def boundary(random: Random) -> Working | None:
    hours = sorted(random.sample(range(1, 16), 6))
    if sum(hours[:3]) % 3 or sum(hours[3:]) % 3:
        return None
    low, high = sum(hours[:3]) / 3, sum(hours[3:]) / 3
    inner = hours[2:4]
    shares = predicted("lda", hours, [0, 0, 0, 1, 1, 1], inner, 0, classes=2)
    below, above = np.log(shares[:, 1] / shares[:, 0])  # the log-odds are a line, which is 0 at the boundary
    answer = round(inner[0] - below * (inner[1] - inner[0]) / (above - below), 6)
    rows = list(zip(hours, ["fail"] * 3 + ["pass"] * 3, strict=True))
    slips = {"gap": sum(inner) / 2, "distance": (high - low) / 2}
    return Working(answer, {"low": low, "high": high}, slips, rows)


def naive_bayes(random: Random) -> Working:
    prior = random.choice([0.1, 0.2, 0.3, 0.4])
    factors = {
        "spam": [prior, *random.choices([0.5, 0.6, 0.8], k=2)],
        "not spam": [1 - prior, *random.choices([0.1, 0.2, 0.4, 0.5], k=2)],
    }
    spam, other = map(math.prod, factors.values())
    answer = _probability(math.log(spam), math.log(other))
    lines = [write("{}: {:×} = {}", label, row, math.prod(row)) for label, row in factors.items()]
    priorless = (spam / prior) / (spam / prior + other / (1 - prior))
    slips = {"product": spam, "priorless": priorless, "against": 1 - answer}
    rows = [(label, *row) for label, row in factors.items()]
    return Working(answer, {"lines": lines, "spam": spam, "other": other}, slips, rows)
