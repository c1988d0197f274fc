"""`compare`: every model at every flexibility, and which to use."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np

from fhat.api import keywords
from fhat.api.candidates import compared, from_formula, names_any, over_components
from fhat.api.fitting import model_of
from fhat.api.study import Study
from fhat.design.decision import Decision
from fhat.design.problem import Request
from fhat.design.sample import Held
from fhat.errors import InputError, Keyword, Note, suggest
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.expanded import OnTerms
from fhat.models.protocol.family import Shape
from fhat.models.protocol.fitted import predict
from fhat.present.repeat import Call
from fhat.present.study.cautions import caveats
from fhat.tables.options import ReadOptions
from fhat.tables.reading import read
from fhat.tables.table import Table
from fhat.validation.comparison import contest
from fhat.validation.curves import Progress
from fhat.validation.dataset import Dataset, InMemory
from fhat.validation.effort import checked
from fhat.validation.guards.dependence import doubted_group, other_errors, with_dependence
from fhat.validation.guards.giveaways import giveaways
from fhat.validation.intervals import HEAVY_TAIL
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
    if test is not None and holdout is not None:
        both = Note(Keyword("test", bare=True), " and ", Keyword("holdout", bare=True))
        raise InputError("Both ", both, " are given, and each sets the rows to score on. Give one.")
    request, search = keywords.request_of(given), test is None and not independent
    reading, settings = keywords.split(given, request)
    given |= {
        "models": models if models is None or isinstance(models, Mapping) else keywords.names(models),
        "formula": tuple(dict.fromkeys(own.strip() for own in keywords.names(formula))),
        "effort": checked(effort),
    }
    with keywords.opened(given, reading, request, given["models"] or (), search) as (data, told):
        rows = None if test is None else _read_test(test, data, reading)
        return _guarded(data, _Setup(given, data.request, reading, settings, rows, told), search)


@dataclass(frozen=True)
class _Setup:
    given: Mapping[str, Any]
    """The parameters of `compare`, by name."""
    request: Request
    reading: ReadOptions
    settings: Mapping[str, Any]
    test: Table | None
    progress: Progress

    def but(self, **changes: Any) -> "_Setup":
        return replace(self, given={**self.given, **changes})

    def call(self) -> Call:
        """What repeats the comparison."""
        defaults, asked = compare.__kwdefaults__ or {}, {**self.given, **vars(self.request), "progress": None}
        options = {name: asked[name] for name in ("target", *defaults)}
        if options["scheduler"] is not None:
            from fhat.distributed.clients import address

            options["scheduler"] = address(options["scheduler"])
        options = {**options, **self.settings, **asdict(replace(self.reading, skip=()))}
        return Call.of("compare", asked["table"], options, **defaults)


def _read_test(test: Any, data: Dataset, reading: ReadOptions) -> Table:
    assert isinstance(data, InMemory), "a cluster refuses a test table"
    others = [
        data.table.column(name) for name in (*data.request.needed, data.request.group) if name is not None
    ]
    kinds = data.problem.schema.kinds | {column.name: column.kind for column in others}
    return read(test, reading, like=kinds, habits=data.table.habits, scored=True)


def _trial(data: Dataset, setup: _Setup) -> Trial | None:
    """The rows that have no part in the choice, if the user asked for any."""
    if setup.test is not None and isinstance(data, InMemory):
        return apart(data.problem, data.table, setup.test, setup.request)
    share = setup.given["holdout"]
    return None if share is None else kept_back(data.problem, data.shuffled, share)


def _candidates(data: Dataset, setup: _Setup) -> tuple[list[Candidate], dict[str, str]]:
    """The contenders, and why any model that was asked for is not among them."""
    given, schema, drawn = setup.given, data.problem.schema, data.drawn.rows
    target = None if schema.layout.classes else np.append(drawn.target, data.problem.lowest)
    shape, sample = Shape(data.size, schema.layout, given["effort"]), Held([drawn], schema.layout)
    found, skipped = compared(
        schema, shape, given["models"], setup.settings, given["components"], target, bool(given["formula"])
    )
    found = [OnTerms.where_needed(own, None, schema, sample) for own in found]
    found += [from_formula(own, schema, sample, given["transform"]) for own in given["formula"]]
    known = ["best", "simplest", *(name for own in found for name in (own.key, own.family.name))]
    if (use := given["use"]) not in known:
        raise InputError(
            f'The model "{use}" is not being compared. {suggest(str(use), dict.fromkeys(known))}'
        )
    return found, skipped


def _compare(data: Dataset, setup: _Setup) -> Study:
    given, progress, problem, schema = setup.given, setup.progress, data.problem, data.problem.schema
    trial, (candidates, skipped) = _trial(data, setup), _candidates(data, setup)
    decision = Decision.of(schema.target, given["costs"], given["threshold"], given["positive"])
    ranked_by = ranking(given["rank_by"], schema.layout.classes)
    train = data if trial is None or trial.train is problem else replace(data, problem=trial.train)
    named = given["models"] is not None
    folds = train.folds(given["folds"], candidates)
    if given["components"] == "cv":
        candidates = over_components(candidates, folds.smallest, schema.layout)
    findings = contest(
        folds,
        schema,
        [*map(data.adapted, candidates)],
        source=problem.source,
        ranked_by=ranked_by,
        seed=data.seed,
        progress=progress,
        in_time=data.in_time,
        named=named,
        use=given["use"],
    )
    curve = findings.curve(findings.used)
    value = [np.nan if findings.used.value is None else findings.used.value]
    progress("Fitting the winner", 0, 0)
    whole, chosen = (folds.whole, curve) if train is data else (data.whole(), curve.candidate)
    model = model_of(data, whole, chosen, value, (WON,))
    rehearsal = Rehearsal(
        train.drawn, curve.candidate, value[0], data.seed, curve.held_out, folds.plan, folds.grouped, True
    )
    rehearsal = replace(rehearsal, group=doubted_group(data))
    model, on_test = model.prepared(decision, rehearsal), None
    if trial is not None:
        path = model.fitted.path if train is data else curve.fit(folds.whole, value)
        findings = tested(findings, trial, path, candidates[0].fit(folds.whole, [np.nan]))
        on_test = Unseen(trial.test.target, predict(path, trial.test, schema)[0], trial.together)
    if decision.chooses:
        findings = under_rule(findings, decision, on_test or rehearsal.unseen, rehearsal.counts)
    tail_notes = [HEAVY_TAIL] if findings.error.heavy_tail else []
    findings = replace(
        findings,
        decision=decision,
        rows=data.size,
        excluded=problem.excluded,
        skipped=skipped | findings.skipped,
        notes=(*problem.notes, *folds.notes(), *findings.notes, *tail_notes),
        meant_for=data.meant_for,
        other_errors=tuple(other_errors(data, findings, progress)),
        cautions=data.cautions,
    )
    scored = train.problem if isinstance(train, InMemory) else None
    return Study(
        **vars(findings), model=model, call=setup.call(), problem=scored, plan=folds.plan, on_test=on_test
    )


def _guarded(data: Dataset, setup: _Setup, search: bool) -> Study:
    """The comparison, without any columns that give the answer away, unless the user named them or none are left."""
    given = setup.given

    def guard(data: Dataset) -> Dataset:
        return with_dependence(data, may_drop=not given["formula"]) if search else data

    ready = guard(data)
    if not (leaks := giveaways(ready.drawn, ready.shuffled)):
        return _cautioned(_compare(ready, setup))
    rest = tuple(name for name in ready.problem.schema.kinds if name not in leaks)
    formulas = tuple(own for own in given["formula"] if not names_any(own, leaks))
    stay = data.request.features is not None or formulas != given["formula"] or not rest
    in_full = stay or given["models"]
    first = _compare(ready, setup if in_full else setup.but(effort="quick", use="best"))
    # A column that trends with the target may look perfect alone, yet not carry over to later rows.
    if not first.error.estimate < (0.1 if ready.in_time else 0.25) * first.baseline:
        return _cautioned(first if in_full else _compare(ready, setup))
    if not rest:
        return _cautioned(replace(first, giveaways=leaks))
    request = replace(data.request, drop=(*data.request.drop, *leaks))
    if request.features is not None:
        request = replace(data.request, features=rest)
    fewer = data.posed(request)
    excluded = fewer.problem.excluded | dict.fromkeys(leaks, "it gives the answer away")
    fewer = replace(fewer, problem=replace(fewer.problem, excluded=excluded))
    again = replace(setup, request=request).but(formula=formulas)
    if isinstance(given["components"], int):
        again = again.but(components=min(given["components"], len(rest)))
    if lost := set(given["formula"]) - set(formulas):
        again = again.but(
            models=given["models"] or None, use="best" if given["use"] in lost else given["use"]
        )
    without = _cautioned(_compare(guard(fewer), again))
    if stay:
        return _cautioned(replace(first, giveaways=leaks, without=without))
    return replace(without, giveaways=leaks, without=without, with_giveaways=first.error, call=setup.call())


def _cautioned(study: Study) -> Study:
    """Put the study's cautions on its model, so that they are saved with it and `predict` warns of them."""
    return replace(study, model=study.model.cautioning(tuple(caveats(study))))
