"""`explore`: the components and clusters of a table that has no target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fhat.api.keywords import names
from fhat.document import Document
from fhat.errors import check_count, no_such
from fhat.present.document import Presented
from fhat.present.repeat import Call
from fhat.present.survey.document import answer, document, notes
from fhat.tables.frames import frame
from fhat.tables.options import ReadOptions
from fhat.tables.reading import read
from fhat.tables.table import Backend
from fhat.unsupervised.inputs import prepare
from fhat.unsupervised.survey import MOST_K, Survey, survey
from fhat.unsupervised.trees import LINKAGES, Tree

if TYPE_CHECKING:
    from fhat.present.figures.theme import Chart

LISTED_COMPONENTS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Exploration(Presented):
    survey: Survey
    call: Call
    backend: Backend

    @property
    def variance(self) -> Any:
        """A frame: component, std_dev, share, cumulative."""
        return frame(self._variance(), self.backend)

    def _variance(self) -> dict[str, np.ndarray]:
        found = self.survey.components
        return {
            "component": np.arange(1, len(found.shares) + 1),
            "std_dev": found.deviations,
            "share": found.shares,
            "cumulative": found.shares.cumsum(),
        }

    @property
    def loadings(self) -> Any:
        """A frame: column, PC1, PC2, ..."""
        return frame(
            {"column": list(self.survey.inputs.names), **_named(self.survey.components.loadings)},
            self.backend,
        )

    def scores(self, components: int | None = None) -> Any:
        """A frame of each row's PC1, PC2, ..., for the first few components or for all."""
        if components is not None:
            check_count("components", components, 1, len(self.survey.components.shares))
        return frame(
            _named(self.survey.points @ self.survey.components.loadings[:, :components]), self.backend
        )

    @property
    def suggested_k(self) -> int:
        """1 if no clusters are better than in data without structure."""
        return self.survey.structure.suggested

    @property
    def k(self) -> int:
        return self.survey.k

    @property
    def clusters(self) -> np.ndarray:
        """Each row's cluster, numbered from 1 for the largest."""
        return self.survey.labels + 1

    @property
    def centres(self) -> Any:
        """A frame: column, then each cluster's mean in the table's units as cluster_1, cluster_2, ..."""
        means = _named(self.survey.cluster_means.T, "cluster_")
        return frame({"column": list(self.survey.inputs.names), **means}, self.backend)

    @property
    def row_tree(self) -> Tree:
        return self.survey.rows

    @property
    def column_tree(self) -> Tree | None:
        return self.survey.columns

    @property
    def notes(self) -> list[str]:
        return notes(self.survey)

    def plot(self, figure: str = "scores") -> "Chart":
        """An Altair chart: "scores", "variance", "loadings", "evidence", "clusters", "rows" or "columns"."""
        from fhat.present.survey.figures import FIGURES

        if figure not in FIGURES:
            raise no_such("figure", figure, FIGURES)
        return FIGURES[figure](self.survey)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        found, inputs, structure = self.survey, self.survey.inputs, self.survey.structure
        return {
            "rows": len(found.points),
            "features": list(inputs.features),
            "columns": list(inputs.names),
            "excluded": dict(inputs.excluded),
            "notes": self.notes,
            "summary": answer(found),
            "means": inputs.means.tolist(),
            "scales": inputs.scales.tolist(),
            "variance": {name: values.tolist() for name, values in self._variance().items()},
            "loadings": found.components.loadings[:, :LISTED_COMPONENTS].T.tolist(),
            "suggested_k": structure.suggested,
            "evidence": {
                "k": structure.ks.tolist(),
                **{name: getattr(structure, name).tolist() for name in ("explained", "by_chance", "bar")},
            },
            "k": found.k,
            "sizes": found.sizes.tolist(),
            "centres": found.cluster_means.tolist(),
            "clusters": self.clusters.tolist(),
            "row_tree": _tree(found.rows),
            "column_tree": found.columns and _tree(found.columns),
        }

    def document(self) -> Document:
        return document(self.survey, self.call.blocks())


def _named(matrix: np.ndarray, prefix: str = "PC") -> dict[str, np.ndarray]:
    return {f"{prefix}{place + 1}": column for place, column in enumerate(matrix.T)}


def _tree(tree: Tree) -> dict[str, Any]:
    joins = tree.merges[:, :2].astype(int).tolist()
    return {"members": tree.members.tolist(), "joins": joins, "heights": tree.heights.tolist()}


def explore(
    table: Any,
    *,
    features: Sequence[str] | None = None,
    drop: Sequence[str] = (),
    k: int | None = None,
    linkage: str = "complete",
    scale: bool = True,
    seed: int = 0,
    **reading: Any,
) -> Exploration:
    """Principal components, k-means, and trees of the rows and of the columns.

    `table` is a path, or a pandas, Polars or Arrow table. Its numeric columns are used, less row numbers and
    constants, unless `features` names others. `k` overrules the suggested number of clusters. `linkage` is
    "complete", "average", "single" or "ward". `scale=False` keeps the columns in their own units.
    """
    if k is not None:
        check_count("k", k, 1, MOST_K)
    check_count("seed", seed, 0)
    if linkage not in LINKAGES:
        raise no_such("linkage", linkage, LINKAGES)
    features, drop = None if features is None else names(features), names(drop)
    source = read(table, ReadOptions.of({"skip": drop, **reading}), columns=features)
    options = {"features": features, "drop": drop, "k": k, "linkage": linkage, "scale": scale, "seed": seed}
    call = Call.of("explore", table, options | reading, linkage="complete", scale=True, seed=0)
    return Exploration(
        survey(*prepare(source, features, drop, scale), k, linkage, seed), call, source.backend
    )
