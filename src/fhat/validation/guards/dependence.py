"""Whether the rows are independent, where the user has not said, and the error if they are read another way."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from fhat.design.problem import Problem
from fhat.errors import InputError
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.expanded import OnTerms
from fhat.validation.curves import Progress, first_best
from fhat.validation.dataset import Dataset, InMemory
from fhat.validation.findings import Findings, OtherError
from fhat.validation.guards.drift import by_time
from fhat.validation.guards.groups import apart, by_identifier, by_likeness
from fhat.validation.guards.probe import FEWEST_ROWS, Probe
from fhat.validation.intervals import Estimate, mean_interval, rate_interval
from fhat.validation.losses import reported
from fhat.validation.search import cross_validate

CLEARLY = 1.15
"""A second error is given if it is this many times the first."""
FOLDS = 5


def with_dependence(data: Dataset, may_drop: bool = False) -> Dataset:
    """Find groups, or else time. Unless `may_drop`, every input stays."""
    if data.dependent:
        return data
    grouped, probe = by_identifier(data), Probe(data.drawn.rows, data.problem.schema.layout)
    if len(probe.rows) < FEWEST_ROWS:
        return grouped
    if not grouped.dependent:
        grouped = by_likeness(data, probe, may_drop)
    return by_time(data, probe, grouped) or grouped


def for_one_model(data: Dataset, tuned: bool) -> Dataset:
    """What bears on one model's tests and, if it is `tuned`, on the choice of its dial.

    A fit by itself needs neither, so the search is put off where it can be done later, from the model's own rows.
    """
    if not (tuned or data.dependent or data.problem.spare_dates or by_identifier(data).dependent):
        return replace(data, problem=replace(data.problem, unsearched=True))
    return with_dependence(data) if tuned else _for_tests(data)


def _for_tests(data: Dataset) -> Dataset:
    """A text input gives each of its groups a coefficient, which already allows for them."""
    found = with_dependence(data)
    return data if found.request.group in [own.name for own in data.problem.schema.texts] else found


def searched(problem: Problem) -> Problem:
    """With the search that `for_one_model` put off."""
    return _for_tests(InMemory.of_problem(problem)).problem if problem.unsearched else problem


def doubted_group(data: Dataset) -> str | None:
    """An input that may mark groups, though the folds do not keep them whole."""
    names = (doubt.data.request.group for doubt in data.doubts)
    return next((name for name in names if name in data.problem.schema.kinds), None)


def _error(data: Dataset, candidate: Candidate, loss: str, progress: Progress) -> Estimate:
    folds, classes = data.folds(FOLDS, [candidate]), data.problem.schema.layout.classes
    (curve,), used = cross_validate(folds, [candidate], loss, progress), folds.block_sizes > 0
    sums, sizes = curve.sums[reported(classes)][first_best(curve.cv[loss])][used], folds.block_sizes[used]
    mean = float(sums.sum() / sizes.sum())
    return rate_interval(mean, sums, sizes, True) if classes else mean_interval(mean, sums, sizes)


def other_errors(data: Dataset, findings: Findings, progress: Progress) -> Iterator[OtherError]:
    """For each doubt, the chosen model's error on folds that allow for it, if that is clearly larger."""
    used, candidate = findings.used, findings.curve(findings.used).candidate
    if candidate.family.costly and used.value is not None:
        candidate = replace(candidate, values=(used.value,))
    # A formula's columns must stay.
    by_place = any(isinstance(curve.candidate, OnTerms) for curve in findings.paths)
    for doubt in () if used is findings.guessing else data.doubts:
        with suppress(InputError):  # such as a model that needs more columns or rows than those folds leave
            name = doubt.data.request.group
            split = doubt.data if name is None or by_place else apart(data, name)
            error = _error(split, candidate, findings.ranked_by, progress)
            if error.estimate > CLEARLY * findings.error.estimate and error.low > findings.error.low:
                fewer = split.problem.schema.kinds != data.problem.schema.kinds
                other = f"{doubt.other}, with that column left out" if fewer else doubt.other
                yield OtherError(
                    doubt.usual, other, error, doubt.remedy, None if name in data.dropped else name
                )
