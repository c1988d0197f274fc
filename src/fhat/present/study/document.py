"""A comparison's document: the answer, the evidence, what was done to the data, and how to repeat it."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from fhat.document import Block, Bullets, Document, Figure, Grid, Medium, Only, Section
from fhat.errors import Keyword, Note, Remedy, counted, listing, quoted
from fhat.explain.inspection import Inspection
from fhat.plain import left_out, number, percent, setting
from fhat.present.model.summary import Summary
from fhat.present.study import answer, cautions
from fhat.validation.findings import Findings
from fhat.validation.selection import Standing

Inspect = Callable[[Findings], Inspection | None]
"""Looks inside a comparison's winner, which takes refits. None where the rows are not in memory."""
LEADERS = 5
SCORES: dict[str, tuple[str, Callable[[float], str]]] = {
    "mse": ("CV RMSE", lambda score: number(score**0.5)),
    "brier": ("Brier", "{:.4f}".format),
    "error": ("CV error", percent),
}
WINS = "Wins is how often a model came first when the rows were resampled."


def _method(findings: Findings) -> str:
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


def _in_full(standing: Standing) -> str:
    obvious = standing.title.casefold().startswith(standing.model[:5])
    return standing.title if obvious else f"{standing.title} ({standing.model})"


def _leaders(findings: Findings) -> tuple[Block, ...]:
    """The first few models and any that the answer names, and then the rest in one line."""
    named = (findings.used, findings.simplest, findings.readable, findings.guessing)
    shown = [own for place, own in enumerate(findings.standings) if place < LEADERS or own in named]
    if len(rest := [own for own in findings.standings if own not in shown]) < 2:
        shown, rest = list(findings.standings), []
    measure, show = SCORES[findings.ranked_by]
    also = (f"{own.key} {show(own.score)}" for own in rest)
    line = f"Also tried, by {measure}: {', '.join(also)}." if rest else ""
    return _standings(findings, lambda each: each.key, "", shown), line, answer.too_close(findings)


def _standings(
    findings: Findings, name: Callable[[Standing], str], caption: str, shown: Sequence[Standing]
) -> Grid:
    brier, show = findings.ranked_by == "brier", percent if findings.classes else number

    def row(each: Standing) -> list[str]:
        third = [f"{each.score:.4f}"] * brier if findings.classes else [number(each.cv.estimate**0.5)]
        errors = [show(each.train), show(each.cv.estimate), *third]
        return [name(each), setting(each.dial, each.value), *errors, f"{each.wins:.0%}"]

    measures = (
        ["training error", "CV error", *["Brier"] * brier]
        if findings.classes
        else ["training MSE", "CV MSE", "CV RMSE"]
    )
    header = ["model", "best setting", *measures, "wins"]
    return Grid(header, list(map(row, shown)), caption, words=2, marked=0)


def _curves(findings: Findings) -> Figure:
    from fhat.present.study.figures import curves

    return Figure(
        curves(findings),
        "Further right, a model bends more to fit its rows. Its training error (dashed) falls, but its "
        "error on rows it has not seen (solid) falls only until it starts to fit noise. The ring marks the "
        "winner. Errors far from the winner's are off the chart.",
    )


def _models(findings: Findings) -> Figure:
    from fhat.present.study.figures import models

    order = ", in order of Brier score" if findings.ranked_by == "brier" else ""
    return Figure(
        models(findings),
        f"Each model at its best setting{order}, with a 95% interval. The dotted line is guessing. The "
        "models are tested on the same rows, so one can be clearly better even where two intervals overlap.",
    )


def _comparison(findings: Findings) -> list[Block]:
    settings = counted(sum(len(curve.values) for curve in findings.paths), "setting")
    tried = f"fhat tried {counted(len(findings.standings), 'model')} at {settings} in all. "
    if findings.best.dial and findings.used is findings.best:
        tried += f"First came {answer.winner(findings, explained=True)}. "
    mse = "" if findings.classes else "MSE is the mean squared error, and RMSE its square root."
    return [
        Only(Medium.TERMINAL, lambda: [_leaders(findings), f"{_method(findings)} {WINS}"]),
        Only(Medium.PAGE, lambda: [tried + _method(findings)]),
        Only(Medium.HTML, lambda: [_curves(findings)]),
        Only(Medium.PAGE, lambda: [_models(findings)]),
        Only(
            Medium.HTML, lambda: [_standings(findings, _in_full, f"{mse} {WINS}".strip(), findings.standings)]
        ),
    ]


def _without(findings: Findings, inspect: Inspect) -> Iterator[Block]:
    """The comparison without the columns that give the answer away, if there are any."""
    from fhat.present.study.winner import inputs

    if (without := findings.without) is None or not findings.uses_giveaways:
        return
    blocks: list[Block] = [(_curves(without), _models(without))]
    if answer.found_something(without):
        looked = inspect(without)
        blocks = [answer.too_close(without), *blocks, *(inputs(looked) if looked else [])]
    names, them = findings.giveaways, cautions.them(findings.giveaways)
    closing = Note(
        f"The rest of this report, and the model that fhat returns, use {quoted(names)}.",
        Remedy(
            f" For a model and a whole report without {them}, take {them} out of ",
            Keyword("features", bare=True),
            ".",
        ),
    )
    yield Section(f"Without {quoted(names, 3)}", [*blocks, closing])


def document(
    findings: Findings,
    inspect: Inspect,
    summary: Callable[[], Summary],
    repeat: Callable[[], Iterable[Block]],
) -> Document:
    """Only a page asks for what the three functions give."""

    def section(title: str, blocks: list[Block]) -> Section:
        names = quoted(findings.giveaways, 3)
        return Section(f"With {names}: {title.lower()}" if findings.uses_giveaways else title, blocks)

    def inside_winner() -> Iterator[Block]:
        from fhat.present.study.winner import sections

        return (section(*each) for each in sections(findings, inspect(findings), summary()))

    size = f"{counted(findings.rows, 'row')} and {counted(len(findings.features), 'input')}"
    used = f"Used {size}" + (f": {quoted(findings.features, 30)}." if findings.features else ".")
    used += " Any scaling and filling was learned again in each fold, from its training rows alone."
    by_reason: dict[str, list[str]] = {}
    for model, why in findings.skipped.items():
        by_reason.setdefault(why, []).append(model)
    skipped = [Note(f"Skipped {listing(models)}: ", why, ".") for why, models in by_reason.items()]
    notes = Bullets([*left_out(findings.excluded), *findings.notes, *skipped], "Notes")
    return Document(
        title=f"Predicting {findings.target}",
        subtitle=f"{size} from {findings.source}",
        answer=[
            Only(Medium.TERMINAL, lambda: answer.in_lines(findings)),
            Only(Medium.NOTEBOOK, lambda: answer.in_prose(findings)),
            Only(Medium.PAGE, lambda: answer.in_prose(findings, inspect(findings))),
        ],
        blocks=[
            Only(Medium.PAGE, lambda: _without(findings, inspect)),
            section("How the models compare", _comparison(findings)),
            Only(Medium.PAGE, inside_winner),
            Section("What was done to the data", [Only(Medium.PAGE, lambda: [used]), notes]),
            Section("How to repeat this", [Only(Medium.PAGE, repeat)]),
        ],
    )
