"""A score, with the working that a student would write."""

from fhat.document import Bullets, Document, Grid
from fhat.errors import counted
from fhat.plain import large, percent
from fhat.validation.score import Scored


def _squared(scored: Scored) -> tuple[Grid, str, str, str]:
    rows = [
        [f"{value:.6g}" for value in (truth, guess, float(truth) - float(guess), loss)]
        for truth, guess, loss in scored.working
    ]
    return (
        Grid(["truth", "predicted", "difference", "squared"], rows, words=0),
        f"MSE = sum of squared differences / rows = {scored.total:.6g} / {scored.rows:,} = {scored.estimate:.6g}",
        f"RMSE = its square root = {scored.estimate**0.5:.6g}, in the units of the truth",
        f"Median miss = the size that half of the differences stay under = {scored.median_miss:.6g}",
    )


def _wrong(scored: Scored) -> tuple[Grid, str, str]:
    rows = [[str(truth), str(guess), "wrong" if loss else "right"] for truth, guess, loss in scored.working]
    return (
        Grid(["truth", "predicted", ""], rows, words=3),
        f"Error rate = wrong / rows = {scored.total:,.0f} / {scored.rows:,} = {percent(scored.estimate)}",
        f"Accuracy = 100% - error rate = {percent(1 - scored.estimate)}",
    )


def document(scored: Scored) -> Document:
    work, name, show = (_squared, "MSE", large) if scored.metric == "mse" else (_wrong, "error rate", percent)
    working, *sums = work(scored)
    interval = f"a 95% interval for the {name} is {show(scored.low)} to {show(scored.high)}"
    return Document(
        [working, (*sums, f"From {counted(scored.rows, 'row')}, {interval}."), Bullets(scored.notes, "Notes")]
    )
