"""Costs and thresholds in words. Each sentence names its class."""

from collections.abc import Sequence

from fhat.design.decision import Decision
from fhat.errors import listing
from fhat.plain import figure


def cutoff(decision: Decision, place: int, classes: int) -> float | None:
    """The chance above which this class is picked, if one number decides that."""
    if decision.threshold is not None:
        if place == decision.positive:
            return decision.threshold
        return 1 - decision.threshold if classes == 2 else None
    costs = decision.costs or (1.0, 1.0)
    return 1 - costs[place] / sum(costs) if classes == 2 else None


def chance(share: float) -> str:
    return f"{figure(100 * share, 3)}%"


def rule(decision: Decision, levels: Sequence[str]) -> str:
    """Empty where the model picks the likeliest class."""
    if decision.threshold is not None and decision.positive is not None:
        return (
            f'It picks "{levels[decision.positive]}" where its chance is above {chance(decision.threshold)}.'
        )
    if not (costs := decision.costs):
        return ""
    named = [
        f'"{level}" costs {figure(cost)}' for level, cost in zip(levels, costs, strict=True) if cost != 1
    ]
    stakes = listing([*named, "any other mistake 1"] if len(named) < len(costs) else named)
    stakes = f"Missing a {stakes}" if named else "Every mistake costs 1"
    if (above := cutoff(decision, dearest := costs.index(max(costs)), len(levels))) is None:
        return f"{stakes}, so it picks the class of least expected cost."
    return f'{stakes}, so it picks "{levels[dearest]}" where its chance is above {chance(above)}.'
