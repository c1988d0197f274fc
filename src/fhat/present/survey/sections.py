"""The sections of `explore`'s report that show its figures. Importing this imports Altair."""

from fhat.document import Block, Figure, Section
from fhat.errors import Keyword, Note
from fhat.present.figures import theme
from fhat.present.survey import figures
from fhat.present.survey.clusters import cluster_table
from fhat.unsupervised.survey import Survey


def _component_blocks(survey: Survey) -> list[Block]:
    count, width = len(survey.points), len(survey.inputs.names)
    which = "Each row" if count <= theme.MOST_POINTS else f"{theme.MOST_POINTS:,} rows drawn at random,"
    on_map = f"{which} on the first two components. Rows that are alike lie close together."
    on_map += " A line shows the way in which its column grows." if width <= 50 else ""
    some = (
        f" Only {figures.MOST_COLUMNS} columns with large ones are shown."
        if width > figures.MOST_COLUMNS
        else ""
    )
    return [
        "A principal component is a weighted sum of the columns, and its weights are called loadings. The "
        "first is the sum that varies most from row to row. Each later one varies most among those that "
        "are uncorrelated with the ones before.",
        *([Figure(figures.scores(survey), on_map)] if len(survey.components.shares) > 1 else []),
        (
            Figure(figures.variance(survey), "How much of the table's variance each component holds."),
            Figure(
                figures.loadings(survey),
                f"The loadings. Columns of one sign rise together along a component.{some}",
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
    shown = [Figure(figures.evidence(survey), caption)] if len(survey.structure.ks) > 1 else []
    if survey.k == 1:
        return [
            *blocks,
            *shown,
            Note("To cut the rows into groups anyway, say how many with ", Keyword("k"), "."),
        ]
    caption = (
        "What sets each cluster apart: how many standard deviations its mean lies above or below the table's."
    )
    if survey.k > figures.MOST_CLUSTERS:
        caption += f" Only the {figures.MOST_CLUSTERS} largest are shown."
    shown.append(Figure(figures.clusters(survey), caption))
    return [*blocks, tuple(shown), cluster_table(survey)]


def _tree_blocks(survey: Survey) -> list[Block]:
    whole = len(survey.rows.members) <= figures.MOST_LEAVES
    how = ", by the distance between them" if whole else ". A number in brackets stands for a whole branch"
    trees = [Figure(figures.rows(survey), f"The rows{how}.")]
    if survey.columns is not None:
        trees.append(
            Figure(figures.columns(survey), "The columns. Those that join near 0 tell nearly the same story.")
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
