"""The figures for a table with no target, and the sections of the report that show them."""

import numpy as np

from fhat.document import Block, Figure, Section
from fhat.errors import InputError, Keyword, Note
from fhat.present.figures import marks, shapes, theme
from fhat.present.figures.theme import Chart
from fhat.present.survey.clusters import cluster_table, telling
from fhat.unsupervised.survey import Survey

MOST_COLUMNS = MOST_CLUSTERS = 12


def _signed(values: np.ndarray, digits: int) -> list[list[str]]:
    return [[f"{value:z.{digits}f}".replace("-", "−") for value in line] for line in values]


def scores(survey: Survey) -> Chart:
    components, names = survey.components, survey.inputs.names
    if len(components.shares) < 2:
        raise InputError('These columns have only one component, so there is no map. Try "variance".')
    shown, plane = theme.thinned(len(survey.points)), components.loadings[:, :2]
    longest = np.argsort(-np.hypot(*plane.T), kind="stable")[: 8 if len(names) <= 50 else 0]
    return shapes.score_map(
        survey.points[shown] @ plane,
        components.shares,
        [str(label + 1) for label in survey.labels[shown]] if survey.k > 1 else None,
        [str(label + 1) for label in range(survey.k)],
        {names[place]: plane[place] for place in longest},
    )


def variance(survey: Survey) -> Chart:
    return shapes.variance(survey.components.shares)


def loadings(survey: Survey) -> Chart:
    first = survey.components.loadings[:, :5]
    turns = np.argsort(-np.abs(first), axis=0, kind="stable").ravel()  # each component's largest, in turn
    shown = np.array(list(dict.fromkeys(turns.tolist()))[:MOST_COLUMNS])
    shown = shown[np.argsort(-first[shown, 0], kind="stable")]
    largest = np.abs(first).max()
    return marks.shaded_table(
        [survey.inputs.names[place] for place in shown],
        range(1, first.shape[1] + 1),
        first[shown] / largest,
        _signed(first[shown], 2 if largest > 0.1 else 3),
        (None, "principal component"),
    )


def evidence(survey: Survey) -> Chart:
    found = survey.structure
    return shapes.cluster_evidence(found.ks, found.explained, found.by_chance, found.bar, found.suggested)


def clusters(survey: Survey) -> Chart:
    if survey.k == 1:
        raise InputError("No clusters stood out, so there are none to draw. Give k to cut the rows anyway.")
    shown = telling(survey, MOST_COLUMNS)
    centres = (survey.centres / survey.deviations)[:MOST_CLUSTERS, shown].T
    names = [survey.inputs.names[place] for place in shown]
    return marks.shaded_table(
        names, range(1, centres.shape[1] + 1), centres / 2, _signed(centres, 1), (None, "cluster")
    )


def rows(survey: Survey) -> Chart:
    inputs, members = survey.inputs, survey.rows.members
    names = [inputs.row_name(row) for row in members]
    for column in inputs.descriptions[:1]:
        codes = column.values[members]
        names = [
            name + f", {column.levels[code]}" * int(code >= 0)
            for name, code in zip(names, codes, strict=True)
        ]
    return shapes.dendrogram(survey.rows.merges, names, "rows", f"distance ({survey.linkage} linkage)")


def columns(survey: Survey) -> Chart:
    if survey.columns is None:
        raise InputError('One column makes no tree. Try "rows".')
    names = [survey.inputs.names[place] for place in survey.columns.members]
    return shapes.dendrogram(survey.columns.merges, names, "columns", "1 − |correlation|")


FIGURES = {
    figure.__name__: figure for figure in (scores, variance, loadings, evidence, clusters, rows, columns)
}


def _component_blocks(survey: Survey) -> list[Block]:
    count, width = len(survey.points), len(survey.inputs.names)
    which = "Each row" if count <= theme.MOST_POINTS else f"{theme.MOST_POINTS:,} rows drawn at random,"
    on_map = f"{which} on the first two components. Rows that are alike lie close together."
    on_map += " A line shows the way in which its column grows." if width <= 50 else ""
    some = f" Only {MOST_COLUMNS} columns with large ones are shown." if width > MOST_COLUMNS else ""
    return [
        "A principal component is a weighted sum of the columns, and its weights are called loadings. The "
        "first is the sum that varies most from row to row. Each later one varies most among those that "
        "are uncorrelated with the ones before.",
        *([Figure(scores(survey), on_map)] if len(survey.components.shares) > 1 else []),
        (
            Figure(variance(survey), "How much of the table's variance each component holds."),
            Figure(
                loadings(survey), f"The loadings. Columns of one sign rise together along a component.{some}"
            ),
        ),
    ]


def _cluster_blocks(survey: Survey) -> list[Block]:
    blocks: list[Block] = [
        "k-means cuts the rows into k groups, each around its own centre. It will cut any table, so its "
        "cuts here are compared with its cuts of simulated tables that have the same correlations and no "
        "clusters."
    ]
    caption = "Clusters count as real only where the blue line is above the grey band of chance."
    if survey.structure.suggested > 1:
        caption += " Of those k, the ring marks the one whose clusters lie furthest apart (by silhouette)."
        caption += " Both lines come from a quick search, so the final clusters can explain a little more."
    else:
        caption += " Here it never is. Faint or overlapping groups may still exist."
    figures = [Figure(evidence(survey), caption)] if len(survey.structure.ks) > 1 else []
    if survey.k == 1:
        return [
            *blocks,
            *figures,
            Note("To cut the rows into groups anyway, say how many with ", Keyword("k"), "."),
        ]
    figures.append(
        Figure(
            clusters(survey),
            "What sets each cluster apart: how many standard deviations its mean lies above or below the "
            "table's." + f" Only the {MOST_CLUSTERS} largest are shown." * (survey.k > MOST_CLUSTERS),
        )
    )
    return [*blocks, tuple(figures), cluster_table(survey)]


def _tree_blocks(survey: Survey) -> list[Block]:
    whole = len(survey.rows.members) <= shapes.MOST_LEAVES
    how = ", by the distance between them" if whole else ". A number in brackets stands for a whole branch"
    trees = [Figure(rows(survey), f"The rows{how}.")]
    if survey.columns is not None:
        trees.append(
            Figure(columns(survey), "The columns. Those that join near 0 tell nearly the same story.")
        )
    return [
        "Hierarchical clustering joins the two most alike, again and again. The further left two branches "
        "join, the more alike they are. The order from top to bottom means nothing, and every table has "
        "such a tree.",
        tuple(trees),
    ]


def sections(survey: Survey) -> list[Block]:
    return [
        Section("How the rows vary", _component_blocks(survey) if len(survey.inputs.names) > 1 else []),
        Section("Are there clusters?", _cluster_blocks(survey)),
        Section("Which rows and columns are alike", _tree_blocks(survey)),
    ]
