from typing import Annotated, Any

from fhat.cli.keywords import FITTING, READING, with_keywords
from fhat.cli.models import FittingCommand
from fhat.cli.options import Json, Save, TableFile, option
from fhat.cli.output import then_show

KIND = FittingCommand


@with_keywords(FITTING | READING)
def command(
    table: TableFile,
    target: Annotated[str | None, option("The column to predict.", "COL")] = None,
    model: Annotated[
        str | None,
        option(
            "One of those listed below. The default is least squares, or logistic regression for classes.",
            "NAME",
        ),
    ] = None,
    formula: Annotated[
        str | None, option('The target and the terms as in R, such as "mpg ~ weight * year".', "FORMULA")
    ] = None,
    errors: Annotated[
        str | None,
        option('"hc3" or "bootstrap", for standard errors that assume less, or "classical".', "KIND"),
    ] = None,
    diagnostics: Annotated[
        bool, option("Also show VIFs and the most influential rows.", None, "--diagnostics")
    ] = False,
    save: Save = None,
    as_json: Json = False,
    missing: Annotated[
        str | None, option('"drop" rows with gaps (the default), or "fill" them.', "HOW")
    ] = None,
    **keywords: Any,
) -> None:
    """Fit one model, and describe it."""
    from fhat.present.progress import shown
    from fhat.tables.writing import kinds
    from fhat.tables.writing.files import check_output

    check_output(save, kinds.MODEL)
    keywords |= {"formula": formula, "missing": missing}
    with shown() as progress:
        from fhat.api.fitting import fit

        fitted = fit(table, target, model, progress=progress, **keywords)
        if errors is not None:
            fitted = fitted.with_errors(errors)
        results: list[Any] = [fitted if as_json else fitted.summary()]
        if diagnostics:
            results.append(fitted.diagnostics())
    with then_show(*results, as_json=as_json):
        if save is not None:
            fitted.save(save)
