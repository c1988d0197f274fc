"""Words for an error, for the kind of new rows that it is for, and for what could make it mislead."""

from collections.abc import Callable, Iterator, Sized

from fhat.errors import Keyword, Note, Remedy, quoted
from fhat.plain import large, number, percent
from fhat.validation.findings import Findings
from fhat.validation.intervals import Estimate

WORSE = (
    "On the test rows the model did clearly worse than guessing. They may differ from the training rows, or the "
    "pattern that it found may be chance."
)


def them(names: Sized) -> str:
    return "it" if len(names) == 1 else "them"


def interval(error: Estimate, show: Callable[[float], str] = number) -> str:
    if error.heavy_tail:
        return f"at least {show(error.low)}, with no sure upper end"
    return f"95% interval {show(error.low)} to {show(error.high)}"


def shown(findings: Findings, error: Estimate) -> tuple[str, str]:
    """An error and its interval: as rates, or as RMSE."""
    error, show = (error, percent) if findings.classes else (error.root(), number)
    return show(error.estimate), interval(error, show)


def does(findings: Findings, error: Estimate) -> str:
    """It completes "The model ..."."""
    size, span = shown(findings, error)
    return (
        f"picks the wrong class {size} ({span}) of the time"
        if findings.classes
        else f"has an RMSE of {size} ({span})"
    )


def median(findings: Findings) -> str:
    assert findings.median_miss is not None
    size, span = number(findings.median_miss.estimate), interval(findings.median_miss)
    return f'typically off by {size} ({span}), in the units of "{findings.target}": half of the misses are smaller'


def heavy_tail(findings: Findings) -> str:
    size, span = shown(findings, findings.error)
    return (
        f"The misses have a heavy tail: a few huge ones raise the RMSE to {size} ({span}), and the MSE to "
        f"{large(findings.error.estimate)}"
    )


def readings(findings: Findings) -> Iterator[tuple[str, str]]:
    """Labelled lines: what kind of new rows the error is for, and the error for any other kind."""
    if usual := findings.meant_for or next((own.usual for own in findings.other_errors), ""):
        yield "That is for", f"{usual}."
    for own in findings.other_errors:
        yield "Otherwise", Note(f"for {own.other}, it {does(findings, own.error)}.", own.remedy)


def warnings(findings: Findings) -> Iterator[str]:
    """The cautions that the answer shows on lines of their own, including any about giveaway columns."""
    yield from findings.cautions
    if not (names := findings.giveaways):
        return
    it = them(names)
    said = f"{quoted(names)} all but {'gives' if len(names) == 1 else 'give'} the answer away"
    if findings.with_giveaways is None:
        yield f"{said}. If you will not know {it} when you predict, this model's error is far too good."
    else:
        yield Note(
            f"{said}, so the model and its error do without {it}. With {it}, a model ",
            f"{does(findings, findings.with_giveaways)}.",
            Remedy(
                f" If you will know {it} when you predict, name every input in ", Keyword("features"), "."
            ),
        )


def caveats(findings: Findings) -> Iterator[str]:
    """What the model carries with it, for whoever predicts with it later."""
    yield from warnings(findings) if findings.uses_giveaways else findings.cautions
    for own in findings.other_errors:
        width = "wider" if own.group else "too narrow"
        yield (
            f"For {own.usual} this model {does(findings, findings.error)}. "
            f"For {own.other}, it {does(findings, own.error)}, so its "
            f"{'chances are too sure' if findings.classes else 'prediction intervals are ' + width} there."
        )
    if findings.worse_than_guessing:
        yield WORSE
