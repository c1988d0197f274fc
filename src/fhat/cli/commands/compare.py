from contextlib import nullcontext
from typing import Annotated, Any

from fhat.cli import options
from fhat.cli.models import FittingCommand
from fhat.cli.options import Json, Report, Save, TableFile, option, optional, with_keywords, words
from fhat.cli.output import show

KIND = FittingCommand


@with_keywords(
    models=words("Try only these models, such as knn,ridge."),
    formula=optional(list[str], 'Your own contender, such as "y ~ a * b". It may be repeated.', "FORMULA"),
    effort=optional(str, '"quick", "normal" (the default) or "thorough".', "HOW"),
    use=optional(str, 'The model to save and report: "best" (the default), "simplest" or a name.', "NAME"),
    test=optional(str, "Score the winner once, on this other table.", "TABLE"),
    holdout=optional(float, "Keep back this share of rows to score the winner.", "0.25"),
    missing=optional(str, '"fill" gaps (the default), or "drop" their rows.', "HOW"),
    **options.FITTING | options.READING,
)
def command(
    table: TableFile,
    target: Annotated[str, option("The column to predict.", "COL")],
    report: Report = None,
    save: Save = None,
    as_json: Json = False,
    **keywords: Any,
) -> None:
    """Try every model on a table, and say which to use."""
    from fhat.cli.precompiling import alongside
    from fhat.present.progress import shown

    with shown() as progress, nullcontext() if "models" in keywords else alongside():
        from fhat.api.comparing import compare

        study = compare(table, target, progress=progress, **keywords)
    show(study, as_json=as_json, save=None if save is None else (study.model, save), report=report)
