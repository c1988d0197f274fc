"""Guessing: f(x) = the training mean, or the class shares, whatever x is."""

from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.document import Block
from fhat.models.protocol.classes import priors
from fhat.models.protocol.core import Core, Work
from fhat.models.protocol.family import Family
from fhat.models.protocol.path import Path, Prediction
from fhat.models.protocol.record import Record
from fhat.plain import figure


@dataclass(frozen=True, eq=False)
class Constant(Path):
    guess: np.ndarray

    def predict(self, rows: Rows) -> Prediction:
        return Prediction(np.repeat(self.guess[:, None, None], len(rows), axis=2).T, self.guess)


def fit(train: Sample, values: np.ndarray) -> Constant:
    summary = summary_of(train)
    guess = summary.counts / train.size if train.layout.classes else np.array([summary.target_mean])
    return Constant(values, np.array([max(train.layout.classes - 1.0, 1.0)]), guess)


def _summary(core: Core[Constant], record: Record) -> list[Block]:
    if not core.schema.layout.classes:
        return [f"Every row is predicted to be the training average, {figure(core.path.guess[0])}."]
    return [
        ("Every row gets the commonest class, and these shares as its probabilities.", priors(core, record))
    ]


def _working(core: Core[Constant], record: Record, row: Rows, values: np.ndarray) -> Work:
    what = "commonest class" if core.schema.layout.classes else "average"
    return [f"Guessing takes no notice of the row: it gives the training rows' {what}."], {}


FAMILY = Family(
    "baseline",
    "guessing",
    ("regression", "classification"),
    fit,
    readability=0,
    colour="#7A828C",
    guesses=True,
    summary=_summary,
    working=_working,
)
