from typing import Annotated, Any

from fhat.cli.keywords import READING, with_keywords
from fhat.cli.options import Json, Report, TableFile, listed, option
from fhat.cli.output import then_show


@with_keywords(READING)
def command(
    table: TableFile,
    report: Report = None,
    as_json: Json = False,
    features: Annotated[str | None, option("Use these columns only, text ones too.", "A,B")] = None,
    drop: Annotated[str | None, option("Do not use these columns.", "A,B")] = None,
    k: Annotated[int | None, option("How many clusters, in place of the suggested number.", "N")] = None,
    linkage: Annotated[
        str, option('"complete" (the default), "average", "single" or "ward".', "NAME")
    ] = "complete",
    scale: Annotated[
        bool, option("Whether to standardise the columns (yes).", None, "--scale/--no-scale")
    ] = True,
    seed: Annotated[int, option("Another seed draws other samples (0).", "N")] = 0,
    **reading: Any,
) -> None:
    """Find the principal components and the clusters of a table with no target."""
    from fhat.present.progress import shown
    from fhat.tables.writing import kinds
    from fhat.tables.writing.files import check_output

    check_output(report, kinds.PAGE)
    with shown("Exploring the table"):
        from fhat.api.exploring import explore

        chosen = None if features is None else listed(features)
        found = explore(
            table,
            features=chosen,
            drop=listed(drop or ""),
            k=k,
            linkage=linkage,
            scale=scale,
            seed=seed,
            **reading,
        )
    with then_show(found, as_json=as_json):
        if report is not None:
            with shown("Writing the report"):
                found.report(report)
