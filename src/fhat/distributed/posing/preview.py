"""The totals of a table of numbers, worked out in the census, so that a fit which needs no more takes one pass."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fhat.design.axes import Scatters
from fhat.design.problem import Request
from fhat.design.rows import Layout
from fhat.design.schema import Schema
from fhat.design.summary import Summarise
from fhat.distributed.passes import Several, merged
from fhat.distributed.posing.loading import Part
from fhat.distributed.posing.tallies import Tally
from fhat.numerics.threads import spans
from fhat.tables.table import Column

FEW, NARROW = 10, 100
"""With more classes a summary, and with more columns a scatter, costs too much on the chance that it is wanted."""


@dataclass(frozen=True, eq=False)
class Preview:
    """One partition cannot know the table's schema. It takes its own, and the totals count only if all agree."""

    features: tuple[str, ...] = ()
    classes: tuple[str | float, ...] = ()
    totals: dict[Hashable, Any] = field(default_factory=dict)

    @staticmethod
    def of(target: Column, tally: Tally, features: Sequence[Column], request: Request) -> "Preview":
        """For columns with no gaps."""
        values = sorted(tally.values) if len(tally.values) <= FEW else []
        classes: tuple[str | float, ...] = (*target.levels, *values)
        if len(classes) > (FEW if request.summarises_classes else 0) or any(own.coded for own in features):
            return Preview()
        answers = np.searchsorted(values, target.values) if values else target.values
        layout, no_codes = Layout(len(features), (), len(classes)), np.empty((0, len(answers)), np.int32)
        part = Part([own.values for own in features], no_codes, answers, False, 0, None, None)
        wanted: list[Any] = [Summarise(layout)]
        if request.alone and not classes and layout.width <= NARROW:
            wanted.append(Scatters(layout, False))
        chunks = (part[span] for span in spans(len(part), layout.chunk))
        found = merged(*(Several([statistic(rows) for statistic in wanted]) for rows in chunks))
        totals = dict(zip(wanted, found.results, strict=True)) if found else {}
        return Preview(tuple(own.name for own in features), classes, totals)

    def __add__(self, other: "Preview") -> "Preview":
        if (self.features, self.classes, [*self.totals]) != (other.features, other.classes, [*other.totals]):
            return Preview()
        return replace(self, totals={key: own + other.totals[key] for key, own in self.totals.items()})

    def of_schema(self, schema: Schema) -> dict[Hashable, Any]:
        words = [own for own in self.classes if isinstance(own, str)]
        same = len(self.classes) == schema.layout.classes and words in ([], [*schema.target.levels])
        return self.totals if same and self.features == tuple(own.name for own in schema.features) else {}
