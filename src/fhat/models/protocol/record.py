"""What a fitted model keeps of its training rows in order to account for itself. It holds none of them."""

from dataclasses import dataclass, field

import numpy as np

from fhat.design.formula.terms import Design


@dataclass(frozen=True, eq=False)
class Band:
    """The variance of the fit at a row is |root' (the row's columns - centre)|^2."""

    centre: np.ndarray  # (terms,)
    root: np.ndarray  # (terms, directions)
    aliases: np.ndarray
    """(terms, aliased terms): combinations of the centred columns that are 0 in every training row."""


@dataclass(frozen=True, eq=False)
class Coefficients:
    design: Design
    classes: tuple[str, ...]
    """The class that each equation is for. Empty for regression, which has one equation."""
    estimates: np.ndarray
    """(equations, terms). NaN for a term that is not estimable."""
    std_errors: np.ndarray
    """The same, and NaN where they would be invalid."""
    df: float = 0.0
    """Of the t distribution that tests use. 0 stands for the normal distribution."""
    errors: str = "classical"
    """How the standard errors were found: "classical", "hc3", "bootstrap", "quasi", "group" or "time"."""
    withheld: str = ""
    """Why there are no tests, as a sentence. Empty if there are."""
    separated: bool = False
    """The likelihood has no maximum, so the size of the estimates means nothing."""
    cautions: tuple[str, ...] = ()
    statistics: tuple[tuple[str, float], ...] = ()
    band: Band | None = None

    @property
    def gives_intervals(self) -> bool:
        return not self.withheld and self.band is not None


@dataclass(frozen=True, eq=False)
class Record:
    coefficients: Coefficients | None
    counts: np.ndarray
    """Training rows in each class. Regression has one class."""
    means: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    """(classes, width): of the columns that the model itself met, after any formula or components.
    Empty for a model whose summary does not show them."""
    deviations: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    """(classes, numeric columns): their standard deviations, with divisor n - 1."""
    precision: np.ndarray | None = None
    """For LDA on a few columns, (width, width): a root R, where R R' is the inverse of the shared covariance."""
    places: np.ndarray | None = None
    """For kNN, where each of the rows that it keeps stood in the training table, from 0."""
    statistics: tuple[tuple[str, float], ...] = ()
    """Named figures of a model that has no coefficients, such as a forest's out-of-bag error."""
