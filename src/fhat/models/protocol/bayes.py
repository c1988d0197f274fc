"""Bayes' theorem: P(class k | x) is proportional to prior_k * likelihood_k(x). The sums are in logarithms."""

import numpy as np

from fhat.models.protocol.path import Prediction
from fhat.numerics import threads


def posterior(scores: np.ndarray, counts: np.ndarray) -> Prediction:
    """From log prior + log likelihood, as (classes, dial values, rows)."""
    from fhat.numerics.softmax import softmax  # least squares need not wait for Numba

    softmax(scores)
    return Prediction(scores.T, counts)


def log_priors(counts: np.ndarray) -> np.ndarray:
    return np.log(counts / counts.sum(), out=np.full(len(counts), -np.inf), where=counts > 0)


def class_batches(classes: int, cells: int) -> list[slice]:
    """As many classes at once as fit the cache, where each takes this many numbers."""
    return threads.spans(classes, 2**16 // max(cells, 1))
