"""The summary of a table of numbers, worked out in the census, so that a fit which needs no more takes one pass."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Layout
from fhat.design.schema import Schema
from fhat.design.summary import Summarise, Summary
from fhat.distributed.passes import merged
from fhat.distributed.posing.loading import Part
from fhat.distributed.posing.tallies import Tally
from fhat.numerics.threads import spans
from fhat.tables.table import Column

FEW = 10
"""With more classes, a summary costs too much to work out on the chance that it is wanted."""


@dataclass(frozen=True, eq=False)
class Preview:
    """One partition cannot know the table's schema. It takes its own, and the summary counts only if all agree."""

    features: tuple[str, ...] = ()
    classes: tuple[str | float, ...] = ()
    summary: Summary | None = None

    @staticmethod
    def of(target: Column, tally: Tally, features: Sequence[Column]) -> "Preview":
        """For columns with no gaps."""
        values = sorted(tally.values) if len(tally.values) <= FEW else []
        classes: tuple[str | float, ...] = (*target.levels, *values)
        if len(classes) > FEW or any(own.coded for own in features):
            return Preview()
        answers = np.searchsorted(values, target.values) if values else target.values
        layout, no_codes = Layout(len(features), (), len(classes)), np.empty((0, len(answers)), np.int32)
        part = Part([own.values for own in features], no_codes, answers, False, 0, None, None)
        summary = merged(*(Summarise(layout)(part[span]) for span in spans(len(part), layout.chunk)))
        return Preview(tuple(own.name for own in features), classes, summary)

    def __add__(self, other: "Preview") -> "Preview":
        if (
            self.summary
            and other.summary
            and (self.features, self.classes) == (other.features, other.classes)
        ):
            return Preview(self.features, self.classes, self.summary + other.summary)
        return Preview()

    def of_schema(self, schema: Schema) -> Summary | None:
        words = [own for own in self.classes if isinstance(own, str)]
        same = len(self.classes) == schema.layout.classes and words in ([], [*schema.target.levels])
        return self.summary if same and self.features == tuple(own.name for own in schema.features) else None
