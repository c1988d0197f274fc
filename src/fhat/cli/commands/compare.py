from contextlib import nullcontext
from typing import Annotated, Any

from fhat.cli.keywords import FITTING, READING, with_keywords
from fhat.cli.models import FittingCommand
from fhat.cli.options import Json, Report, Save, TableFile, listed, option
from fhat.cli.output import then_show

KIND = FittingCommand


@with_keywords(FITTING | READING)
def command(
    table: TableFile,
    target: Annotated[str, option("The column to predict.", "COL")],
    report: Report = None,
    save: Save = None,
    as_json: Json = False,
    models: Annotated[str | None, option("Try only these models, such as knn,ridge.", "A,B")] = None,
    formula: Annotated[
        list[str] | None, option('Your own contender, such as "y ~ a * b". It may be repeated.', "FORMULA")
    ] = None,
    effort: Annotated[str, option('"quick", "normal" (the default) or "thorough".', "HOW")] = "normal",
    use: Annotated[
        str, option('The model to save and report: "best" (the default), "simplest" or a name.', "NAME")
    ] = "best",
    test: Annotated[str | None, option("Score the winner once, on this other table.", "TABLE")] = None,
    holdout: Annotated[
        float | None, option("Keep back this share of rows to score the winner.", "0.25")
    ] = None,
    missing: Annotated[str, option('"fill" gaps (the default), or "drop" their rows.', "HOW")] = "fill",
    **keywords: Any,
) -> None:
    """Try every model on a table, and say which to use."""
    from fhat.cli.precompiling import alongside
    from fhat.present.progress import shown
    from fhat.tables.writing import kinds
    from fhat.tables.writing.files import check_output

    check_output(report, kinds.PAGE)
    check_output(save, kinds.MODEL)
    keywords |= {
        "formula": formula,
        "test": test,
        "holdout": holdout,
        "missing": missing,
        "effort": effort,
        "use": use,
    }
    with shown() as progress, alongside() if models is None else nullcontext():
        from fhat.api.comparing import compare

        study = compare(
            table, target, models=None if models is None else listed(models), progress=progress, **keywords
        )
    with then_show(study, as_json=as_json):
        if save is not None:
            study.model.save(save)
        if report is not None:
            with shown("Writing the report"):
                study.report(report)
