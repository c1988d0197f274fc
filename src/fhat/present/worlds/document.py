"""A simulation's findings as a document."""

from collections.abc import Callable
from types import ModuleType

from fhat.document import Document, Fact, Facts, Grid, Medium, Only, Section
from fhat.errors import counted
from fhat.plain import labelled, large, number, percent
from fhat.worlds.simulation import MARGIN, SHARE, Curse, Split


def _amount(split: Split) -> Callable[[float], str]:
    return percent if split.experiment.world.classes else large


def _split_answer(split: Split) -> list[str]:
    run, best, shown = split.experiment, split.ranked[0], _amount(split)
    classes = run.world.classes
    error = "error rate" if classes else "mean squared error"
    place = "" if split.at is None else f" at ({', '.join(f'{each:g}' for each in split.at)})"
    ideal = "The Bayes classifier" if classes else "The true function"
    return [
        f'In the world "{split.name}", with {counted(run.world.p, "input")}, each model was '
        f"fitted to {run.repeats:,} samples of {run.n:,} rows.",
        f"The lowest {error} on new rows{place} was {shown(best['test'])}, from {labelled(best)}. "
        f"{ideal} itself has {shown(split.floor)}, and no rule can do better.",
        *split.notes,
    ]


def _split_table(split: Split) -> Grid:
    classes, shown = split.experiment.world.classes, _amount(split)
    parts = ("bias2", "variance", "noise", "test")
    cells = [
        [
            labelled(row),
            "" if row["df"] is None else f"{row['df']:,.1f}",
            *(shown(round(row[part], 9) + 0.0) for part in parts),
        ]
        for row in split.ranked
    ]
    caption = "Each model at its best. Bias is how far its usual fit is from the ideal one, "
    caption += "and variance comes from the luck of the sample."
    if classes:
        caption += (
            " These are Domingos's parts, which add up to the error rate. Variance is negative where it"
            " rescues a biased rule, and noise counts for less where it turns a wrong answer right."
        )
    header = ["model", "df", "bias" if classes else "squared bias", "variance", "noise", "test error"]
    return Grid(header, cells, caption, marked=0)


def _curse_answer(curse: Curse) -> list[str]:
    last = curse.dimensions[-1]
    return [
        f"With p = {last['p']:,}, a cube must span {percent(last['edge'])} of every input to hold "
        f"{SHARE:.0%} of the rows, and {percent(last['near_edge'])} of them lie within {MARGIN} of a face.",
        f"On a curve that uses only the first input, from {curse.n:,} rows, kNN at its best k then has mean "
        f"squared error {number(last['knn'])}, and a straight line has {number(last['linear'])}.",
    ]


def _curse_table(curse: Curse) -> Grid:
    laws = ("edge", "nearest_distance", "distance_spread", "near_edge")
    cells = [
        [f"{row['p']:,}"]
        + [f"{row[law]:.3f} ({row[f'simulated_{law}']:.3f})" for law in laws]
        + [number(row["knn"]), number(row["linear"])]
        for row in curse.dimensions
    ]
    caption = (
        "Each formula, with its simulation in brackets. Nearest is the median distance from the centre of "
        "a unit ball to the nearest row. Spread is the standard deviation of distances over their mean; "
        "its formula is for large p."
    )
    return Grid(["p", "edge", "nearest", "spread", "near a face", "kNN", "linear"], cells, caption, words=0)


def _figures() -> ModuleType:
    """Imported only for a page, since Altair is slow to load."""
    from fhat.present.worlds import figures

    return figures


def document(result: Split | Curse) -> Document:
    if isinstance(result, Curse):
        laws = Only(Medium.PAGE, lambda: _figures().laws(result))
        contest = Only(Medium.PAGE, lambda: _figures().contest(result))
        sections = [
            Section("Nothing is near", [laws, _curse_table(result)]),
            Section("kNN against a straight line", [contest]),
        ]
        return Document(
            sections, "Many dimensions", "Rows spread evenly through a cube", _curse_answer(result)
        )
    best, shown = result.ranked[0], _amount(result)
    facts = [
        Fact("Best model", labelled(best)),
        Fact("Its error on new rows", shown(best["test"])),
        Fact("The least possible", shown(result.floor)),
    ]
    return Document(
        title="Bias and variance",
        subtitle=f"The simulated world “{result.name}”",
        answer=_split_answer(result),
        blocks=[
            Only(Medium.HTML, lambda: [Facts(facts)]),
            Section("Every model at its best", [_split_table(result)]),
            Only(Medium.PAGE, lambda: _figures().of_split(result)),
        ],
    )
