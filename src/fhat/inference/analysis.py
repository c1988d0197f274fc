"""A fitted model with its training rows: which tests it allows, and the record of them that is saved with it."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fhat.design.formula.terms import Design
from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.design.summary import has_gaps, summary_of
from fhat.errors import InputError, Keyword, Remedy, cannot_be, counted, quoted
from fhat.inference import least_squares, sandwich
from fhat.inference.basis import as_powers
from fhat.inference.bootstrap import RESAMPLES, bootstrap
from fhat.inference.solution import Solution
from fhat.inference.terms import adds_log_odds, design_of, own_estimates
from fhat.models import registry
from fhat.models.linear.affine import Affine
from fhat.models.protocol.core import Core
from fhat.models.protocol.family import Family
from fhat.models.protocol.fitted import Fitted
from fhat.models.protocol.record import Band, Coefficients, Record
from fhat.models.protocol.steps.transformed import on_scale
from fhat.numerics.threads import serial_blas

MOST_UNKNOWNS = 2500
"""The most coefficients that are tested, since their covariance matrix grows as the square of their number."""

CHOSEN = (
    "This model was chosen on the same rows, and the tests and intervals do not allow for that choice. "
    "They look more certain than they are, so confirm what matters on new rows."
)
FILLED = "Gaps were filled in, and the tests treat those values as if they had been measured."
_TESTS = ("f", "f_df", "chi_squared", "chi_squared_df")
_LIKELIHOODS = ("log_likelihood", "aic", "bic")


@dataclass(frozen=True, eq=False)
class Analysis:
    fitted: Fitted
    training: Sample
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    """Each training row's group and time, if the rows have them and are in memory."""
    dependent: bool = False
    """The rows are grouped or ordered in time, whether or not their labels are at hand."""
    places: np.ndarray | None = None
    """Where each row stands in its table."""
    found: str = ""
    """If it was fhat that found the groups or the times, the note that says so."""

    @cached_property
    def core(self) -> Core:
        return Core.of(self.fitted)

    @cached_property
    def sample(self) -> Sample:
        """The training rows, with the target on the scale that the model was fitted to."""
        transform = self.core.transform
        return self.training if transform is None else on_scale(self.training, transform.name)

    @property
    def counts(self) -> np.ndarray:
        """Training rows in each class."""
        path = self.core.path
        return path.counts if isinstance(path, Affine) else summary_of(self.sample).counts

    @cached_property
    def family(self) -> Family:
        return registry.family(self.fitted.name)

    @cached_property
    def design(self) -> Design | None:
        """None unless the terms' coefficients can be had, from the path itself or by solving for them."""
        known = self.family.solved_by or isinstance(self.core.path, Affine)
        return design_of(self.core, self.sample) if known else None

    @cached_property
    def objection(self) -> str:
        """Why this model has no tests, in words for the user. Empty if it has them."""
        classes, design = self.sample.layout.classes, self.design
        if design is None:
            return "This model is not a sum of terms, so it has no coefficients."
        if self.core.projection is not None:
            return "Fitting on principal components biases the estimates, so the usual tests do not hold."
        if why := self.family.no_tests(self.fitted.path.values[0], classes):
            return why
        if isinstance(self.core.path, Affine):
            if design.width > self.sample.size:
                return (
                    f"With {counted(design.width, 'term')} and only {counted(self.sample.size, 'row')}, many "
                    "sets of coefficients fit equally well. These are the smallest."
                )
            if (unknowns := design.width * max(classes - 1, 1)) > MOST_UNKNOWNS:
                return f"There are {unknowns:,} coefficients, and tests are limited to {MOST_UNKNOWNS:,}."
        return ""

    @cached_property
    def solution(self) -> Solution:
        if self.objection or self.design is None:
            raise InputError(f"That needs a model with tests. {self.objection}")
        with serial_blas():
            if self.family.solved_by == "least squares":
                return least_squares.solve(self.design, self.sample)
            from fhat.inference import likelihood  # least squares need not wait for Numba

            solve = likelihood.poisson if self.family.solved_by == "counts" else likelihood.logistic
            return solve(self.design, self.sample, self.counts, own_estimates(self.core, self.design))

    def record(self) -> Record:
        with serial_blas():
            core, sample = self.core, self.sample
            record = Record(None if self.design is None else self.coefficients(), self.counts)
            if self.family.profile is None:
                return record
            met = sample if core.path is core.fitted.path else sample.map(core.inputs, core.schema.layout)
            return self.family.profile(core, met, self.places, record)

    def coefficients(self, errors: str | None = None) -> Coefficients:
        """`errors` is "classical", "hc3", "bootstrap" or, for counts, "quasi". None chooses what suits the rows."""
        kinds = ["classical", "hc3", "bootstrap", *(["quasi"] if self.family.solved_by == "counts" else [])]
        if errors not in (None, *kinds):
            raise cannot_be("errors", errors, f"Use one of {quoted(kinds)}, or leave it out.")
        if errors and self.dependent and not (errors == "bootstrap" and self.groups is not None):
            if self.found:  # the user's own choice goes before what fhat found
                return replace(self, groups=None, times=None, dependent=False, found="").coefficients(errors)
            raise InputError(
                Keyword("errors", errors),
                " takes the rows to be independent, and these are in groups or in time order. Leave it out.",
            )
        with serial_blas():
            return self._untested() if self.objection else self._tested(errors)

    def _untested(self) -> Coefficients:
        assert self.design is not None
        estimates = as_powers(self.design, own_estimates(self.core, self.design).T).T
        classes = self.fitted.schema.target.levels
        if adds_log_odds(self.core):
            estimates, classes = estimates[1:] - estimates[0], classes[1:]
        elif len(classes) == 2:
            estimates, classes = estimates[1:], classes[1:]
        statistics: dict[str, float] = {}
        if not classes:
            rss, total = self.sample.scan(
                partial(_squares, self.core.fitted, summary_of(self.sample).target_mean)
            )
            statistics = {"rss": rss, "r_squared": 1 - rss / total}
        blank = np.full_like(estimates, np.nan)
        return Coefficients(
            self.design, classes, estimates, blank, withheld=self.objection, statistics=_pairs(statistics)
        )

    def _covariance(self, errors: str | None) -> tuple[str, np.ndarray, float, str]:
        """The kind of errors, a root of the covariance, the tests' degrees of freedom, and a sentence."""
        solution, sample = self.solution, self.sample
        if self.dependent and (self.groups is None) == (self.times is None):
            how = "both grouped and in time order" if self.groups is not None else "grouped or in time order"
            where = "" if self.groups is not None else " on a table that is not in memory"
            raise sandwich.Unsupported(
                f"The rows are {how}, so they are not independent, and fhat cannot allow for that{where}."
            )
        if errors in ("hc3", "bootstrap") and len(solution.points) > 1:
            raise InputError(Keyword("errors", errors), " is for a number or two classes. Leave it out.")
        left = int(solution.statistics["df_residual"])
        df = 0 if solution.by_likelihood else left
        if errors == "bootstrap":
            drawn, df = ("rows", df) if self.groups is None else ("groups", len(np.unique(self.groups)) - 1)
            why = (
                f"The standard errors are the estimates' spread over {RESAMPLES:,} resamples of the {drawn}."
            )
            return "bootstrap", bootstrap(solution, sample, self.groups), df, why
        if self.groups is not None:
            root, df = sandwich.by_group(solution, sample, self.groups)
            few = " With under 30 groups they tend to be too small." if df < 29 else ""
            why = (
                f"Rows in a group are not independent, so the standard errors rest on the {df + 1:,} groups."
            )
            return "group", root, df, why + few
        if self.times is not None:
            why = (
                "Rows near in time are not independent, so the standard errors allow for that. They do not "
                "allow for columns that drift without returning, such as prices: use their changes."
            )
            return "time", *sandwich.over_time(solution, sample, self.times), why
        if left and (errors == "quasi" or (errors is None and solution.overdispersed)):
            dispersion = solution.statistics["dispersion"]
            why = (
                f"The counts vary {dispersion:.3g} times as much as a Poisson distribution allows, so the standard "
                "errors are scaled to that dispersion, as in R's quasipoisson."
            ) + Remedy(" ", Keyword("errors", "classical"), " gives the unscaled ones.")
            return "quasi", solution.root * np.sqrt(dispersion), left, why
        if errors == "hc3" or (errors is None and sample.layout.classes and not solution.by_likelihood):
            why = "The standard errors are HC3, which lets the scatter differ from row to row."
            return "hc3", sandwich.hc3(solution, sample), df, why
        why = "The counts are overdispersed, so these errors are too small." if solution.overdispersed else ""
        return "classical", solution.root * np.sqrt(solution.dispersion), df, why

    def _tested(self, errors: str | None) -> Coefficients:
        solution = self.solution
        basis, estimates = solution.basis, solution.estimates
        cautions = [_aliasing([basis.design.names[place] for place in basis.aliased])]
        if not np.isfinite(estimates[:, basis.kept]).all():
            cautions.append(
                "Some powers' coefficients are too large to write down. Give those columns in other units."
            )
        hidden = _TESTS + _LIKELIHOODS if self.dependent or solution.overdispersed else _TESTS
        bare = Coefficients(
            basis.design,
            self.fitted.schema.target.levels[1:],
            estimates,
            estimates * (0.0 if solution.dispersion == 0 else np.nan),
            withheld=solution.withheld,
            separated=solution.by_likelihood and bool(solution.withheld),
            cautions=tuple(filter(None, cautions)),
            statistics=_pairs(solution.statistics, hidden),
        )
        if solution.withheld:
            return replace(bare, std_errors=np.abs(bare.std_errors))
        try:
            kind, root, df, why = self._covariance(errors)
        except sandwich.Unsupported as reason:
            return replace(bare, withheld=str(reason))
        roots = basis.whiten @ root.reshape(*solution.points.shape, len(root))
        cautions += [
            "" if self.found in self.fitted.notes else self.found,
            why,
            CHOSEN if self.fitted.chosen else "",
            FILLED if has_gaps(self.sample) else "",
        ]
        return replace(
            bare,
            std_errors=np.array([np.hypot.reduce(basis.raw(own), axis=1, initial=0.0) for own in roots]),
            df=float(df),
            errors=kind,
            cautions=tuple(filter(None, cautions)),
            statistics=_pairs(solution.statistics, () if kind == "classical" else hidden),
            band=Band(basis.centre, roots[0], basis.aliases) if len(roots) == 1 else None,
        )


def _pairs(statistics: dict[str, float], hidden: tuple[str, ...] = ()) -> tuple[tuple[str, float], ...]:
    return tuple((name, float(value)) for name, value in statistics.items() if name not in hidden)


def _aliasing(names: list[str]) -> str:
    if not names:
        return ""
    it, are = ("it", "is") if len(names) == 1 else ("each", "are")
    return (
        f"{quoted(names)} {are} not estimable: in these rows {it} can be worked out from earlier "
        "terms, whose coefficients include its effect. Predictions are not harmed."
    )


def _squares(fitted: Fitted, mean: float, rows: Rows) -> np.ndarray:
    residuals, centred = rows.target - fitted.path.predict(rows).values[:, 0, 0], rows.target - mean
    return np.array([residuals @ residuals, centred @ centred])
