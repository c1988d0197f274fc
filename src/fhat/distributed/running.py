"""`compare` and `fit` on partitions. Each takes the parameters of its namesake, by name."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import psutil

from fhat.api import keywords, lineup
from fhat.api.comparing import WON, setup_of, with_giveaways
from fhat.api.fitting import fit_once, fit_tuned, needs_folds
from fhat.api.model import Model
from fhat.api.study import Setup, Study
from fhat.distributed import clients
from fhat.distributed.dealing import Dealt, deal, refuse_undealable
from fhat.distributed.folds import PartitionedFolds
from fhat.distributed.identifiers import grouped, watching
from fhat.distributed.model import SCATTERED, ClusterModel
from fhat.distributed.passes import Passes
from fhat.distributed.posing import Posed, pose
from fhat.distributed.questions import Sorter
from fhat.distributed.samples import Partitioned, Store
from fhat.distributed.sources import source_of
from fhat.errors import InputError
from fhat.inference.analysis import Analysis
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.path import Path
from fhat.validation.comparison import contest, silent
from fhat.validation.curves import Progress
from fhat.validation.guards.extrapolation import UNCHECKED
from fhat.validation.guards.giveaways import giveaways
from fhat.validation.losses import ranking

_INSTEAD = {
    "test": "Leave it out: cross-validation gives the error. To score other rows, use the model's predictions",
    "holdout": "Leave it out: cross-validation gives the error, and allows for the choice of winner",
    "formula": "Add its terms to the table as columns, and name them in features",
}
COPIES = 5
"""How many times over the client holds the rows of a neighbour model, while it is fitted."""


@dataclass(frozen=True)
class ClusterSetup(Setup):
    scheduler: str | None = None


@contextmanager
def _working(given: Mapping[str, Any], scheduler: Any) -> Iterator[Progress]:
    for option, instead in _INSTEAD.items():
        if given.get(option) is not None:
            raise InputError(f"On a cluster {option} cannot be used. {instead}.")
    refuse_undealable(given["folds"], given["group"], given["time"])
    with keywords.working(given["progress"]) as progress, clients.connected(scheduler):
        yield progress


def _on_cluster(candidate: Candidate) -> Candidate:
    if not candidate.family.keeps_rows:
        return candidate
    from fhat.distributed.neighbours import FAMILY

    return replace(candidate, family=FAMILY)


def _stays(candidate: Candidate, whole: Partitioned) -> bool:
    """Whether the fitted model's rows must stay where they are."""
    shape = candidate.shape(whole.size, whole.layout)
    crowded = COPIES * 8 * whole.size * (shape.layout.width + 1) > psutil.virtual_memory().available
    return candidate.family.keeps_rows and (crowded or candidate.family.objection(shape) is not None)


def _model(
    posed: Posed,
    whole: Partitioned,
    candidate: Candidate,
    value: float | None,
    table: Any,
    notes: Sequence[str],
) -> Model:
    """Fit on all rows, and work out now whatever the model would later need them for."""
    stays = _stays(candidate, whole)
    candidate = candidate if value is None else replace(candidate, values=(value,))
    path: Path = fit_once(whole, _on_cluster(candidate) if stays else candidate)
    model = Model.of(posed.outline, candidate, path, tuple(notes))
    fitted = replace(model.fitted, rows=posed.size, notes=(*model.fitted.notes, *[SCATTERED] * stays))
    dependent = posed.loader.group is not None or posed.loader.time is not None
    fitted = replace(fitted, record=Analysis(fitted, whole, dependent=dependent).record())
    whole.store.release()
    return ClusterModel(fitted, None, posed.source.backend)


def fit(given: Mapping[str, Any], scheduler: Any) -> Model:
    with _working(given, scheduler) as progress:
        request = keywords.request_of(given)
        options, settings = keywords.split(given["options"], tuple(request.drop))
        request = replace(request, keep_constants=not settings.get("intercept", True))
        passes = Passes(progress)
        posed = pose(passes, source_of(given["table"], options, request.columns), options, request)
        schema = posed.loader.schema
        candidate = lineup.candidate_for(schema, given["model"], settings, given["components"], given["seed"])
        if not needs_folds(candidate) or candidate.family.dial is None:
            store = Store(passes, posed, Sorter(posed.loader))
            whole = Partitioned(store, store.cells, schema.layout, posed.size)
            return _model(posed, whole, candidate, None, given["table"], ())
        dealt = deal(
            passes, posed, min(10, posed.size) if given["folds"] is None else given["folds"], given["seed"]
        )
        folds = PartitionedFolds(passes, posed, dealt, candidate.family.keeps_rows)
        value = fit_tuned(folds, _on_cluster(candidate), given["rank_by"], silent).values[0]
        scored = f", scored on {folds.scored.size:,} rows drawn at random" * (folds.scored.size < posed.size)
        notes = (*dealt.notes, f"Chose {candidate.family.dial.name} by {dealt.description}{scored}.")
        unchecked = candidate.family.swings and candidate.values is None and folds.at_hand() is None
        notes += (UNCHECKED,) * unchecked
        return _model(posed, folds.whole, candidate, float(value), given["table"], notes)


def _compare(passes: Passes, posed: Posed, setup: Setup) -> tuple[Study, Dealt]:
    schema = posed.loader.schema
    candidates, skipped = lineup.candidates(
        schema, posed.size, setup.models, setup.settings, setup.components
    )
    ranked_by = ranking(setup.rank_by, schema.layout.classes)
    dealt = deal(passes, posed, setup.folds, setup.seed)
    folds = PartitionedFolds(passes, posed, dealt, any(own.family.keeps_rows for own in candidates))
    findings = contest(
        folds,
        schema,
        list(map(_on_cluster, candidates)),
        source=posed.source.name,
        method=dealt.description,
        ranked_by=ranked_by,
        grouped=dealt.grouped,
        seed=setup.seed,
        progress=silent,
        in_time=posed.loader.time is not None,
    )
    winner = findings.curve(findings.best).candidate
    model = _model(posed, folds.whole, winner, findings.best.value, setup.path, (WON,))
    scattered = [SCATTERED] * (SCATTERED in model.notes)
    findings = replace(
        findings,
        excluded=posed.outline.excluded,
        skipped=skipped | findings.skipped,
        notes=(*posed.outline.notes, *dealt.notes, *findings.notes, *scattered),
    )
    return Study(**vars(findings), model=model, setup=setup, winner=winner, problem=None, plan=None), dealt


def compare(given: Mapping[str, Any], scheduler: Any) -> Study:
    asked = {name: value for name, value in vars(setup_of(given)).items() if name != "files"}
    with _working(given, scheduler) as progress:
        setup = ClusterSetup(**asked, scheduler=clients.address(scheduler))
        source = source_of(given["table"], setup.reading, setup.request.columns)
        passes = Passes(progress)
        posed = pose(passes, source, setup.reading, watching(source, setup.reading, setup.request))
        posed, request = grouped(passes, posed, setup.request)
        study, dealt = _compare(passes, posed, replace(setup, request=request))

        def again(setup: Setup, excluded: dict[str, str], told: Progress) -> Study:
            passes.progress = told
            fewer = pose(passes, source, setup.reading, setup.request)
            fewer = replace(fewer, outline=replace(fewer.outline, excluded=excluded))
            return _compare(passes, fewer, setup)[0]

        return with_giveaways(study, giveaways(dealt.drawn, dealt.deck), progress, again)
