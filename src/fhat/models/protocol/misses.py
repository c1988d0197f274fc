"""How far a model missed rows that it had not seen, kept in a form that gives a new row's prediction interval.

interval = prediction + size(row) * quantile of (miss / size). The size makes it wider where the misses were
larger, and the quantiles make it lean as they did.
"""

from dataclasses import dataclass, replace

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.models.protocol.checks import check_path, require, shaped
from fhat.models.protocol.path import Path
from fhat.numerics import threads

LOG_ODDS = np.linspace(-8, 8, 65)
"""Quantiles are kept at the shares that have these log-odds, which lie closer together toward the ends."""
CHUNK = 8192


def size_layout(layout: Layout, by_inputs: bool) -> Layout:
    return Layout(layout.numbers + 1, layout.levels, 0) if by_inputs else Layout(1, (), 0)


def size_rows(rows: Rows | None, predictions: np.ndarray) -> Rows:
    """What the size of a miss is predicted from: the prediction, after any inputs."""
    if rows is None:
        return Rows.of(predictions[None])
    return replace(rows, numbers=np.vstack([rows.numbers, predictions]), blocks=None)


@dataclass(frozen=True, eq=False)
class NewGroups:
    """A model that learned an effect for each shop or subject misses a new one by more."""

    place: int
    """Of the input that marks the groups, with the numbers first."""
    known: np.ndarray
    """Its values in the training rows."""
    quantiles: np.ndarray
    """(LOG_ODDS,): of miss / size, where whole groups were left out."""


@dataclass(frozen=True, eq=False)
class Misses:
    size: Path | None
    """Predicts how large a row's miss will be. None if that is the same for every row."""
    by_inputs: bool
    """Whether `size` sees the inputs as well as the prediction."""
    centres: np.ndarray
    """(bands,): the middle prediction in each band of predictions, rising."""
    quantiles: np.ndarray
    """(bands, LOG_ODDS): of miss / size."""
    least: float
    most: float
    """The values that the target can take."""
    new_groups: NewGroups | None = None

    def sizes(self, rows: Rows, predictions: np.ndarray) -> np.ndarray:
        sizes = np.ones(len(rows))

        def fill(span: slice) -> None:
            if self.size is not None:
                inputs = size_rows(rows[span] if self.by_inputs else None, predictions[span])
                sizes[span] = self.size.predict(inputs).values[:, 0, 0]

        threads.run(fill, threads.spans(len(rows), CHUNK))
        return sizes

    def intervals(self, rows: Rows, predictions: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """Their low and high ends. Each interval holds its prediction."""
        sizes, reach, new = self.sizes(rows, predictions), np.log((1 + level) / (1 - level)), self.new_groups

        def end(odds: float) -> np.ndarray:
            by_band = [np.interp(odds, LOG_ODDS, own) for own in self.quantiles]
            steps = np.interp(predictions, self.centres, by_band)
            if new is not None:
                steps[~np.isin(rows.line(new.place), new.known)] = np.interp(odds, LOG_ODDS, new.quantiles)
            return np.clip(predictions + sizes * steps, self.least, self.most)

        return np.minimum(end(-reach), predictions), np.maximum(end(reach), predictions)

    def check(self, layout: Layout) -> None:
        (bands,) = shaped("misses", self.centres, None)
        shaped("misses", self.quantiles, bands, len(LOG_ODDS))
        require(bands and not layout.classes and self.least <= self.most, "misses")
        if (new := self.new_groups) is not None:
            require(0 <= new.place < layout.numbers + len(layout.levels), "groups")
            shaped("groups", new.known, None)
            shaped("groups", new.quantiles, len(LOG_ODDS))
        if self.size is not None:
            check_path(self.size, size_layout(layout, self.by_inputs))
