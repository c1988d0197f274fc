"""A fitted model taken apart: the model proper, the columns that it meets, and the terms that it stands for."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fhat.design.formula.arithmetic import column
from fhat.design.formula.terms import Design, plain_variables
from fhat.design.formula.variables import Bins, Factor, Levels, Poly, bin_labels, equal_breaks
from fhat.design.recipe import recipe_of
from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.design.schema import Feature, Schema
from fhat.design.summary import summary_of
from fhat.models.additive.polynomial import Polynomial
from fhat.models.linear.affine import Affine
from fhat.models.protocol.components import Projection, Reduced
from fhat.models.protocol.expanded import Expanded
from fhat.models.protocol.fitted import Fitted
from fhat.models.protocol.path import Path


@dataclass(frozen=True, eq=False)
class Anatomy:
    fitted: Fitted
    formula: Design | None
    projection: Projection | None
    core: Path

    @staticmethod
    def of(fitted: Fitted) -> "Anatomy":
        path, formula, projection = fitted.path, None, None
        if isinstance(path, Expanded):
            formula, path = path.design, path.inner
        if isinstance(path, Reduced):
            projection, path = path.projection, path.inner
        return Anatomy(fitted, formula, projection, path)

    @cached_property
    def schema(self) -> Schema:
        """Of the columns that the core meets."""
        target = self.fitted.schema.target
        if self.projection is not None:
            numbers = range(1, self.projection.loadings.shape[1] + 1)
            return Schema(tuple(Feature(f"PC{number}", "number") for number in numbers), target)
        return self.fitted.schema if self.formula is None else self.formula.schema(target)

    def inputs(self, rows: Rows) -> Rows:
        rows = rows if self.formula is None else self.formula.expand(rows)
        return rows if self.projection is None else self.projection(rows)

    def log_odds(self, rows: Rows) -> np.ndarray:
        """(classes - 1, rows), against the first class."""
        assert isinstance(self.core, Affine)
        scores = self.core.scores(self.inputs(rows))[:, 0]
        return scores[1:] - scores[0]

    def design(self, sample: Sample) -> Design | None:
        """None for a model that is not a sum of terms."""
        name, schema = self.fitted.name, self.fitted.schema
        if not isinstance(self.core, Affine) and (name not in ("polynomial", "step") or self.projection):
            return None
        if self.formula is not None:
            return self.formula
        variables = plain_variables(schema)
        fill = recipe_of(sample).mean[: schema.layout.numbers]
        for feature, counts in zip(schema.texts, summary_of(sample).levels, strict=True):
            levels = variables[feature.name]
            assert isinstance(levels, Levels)
            variables[feature.name] = replace(levels, shares=counts.sum(axis=0) / sample.size)
        if isinstance(self.core, Polynomial):
            nodes, scales = self.core.powers.nodes, self.core.powers.scales
            for place, feature in enumerate(schema.numbers):
                recurrence = np.column_stack([nodes[:, place], np.zeros(len(nodes)), scales[:, place]])
                variables[feature.name] = Poly(feature.name, column(place), recurrence, "powers")
        elif name == "step":
            variables |= self._bins(sample, Design((), (), True, fill))
        # Components are centred, which brings in a constant whatever the option says.
        intercept = bool(self.projection or dict(self.fitted.options).get("intercept", True))
        terms = [[place] for place in range(len(variables))]
        return replace(Design.of([*variables.values()], terms, intercept), fill=fill)

    def _bins(self, sample: Sample, filling: Design) -> dict[str, Bins]:
        from fhat.models.additive.step import Steps

        assert isinstance(self.core, Steps)
        summary, found = summary_of(sample), {}
        for place, feature in enumerate(self.fitted.schema.numbers):
            edges, low, high = self.core.edges[0][place], summary.low[place], summary.high[place]
            if dict(self.fitted.options).get("edges") == "width":
                name = f"cut({feature.name}, {len(edges) + 1})"
                labels = bin_labels(equal_breaks(low, high, len(edges) + 1))
            else:
                name, edges = feature.name, np.unique(edges)
                labels = _quantile_labels(edges, low, high, summary.rounding[place])
            found[feature.name] = Bins.at(name, column(place), edges, labels)
        counts = sample.scan(partial(_counts, filling, [*found.values()]))
        return {name: bins.occupied(own) for (name, bins), own in zip(found.items(), counts, strict=True)}

    def slopes(self, design: Design) -> np.ndarray:
        """(targets, terms): an affine core's own coefficients, recoded as the design's."""
        core = self.core
        assert isinstance(core, Affine)
        slopes = core.slopes[:, 0]
        constant = core.offsets[:, 0] - slopes @ core.recipe.mean
        if self.projection is not None:
            slopes = slopes @ self.projection.loadings.T * self.projection.recipe.weight
            constant = constant - slopes @ self.projection.recipe.mean
        found = np.zeros((len(slopes), design.width))
        number, level, holder = 0, design.layout(0).numbers, slice(0, int(design.intercept))
        for term, span in zip(design.terms, design.spans, strict=True):
            if not isinstance(variable := design.alone(term), Factor):
                found[:, span] = slopes[:, number : (number := number + span.stop - span.start)]
                continue
            two = len(variable.levels) == 2
            own = np.pad(
                slopes[:, level : (level := level + len(variable.levels) - two)], ((0, 0), (int(two), 0))
            )
            if term[0][1]:  # with no intercept, this category's levels hold the constant
                found[:, span], holder = own, span
            else:
                found[:, span], constant = own[:, 1:] - own[:, :1], constant + own[:, 0]
        found[:, holder] += constant[:, None]
        return found


def _counts(filling: Design, every: list[Bins], rows: Rows) -> np.ndarray:
    rows, counts = filling.filled(rows), np.empty(len(every), object)  # so that + merges each
    for place, bins in enumerate(every):
        counts[place] = bins.counts(rows)
    return counts


def _quantile_labels(edges: np.ndarray, low: float, high: float, rounding: float) -> list[str]:
    breaks = np.array([low, *edges, high])
    breaks[np.abs(breaks) <= 2 * rounding] = 0.0
    words = [f"{value:.{6 if high - low > 1e-3 * abs(high) else 12}g}" for value in breaks]
    # The largest value may have a bin to itself, and the bin before is then open on the right.
    apart = [False, *(high - 2 * rounding <= edge < high for edge in edges), False]
    opens = [f"{'[' if own or not place else '('}{words[place]}" for place, own in enumerate(apart[:-1])]
    closes = [f"{word}{')' if own else ']'}" for word, own in zip(words[1:], apart[1:], strict=True)]
    return [f"{left},{right}" for left, right in zip(opens, closes, strict=True)]
