"""What a model declares about itself. Everything outside `models` follows from this, and never from a name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from inspect import signature
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.document import Block
from fhat.errors import InputError
from fhat.models.protocol.path import Path

if TYPE_CHECKING:
    from fhat.models.protocol.core import Core, Work
    from fhat.models.protocol.drawings import Drawing
    from fhat.models.protocol.record import Record

Task = Literal["regression", "classification"]
Setting = str | bool | int | float | None
"""The value of an option."""
READABLE = 250
"""Up to this `readability`, a person can follow how the model gets every prediction."""


@dataclass(frozen=True)
class Shape:
    """What a default range or a refusal may depend on. `rows` is the size of the smallest training set."""

    rows: int
    layout: Layout
    effort: str = "normal"
    """Of the comparison that asks: "quick", "normal" or "thorough"."""


@dataclass(frozen=True)
class Ladder:
    """Every value that a default search may reach, stiffest first, and the stretch that it starts with."""

    rungs: tuple[float, ...]
    start: slice
    reach: int = 4
    """How many more rungs to try when the best one is at an edge."""
    margin: int = 1
    """How many rungs count as the flexible edge."""
    capped: tuple[bool, bool] = (False, False)
    """For the stiff and the flexible end, whether it is cost that stops the ladder there."""
    screened: bool = False
    """Whether to rule out the flexible rungs by their training error, before they are cross-validated.

    It is for least squares, where the training error is a floor under the CV error.
    """
    worthwhile: float = 0.0
    """The search widens only while its last rung cut the loss by more than this share."""


@dataclass(frozen=True)
class Dial:
    name: str
    meaning: str
    """A whole clause, such as "k is how many similar rows each prediction draws on"."""
    ladder: Callable[[Shape], Ladder]
    least: float
    most: Callable[[Shape], float]
    larger_is_stiffer: bool
    whole: bool = False
    default: float | Literal["cv"] = "cv"
    """What `fit` uses when the dial is left out."""
    bound: str = ""
    """Why it cannot go above `most`, for the message that refuses a larger value."""
    unit: Callable[[Sample, Mapping[str, Setting]], float] | None = None
    """What to multiply the ladder by, given the rows and the options, for a dial that has the target's units."""

    def typed(self, value: float) -> float:
        return int(value) if self.whole else float(value)


def as_number(value: Any) -> float:
    """NaN for what is not a number, or is too large for a float."""
    try:
        return float(value) if isinstance(value, Real) and not isinstance(value, bool) else np.nan
    except OverflowError:
        return np.nan


@dataclass(frozen=True)
class Option:
    """A model's own keyword. It takes one of `choices`, or a number within `span`, both ends included."""

    meaning: str
    """It completes "depth is ...", in the commands' help."""
    default: Setting
    """None leaves it to the model, which sets it from the table."""
    choices: tuple[Setting, ...] = ()
    span: tuple[float, float] | None = None
    whole: bool = False
    offset: bool = False
    """Whether its value is the name of a column. The model then meets that column's log as its last numeric one."""

    @property
    def allowed(self) -> str:
        if self.offset:
            return "the name of a column"
        words = [f'"{choice}"' if isinstance(choice, str) else str(choice) for choice in self.choices]
        if self.span is not None:
            least, most = self.span
            limit = "up" if most == np.inf else f"to {most:,g}"
            words.append(f"{'a whole' if self.whole else 'a'} number from {least:,g} {limit}")
        return " or ".join(words)

    def checked(self, name: str, given: Any) -> Setting:
        """As a plain Python value."""
        if self.offset and isinstance(given, str | int):
            return str(given)
        if isinstance(given, str | int | np.bool_) and given in self.choices:
            return self.choices[self.choices.index(given)]
        number = as_number(given)
        if self.span and self.span[0] <= number <= self.span[1] and np.isfinite(number):
            if not self.whole:
                return number
            if number % 1 == 0:
                return int(number)
        raise InputError(f"{name} cannot be {given!r}. Use {self.allowed}.")


def linear_cost(shape: Shape) -> float:
    """Of a fit that needs only the columns' cross-products."""
    width = shape.layout.width
    return 2e5 + shape.rows * width * (5 + min(width, shape.rows) / 20)


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    title: str
    """Its name in a sentence, such as "ridge regression"."""
    tasks: tuple[Task, ...]
    fit: Callable[..., Path]
    """fit(train: Sample, values: ndarray, **options), with every option given.

    If it has a parameter `seed`, it gets the seed. If it has `ranked_by`, it gets the name of the loss that it
    will be judged by: "mse", "brier" or "error". If it has `effort`, it gets the comparison's.
    """
    dial: Dial | None = None
    options: Mapping[str, Option] = field(default_factory=dict)

    # How a comparison treats it.
    readability: int = 100
    """Its place in the order from guessing (0) to a blend (1000). The more readable model wins a near tie."""
    settings: Callable[[Shape], Sequence[Mapping[str, Setting]]] = lambda shape: ({},)
    """The options of each contender that a comparison enters, unless the user sets some."""
    suits: Callable[[np.ndarray], bool] | None = None
    """For a model of only some numeric targets: whether a comparison should enter it for one with these values."""
    objection: Callable[[Shape], str | None] = lambda shape: None
    """Why a comparison should skip this model on such a table."""
    cost: Callable[[Shape], float] = linear_cost
    """Roughly the nanoseconds of one fit along the default range. Budgets are counted in this."""
    colour: str | None = None
    """In figures, such as "#0072B2". Without one, it gets one that follows from its name."""
    costly: bool = False
    """A quick comparison leaves it out, and a normal one stops it early if it is clearly behind."""
    logs: bool = False
    """A comparison also tries it on the log of a target that is positive and skewed, where the effort allows."""
    versatile: bool = False
    """It does well on most tables, so a blend leans toward it until the rows say otherwise."""
    combines: bool = False
    """It is made from other contenders' held-out predictions, and cannot be fitted alone."""
    guesses: bool = False
    """It takes no notice of the inputs."""
    keeps_rows: bool = False
    """The fitted model is its training rows, so each prediction costs a search of them."""
    summarises: bool = True
    """Its fit or its record always needs the columns' summary, so a cluster works that out ahead."""
    iterates: bool = False
    """A fit takes many passes over the rows, not one or two."""
    swings: bool = False
    """Beyond the training range its predictions can grow faster than a line."""
    uncoded: bool = False
    """It takes gaps and levels as they are, with no filling and no 0/1 columns, so the levels may be many."""
    bends: bool = False
    """It makes its own terms from plain columns, so it cannot be fitted on a formula's."""
    distributed: Callable[..., Path] | None = None
    """A `fit` for rows that stay on a cluster, if the model needs its rows and can search them there."""

    # How it accounts for itself. Whatever it leaves out, fhat says that it does not have.
    solved_by: Literal["least squares", "likelihood", "counts"] | None = None
    """The classical fit that this model equals, from which its coefficients' tests come."""
    untested: Callable[[float, int], str] = lambda value, classes: ""
    """Why those tests do not hold at this value of the dial, with this many classes. Empty if they do."""
    profile: "Callable[[Core, Sample, np.ndarray | None, Record], Record] | None" = None
    """Adds to the record what `summary` and `working` need to know of the training rows.

    It gets the rows as the model met them, and where each stood in the table, if that is known.
    """
    summary: "Callable[[Core, Record], Sequence[Block]] | None" = None
    """Parts of a document that say what the model has learned, besides any coefficients."""
    working: "Callable[[Core, Record, Rows, np.ndarray], Work] | None" = None
    """How one row's prediction comes about. It gets the row as the path meets it, and its prediction or probabilities.

    A model that has terms need not give this, as its working is their sum.
    """
    figures: "Mapping[str, Callable[..., Drawing]]" = field(default_factory=dict)
    """Its own figures by name, of which `plot()` draws the first.

    Each is called as figure(core), with any keywords that it declares and the user gives. One that has a
    parameter `train` gets the training rows as the path met them, so a loaded model cannot draw it.
    """

    @cached_property
    def takes(self) -> frozenset[str]:
        """Which of `seed`, `ranked_by` and `effort` its fit asks for."""
        return frozenset(signature(self.fit).parameters) & {"seed", "ranked_by", "effort"}

    @cached_property
    def defaults(self) -> dict[str, Setting]:
        return {name: option.default for name, option in self.options.items()}

    @property
    def keywords(self) -> list[str]:
        return [*([self.dial.name] if self.dial else []), *self.options]

    def no_tests(self, value: float, classes: int) -> str:
        """Why its coefficients have no tests. Empty if they do."""
        if self.solved_by is None:
            return self.untested(value, classes) or "This model has no standard tests for its coefficients."
        return self.untested(value, classes)
