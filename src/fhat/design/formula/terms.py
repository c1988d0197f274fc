"""R's model matrix: an intercept, then each term's columns, where a term is a product of variables.

A formula describes one, and so do the linear, polynomial, step and logistic models on plain columns.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from math import prod

import numpy as np

from fhat.design.formula.arithmetic import column, places
from fhat.design.formula.variables import Cut, Factor, Levels, Number, Poly, Variable
from fhat.design.recipe import Recipe, recipe_of
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.schema import Feature, Schema, Target
from fhat.errors import InputError

INTERCEPT = "(Intercept)"

Term = tuple[tuple[int, bool], ...]
"""Each variable's place, and whether all of its levels get a column."""


@dataclass(frozen=True, eq=False)
class Design:
    variables: tuple[Variable, ...]
    terms: tuple[Term, ...]
    intercept: bool
    fill: np.ndarray
    """What a gap in each numeric column becomes."""
    steady: bool = True
    """Whether raw powers are fitted on their well-conditioned basis, which changes no least squares fit."""
    offset: Number | None = None
    """A term whose coefficient is fixed at 1. It is not among the columns, but `expand` gives it as the last number."""

    @staticmethod
    def of(variables: Sequence[Variable], terms: Sequence[Sequence[int]], intercept: bool) -> "Design":
        """Coded by R's rule: a category drops its first level if an earlier term already covers the rest."""
        coded, earlier, needs_constant = [], list[set[int]](), not intercept
        for term in terms:
            own = []
            for place in term:
                rest = set(term) - {place}
                full = isinstance(variables[place], Factor | Cut) and (
                    needs_constant or (bool(rest) and not any(rest <= other for other in earlier))
                )
                needs_constant &= not full
                own.append((place, full))
            coded.append(tuple(own))
            earlier.append(set(term))
        return Design(tuple(variables), tuple(coded), intercept, np.zeros(0))

    def learned(self, sample: Sample) -> "Design":
        design = replace(self, fill=recipe_of(sample).mean[: sample.layout.numbers])
        filled = sample.map(design.filled, sample.layout)
        return replace(design, variables=tuple(variable.learned(filled) for variable in self.variables))

    def labels(self, term: Term) -> list[str]:
        """The first variable's labels change fastest."""
        *others, (place, full) = term
        own = self.variables[place].labels(full)
        return [f"{start}:{last}" for last in own for start in self.labels(tuple(others))] if others else own

    def title(self, term: Term) -> str:
        return ":".join(self.variables[place].name for place, _ in term)

    @cached_property
    def names(self) -> list[str]:
        return [INTERCEPT] * self.intercept + [label for term in self.terms for label in self.labels(term)]

    @cached_property
    def spans(self) -> list[slice]:
        """Where each term's columns stand."""
        sizes = (prod([len(self.variables[at].labels(full)) for at, full in term]) for term in self.terms)
        return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=int(self.intercept)))]

    @property
    def width(self) -> int:
        return self.spans[-1].stop if self.terms else int(self.intercept)

    def inputs(self, term: Term) -> set[int]:
        """The columns that a term is made from, counting the numeric ones first."""
        found: set[int] = set()
        for variable in (self.variables[place] for place, _ in term):
            text = isinstance(variable, Levels)
            found.update([len(self.fill) + variable.place] if text else places(variable.steps))  # type: ignore[attr-defined]
        return found

    def alone(self, term: Term) -> Variable | None:
        """The variable of a term that is no product."""
        return self.variables[term[0][0]] if len(term) == 1 else None

    @cached_property
    def steadied(self) -> dict[Term, tuple[slice, Poly]]:
        """The raw powers that are fitted on their basis, and where their columns stand."""
        return {
            term: (span, own)
            for term, span in zip(self.terms, self.spans, strict=True)
            if isinstance(own := self.alone(term), Poly)
            and own.style != "orthogonal"
            and self.steady
            and self.intercept
        }

    def plain_places(self, layout: Layout) -> list[int] | None:
        """Where its columns stand among a table's numeric and 0/1 columns, if it is just a sum of all of those."""
        found = list[int]()
        for term, span in zip(self.terms, self.spans, strict=True):
            own, size = self.alone(term), span.stop - span.start
            if type(own) is Number and len(own.steps) == 1:
                found += places(own.steps)
            elif isinstance(own, Levels) and size <= layout.widths[own.place]:
                found += range(layout.spans[own.place].stop - size, layout.spans[own.place].stop)
            else:
                return None
        return found if len(found) >= layout.width - len(layout.levels) else None

    def filled(self, rows: Rows) -> Rows:
        if not rows.gappy:
            return rows
        numbers = np.where(np.isnan(rows.numbers), self.fill[:, None], rows.numbers)
        return replace(rows, numbers=numbers, gappy=False)

    def _block(self, term: Term, rows: Rows, raw: bool) -> np.ndarray:
        if not raw and term in self.steadied:
            _, poly = self.steadied[term]
            return np.array([*poly.basis(poly.values(rows))])
        block, *others = [self.variables[place].columns(rows, full) for place, full in term]
        for other in others:
            block = (other[:, None] * block).reshape(len(other) * len(block), len(rows))
        return block

    def columns(self, rows: Rows, raw: bool = False, spare: int = 0) -> np.ndarray:
        """(width + spare, rows). `raw` gives the columns that the names stand for, however ill-conditioned."""
        rows = self.filled(rows)
        matrix = np.empty((self.width + spare, len(rows)))
        matrix[: self.intercept] = 1.0
        for term, span in zip(self.terms, self.spans, strict=True):
            matrix[span] = self._block(term, rows, raw)
        return matrix

    def offsets(self, rows: Rows) -> np.ndarray:
        if self.offset is None:
            return np.zeros(len(rows))
        rows = self.filled(rows)
        if (least := rows.numbers[places(self.offset.steps)].min(initial=1.0)) <= 0:
            raise InputError(
                f"The exposure is {least:g} in some row. It must be above 0, because the model adds "
                f"{self.offset.name}. Correct or remove such rows."
            )
        return self.offset.columns(rows, False)[0]

    def expand(self, rows: Rows) -> Rows:
        """The terms as the columns of a new table. A category stays one, so that no level is special."""
        rows = self.filled(rows)
        numbers, codes = [np.empty((0, len(rows)))], [np.empty((0, len(rows)), np.int32)]
        for term in self.terms:
            if isinstance(variable := self.alone(term), Factor):
                codes.append(variable.codes(rows)[None])
            else:
                numbers.append(self._block(term, rows, False))
        if self.offset is not None:
            numbers.append(self.offsets(rows)[None])
        return Rows(np.concatenate(numbers), np.concatenate(codes), rows.target, False, rows.blocks)

    def schema(self, target: Target) -> Schema:
        """Of the table that `expand` gives."""
        features = []
        for term in self.terms:
            if isinstance(variable := self.alone(term), Factor):
                features.append(Feature(variable.name, "text", variable.levels))
            else:
                features += [Feature(label, "number") for label in self.labels(term)]
        if self.offset is not None:
            features.append(Feature(self.offset.name, "number"))
        return Schema(tuple(features), target)

    def layout(self, classes: int) -> Layout:
        return replace(self.schema(Target("")).layout, classes=classes)


def plain_variables(schema: Schema) -> dict[str, Variable]:
    """Each feature as it stands, in the schema's order."""
    variables: dict[str, Variable] = {
        feature.name: Number(feature.name, column(place)) for place, feature in enumerate(schema.numbers)
    }
    for place, feature in enumerate(schema.texts):
        levels = feature.labels
        if feature.kind == "boolean":
            levels = tuple(level.upper() if level in feature.levels else level for level in levels)
        variables[feature.name] = Levels(feature.name, levels, np.zeros(0), place)
    return {feature.name: variables[feature.name] for feature in schema.features}


def plain_design(
    schema: Schema, recipe: Recipe, curves: Mapping[str, Variable], intercept: bool = True
) -> Design:
    """One term for each feature: as it stands, unless `curves` has another form of it."""
    variables, layout = plain_variables(schema), schema.layout
    for feature, span, count in zip(schema.texts, layout.spans, layout.levels, strict=True):
        levels, shares = variables[feature.name], recipe.mean[span]
        assert isinstance(levels, Levels)
        variables[feature.name] = replace(
            levels, shares=np.append(1 - shares, shares) if count == 2 else shares
        )
        if not len(shares):
            del variables[feature.name]
    design = Design.of(
        [*(variables | dict(curves)).values()], [[place] for place in range(len(variables))], intercept
    )
    return replace(design, fill=recipe.mean[: layout.numbers])
