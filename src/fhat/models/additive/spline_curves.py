"""A spline model's terms as panels to draw, the largest first."""

from typing import TYPE_CHECKING

import numpy as np

from fhat.design.schema import Feature
from fhat.errors import InputError, no_such
from fhat.models.additive.spline_terms import Axis
from fhat.models.additive.spline_working import feature_of, largest_first
from fhat.models.protocol.core import Core
from fhat.models.protocol.drawings import Lines
from fhat.plain import figure

if TYPE_CHECKING:
    from fhat.models.additive.spline import Splines

MOST_LEVELS = 15
"""Of text with more, those with the largest effects are drawn."""
SLICES = 4
"""A pair is drawn as this many curves along one input, each at one value of the other."""


def _points(
    feature: Feature, axis: Axis, sizes: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray | list[str]]:
    """Which knots or levels to draw, and their values or names."""
    if not feature.coded:
        return np.arange(len(axis.knots)), axis.knots
    places = np.sort(np.argsort(-sizes[:-1], kind="stable")[:most])
    return places, [feature.labels[place] for place in places]


def _panel(core: "Core[Splines]", place: int) -> Lines:
    path, target = core.path, core.schema.target
    term, series, up = path.terms_used[place], target.levels or ("",), f"effect on {target.name}"
    heights, band = path.heights[0, :, path.slots[place]].T, 2 * path.errors[0, path.slots[place], None]
    if len(series) == 2:
        heights, band, series, up = np.diff(heights), 2 * band, ("",), f"log odds of {target.levels[1]}"
    elif target.levels:
        up = "effect on score"
    axes, features = term.axes, [feature_of(core.schema, axis) for axis in term.axes]
    if len(axes) == 1:
        places, at = _points(features[0], axes[0], np.abs(heights).max(axis=1), MOST_LEVELS)
        values = heights[places]
        return Lines(
            features[0].name, up, at, values, series, band=np.broadcast_to(band[places], values.shape)
        )
    most_moved = int(np.argmax(np.abs(heights).max(axis=0)))
    up = f"effect on {series[most_moved]}" if len(series) > 1 else up
    grid = heights[:, most_moved].reshape(term.shape)
    if (features[0].coded, -len(axes[0].knots)) > (features[1].coded, -len(axes[1].knots)):
        axes, features, grid = axes[::-1], features[::-1], grid.T
    places, at = _points(features[0], axes[0], np.abs(grid).max(axis=1), MOST_LEVELS)
    slices, values_of = _points(features[1], axes[1], np.abs(grid).max(axis=0), SLICES)
    end = int(len(slices) >= SLICES + 2)  # the outermost knots may rest on one row each
    few = np.unique(np.linspace(end, len(slices) - 1 - end, SLICES).round().astype(int))
    labels = [figure(value, 4) for value in values_of] if isinstance(values_of, np.ndarray) else values_of
    names = [f"{features[1].name} = {labels[one]}" for one in few]
    return Lines(features[0].name, up, at, grid[places][:, slices[few]], names)


def curves(core: "Core[Splines]", feature: str | None = None) -> list[Lines]:
    """Each input's own effect has a band of two standard errors. `feature` keeps only that input's terms."""
    places, names = largest_first(core.path), [own.name for own in core.schema.features]
    if feature is not None:
        if feature not in names:
            raise no_such("input", feature, names)
        terms = core.path.terms_used
        places = [
            at
            for at in places
            if any(feature_of(core.schema, axis).name == feature for axis in terms[at].axes)
        ]
        if not places:
            raise InputError(f'The model dropped "{feature}", so it has no curve. Draw another input.')
    return [_panel(core, place) for place in places]
