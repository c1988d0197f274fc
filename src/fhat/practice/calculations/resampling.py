"""The bootstrap, and the luck in a winner's score."""

from random import Random

from fhat.practice.calculations.fitted import mean
from fhat.practice.skills import Working


def drawn_mean(random: Random) -> Working:
    wages = random.sample(range(10, 40), 5)
    drawn = sorted(random.choices(wages, k=5), key=wages.index)
    slips = {"original": mean(wages), "once": mean(sorted(set(drawn)))}
    return Working(mean(drawn), {"drawn": drawn}, slips, [(wage, drawn.count(wage)) for wage in wages])


def in_the_draw(random: Random) -> Working:
    n = random.choice([2, 3, 4, 5, 6, 10])
    out = (1 - 1 / n) ** n
    return Working(1 - out, {"n": n, "others": n - 1, "out": out}, {"out": out, "one": 1 / n, "sure": 1})


def standard_error(random: Random) -> Working:
    centre, gaps = random.randint(14, 30), random.choices(range(-3, 4), k=4)
    gaps.append(-sum(gaps))
    squares = [gap**2 for gap in gaps]
    variance = sum(squares) / 4
    values = {"mean": centre, "squares": squares, "total": sum(squares), "variance": variance}
    slips = {"variance": variance, "mean": (variance / 5) ** 0.5, "five": (sum(squares) / 5) ** 0.5}
    return Working(variance**0.5, values, slips, list(enumerate((centre + gap for gap in gaps), 1)))


def lucky_winner(random: Random) -> Working:
    models, chance = random.randint(3, 6), random.choice([0.1, 0.15, 0.2])
    none = (1 - chance) ** models
    values = {"models": models, "chance": chance, "fail": 1 - chance, "none": none}
    return Working(1 - none, values, {"one": chance, "none": none, "added": models * chance})
