from typing import Annotated, Any

from fhat.cli.models import FittingCommand
from fhat.cli.options import FITTING, READING, Json, Save, TableFile, option, optional, with_keywords
from fhat.cli.output import show

KIND = FittingCommand
_MODEL = "One of those listed below. The default is least squares, or logistic regression for classes."
_ERRORS = '"hc3" or "bootstrap", for standard errors that assume less, or "classical".'


@with_keywords(
    formula=optional(str, 'The target and the terms as in R, such as "mpg ~ weight * year".', "FORMULA"),
    missing=optional(str, '"drop" rows with gaps (the default), or "fill" them.', "HOW"),
    **FITTING | READING,
)
def command(
    table: TableFile,
    target: Annotated[str | None, option("The column to predict.", "COL")] = None,
    model: Annotated[str | None, option(_MODEL, "NAME")] = None,
    errors: Annotated[str | None, option(_ERRORS, "KIND")] = None,
    diagnostics: Annotated[
        bool, option("Also show VIFs and the most influential rows.", None, "--diagnostics")
    ] = False,
    save: Save = None,
    as_json: Json = False,
    **keywords: Any,
) -> None:
    """Fit one model, and describe it."""
    from fhat.present.progress import shown

    with shown() as progress:
        from fhat.api.fitting import fit

        fitted = fit(table, target, model, progress=progress, **keywords)
        if errors is not None:
            fitted = fitted.with_errors(errors)
        results: list[Any] = [fitted if as_json else fitted.summary()]
        if diagnostics:
            results.append(fitted.diagnostics())
    show(*results, as_json=as_json, save=None if save is None else (fitted, save))
