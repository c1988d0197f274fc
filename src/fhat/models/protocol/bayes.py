"""Bayes' theorem: P(class k | x) is proportional to prior_k * likelihood_k(x). The sums are in logarithms."""

import numpy as np

from fhat.models.protocol.path import Prediction


def posterior(scores: np.ndarray, counts: np.ndarray) -> Prediction:
    """From log prior + log likelihood, as (classes, dial values, rows)."""
    from fhat.numerics.softmax import softmax  # least squares need not wait for Numba

    softmax(scores)
    return Prediction(scores.T, counts)


def log_priors(counts: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(counts / counts.sum())
