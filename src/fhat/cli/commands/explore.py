from typing import Any

from fhat.cli.options import READING, Json, Report, TableFile, optional, with_keywords, words
from fhat.cli.output import show


@with_keywords(
    features=words("Use these columns only, text ones too."),
    drop=words("Do not use these columns."),
    k=optional(int, "How many clusters, in place of the suggested number.", "N"),
    linkage=optional(str, '"complete" (the default), "average", "single" or "ward".', "NAME"),
    scale=optional(bool, "Whether to standardise the columns (yes).", None, "--scale/--no-scale"),
    seed=optional(int, "Another seed draws other samples (0).", "N"),
    **READING,
)
def command(table: TableFile, report: Report = None, as_json: Json = False, **keywords: Any) -> None:
    """Find the principal components and the clusters of a table with no target."""
    from fhat.present.progress import shown

    with shown("Exploring the table"):
        from fhat.api.exploring import explore

        found = explore(table, **keywords)
    show(found, as_json=as_json, report=report)
