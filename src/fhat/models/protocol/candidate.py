"""A model as the user asked for it: which one, at which dial values, with which options."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from fhat.design.rows import Layout
from fhat.design.sample import Sample
from fhat.errors import InputError, suggest
from fhat.models.protocol.components import fit_on_components
from fhat.models.protocol.path import Dial, Family, Ladder, Path, Shape

MOST_VALUES = 2000


def settings_in(family: Family, given: Any) -> dict[str, Any]:
    """What stands beside a model's name in `models=`: None, its dial's values, or its own keywords."""
    if given is None or isinstance(given, Mapping):
        return dict(given or {})
    if family.dial is None:
        raise InputError(f'The model "{family.name}" has no dial, so it takes no values. Give it None.')
    return {family.dial.name: given}


@dataclass(frozen=True)
class Candidate:
    family: Family
    values: tuple[float, ...] | None = None
    """Stiffest first. None leaves the range to the data."""
    options: Mapping[str, Any] = field(default_factory=dict)
    components: int | None = None

    @staticmethod
    def of(family: Family, settings: Mapping[str, Any], components: int | None = None) -> "Candidate":
        """`settings` holds options, and under the dial's name a value, several values, or "cv"."""
        options = dict(settings)
        dial = family.dial
        asked = options.pop(dial.name, None) if dial else None
        for name, choice in options.items():
            if name not in family.options:
                known = [*([dial.name] if dial else []), *family.options]
                remedy = suggest(name, known) if known else "It has none: leave that out."
                raise InputError(f'The model "{family.name}" has no option "{name}". {remedy}')
            if not isinstance(choice, str | int | np.bool_) or choice not in family.options[name]:
                choices = " or ".join(map(repr, family.options[name]))
                raise InputError(f"{name} cannot be {choice!r}. Use {choices}.")
        whole = isinstance(components, int | np.integer) and not isinstance(components, bool)
        if components is not None and not (whole and components >= 1):
            raise InputError(f"components cannot be {components!r}. Give a whole number from 1 up.")
        by_cv = asked is None or (isinstance(asked, str) and asked == "cv")
        return Candidate(
            family, None if dial is None or by_cv else _checked(dial, asked), options, components
        )

    def shape(self, rows: int, layout: Layout) -> Shape:
        """The table as the model meets it, after any components are taken."""
        if self.components is None:
            return Shape(rows, layout)
        if self.components > (most := min(layout.width, rows - 1)):
            raise InputError(
                f"components is {self.components:,}, but {rows:,} training rows of {layout.width:,} columns "
                f"have at most {most:,}. Ask for fewer."
            )
        return Shape(rows, Layout(self.components, (), layout.classes))

    def ladder(self, rows: int, layout: Layout) -> Ladder:
        """The values to try when the smallest training set has this many rows."""
        dial, shape = self.family.dial, self.shape(rows, layout)
        if dial is None:
            return Ladder((np.nan,), slice(None))
        if self.values is None:
            return dial.ladder(shape)
        if (largest := max(self.values)) > (most := dial.most(shape)):
            why = f": {dial.bound}" if dial.bound else ""
            raise InputError(
                f"{dial.name} is {largest:,.12g}, but it can be at most {most:,.12g}{why}. Use a smaller {dial.name}."
            )
        return Ladder(self.values, slice(None))

    def fit(self, train: Sample, values: Iterable[float]) -> Path:
        array = np.array(list(values), dtype=np.float64)
        if self.components is None:
            return self.family.fit(train, array, **self.options)
        return fit_on_components(self.family, self.components, train, array, dict(self.options))


def _number(value: Any) -> float:
    """NaN for what is not a number, or is too large for a float."""
    try:
        return float(value) if isinstance(value, Real) and not isinstance(value, bool) else np.nan
    except OverflowError:
        return np.nan


def _checked(dial: Dial, asked: Any) -> tuple[float, ...]:
    asked = asked[()] if isinstance(asked, np.ndarray) else asked  # an array with no dimensions is one number
    several = isinstance(asked, Iterable) and not isinstance(asked, str)
    values = list(islice(asked, MOST_VALUES + 1)) if several else [asked]
    if not 0 < len(values) <= MOST_VALUES:
        raise InputError(
            f'Give from 1 to {MOST_VALUES:,} values of {dial.name}, or "cv" to let the data choose.'
        )
    for value in values:
        if not dial.least <= _number(value) < np.inf or (dial.whole and value % 1):
            kind = "a whole number" if dial.whole else "a number"
            shown = f'"{value}"' if isinstance(value, str) else value
            raise InputError(f'{dial.name} cannot be {shown}. Give {kind} from {dial.least:g} up, or "cv".')
    return tuple(sorted({float(value) for value in values}, reverse=dial.larger_is_stiffer))
