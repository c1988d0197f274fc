"""Scores to probabilities. Classifiers spend most of their time here, so the exponential is vectorised."""

import math

import numpy as np

from fhat.numerics.compiled import kernel

_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest whole number in the low bits
_LOG2_HIGH, _LOG2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_C = tuple(1 / math.factorial(power) for power in range(14))
_RUN = 256  # a total is at most the number of classes, so a product of a quarter as many cannot overflow


@kernel
def exp_in_place(values: np.ndarray) -> None:
    """In place, for values up to 0: exp(x) = 2^k exp(r) with |r| <= log(2) / 2, where 14 terms are exact."""
    for place in range(len(values)):
        x = values[place]
        shifted = x * 1.4426950408889634 + _ROUNDER
        k = shifted - _ROUNDER
        r = (x - k * _LOG2_HIGH) - k * _LOG2_LOW
        r2 = r * r
        r4 = r2 * r2  # summed as a tree, so that the terms do not wait for each other
        low = (_C[2] + r * _C[3]) + r2 * (_C[4] + r * _C[5])
        middle = (_C[6] + r * _C[7]) + r2 * (_C[8] + r * _C[9])
        high = (_C[10] + r * _C[11]) + r2 * (_C[12] + r * _C[13])
        series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)))
        power = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
        values[place] = series * power if x > -700.0 else 0.0


@kernel
def _softmax(scores: np.ndarray, normalisers: np.ndarray) -> None:
    classes, settings, rows = scores.shape
    top, total = np.empty(_RUN), np.empty(_RUN)
    for setting in range(settings):
        normalisers[setting] = 0.0
        for start in range(0, rows, _RUN):
            count = min(_RUN, rows - start)
            if classes == 2:  # the larger score's exponential is 1, which halves the work
                first, second = scores[0, setting, start:], scores[1, setting, start:]
                for row in range(count):
                    top[row] = first[row] if first[row] > second[row] else second[row]
                    total[row] = -abs(first[row] - second[row])
                exp_in_place(total[:count])
                for row in range(count):
                    small, leads = total[row], first[row] > second[row]
                    total[row] = 1.0 + small
                    large = 1.0 / (1.0 + small)
                    first[row] = large if leads else small * large
                    second[row] = small * large if leads else large
            else:
                for row in range(count):
                    top[row], total[row] = -np.inf, 0.0
                for label in range(classes):
                    line = scores[label, setting, start:]
                    for row in range(count):
                        top[row] = line[row] if line[row] > top[row] else top[row]
                for label in range(classes):
                    line = scores[label, setting, start:]
                    for row in range(count):
                        line[row] -= top[row]
                    exp_in_place(line[:count])
                    for row in range(count):
                        total[row] += line[row]
                for label in range(classes):
                    line = scores[label, setting, start:]
                    for row in range(count):
                        line[row] /= total[row]
            for row in range(count, _RUN):
                top[row], total[row] = 0.0, 1.0
            tops, a, b, c, d = 0.0, 1.0, 1.0, 1.0, 1.0
            for row in range(0, _RUN, 4):
                tops += (top[row] + top[row + 1]) + (top[row + 2] + top[row + 3])
                a, b, c, d = a * total[row], b * total[row + 1], c * total[row + 2], d * total[row + 3]
            normalisers[setting] += tops + math.log(a) + math.log(b) + math.log(c) + math.log(d)


def softmax(scores: np.ndarray) -> np.ndarray:
    """Turn C-ordered scores (classes, settings, rows) into probabilities, in place.

    Returns, for each setting, the sum over rows of log(sum(exp(scores))).
    """
    normalisers = np.empty(scores.shape[1])
    _softmax(scores, normalisers)
    return normalisers
