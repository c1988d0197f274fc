"""The opening of a comparison: the answer, in no stronger words than the intervals allow."""

from collections.abc import Iterator

import numpy as np

from fhat.document import Block, Caution, Fact, Facts, Medium
from fhat.errors import Keyword, Remedy, counted, listing, quoted
from fhat.explain.inspection import Inspection
from fhat.models.protocol.family import READABLE
from fhat.plain import number, percent, with_setting
from fhat.present.study import cautions
from fhat.present.study.result import Result, Screening, ranks_clearly, sought
from fhat.present.study.sources import Sources
from fhat.validation.findings import Findings
from fhat.validation.selection import NEAR, Standing

LITTLE = 0.05
"""A gap is little if it is under this share of the best score, and of the best model's lead over guessing."""


def nearly_exact(findings: Findings) -> bool:
    """What is left of the error is rounding, which has no pattern worth drawing."""
    return not findings.classes and findings.error.high < 1e-10 * findings.baseline


def winner(findings: Findings, explained: bool = False) -> str:
    best, family = findings.used, findings.curve(findings.used).candidate.family
    if family.combines:
        return f"{best.title} of {listing((f'{key} ({weight:.0%})' for key, weight in findings.blend.items()), 5)}"
    dial = family.dial
    meaning = f" ({dial.meaning})" if explained and dial else ""
    return with_setting(best.title, best.dial, best.value) + meaning


def _against_guessing(result: Result) -> str:
    """A warning that the winner does not clearly beat guessing, or empty if none is needed."""
    findings = result.findings
    if findings.beats_baseline or len(findings.standings) == 1:
        return ""
    if findings.worse_than_guessing:
        return cautions.WORSE
    if findings.cost is not None:
        return "At these costs, nothing clearly beats guessing."
    if findings.decision.chooses and result.found_something:
        return ""  # a threshold trades errors for catches on purpose
    if result.orders_numbers:
        return (
            "Nothing clearly beats guessing on the RMSE, which a few huge misses decide. The model can still say "
            "which rows are likely to be higher."
        )
    if result.found_something:
        return (
            "Nothing clearly beats guessing at picking the class. The model's chances can still say which rows "
            "are more likely to be which."
        )
    if findings.lead_is_doubted:
        return "Guessing comes first, since the others' lower errors may come from unrelated trends. See the notes."
    if findings.used is findings.guessing:
        if any(own.cv.high < findings.guessing.cv.low for own in findings.standings):
            return "Nothing beats guessing by more than a little, though the table shows a slight pattern."
        return f'Nothing beats guessing: the models tried found no pattern that predicts "{findings.target}".'
    return "Nothing clearly beats guessing: any lead is small enough to be luck."


def too_close(findings: Findings) -> str:
    if close := [standing.title for standing in findings.standings[1:] if standing.close]:
        return f"Too close to call: {listing(close, 4)} might match or beat the winner on other rows."
    worse = "gave worse probabilities" if findings.ranked_by == "brier" else "did worse"
    return (
        f"Every other model {worse}, by more than luck."
        if len(findings.standings) > 2 and findings.beats_baseline
        else ""
    )


def _role(findings: Findings) -> str:
    return "Best model" if findings.used is findings.best else "Model used"


def loss(findings: Findings, standing: Standing) -> float:
    """A model's cross-validated loss, by the measure that the models were ranked by."""
    return standing.score if findings.ranked_by == "brier" else standing.cv.estimate


def _score(findings: Findings, standing: Standing) -> float:
    """The loss as the answer gives it."""
    return loss(findings, standing) ** (1 if findings.classes else 0.5)


def _beside_used(findings: Findings, other: Standing) -> str:
    """Another model, and its score beside that of the model in use."""
    theirs, ours = (_score(findings, own) for own in (other, findings.used))
    if findings.ranked_by == "brier":
        does, shown = f"its chances have a Brier score of {theirs:.4f} (lower is better)", f"{ours:.4f}"
    elif findings.classes:
        does, shown = f"its likeliest class is wrong {percent(theirs)} of the time", percent(ours)
    else:
        does, shown = f"it has an RMSE of {number(theirs)}", number(ours)
    name = with_setting(other.title, other.dial, other.value)
    return f"{name}. In cross-validation {does}, against {shown} for the {_role(findings).lower()}"


def _how_far_behind(findings: Findings, other: Standing) -> str:
    """A gap can be clear, in that it is more than luck, and still be too small to matter."""
    theirs, best, guess = (_score(findings, own) for own in (other, findings.best, findings.guessing))
    return "You give up little" if theirs - best < LITTLE * min(best, guess - best) else "It is clearly worse"


def _alternatives(result: Result) -> Iterator[tuple[str, str]]:
    """The best model if another is in use; else a simpler one that is as good, or what a readable one costs."""
    findings = result.findings
    best, (simplest, readable) = findings.best, result.simpler
    if findings.used is not best:
        yield "Best model", _beside_used(findings, best)
    elif not result.found_something or simplest is findings.guessing:
        return
    elif simplest is not best and (simplest.readability <= READABLE or readable is findings.guessing):
        name = "simplest" if simplest is findings.simplest else simplest.key
        way = Remedy(". To get it, give ", Keyword("use", name))
        yield "Simpler", _beside_used(findings, simplest) + ". That is too close to call" + way
    elif readable is not best and readable is not findings.guessing:
        way = Remedy(". To get it, give ", Keyword("use", readable.key))
        yield "Readable", f"{_beside_used(findings, readable)}. {_how_far_behind(findings, readable)}" + way


def why_first(findings: Findings) -> str:
    """Why the winner comes before a model with a lower score. Empty where it has the lowest."""
    best, lowest = findings.best, min(findings.standings, key=lambda own: _score(findings, own))
    if _score(findings, lowest) >= _score(findings, best) * (1 - 1e-9):
        return ""
    if lowest.readability > best.readability and loss(findings, best) <= NEAR * loss(findings, lowest):
        return "Within 1%, the easier model to read comes first."
    if findings.curve(best).candidate.family.combines:
        return "The blend comes first because the best of many single models scores well partly by luck."
    return ""


def what_matters(looked: Inspection) -> str:
    """It completes "The model ...". Inputs whose intervals overlap the first one's are named together."""
    if not (clear := [each for each in looked.importances.inputs if each.clear]):
        return "relies clearly on no single input"
    leading = [name for each in clear if each.high >= clear[0].low for name in each.features]
    rest = [name for each in clear for name in each.features if name not in leading]
    if not rest:
        how = "clearly only" if len(leading) < len(looked.features) else "most"
        return f"relies {how} on {quoted(leading, 5)}"
    return f"relies most on {quoted(leading, 5)}, and then on {quoted(rest, 4)}"


def result_of(sources: Sources) -> Result:
    findings = sources.findings
    if findings.classes:
        place = sought(findings, sources.counts())
        if place is None or (unseen := sources.unseen()) is None:
            return Result(findings)
        return Result(findings, Screening.of(findings, unseen, place))
    if (kept := findings.curve(findings.guessing).held_out) is None or findings.median_miss is None:
        return Result(findings)
    tested = sources.unseen() if findings.test_rows else None
    misses = kept.truth - kept.values[:, 0] if tested is None else tested.truth - kept.truth.mean()
    hidden = (
        findings.error.heavy_tail and not findings.beats_baseline and findings.used is not findings.guessing
    )
    unseen = sources.unseen() if hidden else None
    orders = unseen is not None and ranks_clearly(unseen.truth, unseen.values[:, 0], unseen.together)
    return Result(findings, guessing_miss=float(np.median(np.abs(misses))), orders_numbers=orders)


def _without(sources: Sources) -> Iterator[Block]:
    """The result without the giveaways that the model uses."""
    if sources.without is not None:
        findings, without = sources.findings, sources.without.findings
        yield (
            f"Without {quoted(findings.giveaways)}, the best model is {winner(without)}, "
            f"which {cautions.does(without, without.error)}. {_against_guessing(result_of(sources.without))}"
        ).strip()


def _matters(sources: Sources, result: Result) -> list[Fact]:
    looked = sources.looked() if result.found_something else None
    if looked is None or len(looked.features) < 2 or not looked.importances_are_quick:
        return []
    return [Fact("What matters", f"it {what_matters(looked)}.")]


def opening(sources: Sources, medium: Medium) -> Iterator[Block]:
    """One wording for every medium. A terminal names the model first, and HTML what to do with it."""
    findings, result = sources.findings, result_of(sources)
    # A page may be passed on, so it does not call a model the best when none is any good.
    role = _role(findings) if result.found_something or medium is Medium.TERMINAL else "First came"
    model = Fact(role, f"{winner(findings, explained=medium is Medium.TERMINAL)}.")
    *lines, guessing = result.lines()
    lines += [*(Fact(*own) for own in cautions.readings(findings)), guessing]
    others = [Fact(label, said + ".") for label, said in _alternatives(result)]
    doubts = [*map(Caution, cautions.warnings(findings)), *_without(sources), _against_guessing(result)]
    if medium is Medium.TERMINAL:
        features = findings.features
        inputs = quoted(features) if len(features) <= 4 else counted(len(features), "column")
        rows = f"{findings.rows:,} rows of {findings.source}"
        kind = f"one of {len(findings.classes)} classes" if findings.classes else "a number"
        yield f'Predicting "{findings.target}" ({kind}) from {inputs}, with {rows}.'
        yield from (Facts([model, *lines, *others]), *doubts)
        return
    yield from (*doubts, result.advice(), Facts(result.cards()))
    yield Facts(
        [*lines, *(_matters(sources, result) if medium is Medium.PAGE else []), model, *others], large=False
    )
