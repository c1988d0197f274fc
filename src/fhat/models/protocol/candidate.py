"""A model as the user asked for it: which one, at which dial values, with which options."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal

import numpy as np

from fhat.design.rows import Layout
from fhat.design.sample import Sample
from fhat.errors import InputError, Keyword, cannot_be, check_count, suggest
from fhat.models.protocol.family import Dial, Family, Ladder, Setting, Shape, as_number
from fhat.models.protocol.path import Path
from fhat.models.protocol.steps.bounded import bounded
from fhat.models.protocol.steps.components import Reduced, reduced
from fhat.models.protocol.steps.transformed import TRANSFORMS, Name, on_scale, transformed

MOST_VALUES = 2000
Components = int | Literal["cv"] | None


def settings_in(family: Family, given: Any) -> list[dict[str, Any]]:
    """What stands beside a model's name in `models=`: None, its dial's values, its keywords, or a list of those."""
    if given is None or isinstance(given, Mapping):
        return [dict(given or {})]
    if isinstance(given, list | tuple) and given and all(isinstance(own, Mapping) for own in given):
        return [dict(own) for own in given]
    if family.dial is None:
        raise InputError(f'The model "{family.name}" has no dial, so it takes no values. Give it None.')
    return [{family.dial.name: given}]


@dataclass(frozen=True)
class Candidate:
    family: Family
    values: tuple[float, ...] | None = None
    """Stiffest first. None leaves the range to the data."""
    options: Mapping[str, Setting] = field(default_factory=dict)
    """Those that were set. The rest are at their defaults."""
    components: int | None = None
    seed: int = 0
    ranked_by: str | None = None
    """The name of the loss that it will be judged by. None for the task's usual one."""
    effort: str = "normal"
    variant: str = ""
    """What tells it from other contenders of its family, such as "depth 3". Empty if there are none."""
    transform: Name | None = None
    """The function of the target that the model is fitted to."""
    bounded: bool = False
    """Whether its predictions of a number are held near the training range, as they are in a comparison."""

    @staticmethod
    def of(family: Family, settings: Mapping[str, Any], components: Components = None) -> "Candidate":
        """`settings` holds options, any "transform", and under the dial's name a value, several values, or "cv"."""
        given, dial = {name: value for name, value in settings.items() if value is not None}, family.dial
        asked = given.pop(dial.name, None) if dial else None
        if (transform := given.pop("transform", "none")) not in ("none", *TRANSFORMS):
            raise cannot_be("transform", transform, 'Use "log", "log1p", "sqrt" or "none".')
        for name in sorted(given.keys() - family.options.keys()):
            remedy = suggest(name, family.keywords) if family.keywords else "It has none: leave that out."
            raise InputError(f'The model "{family.name}" has no option "{name}". {remedy}')
        options = {name: family.options[name].checked(name, value) for name, value in given.items()}
        if components == "cv":  # the counts to try follow from the folds
            components = None
        if components is not None:
            check_count("components", components, 1)
        by_cv = asked is None or (isinstance(asked, str) and asked == "cv")
        values = None if dial is None or by_cv else _checked(dial, asked)
        return Candidate(
            family, values, options, components, transform=None if transform == "none" else transform
        )

    def varied(self, word: str, **changes: Any) -> "Candidate":
        """Another contender of the same family, with `word` added to its name."""
        return replace(self, variant=", ".join(filter(None, (self.variant, word))), **changes)

    @property
    def key(self) -> str:
        """Its name among the contenders of one comparison."""
        return f"{self.family.name} ({self.variant})" if self.variant else self.family.name

    @property
    def title(self) -> str:
        return f"{self.family.title} ({self.variant})" if self.variant else self.family.title

    @property
    def exposure(self) -> str | None:
        """The column whose log is the model's offset."""
        return next(
            (
                str(value)
                for name, value in self.options.items()
                if value and self.family.options[name].offset
            ),
            None,
        )

    @property
    def readability(self) -> float:
        return self.family.readability + 5 * (self.transform is not None)

    def shape(self, rows: int, layout: Layout) -> Shape:
        """The table as the model meets it, after any components are taken."""
        if self.components is None:
            return Shape(rows, layout, self.effort)
        if self.components > (most := min(layout.width, rows - 1)):
            raise InputError(
                f"components is {self.components:,}, but {rows:,} training rows of {layout.width:,} columns "
                f"have at most {most:,}. Ask for fewer."
            )
        return Shape(rows, Layout(self.components, (), layout.classes), self.effort)

    def ladder(self, rows: int, layout: Layout, sample: Sample | None = None) -> Ladder:
        """The values to try when the smallest training set has this many rows. `sample` gives their unit."""
        dial, shape = self.family.dial, self.shape(rows, layout)
        if dial is None:
            return Ladder((np.nan,), slice(None))
        if self.values is None:
            ladder = dial.ladder(shape)
            if dial.unit is None or sample is None:
                return ladder
            sample = sample if self.transform is None else on_scale(sample, self.transform)
            unit = dial.unit(sample, {**self.family.defaults, **self.options})
            # The last digits of a sum depend on the order of the rows.
            return replace(ladder, rungs=tuple(float(f"{rung * unit:.10g}") for rung in ladder.rungs))
        if (largest := max(self.values)) > (most := dial.most(shape)):
            why = f": {dial.bound}" if dial.bound else ""
            raise InputError(
                f"{dial.name} is {largest:,.12g}, but it can be at most {most:,.12g}{why}. Use a smaller {dial.name}."
            )
        return Ladder(self.values, slice(None))

    def fit(self, train: Sample, values: Iterable[float]) -> Path:
        if self.transform is None:
            path = self.fit_plain(train, values)
        else:
            path = transformed(self.fit_plain(on_scale(train, self.transform), values), train, self.transform)
        if not self.bounded or train.layout.classes:
            return path
        # At degrees that the user gave, the curves stay the textbook's.
        return bounded(path, train, self.family.swings and self.components is None and self.values is None)

    def fit_plain(self, train: Sample, values: Iterable[float]) -> Path:
        """To the target as `train` holds it."""
        family, array = self.family, np.array(list(values), dtype=np.float64)
        ranked_by = self.ranked_by or ("brier" if train.layout.classes else "mse")
        run = {"seed": self.seed, "ranked_by": ranked_by, "effort": self.effort}
        options = {**family.defaults, **self.options, **{name: run[name] for name in family.takes}}
        if self.components is None:
            return family.fit(train, array, **options)
        projection, scores = reduced(train, self.components)
        if "scale" in options:  # rescaling would make the last component count as much as the first
            options["scale"] = False
        inner = family.fit(scores, array, **options)
        return Reduced(inner.values, inner.df, projection, inner)


def contenders(
    family: Family, settings: list[dict[str, Any]], components: Components = None
) -> list[Candidate]:
    """Several settings of one model are named by the options in which they differ."""
    found = [Candidate.of(family, own, None if family.guesses else components) for own in settings]
    every = [family.defaults | dict(own.options) for own in found]
    differing = [name for name in family.options if len({own[name] for own in every}) > 1]
    variants = [
        ", ".join(f"{name} {own[name]}" for name in differing if own[name] is not None) for own in every
    ]
    found = [replace(own, variant=variant) for own, variant in zip(found, variants, strict=True)]
    found = [own.varied(own.transform) if own.transform else own for own in found]
    if len({own.variant for own in found}) < len(found):
        raise InputError(
            f'Two settings of "{family.name}" have the same options. Give all their values in one.'
        )
    return found


def _checked(dial: Dial, asked: Any) -> tuple[float, ...]:
    asked = asked[()] if isinstance(asked, np.ndarray) else asked  # an array with no dimensions is one number
    several = isinstance(asked, Iterable) and not isinstance(asked, str)
    values = list(islice(asked, MOST_VALUES + 1)) if several else [asked]
    if not 0 < len(values) <= MOST_VALUES:
        raise InputError(
            f'Give from 1 to {MOST_VALUES:,} values of {dial.name}, or "cv" to let the data choose.'
        )
    for value in values:
        if not dial.least <= as_number(value) < np.inf or (dial.whole and value % 1):
            kind = "a whole number" if dial.whole else "a number"
            shown = f'"{value}"' if isinstance(value, str) else value
            raise InputError(
                Keyword(dial.name, bare=True),
                f' cannot be {shown}. Give {kind} from {dial.least:g} up, or "cv".',
            )
    return tuple(sorted({float(value) for value in values}, reverse=dial.larger_is_stiffer))
