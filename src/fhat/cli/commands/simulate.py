from typing import Annotated, Any

import typer

from fhat.cli.options import Json, Report, optional, with_keywords, words
from fhat.cli.output import show

World = Annotated[
    str, typer.Argument(help="nearly-linear, curved, very-curved, gaussians, mixture or dimensions.")
]


@with_keywords(
    models=words("The models to fit (the usual quick ones)."),
    n=optional(int, "Rows in each sample (100).", "N"),
    repeats=optional(int, "How many samples to fit (200).", "N"),
    test_rows=optional(int, "Places to average the error over (1000).", "N"),
    at=words("Measure at this one place instead.", "X1,X2"),
    p=optional(int, "Inputs (1, or 2 for classes, or up to 50 for dimensions).", "N"),
    noise=optional(float, "The noise's standard deviation (0.4).", "X"),
    separation=optional(float, "The distance between the two classes' means.", "X"),
    overlap=optional(float, "The standard deviation around each centre.", "X"),
    fixed_inputs=optional(bool, "Keep X, and draw only y afresh.", None, "--fixed-inputs"),
    seed=optional(int, "Another seed draws other samples (0).", "N"),
)
def command(world: World, report: Report = None, as_json: Json = False, **settings: Any) -> None:
    """Split test error into bias, variance and noise, in a world whose truth is known."""
    from fhat.present.document import Shown
    from fhat.present.worlds.document import document
    from fhat.worlds.simulation import simulate

    result = simulate(world, **settings)
    show(Shown(document(result), result.to_dict()), as_json=as_json, report=report)
