"""A blend: f(x) = w_1 f_1(x) + w_2 f_2(x) + ..., an average of other models with weights that sum to 1.

Models that err in different ways cancel some of each other's errors. A comparison chooses the weights.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.document import Block, Grid
from fhat.errors import InputError, Keyword
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.checks import check_path, require
from fhat.models.protocol.core import Core, Work
from fhat.models.protocol.family import Family
from fhat.models.protocol.path import Path, Prediction
from fhat.models.protocol.record import Record
from fhat.plain import figure, figures, with_setting


@dataclass(frozen=True, eq=False)
class Member:
    key: str
    title: str
    """With its setting."""
    weight: float
    path: Path


@dataclass(frozen=True, eq=False)
class Blend(Path):
    members: tuple[Member, ...]
    counts: np.ndarray

    def predict(self, rows: Rows) -> Prediction:
        values = sum(member.weight * member.path.predict(rows).values for member in self.members)
        return Prediction(np.asarray(values), self.counts)

    def parts(self) -> list[tuple[float, Path]]:
        return [(own.weight * weight, part) for own in self.members for weight, part in own.path.parts()]

    def check(self, layout: Layout) -> None:
        weights = [member.weight for member in self.members]
        require(abs(sum(weights) - 1) < 1e-9 and min(weights) >= 0, "weights")
        for member in self.members:
            check_path(member.path, layout)

    def cost(self, layout: Layout) -> float:
        return sum(member.path.cost(layout) for member in self.members)


@dataclass(frozen=True)
class Share:
    """A contender at one value of its dial, and its weight."""

    candidate: Candidate
    value: float
    weight: float

    def member(self, path: Path) -> Member:
        dial = self.candidate.family.dial
        title = with_setting(self.candidate.title, dial.name if dial else None, self.value)
        return Member(self.candidate.key, title, self.weight, path)


def blend_of(members: Iterable[Member], train: Sample) -> Blend:
    return Blend(np.array([np.nan]), None, tuple(members), summary_of(train).counts)


@dataclass(frozen=True)
class Blended(Candidate):
    """The blend, once a comparison has chosen its members."""

    shares: tuple[Share, ...] = field(kw_only=True)

    def fit(self, train: Sample, values: Iterable[float]) -> Blend:
        return blend_of((own.member(own.candidate.fit(train, [own.value])) for own in self.shares), train)


def _alone(train: Sample, values: np.ndarray) -> NoReturn:
    raise InputError(
        "A blend is made from the models of a comparison. Compare them with ", Keyword("use", "blend"), "."
    )


def _summary(core: Core[Blend], record: Record) -> list[Block]:
    said = (
        "Each prediction is a weighted average of these models' predictions. The weights are those that did best "
        "on rows left out of the fits."
    )
    return [
        (said, Grid(["model", "weight"], [[own.title, f"{own.weight:.0%}"] for own in core.path.members]))
    ]


def _working(core: Core[Blend], record: Record, row: Rows, values: np.ndarray) -> Work:
    members, levels = core.path.members, core.schema.target.levels
    each = np.array([member.path.predict(row).values[0, 0] for member in members])
    heads = [f'chance of "{level}"' for level in levels] or ["prediction"]
    lines = [
        figures(own.title, [own.weight, *own_values]) for own, own_values in zip(members, each, strict=True)
    ]
    total = ["weighted average", "", *map(figure, values)]
    steps = [
        (
            "Ask each model for its prediction, multiply by the model's weight, and add up.",
            Grid(["model", "weight", *heads], [*lines, total]),
        )
    ]
    return steps, {
        "members": [own.key for own in members],
        "weights": [own.weight for own in members],
        "predictions": each,
    }


FAMILY = Family(
    "blend",
    "a blend",
    ("regression", "classification"),
    _alone,
    readability=1000,
    colour="#1F2933",
    costly=True,
    combines=True,
    summary=_summary,
    working=_working,
)
