"""The opening of a comparison: the answer, in no stronger words than the intervals allow."""

from collections.abc import Iterator

from fhat.document import Block, Caution, Fact, Facts
from fhat.errors import Keyword, Remedy, counted, listing, quoted
from fhat.explain.inspection import Inspection
from fhat.plain import number, percent, setting, with_setting
from fhat.present.study import cautions
from fhat.validation.findings import Findings
from fhat.validation.selection import Standing

WORTHWHILE = 0.03
"""A doubling of the rows that removes less than this share of the error is not worth collecting."""


def found_something(findings: Findings) -> bool:
    """Without this there is no pattern to explain, and whatever the winner leans on may be noise."""
    return findings.beats_baseline or findings.outranks_baseline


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


def _shown(findings: Findings) -> tuple[str, str, str]:
    """The error, its interval and guessing's error: as rates, or as RMSE."""
    guess = percent(findings.baseline) if findings.classes else number(findings.baseline**0.5)
    return *cautions.shown(findings, findings.error), guess


def _against_guessing(findings: Findings) -> str:
    """Empty when the winner clearly beats guessing."""
    if findings.beats_baseline or len(findings.standings) == 1:
        return ""
    if findings.worse_than_guessing:
        return cautions.WORSE
    if findings.ranked_by == "brier" and findings.outranks_baseline:
        return (
            "Nothing clearly beats guessing at picking the class. The winner's probabilities are better than "
            "guessing's, though, so it can still say which rows are more likely to be which."
        )
    if findings.used is findings.guessing:
        return f'Nothing beats guessing: the models tried found no pattern that predicts "{findings.target}".'
    return "Nothing clearly beats guessing: any lead is small enough to be luck."


def too_close(findings: Findings) -> str:
    if close := [standing.title for standing in findings.standings[1:] if standing.close]:
        return f"Too close to call: {listing(close, 4)} might do as well as the winner on other rows."
    worse = "gave clearly worse probabilities" if findings.ranked_by == "brier" else "did clearly worse"
    return f"Every other model {worse}." if len(findings.standings) > 2 and findings.beats_baseline else ""


def _role(findings: Findings) -> str:
    return "Best model" if findings.used is findings.best else "Model used"


def _beside_used(findings: Findings, other: Standing) -> str:
    """Another model, and its CV error against that of the model in use."""
    errors = [own.cv.estimate for own in (other, findings.used)]
    shown = [percent(own) if findings.classes else number(own**0.5) for own in errors]
    does = f"is wrong {shown[0]} of the time" if findings.classes else f"has an RMSE of {shown[0]}"
    return f"{with_setting(other.title, other.dial, other.value)}. In cross-validation it {does}, against {shown[1]}"


def _alternatives(findings: Findings) -> Iterator[tuple[str, str]]:
    """The best model if another is in use; else a simpler one that is as good, or what a readable one costs."""
    best, simplest, readable = findings.best, findings.simplest, findings.readable
    if findings.used is not best:
        yield "Best model", _beside_used(findings, best)
    elif not found_something(findings):
        return
    elif simplest is not best:
        way = Remedy(". To get it, give ", Keyword("use", "simplest"))
        yield "Simpler", _beside_used(findings, simplest) + ", which is too close to call" + way
    elif readable is not best and readable is not findings.guessing:
        way = Remedy(". To get it, give ", Keyword("use", readable.key))
        yield "Readable", _beside_used(findings, readable) + ", which is clearly worse" + way


def what_matters(looked: Inspection) -> str:
    """Inputs whose intervals overlap the first one's are named together, and not ranked."""
    clear = [each for each in looked.importances.inputs if each.clear]
    if not clear:
        return "No single input clearly matters by itself."
    if len(clear) == 1:
        return f"The only input that the winner clearly relies on is {quoted(clear[0].features)}."
    leading = [name for each in clear if each.high >= clear[0].low for name in each.features]
    return f"The winner relies most on {quoted(leading, 4)}."


def more_rows(looked: Inspection) -> tuple[str, str]:
    """The answer to "would more rows help?", and the evidence for it."""
    learning = looked.learning
    if (gain := learning.gain) is None:
        return "There are too few rows to tell whether more would help.", ""
    evidence = (
        f"Going from {learning.rows[-2]:,} to {learning.rows[-1]:,} training rows changed the "
        f"{looked.loss_name} by {-gain.estimate:+z.1%} (95% interval {-gain.high:+z.1%} to "
        f"{-gain.low:+z.1%})."
    )
    if gain.low > 0 and gain.estimate >= WORTHWHILE:
        return "More rows would probably help.", evidence
    if gain.high < WORTHWHILE:
        return "More rows would probably do little for this model.", evidence
    if gain.low > 0:
        return "More rows would probably help a little.", evidence
    return "It is not clear whether more rows would help.", evidence


def _error(findings: Findings) -> str:
    said = cautions.does(findings, findings.error).removeprefix("is ")
    if findings.classes:
        return said
    if findings.error.heavy_tail:
        return f"{cautions.median(findings)}. {cautions.heavy_tail(findings)}"
    return (
        f'{said}, in the units of "{findings.target}". That is the RMSE; '
        f"its square, the MSE, is {number(findings.error.estimate)} ({cautions.interval(findings.error)})"
    )


def _without(findings: Findings) -> Iterator[Block]:
    """For a terminal: the result without the giveaways that the model uses."""
    if findings.uses_giveaways and (without := findings.without) is not None:
        yield (
            f"Without {quoted(findings.giveaways)}, the best model is {winner(without)}, "
            f"which {cautions.does(without, without.error)}. {_against_guessing(without)}"
        )


def in_lines(findings: Findings) -> Iterator[Block]:
    """The answer as labelled lines, which a terminal's reader can scan."""
    features, guess = findings.features, _shown(findings)[2]
    inputs = quoted(features) if len(features) <= 4 else counted(len(features), "column")
    kind = f"one of {len(findings.classes)} classes" if findings.classes else "a number"
    yield f'Predicting "{findings.target}" ({kind}) from {inputs}, with {findings.rows:,} rows of {findings.source}.'
    guessing = (
        f"always picking the commonest class is wrong {guess} of the time."
        if findings.classes
        else f"always predicting the average is typically off by {guess} (MSE {number(findings.baseline)})."
    )
    best = Fact(_role(findings), f"{winner(findings, explained=True)}.")
    others = [Fact(label, said + ".") for label, said in _alternatives(findings)]
    readings = [Fact(label, said) for label, said in cautions.readings(findings)]
    yield Facts(
        [best, Fact("On new rows", f"{_error(findings)}."), *readings, Fact("Baseline", guessing), *others]
    )
    yield from map(Caution, cautions.warnings(findings))
    yield from _without(findings)
    yield _against_guessing(findings)


def _result(findings: Findings) -> str:
    error, interval, guess = _shown(findings)
    if findings.classes:
        does, guessing = f"picks the wrong class {error} of the time", "picking the commonest class"
        guess = f"Always {guessing} is wrong {guess} of the time."
    else:
        does = f'is typically off by {error}, in the units of "{findings.target}"'
        guessing = "predicting the average"
        guess = f"Always {guessing} is off by {guess}."
    doubt, named = _against_guessing(findings), winner(findings)
    if findings.error.heavy_tail:
        first = f"{doubt} First came" if doubt else f"The {_role(findings).lower()} is"
        return f"{first} {named}. On new rows, {_error(findings)}. {guess}"
    if findings.used is findings.guessing:
        return f"{doubt} On new rows, always {guessing} {does} ({interval})."
    if doubt:
        return f"{doubt} First came {named}, and on new rows it {does} ({interval}). {guess}"
    if findings.error.high >= findings.baseline:
        guess += " That lies inside the interval, but row for row the winner still did clearly better."
    return f"The {_role(findings).lower()} is {named}. On new rows it {does} ({interval}). {guess}"


def in_prose(findings: Findings, looked: Inspection | None = None) -> Iterator[Block]:
    """The answer as a few sentences, over its headline figures."""
    what, best = "Error rate" if findings.classes else "Typical error (RMSE)", findings.used
    error, interval, guess = _shown(findings)
    always = "always the commonest class" if findings.classes else "always the average"
    yield from map(Caution, cautions.warnings(findings))
    if findings.uses_giveaways and findings.without is not None:
        yield f"Without {quoted(findings.giveaways, 3)}: {_result(findings.without)}"
        yield f"With {quoted(findings.giveaways, 3)}: {_result(findings)}"
        names = quoted(findings.giveaways, 2)
        first, where = Fact(f"{what} without {names}", *_shown(findings.without)[:2]), f"with {names}"
    else:
        yield _result(findings)
        first, where = Fact("Clearly better than guessing", "no model"), "on new rows"
        if found_something(findings):
            rest = [too_close(findings)]
            if looked is not None and len(findings.features) > 1 and looked.importances_are_quick:
                rest.append(what_matters(looked))
            if looked is not None and not nearly_exact(findings):
                rest.append(more_rows(looked)[0])
            yield " ".join(rest).strip()
            yield from (f"{label}: " + said + "." for label, said in _alternatives(findings))
            first = Fact(_role(findings), best.key, setting(best.dial, best.value) or best.title)
    yield from (f"{label}: " + said for label, said in cautions.readings(findings))
    figures = [Fact(f"{what} {where}", error, interval), Fact("Guessing", guess, always)]
    if findings.error.heavy_tail and (miss := findings.median_miss) is not None:
        figures.insert(0, Fact(f"Median miss {where}", number(miss.estimate), cautions.interval(miss)))
    yield Facts([first, *figures])
