"""The opening of a comparison's report: the answer, in no stronger words than the intervals allow."""

from fhat.document import Fact
from fhat.errors import quoted
from fhat.explain.inspection import Inspection
from fhat.plain import number, percent, setting
from fhat.present.study import verdict
from fhat.validation.findings import Findings

WORTHWHILE = 0.03
"""A doubling of the rows that removes less than this share of the error is not worth collecting."""


def found_something(findings: Findings) -> bool:
    """Without this there is no pattern to explain, and whatever the winner leans on may be noise."""
    return findings.beats_baseline or findings.outranks_baseline


def nearly_exact(findings: Findings) -> bool:
    """What is left of the error is rounding, which has no pattern worth drawing."""
    return not findings.classes and findings.error.high < 1e-10 * findings.baseline


def _shown(findings: Findings) -> tuple[str, str, str]:
    """The error, its interval and guessing's error: as rates, or as RMSE."""
    error, show = (findings.error, percent) if findings.classes else (findings.error.root(), number)
    guess = findings.baseline if findings.classes else findings.baseline**0.5
    return show(error.estimate), verdict.interval(error, show), show(guess)


def result(findings: Findings) -> str:
    error, interval, guess = _shown(findings)
    if findings.classes:
        does, guessing = f"picks the wrong class {error} of the time", "picking the commonest class"
        guess = f"Always {guessing} is wrong {guess} of the time."
    else:
        does = f'is typically off by {error}, in the units of "{findings.target}"'
        guessing = "predicting the average"
        guess = f"Always {guessing} is off by {guess}."
    doubt, named = verdict.against_guessing(findings), verdict.named(findings.best)
    if findings.best.model == "baseline":
        return f"{doubt} On new rows, always {guessing} {does} ({interval})."
    if doubt:
        return f"{doubt} First came {named}, and on new rows it {does} ({interval}). {guess}"
    if findings.error.high >= findings.baseline:
        guess += " That lies inside the interval, but row for row the winner still did clearly better."
    return f"The best model is {named}. On new rows it {does} ({interval}). {guess}"


def what_matters(looked: Inspection) -> str:
    """Inputs whose intervals overlap the first one's are named together, and not ranked."""
    clear = [each for each in looked.importances.inputs if each.clear]
    if not clear:
        return "No single input clearly matters by itself."
    if len(clear) == 1:
        return f'The only input that the winner clearly relies on is "{clear[0].feature}".'
    leading = [each.feature for each in clear if each.high >= clear[0].low]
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


def caution(findings: Findings) -> str:
    return verdict.giveaway(findings, f"go by the result without {verdict.them(findings.giveaways)}")


def answer(findings: Findings, looked: Inspection | None) -> list[str]:
    if findings.without is not None:
        names = quoted(findings.giveaways, 3)
        return [f"Without {names}: {result(findings.without)}", f"With {names}: {result(findings)}"]
    if not found_something(findings):
        return [result(findings)]
    rest = [verdict.too_close(findings)]
    if looked is not None and len(findings.features) > 1 and looked.importances_are_quick:
        rest.append(what_matters(looked))
    if looked is not None and not nearly_exact(findings):
        rest.append(more_rows(looked)[0])
    return list(filter(None, [result(findings), " ".join(rest).strip()]))


def facts(findings: Findings) -> tuple[Fact, ...]:
    what, best = "Error rate" if findings.classes else "Typical error (RMSE)", findings.best
    error, interval, guess = _shown(findings)
    guessing = Fact(
        "Guessing", guess, "always the commonest class" if findings.classes else "always the average"
    )
    if findings.without is not None:
        names = quoted(findings.giveaways, 2)
        without = Fact(f"{what} without {names}", *_shown(findings.without)[:2])
        return without, Fact(f"{what} with {names}", error, interval), guessing
    winner = Fact("Best model", best.model, setting(best.dial, best.value) or best.title)
    if not found_something(findings):
        winner = Fact("Clearly better than guessing", "no model")
    return winner, Fact(f"{what} on new rows", error, interval), guessing
