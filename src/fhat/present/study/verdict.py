"""A comparison's answer in plain sentences and a table, for the terminal and the report alike."""

from collections.abc import Callable, Sized

from fhat.document import Grid
from fhat.errors import counted, listing, quoted
from fhat.plain import left_out, number, percent, setting, with_setting
from fhat.validation.findings import Findings
from fhat.validation.intervals import Estimate
from fhat.validation.selection import Standing

_MEANINGS = {
    "k": "k is how many similar rows each prediction draws on",
    "degree": "degree is the highest power of each column",
    "bins": "bins is how many ranges each column is cut into",
    "penalty": "a larger penalty pulls the slopes further toward 0",
    "shrinkage": "more shrinkage makes the classes' shapes rounder and more alike",
}


def named(standing: Standing) -> str:
    return with_setting(standing.title, standing.dial, standing.value)


def winner(findings: Findings) -> str:
    best = findings.best
    meaning = f" ({_MEANINGS[best.dial]})" if best.dial in _MEANINGS else ""
    return f"{named(best)}{meaning}"


def against_guessing(findings: Findings) -> str:
    """Empty when the winner clearly beats guessing."""
    if findings.beats_baseline or len(findings.standings) == 1:
        return ""
    if findings.ranked_by == "brier" and findings.outranks_baseline:
        return (
            "Nothing clearly beats guessing at picking the class. The winner's probabilities are better than "
            "guessing's, though, so it can still say which rows are more likely to be which."
        )
    if findings.best.model == "baseline":
        return f'Nothing beats guessing: the models tried found no pattern that predicts "{findings.target}".'
    return "Nothing clearly beats guessing: any lead is small enough to be luck."


def too_close(findings: Findings) -> str:
    if close := [standing.title for standing in findings.standings[1:] if standing.close]:
        return f"Too close to call: {listing(close)} might do as well as the winner on other rows."
    worse = "gave clearly worse probabilities" if findings.ranked_by == "brier" else "did clearly worse"
    return f"Every other model {worse}." if len(findings.standings) > 2 and findings.beats_baseline else ""


def them(names: Sized) -> str:
    return "it" if len(names) == 1 else "them"


def giveaway(findings: Findings, consequence: str) -> str:
    names = findings.giveaways
    return (
        f"{quoted(names)} all but {'gives' if len(names) == 1 else 'each give'} the answer away. If you will not "
        f"know {them(names)} when you predict, {consequence}."
    )


def interval(error: Estimate, show: Callable[[float], str]) -> str:
    return f"95% interval {show(error.low)} to {show(error.high)}"


def method(findings: Findings) -> str:
    ranked = (
        "The ranking is by Brier score, which measures how far the probabilities are from the truth. "
        if findings.ranked_by == "brier"
        else ""
    )
    source = (
        f"The error on new rows was measured once, on {counted(findings.test_rows, 'row')} with no part in the choice."
        if findings.test_rows
        else "The error on new rows allows for the luck in coming first, so it can be above the winner's CV error."
    )
    return f"CV error is the error on rows left out of the fit, by {findings.method}. {ranked}{source}"


def remarks(findings: Findings) -> list[str]:
    """What was done to the data, and what was not run."""
    return [
        *left_out(findings.excluded),
        *findings.notes,
        *(f"Skipped {model}: {why}." for model, why in findings.skipped.items()),
    ]


def standings(findings: Findings) -> Grid:
    brier, show = findings.ranked_by == "brier", percent if findings.classes else number

    def row(each: Standing) -> list[str]:
        third = [f"{each.score:.4f}"] * brier if findings.classes else [number(each.cv.estimate**0.5)]
        errors = [show(each.train), show(each.cv.estimate), *third]
        return [each.model, setting(each.dial, each.value), *errors, f"{each.wins:.0%}"]

    measures = (
        ["training error", "CV error", *["Brier"] * brier]
        if findings.classes
        else ["training MSE", "CV MSE", "CV RMSE"]
    )
    rows = list(map(row, findings.standings))
    caption = "Wins is how often a model came first when the rows were resampled."
    return Grid(["model", "best setting", *measures, "wins"], rows, caption, words=2, marked=0)
