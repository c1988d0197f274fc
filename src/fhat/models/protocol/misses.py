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

    def intervals(self, rows: Rows, predictions: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """Their low and high ends. Each interval holds its prediction."""
        sizes, reach = np.ones(len(rows)), np.log((1 + level) / (1 - level))

        def fill(span: slice) -> None:
            if self.size is not None:
                inputs = size_rows(rows[span] if self.by_inputs else None, predictions[span])
                sizes[span] = self.size.predict(inputs).values[:, 0, 0]

        threads.run(fill, threads.spans(len(rows), CHUNK))

        def end(odds: float) -> np.ndarray:
            by_band = [np.interp(odds, LOG_ODDS, own) for own in self.quantiles]
            ends = predictions + sizes * np.interp(predictions, self.centres, by_band)
            return np.clip(ends, self.least, self.most)

        return np.minimum(end(-reach), predictions), np.maximum(end(reach), predictions)

    def check(self, layout: Layout) -> None:
        (bands,) = shaped("misses", self.centres, None)
        shaped("misses", self.quantiles, bands, len(LOG_ODDS))
        require(bands and not layout.classes and self.least <= self.most, "misses")
        if self.size is not None:
            check_path(self.size, size_layout(layout, self.by_inputs))
