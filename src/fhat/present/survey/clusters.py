"""How the clusters differ, for a table and a figure alike."""

import numpy as np

from fhat.design.schema import MISSING
from fhat.document import Grid
from fhat.unsupervised.survey import Survey


def telling(survey: Survey, most: int) -> np.ndarray:
    """The columns in which the clusters differ most."""
    between = survey.sizes @ (survey.centres / survey.deviations) ** 2
    return np.argsort(-between.round(6), kind="stable")[:most]


def _mean(survey: Survey, column: int, value: float) -> str:
    inputs = survey.inputs
    if inputs.names[column] in inputs.dates:
        return str(np.datetime64(round(value), "D"))
    spread = survey.deviations[column] * inputs.scales[column]
    return f"{value:z,.{max(0, 1 - int(np.floor(np.log10(spread))))}f}"  # to two digits of the spread


def cluster_table(survey: Survey) -> Grid:
    inputs, means = survey.inputs, survey.cluster_means
    descriptions = inputs.descriptions[:2]
    columns, cells = telling(survey, 3), []
    for cluster, rows in enumerate(survey.sizes):
        line = [str(cluster + 1)]
        for column in descriptions:
            own = np.bincount(column.values[survey.labels == cluster] + 1)
            line.append(f"{[MISSING, *column.levels][own.argmax()]} ({own.max() / rows:.0%})")
        cells.append(
            [*line, f"{rows:,}", *(_mean(survey, place, means[cluster, place]) for place in columns)]
        )
    header = ["cluster", *(f"commonest {column.name}" for column in descriptions), "rows"]
    header += [f"mean {inputs.names[place]}" for place in columns]
    return Grid(header, cells, words=1 + len(descriptions))
