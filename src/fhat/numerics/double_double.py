"""Numbers with about 32 digits, each held as the sum of two float64 values (Dekker, 1971)."""

from dataclasses import dataclass
from typing import Any

import numpy as np


def _halves(value: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two parts of 26 bits, whose products are exact."""
    spread = 134217729.0 * value
    upper = spread - (spread - value)
    return upper, value - upper


@dataclass(frozen=True, eq=False)
class Doubled:
    high: np.ndarray
    low: np.ndarray

    @staticmethod
    def of(value: Any) -> "Doubled":
        if isinstance(value, Doubled):
            return value
        high = np.array(value, np.float64)
        return Doubled(high, np.zeros_like(high))

    def __getitem__(self, which: Any) -> "Doubled":
        return Doubled(self.high[which], self.low[which])

    def __setitem__(self, which: Any, value: "Doubled") -> None:
        self.high[which], self.low[which] = value.high, value.low

    def __add__(self, other: Any) -> "Doubled":
        other = Doubled.of(other)
        total = self.high + other.high
        part = total - self.high
        return _tidied(total, (self.high - (total - part)) + (other.high - part) + (self.low + other.low))

    def __sub__(self, other: Any) -> "Doubled":
        other = Doubled.of(other)
        return self + Doubled(-other.high, -other.low)

    def __mul__(self, other: Any) -> "Doubled":
        other = Doubled.of(other)
        product = self.high * other.high
        (a, b), (c, d) = _halves(self.high), _halves(other.high)
        error = ((a * c - product) + a * d + b * c) + b * d
        return _tidied(product, error + (self.high * other.low + self.low * other.high))

    __rmul__ = __mul__

    def transposed(self) -> "Doubled":
        return Doubled(self.high.T, self.low.T)

    def sum(self) -> "Doubled":
        """Over the first axis. Values rounded to a coarse enough grid add up exactly (Rump, Ogita and Oishi, 2008)."""
        rest, parts = self.high, []
        for _ in range(2):
            top = np.ldexp(1.0, np.frexp(np.abs(rest).max(axis=0, initial=0.0) * (len(rest) + 2))[1])
            coarse = (top + rest) - top
            rest = rest - coarse
            parts.append(coarse.sum(axis=0))
        return Doubled(parts[0], (rest + self.low).sum(axis=0)) + parts[1]


def _tidied(high: np.ndarray, low: np.ndarray) -> Doubled:
    total = high + low
    return Doubled(total, low - (total - high))
