"""What `fhat simulate` runs: the built-in worlds by name, and what a run in one of them finds."""

from dataclasses import dataclass
from typing import Any

from fhat.errors import InputError, Keyword, Note, counted, joined, no_such
from fhat.worlds import dimension
from fhat.worlds.checks import whole
from fhat.worlds.classification import gaussians, mixture
from fhat.worlds.decomposition import decompose
from fhat.worlds.experiment import Experiment, World
from fhat.worlds.regression import SHAPES, Regression

SHARE, MARGIN = 0.1, 0.05
"""The share of rows that a neighbourhood must hold, and how near to a face counts as at the edge."""

_RUN = ("models", "at", "fixed_inputs")
_SETTINGS = {
    **dict.fromkeys(SHAPES, ("p", "noise", *_RUN)),
    **dict.fromkeys(("gaussians", "mixture"), ("p", "separation", "overlap", *_RUN)),
    "dimensions": ("p", "noise"),
}


@dataclass(frozen=True)
class Split:
    """Bias, variance and noise along each model's dial."""

    name: str
    experiment: Experiment
    at: list[float] | None
    curves: list[dict[str, Any]]

    def of(self, model: str) -> list[dict[str, Any]]:
        """That model's rows, stiffest first if it has degrees of freedom."""
        return sorted((row for row in self.curves if row["model"] == model), key=lambda row: row["df"] or 0)

    @property
    def ranked(self) -> list[dict[str, Any]]:
        """Each model at its best, the best model first."""
        models = dict.fromkeys(row["model"] for row in self.curves)
        return sorted((min(self.of(model), key=_test) for model in models), key=_test)

    @property
    def floor(self) -> float:
        """The ideal predictor's error, at the place if there is one."""
        world = self.experiment.world
        if self.at is None or isinstance(world, Regression):
            return world.ideal_error
        return float(1 - world.probabilities(self.at).max())

    @property
    def notes(self) -> list[str]:
        if self.at is None:
            return []
        for place, (value, low, high) in enumerate(zip(self.at, *self.experiment.world.extent, strict=True)):
            if not low <= value <= high:
                return [
                    f"Input {place + 1} is {value:g} there, but this world's rows lie between {low:.3g} and "
                    f"{high:.3g}. The models are extrapolating, so this says little about their usual error."
                ]
        return []

    def to_dict(self) -> dict[str, Any]:
        run = self.experiment
        return {
            "world": self.name,
            "task": "classification" if run.world.classes else "regression",
            "metric": "error_rate" if run.world.classes else "mse",
            "p": run.world.p,
            "n": run.n,
            "repeats": run.repeats,
            "at": self.at,
            "notes": self.notes,
            "ideal_error": self.floor,
            "best": self.ranked[0],
            "curves": self.curves,
        }


def _test(row: dict[str, Any]) -> float:
    return row["test"]


@dataclass(frozen=True)
class Curse:
    """One row for each number of inputs: every formula, its simulation, and kNN against linear."""

    n: int
    noise: float
    dimensions: list[dict[str, float]]

    def to_dict(self) -> dict[str, Any]:
        return {"world": "dimensions", "share": SHARE, "margin": MARGIN, **vars(self)}


def _curse(n: int, repeats: int, test_rows: int, seed: int, p: int = 50, noise: float = 0.4) -> Curse:
    def row(p: int) -> dict[str, float]:
        knn, linear = dimension.knn_against_linear(
            p, n, noise=noise, repeats=repeats, test_rows=test_rows, seed=seed
        )
        return {
            "p": p,
            "edge": dimension.edge(SHARE, p),
            "simulated_edge": dimension.simulated_edge(SHARE, p, seed=seed),
            "nearest_distance": dimension.nearest_distance(n, p),
            "simulated_nearest_distance": dimension.simulated_nearest_distance(n, p, 1 + 10**6 // n, seed),
            "distance_spread": dimension.distance_spread(p),
            "simulated_distance_spread": dimension.simulated_distance_spread(p, seed=seed),
            "near_edge": dimension.near_edge(MARGIN, p),
            "simulated_near_edge": dimension.simulated_near_edge(MARGIN, p, seed=seed),
            "knn": knn,
            "linear": linear,
        }

    whole("p", p, high=1000)
    return Curse(
        n, noise, [*(row(fewer) for fewer in (1, 2, 3, 5, 10, 20, 50, 100, 300) if fewer < p), row(p)]
    )


def simulate(
    name: str, n: int = 100, repeats: int = 200, test_rows: int = 1000, seed: int = 0, **settings: Any
) -> Split | Curse:
    """Run the world of this name. `settings` are the world's own, and `decompose`'s."""
    if name not in _SETTINGS:
        raise no_such("world", name, _SETTINGS)
    if unknown := [setting for setting in settings if setting not in _SETTINGS[name]]:
        *others, last = map(Keyword, _SETTINGS[name])
        takes = Note(" option. It takes ", joined(others, ", "), " and ", last, ".")
        raise InputError(f'The world "{name}" has no {unknown[0].replace("_", "-")}', takes)
    if name == "dimensions":
        return _curse(n, repeats, test_rows, seed, **settings)
    run = {setting: settings.pop(setting) for setting in _RUN if setting in settings}
    world: World
    if name in SHAPES:
        world = Regression(SHAPES[name], **{"p": 1, "noise": 0.4, **settings})
    else:
        world = (mixture if name == "mixture" else gaussians)(**settings)
    at = run.get("at")
    if at is not None and len(at) != world.p:
        raise InputError(
            Keyword("at", bare=True),
            f" has {counted(len(at), 'number')}, and this world has p = {world.p}. Give one for each input.",
        )
    frame = decompose(world, n=n, repeats=repeats, test_rows=test_rows, seed=seed, **run)
    experiment = Experiment(world, n, repeats, seed, run.get("fixed_inputs", False))
    return Split(name, experiment, at and [float(each) for each in at], frame.to_dicts())
