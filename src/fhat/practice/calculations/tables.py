"""The shape of a table."""

from random import Random

from fhat.practice.skills import Working


def inputs(random: Random) -> Working:
    n, columns = random.randrange(40, 400, 5), random.randint(5, 16)
    return Working(columns - 2, {"n": n, "columns": columns}, {"rows": n, "all": columns, "one": columns - 1})


def samples(random: Random) -> Working:
    n, p = random.randint(30, 120), random.randrange(2000, 9001, 500)
    return Working(n, {"n": n, "p": p}, {"columns": p, "cells": n * p})


def cell(random: Random) -> Working:
    values = random.sample(range(1, 20), 9)
    rows = [values[:3], values[3:6], values[6:]]
    i, j = random.sample(range(3), 2)
    return Working(rows[i][j], {"i": i + 1, "j": j + 1}, {"swapped": rows[j][i]}, rows)
