"""A comparison's report: the answer, then the evidence, what was done to the data, and how to repeat it."""

from dataclasses import replace

from fhat.document import Block, Bullets, Figure, Grid, Section
from fhat.errors import counted, quoted
from fhat.explain.inspection import Inspection
from fhat.present.document.page import Page
from fhat.present.model.summary import Summary
from fhat.present.study import answer as study_answer
from fhat.present.study import figures, verdict
from fhat.present.study import winner as winner_report
from fhat.present.study.answer import found_something
from fhat.validation.findings import Findings


def _standings(findings: Findings) -> Grid:
    table = verdict.standings(findings)
    names = [
        each.title if each.title.casefold().startswith(each.model[:5]) else f"{each.title} ({each.model})"
        for each in findings.standings
    ]
    table = replace(table, rows=[[name, *row[1:]] for name, row in zip(names, table.rows, strict=True)])
    if findings.classes:
        return table
    return replace(table, caption=f"MSE is the mean squared error, and RMSE its square root. {table.caption}")


def _curves(findings: Findings) -> Figure:
    return Figure(
        figures.curves(findings),
        "Further right, a model bends more to fit its rows. Its training error (dashed) falls, but its "
        "error on rows it has not seen (solid) falls only until it starts to fit noise. The ring marks the "
        "winner. Errors far from the winner's are off the chart.",
    )


def _models(findings: Findings) -> Figure:
    order = ", in order of Brier score" if findings.ranked_by == "brier" else ""
    return Figure(
        figures.models(findings),
        f"Each model at its best setting{order}, with a 95% interval. The dotted line is guessing. The "
        "models are tested on the same rows, so one can be clearly better even where two intervals overlap.",
    )


def _comparison(findings: Findings) -> Section:
    settings = sum(len(curve.values) for curve in findings.paths)
    tried = (
        f"fhat tried {counted(len(findings.standings), 'model')} at {counted(settings, 'setting')} in all."
    )
    winner = [f"First came {verdict.winner(findings)}."] if findings.best.dial else []
    opening = " ".join([tried, *winner, verdict.method(findings)])
    return Section(
        "How the models compare", [opening, _curves(findings), _models(findings), _standings(findings)]
    )


def _without(findings: Findings, looked: Inspection | None, names: tuple[str, ...]) -> Section:
    blocks: list[Block] = [(_curves(findings), _models(findings))]
    if found_something(findings):
        blocks = [
            *filter(None, [verdict.too_close(findings)]),
            *blocks,
            *(winner_report.inputs(looked) if looked else []),
        ]
    closing = (
        f"The rest of this report, and the model that fhat returns, use {quoted(names)}. For a model and a "
        f"whole report without {verdict.them(names)}, use the drop option."
    )
    return Section(f"Without {quoted(names, 3)}", [*blocks, closing])


def _size(findings: Findings) -> str:
    return f"{counted(findings.rows, 'row')} and {counted(len(findings.features), 'input')}"


def _data(findings: Findings) -> Section:
    used = f"Used {_size(findings)}"
    used += f": {quoted(findings.features, 30)}." if findings.features else "."
    learned = "Any scaling and filling was learned again in each fold, from its training rows alone."
    return Section("What was done to the data", [Bullets([used, *verdict.remarks(findings), learned])])


def _page(findings: Findings, looked: Inspection | None, sections: list[Section]) -> Page:
    size = f"{_size(findings)} from {findings.source}"
    cautions = (study_answer.caution(findings),) if findings.giveaways else ()
    answer = study_answer.answer(findings, looked)
    return Page(
        f"Predicting {findings.target}", size, answer, sections, study_answer.facts(findings), cautions
    )


def summary(findings: Findings) -> Page:
    """What a notebook shows. Nothing is refitted for it."""
    remarks = verdict.remarks(findings)
    return _page(
        findings,
        None,
        [Section("", [_curves(findings), _standings(findings), *[Bullets(remarks)] * bool(remarks)])],
    )


def page(
    findings: Findings,
    looked: Inspection | None,
    looked_without: Inspection | None,
    fitted: Summary,
    repeat: list[Block],
) -> Page:
    """`looked` is the winner's, or None where the rows are not in memory."""
    sections = [_comparison(findings), *winner_report.sections(findings, looked, fitted)]
    if findings.without is not None:
        names = findings.giveaways
        sections = [
            replace(each, title=f"With {quoted(names, 3)}: {each.title.lower()}") for each in sections
        ]
        sections.insert(0, _without(findings.without, looked_without, names))
    return _page(findings, looked, [*sections, _data(findings), Section("How to repeat this", repeat)])
