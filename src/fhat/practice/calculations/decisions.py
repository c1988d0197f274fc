"""Costs, rare classes and prediction intervals."""

from random import Random

from fhat.practice.calculations.scores import confusion
from fhat.practice.drawing import Working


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
