"""A shuffle of the rows that depends on what they hold, and not on their order, units or names."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fhat.design.problem import Problem
from fhat.errors import cannot_be
from fhat.numerics import threads
from fhat.numerics.hashing import mix


@dataclass(frozen=True, eq=False)
class Keys:
    shuffle: np.ndarray
    """uint64 that look random and all differ. Sorting by them shuffles the rows."""
    record: np.ndarray
    """uint64 that are equal for rows with the same features and target."""


def _salts(names: Sequence[str]) -> np.ndarray:
    return mix(np.array([zlib.crc32(name.encode(errors="replace")) for name in names], np.uint64))


def _numeric(numbers: np.ndarray, low: np.ndarray, high: np.ndarray, salts: np.ndarray) -> np.ndarray:
    from fhat.numerics.fingerprint import fingerprint  # a fit that deals no folds need not wait for Numba

    low, scale = np.nan_to_num(low), 1 / np.where(high > low, high - low, 1.0)

    def of(span: slice) -> np.ndarray:
        keys = np.zeros((3, numbers.shape[1]), np.uint64)
        fingerprint(
            np.require(numbers[span], requirements=["C", "W"]), low[span], scale[span], salts[span], keys
        )
        return keys

    total = np.zeros((3, numbers.shape[1]), np.uint64)
    for keys in threads.each(of, threads.spans(len(numbers), max(16, 2**18 // numbers.shape[1]))):
        total += keys
    return total


def summed_by(labels: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """For each label, a key that depends only on the keys of its rows."""
    sums = np.zeros(labels.max() + 1, np.uint64)
    np.add.at(sums, labels, keys)
    return mix(sums)


def keys_of(problem: Problem, seed: int) -> Keys:
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63:
        raise cannot_be("seed", seed, "Give a whole number from 0 up.")
    rows, schema = problem.rows, problem.schema
    salts = _salts([feature.name for feature in schema.numbers])
    keys = _numeric(rows.numbers, problem.low, problem.high, salts)
    labelled = list(zip(rows.codes, _salts([feature.name for feature in schema.texts]), strict=True))
    if schema.layout.classes:
        labelled.append((rows.target, _salts([""])[0]))
    else:
        keys += _numeric(rows.target[None], rows.target.min()[None], rows.target.max()[None], _salts([""]))
    coarse, fine, exact = keys
    for codes, salt in labelled:
        named = mix(np.arange(codes.max() + 1, dtype=np.uint64) ^ salt)
        exact += named[codes]
        fine += (named >> np.uint64(20))[codes]
    # A level is known by the rows that hold it, not by its name. A second round tells equal-sized ones apart.
    for _ in range(2 if labelled else 0):
        before = mix(coarse)
        for codes, _salt in labelled:
            coarse += summed_by(codes, before)[codes]
    times = None if problem.times is None else np.unique(problem.times, return_inverse=True)[1]
    for extra in (problem.groups, times):
        if extra is not None:
            coarse += summed_by(extra, mix(coarse))[extra]
            fine += extra.astype(np.uint64)
    seeded = mix(coarse ^ mix(np.array([seed], np.uint64)))
    return Keys(mix(seeded + _occurrence(coarse, fine)), exact)


def _occurrence(coarse: np.ndarray, fine: np.ndarray) -> np.ndarray:
    """0, 1, 2, ... among rows with the same coarse key, so that alike rows fall as independently as any."""
    ordered = np.sort(coarse)
    number = np.zeros(len(coarse), np.uint64)
    if (ordered[1:] == ordered[:-1]).any():
        order = np.lexsort((fine, coarse))
        starts = np.append(True, ordered[1:] != ordered[:-1]) * np.arange(len(order))
        number[order] = np.arange(len(order)) - np.maximum.accumulate(starts)
    return number
