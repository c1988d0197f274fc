"""A fitted model without the bounds, transform, formula or components around it, and the columns it meets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

from fhat.design.formula.terms import Design
from fhat.design.rows import Rows
from fhat.design.schema import Feature, Schema, Target
from fhat.document import Block
from fhat.models.protocol.expanded import Expanded
from fhat.models.protocol.fitted import Fitted
from fhat.models.protocol.path import Path
from fhat.models.protocol.steps.bounded import unbounded
from fhat.models.protocol.steps.components import Projection, Reduced
from fhat.models.protocol.steps.transformed import Transformed

MOST_LINES = 40
"""The most lines in a table of a working, which shows how one row's prediction comes about."""
MOST_TERMS = 80
"""The most lines in a table of a summary."""

Work = tuple[Sequence[Block], dict[str, Any]]
"""The steps of a working, which are numbered when shown, and the unrounded numbers behind them."""
Kind = TypeVar("Kind", bound=Path)


@dataclass(frozen=True, eq=False)
class Core(Generic[Kind]):
    fitted: Fitted
    """Under a transform, the model of the transformed target, which has a name such as "log(price)"."""
    formula: Design | None
    projection: Projection | None
    path: Kind
    """What the family's `fit` gave."""
    transform: Transformed | None = None

    @staticmethod
    def of(fitted: Fitted) -> "Core[Any]":
        if (inner := unbounded(fitted.path)) is not fitted.path:
            fitted = replace(fitted, path=inner)
        path, formula, projection = fitted.path, None, None
        transform = None
        if isinstance(path, Transformed):
            transform, path = path, path.inner
            target = Target(f"{transform.name}({fitted.schema.target.name})")
            fitted = replace(fitted, path=path, schema=replace(fitted.schema, target=target))
        if isinstance(path, Expanded):
            formula, path = path.design, path.inner
        if isinstance(path, Reduced):
            projection, path = path.projection, path.inner
        return Core(fitted, formula, projection, path, transform)

    @cached_property
    def schema(self) -> Schema:
        """Of the columns that the path meets."""
        target = self.fitted.schema.target
        if self.projection is not None:
            numbers = range(1, self.projection.loadings.shape[1] + 1)
            return Schema(tuple(Feature(f"PC{number}", "number") for number in numbers), target)
        return self.fitted.schema if self.formula is None else self.formula.schema(target)

    @property
    def columns(self) -> list[str]:
        """The names of its numeric and 0/1 columns."""
        return self.schema.names("{}: {}")

    def inputs(self, rows: Rows) -> Rows:
        """A table's rows as the path meets them."""
        rows = rows if self.formula is None else self.formula.expand(rows)
        return rows if self.projection is None else self.projection(rows)
