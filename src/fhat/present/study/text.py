"""A comparison as terminal text."""

from collections.abc import Callable
from dataclasses import replace

from fhat.errors import counted, quoted
from fhat.plain import number, percent
from fhat.present.document.terminal import block_text, bullets, paragraph, sections
from fhat.present.study import verdict
from fhat.validation.findings import Findings
from fhat.validation.intervals import Estimate


def _question(findings: Findings) -> str:
    features = findings.features
    inputs = quoted(features) if len(features) <= 4 else counted(len(features), "column")
    kind = f"one of {len(findings.classes)} classes" if findings.classes else "a number"
    return f'Predicting "{findings.target}" ({kind}) from {inputs}, with {findings.rows:,} rows of {findings.source}.'


def _with_interval(error: Estimate, show: Callable[[float], str] = number) -> str:
    return f"{show(error.estimate)} ({verdict.interval(error, show)})"


def _error(findings: Findings) -> str:
    if findings.classes:
        return f"picks the wrong class {_with_interval(findings.error, percent)} of the time"
    return (
        f'typically off by {_with_interval(findings.error.root())}, in the units of "{findings.target}". '
        f"That is the RMSE; its square, the MSE, is {_with_interval(findings.error)}"
    )


def _guessing(findings: Findings) -> str:
    if findings.classes:
        return f"always picking the commonest class is wrong {percent(findings.baseline)} of the time"
    return (
        f"always predicting the average is typically off by {number(findings.baseline**0.5)} "
        f"(MSE {number(findings.baseline)})"
    )


def _beware(findings: Findings) -> str:
    if (without := findings.without) is None:
        return ""
    return (
        f"{verdict.giveaway(findings, 'the error above is far too good')} "
        f"Without {verdict.them(findings.giveaways)}, the best model is {verdict.named(without.best)}, "
        f"which {'' if without.classes else 'is '}{_error(without)}. {verdict.against_guessing(without)}"
    ).strip()


def text(findings: Findings) -> str:
    answer = [
        paragraph(verdict.winner(findings) + ".", "Best model:   "),
        paragraph(_error(findings) + ".", "On new rows:  "),
        paragraph(_guessing(findings) + ".", "Baseline:     "),
    ]
    table = verdict.standings(findings)
    return sections(
        paragraph(_question(findings)),
        "\n".join(answer),
        paragraph(_beware(findings), "Beware:       "),
        paragraph(verdict.against_guessing(findings)),
        paragraph(verdict.too_close(findings)),
        block_text(replace(table, caption=f"{verdict.method(findings)} {table.caption}")),
        bullets("Notes", verdict.remarks(findings)),
    )
