"""From a model's scores to its predictions, and that last step of its working."""

import numpy as np

from fhat.design.schema import Target
from fhat.document import Block, Grid
from fhat.models.protocol.path import Prediction
from fhat.plain import figure, figures


def chances_of(scores: np.ndarray) -> np.ndarray:
    """The softmax of (dial values, classes, rows), as a new array. It needs no compiled code."""
    chances = scores - scores.max(axis=1, keepdims=True)
    np.exp(chances, out=chances)
    chances /= chances.sum(axis=1, keepdims=True)
    return chances


def predicted(scores: np.ndarray, counts: np.ndarray, low: float, high: float) -> Prediction:
    """`scores` is (dial values, 1 or classes, rows). A number is held within the target's training range."""
    if scores.shape[1] == 1:
        return Prediction(np.clip(scores, low, high).transpose(2, 0, 1))
    return Prediction(chances_of(scores).transpose(2, 0, 1), counts)


def last_step(target: Target, scores: np.ndarray, low: float, high: float) -> list[Block]:
    """What `predicted` does with one row's scores, if it does anything."""
    values = predicted(scores[None, :, None], np.ones(len(scores)), low, high).values[0, 0]
    if target.levels:
        said = "Take exp of each score, and divide by the sum of those."
        return [
            (said, Grid(["", *target.levels], [figures("score", scores), figures("probability", values)]))
        ]
    if values[0] == scores[0]:
        return []
    return [f"That is beyond every {target.name} in training, so take the nearest: {figure(values[0], 6)}."]
