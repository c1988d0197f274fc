"""`compare`: every model at every flexibility, and which to use."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from fhat.api import keywords, lineup
from fhat.api.model import Model
from fhat.api.study import Setup, Study
from fhat.design.problem import Problem, Request, pose
from fhat.design.roles import named_as_identifier
from fhat.design.sample import Held
from fhat.errors import InputError, counted
from fhat.tables.options import ReadOptions
from fhat.tables.reading import read
from fhat.tables.table import Table
from fhat.validation.comparison import contest, scored_share
from fhat.validation.curves import Progress
from fhat.validation.guards.giveaways import giveaways, grouping_note, shared_identifier
from fhat.validation.losses import ranking
from fhat.validation.splits import holdout as testing
from fhat.validation.splits.folds import HeldFolds
from fhat.validation.splits.order import Deck, deck_of
from fhat.validation.splits.plan import plan

WON = "Chosen as the best of a comparison on these rows."


def compare(
    table: Any,
    target: str,
    *,
    models: Iterable[str] | Mapping[str, Any] | None = None,
    features: Iterable[str] | None = None,
    drop: Iterable[str] | None = None,
    task: Literal["regression", "classification"] | None = None,
    folds: int | Literal["loo"] = 10,
    group: str | None = None,
    time: str | None = None,
    test: Any = None,
    holdout: float | None = None,
    rank_by: Literal["mse", "brier", "error"] | None = None,
    missing: Literal["fill", "drop"] = "fill",
    components: int | None = None,
    seed: int = 0,
    progress: Progress | bool = False,
    **options: Any,
) -> Study:
    """Cross-validate every model at every flexibility, and refit the winner on all rows.

    `table` is a path, or a pandas, Polars or Arrow table. `models` is a list of names, or maps each name to its
    dial's values or to its own keywords. `group` keeps a column's groups whole, and `time` trains only on the
    past. `test` (a table) or `holdout` (a share) scores the winner once, on rows with no part in the choice.
    `options` are the models' own, such as `scale=False`, and those for reading a file, such as `sheet=`.
    """
    setup = setup_of(locals())
    with keywords.working(progress) as told:
        spare = named_as_identifier if test is None and setup.request.passes_over else None
        data = read(table, setup.reading, columns=setup.request.columns, spare=spare)
        problem = pose(data, setup.request.watching(data.columns))
        if test is None and (shared := shared_identifier(data, problem, setup.request)):
            setup = replace(setup, request=replace(setup.request, group=shared))
            groups = pose(data, replace(setup.request, features=tuple(problem.schema.kinds))).groups
            problem = replace(problem, groups=groups, notes=(*problem.notes, grouping_note(shared)))
        test_data = None if test is None else _read_test(test, data, problem, setup.request, setup.reading)
        deck = deck_of(problem, seed)

        def again(setup: Setup, excluded: dict[str, str], told: Progress) -> Study:
            fewer = replace(pose(data, setup.request), excluded=excluded)
            return _compare(data, test_data, fewer, deck_of(fewer, seed), setup, told)

        study = _compare(data, test_data, problem, deck, setup, told)
        return with_giveaways(study, giveaways(problem, deck), told, again)


def setup_of(given: Mapping[str, Any]) -> Setup:
    """From all of `compare`'s parameters, by name."""
    if given["test"] is not None and given["holdout"] is not None:
        raise InputError("Both test and holdout are given, and each sets the rows to score on. Give one.")
    request, models = keywords.request_of(given), given["models"]
    reading, settings = keywords.split(given["options"], tuple(request.drop))
    path, test_path = (
        os.fspath(source) if isinstance(source, str | os.PathLike) else None
        for source in (given["table"], given["test"])
    )
    return Setup(
        request=request,
        models=models if models is None or isinstance(models, Mapping) else keywords.names(models),
        settings=settings,
        reading=reading,
        path=path,
        test_path=test_path,
        **{name: given[name] for name in ("components", "folds", "holdout", "rank_by", "seed")},
    )


def with_giveaways(
    study: Study,
    leaks: tuple[str, ...],
    progress: Progress,
    run: Callable[[Setup, dict[str, str], Progress], Study],
) -> Study:
    """Add the same comparison without the columns that give the answer away, if any others are left."""
    rest, setup = tuple(name for name in study.features if name not in leaks), study.setup
    # A column that trends with the target may look perfect alone, yet not carry over to later rows.
    far_too_good = study.error.estimate < (0.25 if setup.request.time is None else 0.1) * study.baseline
    if not leaks or not rest or not far_too_good:
        return study
    setup = replace(
        setup,
        request=replace(setup.request, features=rest),
        components=setup.components and min(setup.components, len(rest)),
    )

    def told(doing: str, done: int, steps: int) -> None:
        progress(f"{doing} again, without {counted(len(leaks), 'column')}", done, steps)

    without = run(setup, study.excluded | dict.fromkeys(leaks, "it gives the answer away"), told)
    return replace(study, giveaways=leaks, without=without)


def _read_test(test: Any, data: Table, problem: Problem, request: Request, reading: ReadOptions) -> Table:
    others = [data.column(name) for name in (request.target, request.group, request.time) if name is not None]
    kinds = problem.schema.kinds | {column.name: column.kind for column in others}
    return read(test, reading, like=kinds, habits=data.habits)


def _compare(
    data: Table, test: Table | None, problem: Problem, deck: Deck, setup: Setup, progress: Progress
) -> Study:
    trial = None
    if test is not None:
        trial = testing.apart(problem, data, test, setup.request)
    elif setup.holdout is not None:
        trial = testing.kept_back(problem, deck, setup.holdout)
    return compare_problem(problem, deck, setup, progress, trial)


def compare_problem(
    problem: Problem, deck: Deck, setup: Setup, progress: Progress, trial: testing.Trial | None = None
) -> Study:
    schema = problem.schema
    candidates, skipped = lineup.candidates(
        schema, len(problem.rows), setup.models, setup.settings, setup.components
    )
    train = problem if trial is None else trial.train
    dealt = plan(train, deck if train is problem else deck_of(train, setup.seed), setup.folds)
    folds = HeldFolds(train, dealt, scored_share(len(train.rows), schema.layout, candidates))
    findings = contest(
        folds,
        schema,
        candidates,
        source=problem.source,
        method=dealt.description,
        ranked_by=ranking(setup.rank_by, schema.layout.classes),
        grouped=deck.unit is not None or problem.times is not None,
        seed=setup.seed,
        progress=progress,
        in_time=problem.times is not None,
    )
    winner = findings.curve(findings.best).candidate
    value = [np.nan if findings.best.value is None else findings.best.value]
    progress("Fitting the winner", 0, 0)
    path = findings.curve(findings.best).fit(folds.whole, value)
    if trial is not None:
        findings = testing.tested(findings, trial, path, candidates[0].fit(folds.whole, [np.nan]))
    if train is not problem:
        path = winner.fit(Held([problem.rows], schema.layout), value)
    findings = replace(
        findings,
        rows=len(problem.rows),
        excluded=problem.excluded,
        skipped=skipped | findings.skipped,
        notes=(*problem.notes, *dealt.notes, *findings.notes),
    )
    model = Model.of(problem, winner, path, (WON,))
    return Study(**vars(findings), model=model, setup=setup, winner=winner, problem=train, plan=dealt)
