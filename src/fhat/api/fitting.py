"""`fit`: one named model on a table."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

from fhat.api import keywords
from fhat.api.lineup import candidate_for
from fhat.api.model import Model
from fhat.design.problem import Problem, pose
from fhat.design.sample import Held, Sample
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.expanded import OnTerms
from fhat.models.protocol.path import Path
from fhat.tables.reading import read
from fhat.validation.comparison import scored_share
from fhat.validation.curves import Progress, cross_validate, first_best
from fhat.validation.guards.extrapolation import within_reason
from fhat.validation.losses import ranking
from fhat.validation.splits.folds import Folds, HeldFolds


def fit(
    table: Any,
    target: str | None = None,
    model: str | None = None,
    *,
    formula: str | None = None,
    features: Iterable[str] | None = None,
    drop: Iterable[str] | None = None,
    task: Literal["regression", "classification"] | None = None,
    missing: Literal["fill", "drop"] = "drop",
    components: int | None = None,
    folds: int | Literal["loo"] | None = None,
    group: str | None = None,
    time: str | None = None,
    rank_by: Literal["mse", "brier", "error"] | None = None,
    seed: int = 0,
    progress: Progress | bool = False,
    **options: Any,
) -> Model:
    """Fit one model: least squares for a number and logistic regression for classes, unless `model` is given.

    `options` are the model's dial (`k`, `degree`, `bins`, `penalty` or `shrinkage`), its own options, and those
    for reading a file. A dial takes a value, several values to choose among, or "cv". That choice is by
    cross-validation, which `folds`, `group`, `time`, `rank_by` and `seed` steer as in `compare`.
    With `group` or `time`, the standard errors allow for rows that are not independent.

    `formula`, such as "mpg ~ weight * year", names the target and the terms as in R.
    """
    request = keywords.request_of(
        locals() | ({"target": ""} if formula is not None and target is None else {})
    )
    reading, settings = keywords.split(options, tuple(request.drop))
    request, design = replace(request, keep_constants=not settings.get("intercept", True)), None
    with keywords.working(progress) as told:
        if formula is None:
            problem = pose(read(table, reading, columns=request.columns), request)
        else:
            from fhat.design.formula.posing import Formula, pose_formula

            written = Formula.of(formula, request.target or None, settings.pop("intercept", True))
            problem, design = pose_formula(
                read(table, reading, columns=written.columns(request)), written, request
            )
            formula = written.text
        candidate = candidate_for(problem.schema, model, settings, components, seed)
        if design is not None:
            candidate = OnTerms.around(candidate, design, Held([problem.rows], problem.schema.layout))
        path, notes = fit_problem(problem, candidate, folds, rank_by, seed, told)
        return Model.of(problem, candidate, path, notes, formula or "")


def needs_folds(candidate: Candidate) -> bool:
    return candidate.family.dial is not None and (candidate.values is None or len(candidate.values) > 1)


def fit_once(sample: Sample, candidate: Candidate) -> Path:
    """For a candidate with no choice left to make."""
    return candidate.fit(sample, candidate.ladder(sample.size, sample.layout).rungs)


def fit_tuned(folds: Folds, candidate: Candidate, rank_by: str | None, progress: Progress) -> Path:
    loss = ranking(rank_by, folds.whole.layout.classes)
    (curve,) = cross_validate(folds, [replace(candidate, ranked_by=loss)], loss, progress, training=False)
    (curve,) = within_reason([curve], folds).curves
    return curve.fit(folds.whole, [curve.values[first_best(curve.cv[loss], curve.cv[loss][0])]])


def fit_problem(
    problem: Problem,
    candidate: Candidate,
    folds: int | Literal["loo"] | None,
    rank_by: str | None,
    seed: int,
    progress: Progress,
) -> tuple[Path, tuple[str, ...]]:
    """The fitted path, and notes on how its dial was chosen."""
    size, layout = len(problem.rows), problem.schema.layout
    if not needs_folds(candidate) or candidate.family.dial is None:
        progress("Fitting", 0, 0)
        return fit_once(Held([problem.rows], layout), candidate), ()
    from fhat.validation.splits.order import deck_of
    from fhat.validation.splits.plan import plan

    dealt = plan(problem, deck_of(problem, seed), min(10, max(size, 2)) if folds is None else folds)
    path = fit_tuned(
        HeldFolds(problem, dealt, scored_share(size, layout, [candidate])), candidate, rank_by, progress
    )
    return path, (*dealt.notes, f"Chose {candidate.family.dial.name} by {dealt.description}.")
