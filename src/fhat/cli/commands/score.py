from typing import Annotated, Any

from fhat.cli.options import READING, TASK, Json, TableFile, option, with_keywords
from fhat.cli.output import show


@with_keywords(task=TASK, **READING)
def command(
    table: TableFile,
    truth: Annotated[str, option("The column of true values.", "COL")],
    predicted: Annotated[str, option("The column of predictions.", "COL")],
    as_json: Json = False,
    **keywords: Any,
) -> None:
    """Measure how far predictions are from the truth."""
    from fhat.api.scoring import score

    show(score(truth, predicted, table=table, **keywords), as_json=as_json)
