"""Scrambling in fixed integer arithmetic, so that a seed means the same on every platform and version."""

from typing import Any

import numpy as np

_FIRST, _SECOND, _GOLDEN = (
    np.uint64(0xBF58476D1CE4E5B9),
    np.uint64(0x94D049BB133111EB),
    np.uint64(0x9E3779B97F4A7C15),
)
_27, _30, _31 = np.uint64(27), np.uint64(30), np.uint64(31)


def mix(keys: Any) -> Any:
    """Steele, Lea and Flood's SplitMix64 step, on one uint64 or an array of them."""
    keys = keys + _GOLDEN
    keys = (keys ^ (keys >> _30)) * _FIRST
    keys = (keys ^ (keys >> _27)) * _SECOND
    return keys ^ (keys >> _31)
