"""`compare`: every model at every flexibility, and which to use."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from fhat.api import keywords, lineup
from fhat.api.fitting import model_of
from fhat.api.opening import opened
from fhat.api.study import Setup, Study
from fhat.design.decision import Decision
from fhat.design.sample import Held
from fhat.errors import InputError, Keyword, Note, suggest
from fhat.models.protocol.expanded import OnTerms
from fhat.models.protocol.family import Shape
from fhat.models.protocol.fitted import predict
from fhat.present.study.cautions import caveats
from fhat.tables.reading import read
from fhat.tables.table import Table
from fhat.validation.comparison import contest
from fhat.validation.curves import Progress
from fhat.validation.dataset import Dataset, InMemory
from fhat.validation.effort import checked
from fhat.validation.guards.dependence import other_errors, with_dependence
from fhat.validation.guards.giveaways import giveaways
from fhat.validation.losses import ranking
from fhat.validation.splits.holdout import Trial, apart, kept_back, tested
from fhat.validation.unseen.costs import under_rule
from fhat.validation.unseen.predictions import Rehearsal, Unseen

WON = "Chosen as the best of a comparison on these rows."


def compare(
    table: Any,
    target: str,
    *,
    models: Iterable[str] | Mapping[str, Any] | None = None,
    formula: str | Iterable[str] | None = None,
    effort: Literal["quick", "normal", "thorough"] = "normal",
    use: str = "best",
    features: Iterable[str] | None = None,
    drop: Iterable[str] | None = None,
    task: Literal["regression", "classification"] | None = None,
    folds: int | Literal["loo"] = 10,
    group: str | None = None,
    time: str | None = None,
    independent: bool = False,
    test: Any = None,
    holdout: float | None = None,
    rank_by: Literal["mse", "brier", "error"] | None = None,
    missing: Literal["fill", "drop"] = "fill",
    components: int | Literal["cv"] | None = None,
    transform: Literal["log", "log1p", "sqrt", "none"] | None = None,
    costs: Mapping[Any, float] | None = None,
    threshold: float | None = None,
    positive: Any = None,
    seed: int = 0,
    progress: Progress | bool = False,
    scheduler: Any = None,
    **options: Any,
) -> Study:
    """Cross-validate every model at every flexibility, and refit the winner on all rows.

    `table` is a path, or a pandas, Polars or Arrow table. `models` is a list of names, or maps each name to its
    dial's values or to its own keywords. `group` keeps a column's groups whole, and `time` trains only on the
    past. `test` (a table) or `holdout` (a share) scores the winner once, on rows with no part in the choice.
    Without `group`, `time` or `test`, fhat looks for groups and for a drift in time, unless `independent` is True.
    `options` are the models' own, such as `scale=False`, and those for reading a file, such as `sheet=`.

    `effort="quick"` leaves out the costly models, and "thorough" spends about ten times the usual work. `use` says
    which model the study gives: "best", "simplest", or one by name.

    Each `formula`, such as "log(y) ~ a * b", joins as a contender under that name.

    Where the target is positive and skewed, a few models are also tried on its log. `transform="log"` puts every
    model on the log, and "none" none. All are scored, and predict, in the target's own units.

    `costs={"Yes": 10}` says that missing a "Yes" costs 10 and any other mistake 1, and the model then picks the
    class of least expected cost. Or `threshold` has it pick the class `positive` where its chance is above that.

    A Dask DataFrame is worked through in partitions, on the active client. So is a file, a folder or a glob if
    `scheduler` is "local", a scheduler's address, or a client.
    """
    given = dict(locals())
    setup, search = _setup(given), test is None and not independent
    with (
        keywords.working(progress) as told,
        opened(given, setup.reading, setup.request, setup.models or (), told, search) as data,
    ):
        setup = replace(setup, request=replace(data.request, watched=()))
        test_table = None if test is None else _read_test(test, data, setup)

        def run(data: Dataset, setup: Setup) -> Study:
            return _compare(data, test_table, setup, told)

        def guard(data: Dataset) -> Dataset:
            return with_dependence(data, may_drop=not setup.formula) if search else data

        return _guarded(data, setup, guard, run)


def _setup(given: Mapping[str, Any]) -> Setup:
    """From all of `compare`'s parameters, by name."""
    if given["test"] is not None and given["holdout"] is not None:
        both = Note(Keyword("test", bare=True), " and ", Keyword("holdout", bare=True))
        raise InputError("Both ", both, " are given, and each sets the rows to score on. Give one.")
    request, models, scheduler = keywords.request_of(given), given["models"], given["scheduler"]
    reading, settings = keywords.split(
        given["options"] | {"transform": given["transform"]}, tuple(request.drop)
    )
    path, test_path = (
        os.fspath(source) if isinstance(source, str | os.PathLike) else None
        for source in (given["table"], given["test"])
    )
    if scheduler is not None:
        from fhat.distributed.clients import address

        scheduler = address(scheduler)
    return Setup(
        request=request,
        models=models if models is None or isinstance(models, Mapping) else keywords.names(models),
        settings=settings,
        reading=reading,
        path=path,
        test_path=test_path,
        scheduler=scheduler,
        formula=tuple(dict.fromkeys(own.strip() for own in keywords.names(given["formula"]))),
        effort=checked(given["effort"]),
        deciding={name: given[name] for name in ("costs", "threshold", "positive")},
        **{name: given[name] for name in ("components", "folds", "holdout", "rank_by", "seed", "use")},
        independent=bool(given["independent"]),
    )


def _read_test(test: Any, data: Dataset, setup: Setup) -> Table:
    assert isinstance(data, InMemory), "a cluster refuses a test table"
    request = setup.request
    others = [data.table.column(name) for name in (*request.needed, request.group) if name is not None]
    kinds = data.problem.schema.kinds | {column.name: column.kind for column in others}
    return read(test, setup.reading, like=kinds, habits=data.table.habits, scored=True)


def _trial(data: Dataset, test: Table | None, setup: Setup) -> Trial | None:
    """The rows that have no part in the choice, if the user asked for any."""
    if test is not None and isinstance(data, InMemory):
        return apart(data.problem, data.table, test, setup.request)
    return None if setup.holdout is None else kept_back(data.problem, data.shuffled, setup.holdout)


def _compare(data: Dataset, test: Table | None, setup: Setup, progress: Progress) -> Study:
    problem, schema, trial = data.problem, data.problem.schema, _trial(data, test, setup)
    target = None if schema.layout.classes else np.append(data.drawn.rows.target, problem.lowest)
    candidates, skipped = lineup.candidates(
        schema,
        Shape(data.size, schema.layout, setup.effort),
        setup.models,
        setup.settings,
        setup.components,
        target,
        bool(setup.formula),
    )
    drawn = Held([data.drawn.rows], schema.layout)
    candidates = [OnTerms.where_needed(own, None, schema, drawn) for own in candidates]
    candidates += [
        lineup.from_formula(own, schema, drawn, setup.settings.get("transform")) for own in setup.formula
    ]
    known = ["best", "simplest", *(name for own in candidates for name in (own.key, own.family.name))]
    if setup.use not in known:
        raise InputError(
            f'The model "{setup.use}" is not being compared. {suggest(str(setup.use), dict.fromkeys(known))}'
        )
    decision = Decision.of(schema.target, **setup.deciding)
    ranked_by = ranking(setup.rank_by, schema.layout.classes)
    train = data if trial is None or trial.train is problem else replace(data, problem=trial.train)
    named = setup.models is not None
    spent_on = [own for own in candidates if named or setup.effort != "quick" or not own.family.costly]
    folds = train.folds(setup.folds, spent_on)
    if setup.components == "cv":
        candidates = lineup.over_components(candidates, folds.smallest, schema.layout)
    findings = contest(
        folds,
        schema,
        [*map(data.adapted, candidates)],
        source=problem.source,
        method=folds.description,
        ranked_by=ranked_by,
        grouped=folds.grouped,
        seed=setup.seed,
        progress=progress,
        in_time=data.in_time,
        named=named,
        use=setup.use,
    )
    curve = findings.curve(findings.used)
    value = [np.nan if findings.used.value is None else findings.used.value]
    progress("Fitting the winner", 0, 0)
    whole, chosen = (folds.whole, curve) if train is data else (data.whole(), curve.candidate)
    model = model_of(data, whole, chosen, value, (WON,))
    rehearsal = Rehearsal(
        train.drawn, curve.candidate, value[0], setup.seed, curve.held_out, folds.plan, folds.grouped, True
    )
    model, on_test = model.prepared(decision, rehearsal), None
    if trial is not None:
        path = model.fitted.path if train is data else curve.fit(folds.whole, value)
        findings = tested(findings, trial, path, candidates[0].fit(folds.whole, [np.nan]))
        on_test = Unseen(trial.test.target, predict(path, trial.test, schema)[0], trial.together)
    if decision.chooses:
        findings = under_rule(
            findings,
            decision,
            on_test or rehearsal.unseen,
            np.bincount(train.drawn.rows.target, minlength=schema.layout.classes),
        )
    findings = replace(
        findings,
        decision=decision,
        rows=data.size,
        excluded=problem.excluded,
        skipped=skipped | findings.skipped,
        notes=(*problem.notes, *folds.notes(), *findings.notes),
        meant_for=data.meant_for,
        other_errors=tuple(other_errors(data, findings, progress)),
        cautions=data.cautions,
    )
    scored = None if folds.plan is None else train.problem
    return Study(
        **vars(findings),
        model=model,
        setup=setup,
        winner=curve.candidate,
        problem=scored,
        plan=folds.plan,
        on_test=on_test,
    )


def _guarded(
    data: Dataset, setup: Setup, guard: Callable[[Dataset], Dataset], run: Callable[[Dataset, Setup], Study]
) -> Study:
    """The comparison, without any columns that give the answer away, unless the user named them or none are left."""
    ready = guard(data)
    leaks, inputs = giveaways(ready.drawn, ready.shuffled), ready.problem.schema.kinds
    rest = tuple(name for name in inputs if name not in leaks)
    if not leaks:
        return _cautioned(run(ready, setup))
    formulas = tuple(own for own in setup.formula if not lineup.names_any(own, leaks))
    stay = data.request.features is not None or formulas != setup.formula or not rest
    first = run(ready, setup if stay or setup.models else replace(setup, effort="quick", use="best"))
    # A column that trends with the target may look perfect alone, yet not carry over to later rows.
    if not first.error.estimate < (0.1 if ready.in_time else 0.25) * first.baseline:
        return _cautioned(first if first.setup is setup else run(ready, setup))
    if not rest:
        return _cautioned(replace(first, giveaways=leaks))
    request = replace(data.request, drop=(*data.request.drop, *leaks))
    if request.features is not None:
        request = replace(data.request, features=rest)
    fewer = data.posed(request)
    excluded = fewer.problem.excluded | dict.fromkeys(leaks, "it gives the answer away")
    fewer = guard(replace(fewer, problem=replace(fewer.problem, excluded=excluded)))
    again = replace(setup, request=replace(request, watched=()), formula=formulas)
    if isinstance(setup.components, int):
        again = replace(again, components=min(setup.components, len(rest)))
    if lost := set(setup.formula) - set(formulas):
        again = replace(again, models=setup.models or None, use="best" if setup.use in lost else setup.use)
    without = _cautioned(run(fewer, again))
    if stay:
        return _cautioned(replace(first, giveaways=leaks, without=without))
    return replace(without, giveaways=leaks, without=without, with_giveaways=first.error, setup=setup)


def _cautioned(study: Study) -> Study:
    """The model carries what its users must know."""
    return replace(study, model=study.model.cautioning(tuple(caveats(study))))
