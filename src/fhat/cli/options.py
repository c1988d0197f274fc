"""The arguments and options that several commands have."""

from typing import Annotated, Any

import typer


def option(meaning: str, metavar: str | None = None, *flags: str) -> Any:
    return typer.Option(*flags, help=meaning, metavar=metavar, show_default=False)


def listed(words: str) -> list[str]:
    """A comma-separated list. A word that holds a comma goes in double quotes."""
    import csv

    return [word.strip() for row in csv.reader(words.splitlines(), skipinitialspace=True) for word in row]


TableFile = Annotated[
    str,
    typer.Argument(
        metavar="TABLE",
        help='A CSV, Excel, Parquet, SPSS, Stata, SAS or ARFF file, or "-" for standard input.',
    ),
]
ModelFile = Annotated[str, typer.Argument(metavar="MODEL", help="A file that --save wrote.")]
Task = Annotated[
    str | None, option('"regression" or "classification", if the target could be either.', "TASK")
]
Scheduler = Annotated[str | None, option('Work on Dask: "local", or a scheduler\'s address.', "WHERE")]
Report = Annotated[str | None, option("Write a report with figures to this file.", "FILE.html")]
Save = Annotated[str | None, option("Write the model to this file, for `fhat predict`.", "FILE.fhat")]
Json = Annotated[bool, option("Print JSON in place of text.", None, "--json")]
