"""From the scores of smooth curves or kernel ridge to predictions, and the last step of their workings."""

import numpy as np

from fhat.design.schema import Target
from fhat.document import Block, Grid
from fhat.models.protocol.path import Prediction
from fhat.plain import figure, figures


def predicted(scores: np.ndarray, counts: np.ndarray, low: float, high: float) -> Prediction:
    """`scores` is (dial values, 1 or classes, rows). A number is held within the target's training range."""
    if scores.shape[1] == 1:
        return Prediction(np.clip(scores, low, high).transpose(2, 0, 1))
    chances = np.exp(scores - scores.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    return Prediction(chances.transpose(2, 0, 1), counts)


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
