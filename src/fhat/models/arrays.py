"""Any model on plain arrays, for simulations and other callers that have no table."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.design.sample import Held
from fhat.errors import InputError
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.path import Path, Prediction
from fhat.models.registry import family
from fhat.numerics.threads import serial_blas


@dataclass(frozen=True)
class ArrayPath:
    path: Path

    @property
    def values(self) -> np.ndarray:
        return self.path.values

    @property
    def df(self) -> np.ndarray:
        """NaN for a model that has none."""
        return self.path.degrees

    def predict(self, inputs: np.ndarray) -> Prediction:
        with serial_blas():
            return self.path.predict(Rows.of(_columns(inputs)))


def _columns(inputs: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.asarray(inputs).T, np.float64)


def fit_path(
    name: str,
    inputs: np.ndarray,
    target: np.ndarray,
    values: Iterable[float] | None = None,
    classes: int = 0,
    seed: int = 0,
    **options: Any,
) -> ArrayPath:
    """`inputs` is (rows, columns) with no gaps. `target` holds numbers, or codes below `classes`.

    The path keeps `values` in the order given. Without them it has the default range, stiffest first.
    """
    chosen = family(name)
    if (task := "classification" if classes else "regression") not in chosen.tasks:
        raise InputError(f'The model "{name}" does not do {task}. Choose another.')
    asked = None if values is None or chosen.dial is None else list(values)
    candidate = Candidate.of(chosen, {**options, chosen.dial.name: asked} if chosen.dial else options)
    candidate = replace(candidate, seed=seed)
    rows = Rows.of(_columns(inputs), np.asarray(target, np.int32 if classes else np.float64))
    layout = Layout(len(rows.numbers), (), classes)
    sample = Held([rows], layout)
    ladder = candidate.ladder(len(rows), layout, sample)
    with serial_blas():
        return ArrayPath(candidate.fit(sample, asked or ladder.rungs[ladder.start]))
