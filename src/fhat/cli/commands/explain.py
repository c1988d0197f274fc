from typing import Annotated, Any

from fhat.cli.options import READING, Json, ModelFile, TableFile, option, with_keywords
from fhat.cli.output import show


@with_keywords(**READING)
def command(
    model: ModelFile,
    table: TableFile,
    row: Annotated[int, option("Which row of the table, counting from 0 (0).", "N")] = 0,
    as_json: Json = False,
    **reading: Any,
) -> None:
    """Work through one prediction, step by step."""
    from fhat.present.progress import shown

    with shown():
        from fhat.api.model import load

        working = load(model).explain(table, row=row, **reading)
    show(working, as_json=as_json)
