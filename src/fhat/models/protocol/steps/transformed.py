"""A transform as a step: any model f of a number is fitted to log(y), and predicts factor * exp(f(x)).

exp(f) alone is near the median of y, which lies below its mean. The factor makes the training rows' predictions
add up to their targets. Unlike the mean of exp(residual), it stays right for a model that follows its training
rows closely, whose residuals there are too small.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Self

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.errors import InputError, Keyword, Note, Remedy
from fhat.models.protocol.checks import check_path, require, shaped
from fhat.models.protocol.path import Growing, Path, Prediction

Name = Literal["log", "log1p", "sqrt"]
SKEWED = 0.75
"""Above this skewness, a comparison tries the log."""


@dataclass(frozen=True)
class Transform:
    forward: Callable[[np.ndarray], np.ndarray]
    back: Callable[[np.ndarray], np.ndarray]
    undoing: str
    """`back` as it is written, with {} for the value."""


# exp(300) is beyond any target that fhat reads, and its square is still a float.
TRANSFORMS: dict[str, Transform] = {
    "log": Transform(np.log, lambda values: np.exp(np.minimum(values, 300.0)), "e^{}"),
    "log1p": Transform(np.log1p, lambda values: np.expm1(np.clip(values, 0.0, 300.0)), "e^{} - 1"),
    "sqrt": Transform(np.sqrt, lambda values: np.maximum(values, 0.0) ** 2, "{}^2"),
}


def _skewness(values: np.ndarray) -> float:
    centred = values / np.abs(values).max() - (values / np.abs(values).max()).mean()
    squares = centred * centred
    return float(squares @ centred / len(values) / max(squares.mean() ** 1.5, 1e-300))


def log_may_help(target: np.ndarray) -> bool:
    """Whether the target is positive with a long upper tail, and its log is nearer to even."""
    if target.min() <= 0 or (skewness := _skewness(target)) <= SKEWED:
        return False
    return abs(_skewness(np.log(target))) < skewness


def _forward(name: Name, rows: Rows) -> Rows:
    if len(rows) and ((least := rows.target.min()) < 0 or (least == 0 and name == "log")):
        other = Note(", or give ", Keyword("transform", "log1p"), ", which allows 0")
        raise InputError(
            f"The {name} of the target cannot be modelled, since the target is {least:g} in some row. Leave out ",
            Keyword("transform", bare=True),
            Remedy(other) if least == 0 else "",
            ".",
        )
    return replace(rows, target=TRANSFORMS[name].forward(rows.target))


def on_scale(sample: Sample, name: Name) -> Sample:
    """The same rows with their target transformed. Every model that is fitted on them shares the result."""
    return sample.remember((Transformed, name), lambda: sample.map(partial(_forward, name), sample.layout))


@dataclass(frozen=True, eq=False)
class Transformed(Path):
    name: Name
    factors: np.ndarray
    """(dial values,)"""
    inner: Path

    def undo(self, values: np.ndarray) -> np.ndarray:
        """From the model's scale to the target's, with no factor."""
        return TRANSFORMS[self.name].back(values)

    def predict(self, rows: Rows) -> Prediction:
        return Prediction(self.undo(self.inner.predict(rows).values) * self.factors[:, None])

    def check(self, layout: Layout) -> None:
        shaped("factors", self.factors, 1)
        require(not layout.classes and np.isfinite(self.factors).all(), "factors")
        check_path(self.inner, layout)

    def cost(self, layout: Layout) -> float:
        return self.inner.cost(layout) + 10


@dataclass(frozen=True, eq=False)
class GrowingTransformed(Transformed, Growing):
    def grown(self, train: Sample, values: np.ndarray) -> Self:
        assert isinstance(self.inner, Growing)
        path = transformed(self.inner.grown(on_scale(train, self.name), values), train, self.name)
        assert isinstance(path, type(self))
        return path


def _sums(inner: Path, name: Name, largest: float, rows: Rows) -> np.ndarray:
    """Of the targets, and then of the predictions. One wild prediction must not shrink all the others."""
    undone = np.minimum(TRANSFORMS[name].back(inner.predict(rows).values[:, :, 0]), largest)
    return np.append(rows.target.sum(), undone.sum(axis=0))


def transformed(inner: Path, train: Sample, name: Name) -> Transformed:
    """`inner` was fitted on `on_scale(train, name)`."""
    sums = train.scan(partial(_sums, inner, name, summary_of(train).target_range[1]))
    factors = np.divide(sums[0], sums[1:], out=np.ones(len(sums) - 1), where=sums[1:] > 0)
    kind = GrowingTransformed if isinstance(inner, Growing) else Transformed
    return kind(inner.values, inner.df, name, factors, inner)
