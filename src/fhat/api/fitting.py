"""`fit`: one named model on a table."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from fhat.api import keywords
from fhat.api.candidates import candidate_for, over_components
from fhat.api.model import Model
from fhat.design.decision import Decision
from fhat.design.draw import Shuffle
from fhat.design.problem import LONG, Problem
from fhat.design.sample import Held, Sample
from fhat.design.summary import summary_of
from fhat.errors import listing
from fhat.models import registry
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.expanded import OnTerms
from fhat.models.protocol.path import Path
from fhat.validation.curves import Curve, Progress, first_best, silent
from fhat.validation.dataset import Dataset, InMemory
from fhat.validation.guards.dependence import for_one_model
from fhat.validation.losses import ranking
from fhat.validation.search import cross_validate
from fhat.validation.unseen.predictions import Rehearsal

KEPT_ROWS = 100_000


def fit(
    table: Any,
    target: str | None = None,
    model: str | None = None,
    *,
    formula: str | None = None,
    features: Iterable[str] | None = None,
    drop: Iterable[str] | None = None,
    task: Literal["regression", "classification"] | None = None,
    missing: Literal["fill", "drop"] | None = None,
    components: int | Literal["cv"] | None = None,
    transform: Literal["log", "log1p", "sqrt", "none"] | None = None,
    folds: int | Literal["loo"] | None = None,
    group: str | None = None,
    time: str | None = None,
    independent: bool = False,
    rank_by: Literal["mse", "brier", "error"] | None = None,
    costs: Mapping[Any, float] | None = None,
    threshold: float | None = None,
    positive: Any = None,
    seed: int = 0,
    progress: Progress | bool = False,
    scheduler: Any = None,
    **options: Any,
) -> Model:
    """Fit one model: least squares for a number and logistic regression for classes, unless `model` is given.

    `options` are the model's dial (such as `k`, `penalty` or `trees`), its own options, and those
    for reading a file. A dial takes a value, several values to choose among, or "cv". That choice is by
    cross-validation, which `folds`, `group`, `time`, `rank_by` and `seed` steer as in `compare`.
    `components="cv"` chooses the number of principal components in the same way.
    The standard errors and the folds allow for `group` or `time`. Without those, fhat looks for groups and for a
    drift in time itself, unless `independent` is True.

    `formula`, such as "mpg ~ weight * year", names the target and the terms as in R. `transform="log"` fits the
    model to the target's log, and predicts the mean in the target's own units.

    Rows with gaps are left out, as in R. If that would lose over half of them, `missing` must say what to do.

    `costs`, or `threshold` with `positive`, say which class the model picks, as in `compare`.

    A Dask DataFrame is worked through in partitions, on the active client. So is a file, a folder or a glob if
    `scheduler` is "local", a scheduler's address, or a client.
    """
    given = dict(locals())
    request = keywords.request_of(given | {"target": ""} if formula is not None and target is None else given)
    reading, settings = keywords.split(given, request)
    exposure = keywords.names(settings.get("exposure"))
    families = [*map(registry.family, keywords.names(model))]
    # Only these can make do with a draw of the rows after the fit. Tests and profiles need every row.
    borrows = any(own.costly and own.profile is None for own in families)
    request = replace(
        request,
        borrows=borrows,
        alone=True,
        summarises_classes=any(own.summarises for own in families),  # the default for classes does not
        keep_constants=bool(exposure) or not settings.get("intercept", True),
    )
    if formula is None and request.features is not None:
        request = replace(request, features=tuple(dict.fromkeys([*request.features, *exposure])))
    if formula is not None:
        from fhat.design.formula.posing import Formula

        given["formula"] = Formula.of(formula, request.target or None, settings.pop("intercept", True))
        given["formula"] = replace(given["formula"], also=exposure)
        formula = given["formula"].text
    with keywords.opened(given, reading, request, keywords.names(model), not independent) as (data, told):
        candidate = candidate_for(data.problem.schema, model, settings, components, seed)
        design, schema = data.design if isinstance(data, InMemory) else None, data.problem.schema
        if design is not None or exposure:
            drawn = Held([data.drawn.rows], schema.layout)
            candidate = OnTerms.where_needed(candidate, design, schema, drawn)
        if not independent:
            data = _without_watched(for_one_model(data, needs_folds(candidate) or components == "cv"))
        decision = Decision.of(schema.target, costs, threshold, positive)
        whole, chosen, values, notes = _tuned(data, candidate, folds, rank_by, told, components == "cv")
        rehearsal = None
        # A cluster has drawn rows already if it made folds. Otherwise a draw would take another pass.
        if isinstance(chosen, Curve) or isinstance(data, InMemory):
            rehearsal = Rehearsal(
                data.drawn, chosen.candidate if isinstance(chosen, Curve) else chosen, values[0], seed
            )
        made = model_of(data, whole, chosen, values, notes, formula or "").prepared(decision, rehearsal)
        if not (request.borrows and isinstance(data, InMemory) and data.size > LONG):
            return made
        # A copy lacks what the path kept of the rows in order to grow further.
        made = replace(made, fitted=replace(deepcopy(made.fitted), record=made.record))
        return _with_a_draw(made, whole, seed)


def _with_a_draw(model: Model, whole: Sample, seed: int) -> Model:
    """In place of a long table's rows, which would take far more memory than the fit did."""
    problem, shuffle = model.training, Shuffle(summary_of(whole), seed)
    assert problem is not None and model.rehearsal is not None
    # Even steps through the shuffle give copies of a row their share.
    order = np.argsort(np.concatenate(whole.scan(lambda rows: [shuffle(rows)])))
    problem = problem.subset(order[np.arange(KEPT_ROWS) * whole.size // KEPT_ROWS])
    return replace(model, training=problem, rehearsal=replace(model.rehearsal, problem=problem))


def _without_watched(data: Dataset) -> Dataset:
    """Identifiers that were read only to look for groups were never features, so none is reported as left out."""
    excluded = {name: why for name, why in data.problem.excluded.items() if name not in data.request.watched}
    return replace(data, problem=replace(data.problem, excluded=excluded)) if data.request.watched else data


def model_of(
    data: Dataset,
    whole: Sample,
    chosen: Candidate | Curve,
    values: Sequence[float],
    notes: tuple[str, ...],
    formula: str = "",
) -> Model:
    """Fit on `whole`, which holds all of the dataset's rows. `notes` say how the model or its dial was chosen."""
    candidate = chosen.candidate if isinstance(chosen, Curve) else chosen
    if isinstance(data, InMemory):
        model = Model.of(data.problem, candidate, chosen.fit(whole, values), notes, formula)
    else:
        from fhat.api.distributed import distributed_model

        model = distributed_model(data, whole, chosen, values, notes)
    return replace(model, curve=chosen.bare()) if isinstance(chosen, Curve) else model


def needs_folds(candidate: Candidate) -> bool:
    return candidate.family.dial is not None and (candidate.values is None or len(candidate.values) > 1)


def _tuned(
    data: Dataset,
    candidate: Candidate,
    count: int | Literal["loo"] | None,
    rank_by: str | None,
    progress: Progress,
    choose_components: bool = False,
) -> tuple[Sample, Candidate | Curve, Sequence[float], tuple[str, ...]]:
    """All of the rows, what to fit on them, the dial's one value, and notes on how it was chosen."""
    layout, dial = data.problem.schema.layout, candidate.family.dial
    chosen = ["components"] if choose_components else []
    if dial and needs_folds(candidate):
        chosen.append(dial.name)
    if not chosen:
        progress("Fitting", 0, 0)
        return data.whole(), candidate, candidate.ladder(data.size, layout).rungs, ()
    folds = data.folds(min(10, max(data.size, 2)) if count is None else count, [candidate])
    loss = ranking(rank_by, layout.classes)
    tried = [data.adapted(replace(candidate, ranked_by=loss))]
    if choose_components:
        tried = over_components(tried, folds.smallest, layout)
    curves = cross_validate(folds, tried, loss, progress)
    curve = curves[first_best(np.array([np.fmin.reduce(own.cv[loss]) for own in curves]))]
    said = f"Chose {listing(chosen)} by {folds.description}"
    if folds.scored.size < data.size:
        said += f", scored on {folds.scored.size:,} rows drawn at random"
    best = curve.values[first_best(curve.cv[loss], curve.cv[loss][0])]
    return folds.whole, curve, [best], (*folds.notes(), f"{said}.")


def fit_once(sample: Sample, candidate: Candidate) -> Path:
    """For a candidate with no choice left to make."""
    return candidate.fit(sample, candidate.ladder(sample.size, sample.layout).rungs)


def fit_problem(
    problem: Problem, candidate: Candidate, folds: Any, rank_by: str | None, seed: int, independent: bool
) -> Path:
    """For a problem that is already posed."""
    data: Dataset = InMemory.of_problem(problem, seed)
    if not independent:
        data = for_one_model(data, needs_folds(candidate))
    whole, chosen, values, _ = _tuned(data, candidate, folds, rank_by, silent)
    return chosen.fit(whole, values)
