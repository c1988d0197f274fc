"""One plain sentence for each coefficient. Each describes the rows, and claims no cause."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod

import numpy as np

from fhat.design.formula.arithmetic import places
from fhat.design.formula.splines import Knotted
from fhat.design.formula.terms import Design, Term
from fhat.design.formula.variables import Bins, Factor, Number, Poly, Variable
from fhat.design.schema import Schema
from fhat.errors import listing
from fhat.inference.tables import coefficient_table
from fhat.inference.terms import adds_log_odds, adds_logs
from fhat.models.protocol.core import Core
from fhat.models.protocol.fitted import Fitted
from fhat.models.protocol.record import Coefficients
from fhat.plain import from_log, number


def _sources(variable: Variable) -> list[int]:
    return places(getattr(variable, "steps", ()))


def _at(factor: Factor, level: str) -> str:
    return f"in {level}" if isinstance(factor, Bins) else f'"{level}"'


@dataclass(frozen=True)
class _Reader:
    schema: Schema
    design: Design
    odds: bool
    """Whether the coefficients multiply the outcome, as they do odds and counts."""
    outcome: str
    """What the coefficients add to, or for odds multiply."""
    strides: Mapping[str, float]
    """For a numeric column, the rise in it to speak of, if that is not 1."""

    @cached_property
    def uses(self) -> Counter[int]:
        used = {place for term in self.design.terms for place, _ in term}
        return Counter(source for place in used for source in _sources(self.design.variables[place]))

    @cached_property
    def products(self) -> list[set[int]]:
        return [{place for place, _ in term} for term in self.design.terms if len(term) > 1]

    def change(self, value: float, against: str = "") -> str:
        if self.odds and abs(value) > 0.4:
            return f"{from_log(value, number)} times as high{against and f' as {against}'}"
        size = f"{number(abs(100 * np.expm1(value)))}%" if self.odds else number(abs(value))
        return f"{size} {'lower' if value < 0 else 'higher'}{against and f' than {against}'}"

    def level(self, value: float) -> str:
        if self.odds:
            return f"{self.outcome} are {from_log(value, number)}"
        return f"{self.outcome} is {number(value)}"

    def at_rest(self, variables: list[Variable]) -> str:
        return listing(
            f'"{variable.name}" is '
            + (_at(variable, variable.levels[0]) if isinstance(variable, Factor) else "0")
            for variable in variables
        )

    def intercept(self, value: float) -> str:
        variables = list(self.design.variables)
        if not self.design.terms:
            return f"Over all the rows, {self.level(value)}."
        if any(
            isinstance(own, Knotted) or (isinstance(own, Poly) and own.style == "orthogonal")
            for own in variables
        ):
            where = "every other term is 0"
        elif len(variables) <= 2:
            where = self.at_rest(variables)
        else:
            rules = {
                "every number is 0": [not isinstance(own, Factor) for own in variables],
                "every binned column is in its first bin": [isinstance(own, Bins) for own in variables],
                "every category is at its first level": [
                    isinstance(own, Factor) and not isinstance(own, Bins) for own in variables
                ],
            }
            where = listing(rule for rule, meant in rules.items() if any(meant))
        return f"Where {where}, {self.level(value)}."

    def steps(self, variable: Variable, full: bool) -> list[str]:
        """For each of a variable's columns, what going from 0 to 1 in it means."""
        if isinstance(variable, Factor):
            against = "" if full else f" rather than {_at(variable, variable.levels[0])}"
            return [
                f'"{variable.name}" is {_at(variable, level)}{against}'
                for level in variable.levels[not full :]
            ]
        if (stride := self.strides.get(variable.name, 1)) != 1:
            later = self.schema.kinds[variable.name] == "date"
            rise = f"{stride:,g} days later" if later else f"higher by {stride:,.12g}"
            return [f'"{variable.name}" is {rise}']
        unit = "a day later" if self.schema.kinds.get(variable.name) == "date" else "higher by 1"
        return [f'"{label}" is {unit}' for label in variable.labels(full)]

    def bent(self, term: Term) -> list[Variable]:
        """Those of the term's variables that are one part of a curve."""
        return [
            own
            for own in (self.design.variables[place] for place, _ in term)
            if isinstance(own, Knotted)
            or (isinstance(own, Poly) and np.count_nonzero(own.recurrence[:, 2]) > 1)
            or (isinstance(own, Number | Poly) and any(self.uses[source] > 1 for source in _sources(own)))
        ]

    def term(self, term: Term, values: np.ndarray) -> list[str]:
        variables, verb = [self.design.variables[place] for place, _ in term], "are" if self.odds else "is"
        first, labels = variables[0], self.design.labels(term)
        values = values * prod(self.strides.get(own.name, 1) for own in variables)
        if bent := self.bent(term):
            source = self.schema.numbers[_sources(bent[0])[0]].name
            part = f'is one part of the curve in "{source}", and means little by itself.'
            return [f'"{label}" {part}' for label in labels]
        each = (
            self.steps(variable, full)
            for variable, (_, full) in zip(variables[::-1], term[::-1], strict=True)
        )
        wheres = [" and ".join(reversed(steps)) for steps in product(*each)]
        if len(term) > 1:
            said = [
                f"{self.outcome} {verb} {self.change(own, 'the simpler terms alone would give')}"
                for own in values
            ]
        else:
            held = self.held(term[0][0])
            if isinstance(first, Factor) and term[0][1]:
                said = [self.level(own) + (held and ", with every other term at 0") for own in values]
            else:
                said = [f"{self.outcome} {verb} {self.change(own)}{held}" for own in values]
        return [f"Where {where}, {own}." for where, own in zip(wheres, said, strict=True)]

    def held(self, place: int) -> str:
        """What must hold of the other columns, for the coefficient of this one variable to be its whole effect."""
        partners = sorted({other for own in self.products if place in own for other in own} - {place})
        equal = ", other columns being equal" if len(self.design.terms) > 1 else ""
        if not partners:
            return equal
        others = len({other for own in self.design.terms for other, _ in own}) > len(partners) + 1
        at_rest = self.at_rest([self.design.variables[other] for other in partners])
        return f", provided that {at_rest}{equal if others else ''}"


def _strides(fitted: Fitted, design: Design) -> dict[str, float]:
    """For each plain numeric term, a power of ten that is a fair part of its range."""
    plain = {own.name for own in design.variables if type(own) is Number}
    ranges = zip(fitted.schema.number_names, (fitted.high - fitted.low).tolist(), strict=True)
    return {
        name: 10 ** np.floor(np.log10(own / 4))
        for name, own in ranges
        if name in plain and own > 0 and not 1 <= own < 40
    }


def readings(fitted: Fitted, found: Coefficients, in_round_steps: bool = False) -> list[str]:
    """In the order of the coefficient table's rows. They speak of a rise of 1 in a number, or of a round step."""
    strides = _strides(fitted, found.design) if in_round_steps else {}
    design, target, table = found.design, fitted.schema.target, coefficient_table(found)
    odds, counts, sentences = adds_log_odds(Core.of(fitted)), adds_logs(Core.of(fitted)), []
    in_curve = np.zeros(design.width, bool)
    for label, estimates in zip(found.classes or ("",), found.estimates, strict=True):
        outcome = f'the fitted share of "{label}"' if label else f'the average "{target.name}"'
        if odds:
            outcome = f'the odds that "{target.name}" is "{label}"'
            outcome += f' and not "{target.levels[0]}"' if len(found.classes) > 1 else ""
        if counts:
            outcome = f'the expected counts of "{target.name}"'
            outcome += " for each unit of exposure" if design.offset else ""
        reader = _Reader(fitted.schema, design, odds or counts, outcome, strides)
        values = np.nan_to_num(estimates)
        sentences += [reader.intercept(values[0])] if design.intercept else []
        for term, span in zip(design.terms, design.spans, strict=True):
            sentences += reader.term(term, values[span])
            in_curve[span] = bool(reader.bent(term))
    for row, name in enumerate(table["term"]):
        if np.isnan(table["estimate"][row]):
            sentences[row] = f'"{name}" cannot be told apart from other terms.'
        elif table["estimate"][row] == 0 and found.withheld and (row % design.width or not design.intercept):
            sentences[row] = f'"{name}" plays no part.'
        elif found.separated:
            sentences[row] = f'The size of "{name}" cannot be trusted, because of the separation.'
        elif in_curve[row % design.width]:
            continue  # one part's p-value does not say whether the curve is chance
        elif table["p_value"][row] > 0.05 and (row % design.width or not design.intercept):
            sentences[row] += f" That could be chance (p-value {table['p_value'][row]:.2f})."
    return sentences
