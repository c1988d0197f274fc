"""Rows' contributions beside their values, and the largest of them in words."""

from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Rows
from fhat.design.schema import Feature, Schema, value_of
from fhat.plain import number


def signed(value: float) -> str:
    return f"{'+' if value > 0 else ''}{number(value)}"


@dataclass(frozen=True, eq=False)
class Reasons:
    schema: Schema
    rows: Rows
    outputs: np.ndarray
    """For each row, the class whose chance is explained. Zeros for a number."""
    base: np.ndarray
    parts: np.ndarray
    """(inputs, rows), with the numeric inputs first."""
    exact: bool

    @property
    def inputs(self) -> tuple[Feature, ...]:
        return self.schema.numbers + self.schema.texts

    def largest(self, row: int) -> list[int]:
        """The inputs that move this row's prediction by more than rounding, the largest first."""
        sizes = np.abs(self.parts[:, row])
        order = np.argsort(-sizes, kind="stable")
        return order[sizes[order] > 1e-9 * (sizes.sum() + abs(self.base[row]))].tolist()

    def value(self, place: int, row: int) -> str:
        return value_of(self.schema, self.rows, place, row)

    def in_words(self, row: int, count: int) -> list[str | None]:
        """Such as "weight = 2400 (+2.31)". None stands for each of the `count` reasons that the row lacks."""
        levels, said = self.schema.target.levels, list[str | None]()
        for place in self.largest(row)[:count]:
            part = self.parts[place, row]
            size = f"{part:+.3f} to the chance of {levels[self.outputs[row]]}" if levels else signed(part)
            said.append(f"{self.inputs[place].name} = {self.value(place, row)} ({size})")
        return said + [None] * (count - len(said))
