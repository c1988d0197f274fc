from typing import Annotated

import typer

from fhat.cli.options import Json, Report, listed, option
from fhat.cli.output import then_show


def command(
    world: Annotated[
        str, typer.Argument(help="nearly-linear, curved, very-curved, gaussians, mixture or dimensions.")
    ],
    models: Annotated[str | None, option("The models to fit. Default: all.", "A,B")] = None,
    n: Annotated[int, typer.Option(help="Rows in each sample.")] = 100,
    repeats: Annotated[int, typer.Option(help="How many samples to fit.")] = 200,
    test_rows: Annotated[int, typer.Option(help="Places to average the error over.")] = 1000,
    at: Annotated[str | None, option("Measure at this one place instead.", "X1,X2")] = None,
    p: Annotated[
        int | None, option("Inputs. Default: 1, or 2 for classes, or up to 50 for dimensions.")
    ] = None,
    noise: Annotated[float | None, option("The noise's standard deviation. Default: 0.4.")] = None,
    separation: Annotated[float | None, option("The distance between the two classes' means.")] = None,
    overlap: Annotated[float | None, option("The standard deviation around each centre.")] = None,
    fixed_inputs: Annotated[bool, option("Keep X, and draw only y afresh.", None, "--fixed-inputs")] = False,
    seed: int = 0,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Split test error into bias, variance and noise, in a world whose truth is known."""
    from fhat.present import document as shown
    from fhat.present.worlds.document import document
    from fhat.tables.writing import kinds
    from fhat.tables.writing.files import check_output
    from fhat.worlds.simulation import simulate

    check_output(report, kinds.PAGE)
    given = {
        "p": p,
        "noise": noise,
        "separation": separation,
        "overlap": overlap,
        "models": None if models is None else listed(models),
        "at": None if at is None else listed(at),
        "fixed_inputs": fixed_inputs or None,
    }
    settings = {name: value for name, value in given.items() if value is not None}
    result = simulate(world, n=n, repeats=repeats, test_rows=test_rows, seed=seed, **settings)
    with then_show(result if as_json else shown.terminal.text(document(result)), as_json=as_json):
        if report is not None:
            shown.report(document(result), report)
