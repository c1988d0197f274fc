from typing import Annotated

from fhat.cli.options import option, writable

ROWS, FRESH_ROWS = 500, 200_000
REPORT = "fhat-demo.html"
CHECKED = "These people are simulated, with income in thousands, so the estimate can be checked:"


def command(
    seed: Annotated[int, option("Another seed simulates other people (0).", "N")] = 0,
    report: Annotated[
        str, option(f"Where to write the report ({REPORT}).", "FILE.html", callback=writable)
    ] = REPORT,
) -> None:
    """See the main job, on a simulated table of incomes."""
    from fhat.present.progress import shown

    with shown() as progress:
        from dataclasses import replace

        from fhat import compare, score
        from fhat.document import Code, Grid, Section
        from fhat.errors import check_count
        from fhat.plain import number
        from fhat.present.document import Shown, terminal
        from fhat.tables.reading import read
        from fhat.worlds import income

        check_count("seed", seed, 0)
        table = replace(read(income.people(ROWS, 2 * seed)), source="a simulated table")
        study = compare(table, "income", progress=progress)
        fresh = income.people(FRESH_ROWS, 2 * seed + 1)
        true = score(fresh["income"], study.model.predict(fresh)).estimate

    errors = {
        "fhat's estimate": study.error.estimate,
        f"the true error, on {FRESH_ROWS:,} new people": true,
        "the least that any model could have": income.NOISE**2,
    }
    check = Grid(["", "MSE", "RMSE"], [[what, number(mse), number(mse**0.5)] for what, mse in errors.items()])
    where = "inside" if study.error.low <= true <= study.error.high else "outside"
    truth = Section(
        "The estimate against the truth", [CHECKED, check, f"The true error is {where} the interval."]
    )
    whole = study.document([Code(f"fhat demo --seed {seed}" if seed else "fhat demo")])
    print(study, terminal.block_text(truth), sep="\n\n", flush=True)
    with shown("Writing the report"):
        Shown(replace(whole, blocks=[truth, *whole.blocks]), {}).report(report)
    print()
    print(
        terminal.paragraph(f"Open {report} for the figures. Now try: fhat compare YOUR.csv --target COLUMN")
    )
