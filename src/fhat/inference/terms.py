"""A model as a weighted sum of named terms: which terms, and the model's own weights for them."""

import numpy as np

from fhat.design.formula.terms import Design, plain_design
from fhat.design.formula.variables import Factor
from fhat.design.recipe import recipe_of
from fhat.design.sample import Sample
from fhat.models.linear.affine import Affine
from fhat.models.protocol.core import Core


def design_of(core: Core, sample: Sample) -> Design | None:
    """None for a model that is no such sum. Only a straight line in components is also one in the columns."""
    if core.path is core.fitted.path:
        return core.path.terms(core.schema, sample, dict(core.fitted.options))
    if not isinstance(core.path, Affine):
        return None
    # Components are centred, which brings in a constant whatever the option says.
    return core.formula or plain_design(core.fitted.schema, recipe_of(sample), {})


def adds_log_odds(core: Core) -> bool:
    return isinstance(core.path, Affine) and core.path.link == "softmax"


def adds_logs(core: Core) -> bool:
    """Whether the terms add up to the log of a count's mean."""
    return isinstance(core.path, Affine) and core.path.link == "exp"


def own_estimates(core: Core[Affine], design: Design) -> np.ndarray:
    """(targets, terms): the model's slopes, recoded as the design's coefficients."""
    slopes = core.path.slopes[:, 0]
    constant = core.path.offsets[:, 0] - slopes @ core.path.recipe.mean
    if (projection := core.projection) is not None:
        slopes = slopes @ projection.loadings.T * projection.recipe.weight
        constant = constant - slopes @ projection.recipe.mean
    numbers = (projection or core.path).recipe.layout.numbers
    found = np.zeros((len(slopes), design.width))
    number, level, holder = 0, numbers, slice(0, int(design.intercept))
    for term, span in zip(design.terms, design.spans, strict=True):
        if not isinstance(variable := design.alone(term), Factor):
            found[:, span] = slopes[:, number : (number := number + span.stop - span.start)]
            continue
        two = len(variable.levels) == 2
        own = np.pad(
            slopes[:, level : (level := level + len(variable.levels) - two)], ((0, 0), (int(two), 0))
        )
        if term[0][1]:  # with no intercept, this category's levels hold the constant
            found[:, span], holder = own, span
        else:
            found[:, span], constant = own[:, 1:] - own[:, :1], constant + own[:, 0]
    found[:, holder] += constant[:, None]
    return found
