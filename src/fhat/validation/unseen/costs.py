"""How a rule for picking classes turns out on unseen rows, beside always picking one class."""

from dataclasses import replace

import numpy as np

from fhat.design.decision import Decision
from fhat.validation.findings import Cost, Findings
from fhat.validation.intervals import Estimate, chance_margin, estimate
from fhat.validation.unseen.predictions import Unseen


def under_rule(findings: Findings, decision: Decision, unseen: Unseen, counts: np.ndarray) -> Findings:
    """The findings for a model that picks by `decision`. Under a threshold, every mistake costs 1.

    `counts` is the training rows in each class. A class that training lacks has a negative code, and costs 1.
    """
    costs = np.array(decision.costs or [1.0] * len(counts))
    truth, together, guess = unseen.truth, unseen.together, int(np.argmax(costs * counts))
    stakes = np.where(truth < 0, 1.0, costs[np.maximum(truth, 0)])
    wrong = decision.choose(unseen.values) != truth
    paid, guessed = stakes * wrong, stakes * (truth != guess)
    error = estimate(wrong * 1.0, True, together)
    cost = estimate(paid, False, together) if paid.any() else Estimate(0.0, 0.0, error.high * costs.max())
    gains = guessed - paid
    clear = gains.mean() > chance_margin(gains, together)
    findings = replace(findings, error=error, beats_baseline=bool(clear))
    return (
        replace(findings, cost=Cost(cost.estimate, cost.low, cost.high, guess, float(guessed.mean())))
        if decision.costs
        else findings
    )
