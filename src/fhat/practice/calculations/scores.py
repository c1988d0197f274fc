"""MSE, error rate and confusion tables, then costs, rare classes and prediction intervals."""

from collections.abc import Sequence
from random import Random

from fhat.api.scoring import score
from fhat.practice.skills import Working


def rate(wrong: int, n: int) -> float:
    """The error rate of n predictions, of which that many are wrong."""
    return score(["yes"] * n, ["no"] * wrong + ["yes"] * (n - wrong)).estimate


def squared_error(truth: Sequence[float], guesses: Sequence[float]) -> float:
    return score(truth, guesses, task="regression").estimate


def mse(random: Random) -> Working:
    n = random.choice([4, 5])
    truth, misses = random.sample(range(4, 16), n), random.choices([-3, -2, -1, -0.5, 0, 0.5, 1, 2, 3], k=n)
    guesses = [value - miss for value, miss in zip(truth, misses, strict=True)]
    squares = [miss**2 for miss in misses]
    answer = squared_error(truth, guesses)
    slips = {
        "unsquared": sum(map(abs, misses)) / n,
        "signed": sum(misses) / n,
        "total": sum(squares),
        "root": answer**0.5,
    }
    values = {"misses": misses, "squares": squares, "total": sum(squares), "n": n}
    return Working(answer, values, slips, list(zip(truth, guesses, strict=True)))


def error_rate(random: Random) -> Working | None:
    n = random.choice([4, 5, 6, 8])
    classes = random.choice([("cat", "dog", "fox"), ("up", "down"), ("pass", "fail")])
    truth = random.choices(classes, k=n)
    guesses = [label if random.random() < 0.4 else random.choice(classes) for label in truth]
    rows = list(zip(truth, guesses, strict=True))
    wrong = sum(label != guess for label, guess in rows)
    if not 0 < wrong < n:
        return None
    slips = {"accuracy": 1 - wrong / n, "odds": wrong / (n - wrong)}
    return Working(score(truth, guesses).estimate, {"wrong": wrong, "n": n}, slips, rows)


def accuracy(random: Random) -> Working:
    n = random.choice([10, 20, 25, 40, 50])
    wrong = random.randint(1, n * 2 // 5)
    return Working(1 - rate(wrong, n), {"n": n, "wrong": wrong, "right": n - wrong}, {"error": wrong / n})


def confusion(random: Random) -> tuple[dict[str, int], list[list[str | int]]]:
    n, ill = random.choice([50, 100]), random.choice([10, 20, 25])
    missed, alarms = random.randint(2, ill // 2), random.randint(2, 12)
    counts = {"n": n, "ill": ill, "missed": missed, "alarms": alarms, "found": ill - missed}
    return counts, [["truly ill", ill - missed, missed], ["truly well", alarms, n - ill - alarms]]


def confusion_error(random: Random) -> Working:
    counts, rows = confusion(random)
    n, missed, alarms = counts["n"], counts["missed"], counts["alarms"]
    error = rate(missed + alarms, n)
    return Working(error, counts, {"accuracy": 1 - error, "missed": missed / n, "alarms": alarms / n}, rows)


def sensitivity(random: Random) -> Working:
    counts, rows = confusion(random)
    found, missed = counts["found"], rate(counts["missed"], counts["ill"])
    slips = {
        "precision": found / (found + counts["alarms"]),
        "missed": missed,
        "everyone": found / counts["n"],
    }
    return Working(1 - missed, counts, slips, rows)


def baseline(random: Random) -> Working:
    n = random.choice([20, 40, 50])
    wrong = random.randint(3, n // 2 - 1)
    few = random.randint(1, wrong - 1)
    tracks = random.sample(["arts", "law", "science"], 3)
    rows = sorted(zip(tracks, [n - wrong, few, wrong - few], strict=True))
    values = {"commonest": tracks[0], "wrong": wrong, "n": n}
    return Working(rate(wrong, n), values, {"accuracy": 1 - wrong / n, "even": 2 / 3}, rows)


def threshold(random: Random) -> Working:
    alarm = random.choice([1, 2, 5, 10])
    miss = alarm * random.choice([2, 3, 4, 5, 7, 9])
    answer = alarm / (alarm + miss)
    slips = {"half": 0.5, "swapped": 1 - answer, "odds": alarm / miss}
    return Working(answer, {"miss": miss, "alarm": alarm}, slips)


def cost(random: Random) -> Working:
    (counts, rows), miss, alarm = confusion(random), random.choice([5, 10, 20]), random.choice([1, 2])
    n, missed, alarms = counts["n"], counts["missed"], counts["alarms"]
    total = missed * miss + alarms * alarm
    slips = {"swapped": (missed * alarm + alarms * miss) / n, "error": (missed + alarms) / n, "total": total}
    return Working(total / n, counts | {"miss": miss, "alarm": alarm}, slips, rows)


def real_alarms(random: Random) -> Working:
    frauds = random.choice([10, 20, 50])
    found, false = random.choice([0.6, 0.8, 0.9]), random.choice([0.02, 0.05, 0.1])
    real, alarms = frauds * found, (1000 - frauds) * false
    values = {"frauds": frauds, "honest": 1000 - frauds, "found": found, "false": false}
    answer = real / (real + alarms)
    slips = {"found": found, "cleared": 1 - false, "false": 1 - answer}
    return Working(answer, values | {"real": real, "alarms": alarms}, slips)


def upper_end(random: Random) -> Working:
    centre = random.randrange(150, 400, 10)
    error, noise, spread = random.choice([(3, 4, 5), (6, 8, 10), (5, 12, 13), (8, 15, 17), (7, 24, 25)])
    values = {"centre": centre, "error": error, "noise": noise, "variance": spread**2, "spread": spread}
    reaches = {"confidence": error, "noise": noise, "added": error + noise}
    return Working(centre + 2 * spread, values, {name: centre + 2 * reach for name, reach in reaches.items()})
