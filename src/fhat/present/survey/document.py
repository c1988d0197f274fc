"""What `explore` found, as a document."""

from collections.abc import Sequence

import numpy as np

from fhat.document import Block, Bullets, Document, Fact, Facts, Grid, Medium, Only, Section
from fhat.errors import counted, listing, quoted
from fhat.plain import left_out, percent
from fhat.present.survey.clusters import cluster_table
from fhat.unsupervised.survey import Survey, tested_rows

ENOUGH = 0.9
MOST_LEADING, MOST_COMPONENTS = 3, 5


def leading(survey: Survey, component: int) -> list[int]:
    """The columns that weigh most in a component, if they weigh at least half as much as the first."""
    weights = np.abs(survey.components.loadings[:, component]).round(9)
    largest = np.argsort(-weights, kind="stable")[:MOST_LEADING]
    return [place for place in largest if weights[place] >= weights.max() / 2]


def _components(survey: Survey) -> str:
    shares, names = survey.components.shares, survey.inputs.names
    if len(names) == 1:
        return f'There is only one column to explore, "{names[0]}".'
    said = f"The first principal component holds {percent(shares[0])} of the variance"
    if len(shares) > 2:
        said += f", and the first two hold {percent(shares[:2].sum())}"
    needed = int(np.searchsorted(shares.cumsum(), ENOUGH)) + 1
    if len(shares) >= needed > 2:
        said += f". It takes {needed} components to hold {ENOUGH:.0%}"
    first = leading(survey, 0)
    weights = survey.components.loadings[first, 0]
    if weights @ weights < 0.25:
        return f"{said}. The first is spread over many columns, and no few of them stand for it."
    rises, falls = (quoted(names[at] for at in np.compress(way * weights > 0, first)) for way in (1, -1))
    return f"{said}. The first rises with {rises}" + (f", and falls with {falls}." if falls else ".")


def _clusters(survey: Survey) -> str:
    structure, k = survey.structure, survey.k
    sizes = f"{listing((f'{size:,}' for size in survey.sizes), 10)} rows"
    if len(structure.ks) == 1:
        said = "There are too few rows to tell clusters from chance."
    elif structure.suggested == 1:
        said = (
            "No clusters stand out: those that k-means finds are no better than it could find by chance in "
            "data without structure."
        )
    elif structure.suggested == k:
        return (
            f"k-means suggests {k} clusters, of {sizes}. They explain {percent(survey.explained)} of the "
            f"variance, where data without structure would give about {percent(structure.by_chance[k - 1])}."
        )
    else:
        said = f"k-means suggests {structure.suggested} clusters."
    if k == 1:
        return said
    cut = "Treat them as a convenient cut, not as natural groups." if structure.suggested == 1 else ""
    asked = (
        f"The {k} that you asked for have {sizes}, and explain {percent(survey.explained)} of the variance."
    )
    return f"{said} {asked} {cut}".strip()


def answer(survey: Survey) -> list[str]:
    return [_components(survey), _clusters(survey)]


def notes(survey: Survey) -> list[str]:
    inputs, rows = survey.inputs, len(survey.points)
    said = [*inputs.notes, *left_out(inputs.excluded)]
    said.append(
        "Each column was centred and divided by its standard deviation, so that its units do not matter."
        if inputs.scaled
        else "The columns were centred but not scaled, so those with the largest spread count most."
    )
    if rows > (tested := tested_rows(survey.points)):
        said.append(
            f"The test for clusters used {tested:,} rows drawn at random, so it can miss a very small "
            "cluster. The components and the clusters themselves use every row."
        )
    if rows > len(survey.rows.members):
        said.append(f"The tree of rows is grown on {len(survey.rows.members):,} rows drawn at random.")
    if survey.columns is not None and len(inputs.names) > len(survey.columns.members):
        said.append(
            f"The tree of columns is grown on the {len(survey.columns.members):,} that the first five "
            "components describe best."
        )
    return said


def component_table(survey: Survey) -> Grid:
    loadings, shares, cells = survey.components.loadings, survey.components.shares, []
    for place, share in enumerate(shares[:MOST_COMPONENTS]):
        largest = (f"{survey.inputs.names[at]} ({loadings[at, place]:+.2f})" for at in leading(survey, place))
        cells.append([str(place + 1), ", ".join(largest), percent(share), percent(shares[: place + 1].sum())])
    return Grid(["component", "largest loadings", "variance", "running total"], cells, words=2)


def document(survey: Survey, repeat: Sequence[Block]) -> Document:
    def evidence() -> list[Block]:
        from fhat.present.survey.sections import sections

        return sections(survey)

    def tables() -> list[Block]:
        return [component_table(survey), cluster_table(survey) if survey.k > 1 else ""]

    shares, source = survey.components.shares, survey.inputs.source
    suggested = str(survey.structure.suggested) if survey.structure.suggested > 1 else "none"
    facts = [
        Fact("First component", percent(shares[0]), "of the variance"),
        Fact("First two components", percent(shares[:2].sum()), "of the variance"),
        Fact("Suggested clusters", suggested, "by k-means, tested against chance"),
    ]
    size = f"{counted(len(survey.points), 'row')} and {counted(len(survey.inputs.features), 'column')}"
    used = Only(Medium.PAGE, lambda: [f"Used {size}: {quoted(survey.inputs.features, 30)}."])
    return Document(
        title=f"Exploring {source}",
        subtitle=size,
        answer=[Only(Medium.TERMINAL, lambda: [f"Explored {size} of {source}."]), *answer(survey)],
        blocks=[
            Only(Medium.HTML, lambda: [Facts(facts)]),
            Only(~Medium.PAGE, tables),
            Only(Medium.PAGE, evidence),
            Section("What was done to the data", [used, Bullets(notes(survey), "Notes")]),
            Section("How to repeat this", [Only(Medium.PAGE, lambda: repeat)]),
        ],
    )
