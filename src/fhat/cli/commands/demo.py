from typing import Annotated

from fhat.cli.options import option

ROWS, FRESH_ROWS = 500, 200_000
CHECKED = "These people are simulated, with income in thousands, so the estimate can be checked:"


def command(
    seed: Annotated[int, option("Another seed simulates other people (0).", "N")] = 0,
    report: Annotated[
        str, option("Where to write the report (fhat-demo.html).", "FILE.html")
    ] = "fhat-demo.html",
) -> None:
    """See the main job, on a simulated table of incomes."""
    from fhat.present.progress import shown

    with shown() as progress:
        from dataclasses import replace

        from fhat import compare, score
        from fhat.document import Code, Grid, Section
        from fhat.errors import check_count
        from fhat.plain import number
        from fhat.present.document.terminal import block_text, paragraph, sections
        from fhat.tables.reading import read
        from fhat.tables.writing import kinds
        from fhat.tables.writing.files import write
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
    inside = f"The true error is {where} the interval."
    print(sections(str(study), paragraph(CHECKED), block_text(check), inside), flush=True)

    with shown("Writing the report"):
        from fhat.api.reporting import page

        whole = page(study, [Code("fhat demo" + f" --seed {seed}" * bool(seed))])
        truth = Section("The estimate against the truth", [CHECKED, check, inside])
        write(
            report,
            replace(whole, sections=[whole.sections[0], truth, *whole.sections[1:]]).html(),
            kinds.PAGE,
        )
    print("\n" + paragraph(f"Open {report} for the figures. Now try: fhat compare YOUR.csv --target COLUMN"))
