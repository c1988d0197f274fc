"""Splines and additive models."""

from random import Random

from fhat.practice.skills import Working, write


def additive(random: Random) -> Working:
    base, (one, other) = random.randrange(40, 90, 5), random.sample(range(3), 2)
    ages, by_age = (25, 45, 65), (-random.randint(6, 14), random.randint(6, 12), random.randint(1, 5))
    years, by_years = (10, 13, 16), (-random.randint(5, 12), random.randint(1, 4), random.randint(8, 15))
    first, second = by_age[one], by_years[other]
    values = {"base": base, "age": ages[one], "years": years[other], "first": first, "second": second}
    slips = {"base": first + second, "row": base + first + by_years[one]}
    rows = list(zip(ages, by_age, years, by_years, strict=True))
    return Working(base + first + second, values, slips, rows)


def hinge(random: Random) -> Working:
    start, slope, change = random.randint(2, 9), random.randint(2, 5), random.choice([-4, -3, -2, 2, 3])
    knot = random.randint(4, 8)
    x = knot + random.choice([-3, -2, 2, 3, 4, 5])
    line, past = start + slope * x, max(x - knot, 0)
    slips = {"line": line} if past else {"negative": line + change * (x - knot)}
    values = {"start": start, "slope": slope, "change": change, "knot": knot, "x": x, "past": past}
    return Working(line + change * past, values, slips | {"whole": line + change * x})


def coefficients(random: Random) -> Working:
    degree, knots = random.choice([1, 2, 3, 3]), random.randint(2, 9)
    slips = {"separate": (degree + 1) * (knots + 1), "intercept": degree + knots, "knots": knots}
    return Working(degree + 1 + knots, {"degree": degree, "knots": knots, "first": degree + 1}, slips)


def bending(random: Random) -> Working:
    penalty = random.choice([2, 3, 4, 5])
    misses = [random.randrange(low, low + 15) for low in (60, 30, 15, 0)]
    bends = [0, random.randint(2, 5), random.randint(6, 10), random.randint(20, 30)]
    pairs = list(zip(misses, bends, strict=True))
    scores = [miss + penalty * bend for miss, bend in pairs]
    sums = [write("{} + {} × {} = {}", miss, penalty, bend, miss + penalty * bend) for miss, bend in pairs]
    slips = {"closest": scores[-1], "straight": scores[0], "misses": misses[scores.index(min(scores))]}
    rows = list(zip(("straight", "gentle", "wavy", "wild"), misses, bends, strict=True))
    return Working(min(scores), {"penalty": penalty, "sums": sums}, slips, rows)
