"""Guessing: f(x) = the training mean, or the class shares, whatever x is."""

from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.models.protocol.path import Family, Path, Prediction


@dataclass(frozen=True, eq=False)
class Constant(Path):
    guess: np.ndarray

    def predict(self, rows: Rows) -> Prediction:
        return Prediction(np.repeat(self.guess[:, None, None], len(rows), axis=2).T, self.guess)


def fit(train: Sample, values: np.ndarray) -> Constant:
    summary = summary_of(train)
    guess = summary.counts / train.size if train.layout.classes else np.array([summary.target_mean])
    return Constant(values, np.array([max(train.layout.classes - 1.0, 1.0)]), guess)


FAMILY = Family("baseline", "guessing", ("regression", "classification"), fit)
