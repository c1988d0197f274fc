"""Everything that a comparison found, as plain data."""

from dataclasses import dataclass, field
from typing import Any

from fhat.design.decision import Decision
from fhat.models.blend import Blended
from fhat.models.protocol.family import READABLE, Task
from fhat.validation.curves import Curve
from fhat.validation.intervals import Estimate
from fhat.validation.losses import reported
from fhat.validation.selection import Standing, dial_value, find, simplest_of


def _or_none(value: float) -> float | None:
    return None if value != value else float(value)


@dataclass(frozen=True)
class Cost(Estimate):
    """What the model's mistakes cost for each new row."""

    guess: int
    baseline: float
    """The class that is cheapest to pick every time, and what doing so costs."""


@dataclass(frozen=True)
class OtherError:
    """The error if the table is read another way."""

    usual: str
    other: str
    """What the headline's error and this one are for. Each completes "For ..."."""
    error: Estimate
    remedy: str = ""
    group: str | None = None
    """The input whose new values this error is for, if any. Prediction intervals widen for those."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Findings:
    source: str
    target: str
    classes: tuple[str, ...]
    """As text. Empty for regression."""
    rows: int
    features: tuple[str, ...]
    excluded: dict[str, str]
    """Each column that was left out, and why."""
    skipped: dict[str, str]
    """Each model that could not run, and why."""
    notes: tuple[str, ...]
    method: str
    """How the models were compared, such as "10-fold cross-validation"."""
    ranked_by: str
    """ "mse", "brier" or "error"."""
    standings: tuple[Standing, ...]
    """Each model at its best setting, the winner first."""
    used: Standing
    """The one that `error` and the returned model are for: the winner, unless another was asked for."""
    paths: tuple[Curve, ...]
    error: Estimate
    """The `used` model's MSE or error rate on new rows, with a 95% interval."""
    test_rows: int
    """How many rows `error` was measured on after the choice, or 0 if it comes from the cross-validation."""
    baseline: float
    beats_baseline: bool
    outranks_baseline: bool
    giveaways: tuple[str, ...]
    """Columns that all but give the answer away."""
    without: "Findings | None"
    """The comparison without those columns. It is this one over again, unless the user named them as features."""
    with_giveaways: Estimate | None = None
    """The error that the quick models reach with those columns, if they were left out."""
    median_miss: Estimate | None = None
    """For a number, the size that half of the misses on new rows stay under."""
    worse_than_guessing: bool = False
    """It did clearly worse than guessing on the test rows."""
    lead_is_doubted: bool = False
    """A model scored better than guessing forward in time, but its lead was taken for a chance trend."""
    meant_for: str = ""
    """What kind of new rows `error` is for, if fhat found that the rows are not independent."""
    other_errors: tuple[OtherError, ...] = ()
    cautions: tuple[str, ...] = ()
    decision: Decision = field(default_factory=Decision, kw_only=True)
    """Any costs or threshold. `error` is then that of the classes which they pick."""
    cost: Cost | None = field(default=None, kw_only=True)

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def metric(self) -> str:
        return "error_rate" if self.classes else "mse"

    @property
    def uses_giveaways(self) -> bool:
        return bool(self.giveaways) and self.with_giveaways is None

    @property
    def best(self) -> Standing:
        return self.standings[0]

    @property
    def guessing(self) -> Standing:
        return self.standing(self.paths[0].candidate.key)

    @property
    def simplest(self) -> Standing:
        """The most readable model that is not clearly worse than the best."""
        return simplest_of(self.standings)

    @property
    def readable(self) -> Standing:
        """The best of the models that a person can read."""
        return next(own for own in self.standings if own.readability <= READABLE)

    def standing(self, model: str | None = None) -> Standing:
        """The model in use, or another: "best", "simplest", or one by its name or key."""
        return self.used if model is None else find(self.standings, model)

    def curve(self, standing: Standing) -> Curve:
        return next(curve for curve in self.paths if curve.candidate.key == standing.key)

    @property
    def blend(self) -> dict[str, float]:
        """The weight of each member of the blend, the largest first. Empty if there is no blend."""
        blends = (curve.candidate for curve in self.paths if isinstance(curve.candidate, Blended))
        return {share.candidate.key: share.weight for own in blends for share in own.shares}

    @property
    def too_close(self) -> tuple[str, ...]:
        """The other models that are not clearly worse than the winner."""
        return tuple(standing.key for standing in self.standings[1:] if standing.close)

    def points(self) -> list[dict[str, Any]]:
        """One record for each model at each value of its dial."""
        records = []
        for curve in self.paths:
            family, cv, loss = curve.candidate.family, curve.cv, reported(len(self.classes))
            for place, df in enumerate(curve.df.tolist()):
                value = dial_value(curve, place)
                record = {
                    "model": family.name,
                    "key": curve.candidate.key,
                    "dial": family.dial.name if family.dial else None,
                    "value": value,
                    "df": _or_none(df),
                    "train": float(curve.train[loss][place]),
                    "cv": float(cv[loss][place]),
                }
                if self.classes:
                    record |= {
                        "train_brier": float(curve.train["brier"][place]),
                        "cv_brier": float(cv["brier"][place]),
                    }
                records.append(
                    record | {"best": (curve.candidate.key, value) == (self.best.key, self.best.value)}
                )
        return records

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        result = {
            "task": self.task,
            "metric": self.metric,
            "target": self.target,
            "classes": list(self.classes),
            "rows": self.rows,
            "features": list(self.features),
            "excluded": dict(self.excluded),
            "skipped": dict(self.skipped),
            "notes": list(self.notes),
            "method": self.method,
            "ranked_by": self.ranked_by,
            **{
                role: {name: getattr(own, name) for name in ("model", "key", "dial", "value")}
                for role, own in (("best", self.best), ("simplest", self.simplest), ("used", self.used))
            },
            "blend": self.blend,
            "error": dict(vars(self.error)),
            "rmse": None if self.classes else dict(vars(self.error.root())),
            "costs": dict(zip(self.classes, self.decision.costs, strict=False)) or None,
            "threshold": self.decision.threshold,
            "positive": None if self.decision.positive is None else self.classes[self.decision.positive],
            "cost": self.cost and vars(self.cost) | {"guess": self.classes[self.cost.guess]},
            "median_miss": self.median_miss and dict(vars(self.median_miss)),
            "meant_for": self.meant_for or None,
            "other_errors": {own.other: dict(vars(own.error)) for own in self.other_errors},
            "cautions": list(self.cautions),
            "test_rows": self.test_rows,
            "baseline": self.baseline,
            "beats_baseline": self.beats_baseline,
            "too_close": list(self.too_close),
            "models": [vars(standing) | {"cv": dict(vars(standing.cv))} for standing in self.standings],
            "curves": self.points(),
            "giveaways": list(self.giveaways),
        }
        return result | {"without": self.without.to_dict() if self.without else None}
