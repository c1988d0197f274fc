"""Test error as three parts that add up to it: bias, variance and noise."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fhat.errors import InputError, Keyword
from fhat.models.protocol.candidate import Candidate, contenders, settings_in
from fhat.models.registry import families, family
from fhat.worlds.checks import places, whole
from fhat.worlds.classification import Mixture
from fhat.worlds.experiment import Experiment, Fit, World
from fhat.worlds.regression import Regression

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Parts:
    """Each part is (places, dial values)."""

    values: Any
    df: np.ndarray
    bias2: np.ndarray
    variance: np.ndarray
    noise: np.ndarray


def _squared_loss(world: Regression, at: np.ndarray, fits: Iterable[Fit]) -> Parts:
    """E(y - fit)^2 = (E fit - f)^2 + Var fit + noise^2."""
    degrees: list[np.ndarray] = []
    for fit in fits:
        if not degrees:  # sums about the first fit lose no digits when the bias dwarfs the spread
            origin = fit.predicted
            total, squares = np.zeros((2, *origin.shape))
        gap = fit.predicted - origin
        total += gap
        squares += np.square(gap, out=gap)
        degrees.append(fit.df)
    repeats = len(degrees)
    variance = np.maximum(squares - total**2 / repeats, 0) / (repeats - 1)
    # The mean of the fits wobbles by variance / repeats, which would otherwise pass for bias.
    bias2 = (origin + total / repeats - world.ideal(at)[:, None]) ** 2 - variance / repeats
    return Parts(
        fit.values, np.mean(degrees, axis=0), bias2, variance, np.full(bias2.shape, world.ideal_error)
    )


def _zero_one_loss(world: Mixture, at: np.ndarray, fits: Iterable[Fit]) -> Parts:
    """Domingos (2000): loss = B + c2 V + c1 N, with the weights folded into the parts.

    B is 1 where the commonest prediction is not the Bayes class. V is how often a fit departs from the
    commonest. That costs where B is 0, and helps (c2 < 0) where B is 1 and it lands on the Bayes class.
    N is the Bayes error at the place; c1 < 1 because noise can turn a wrong prediction right.
    """
    degrees, votes = [], np.zeros((1, 1, 1))
    for fit in fits:
        votes = votes + (fit.predicted[None] == np.arange(world.classes)[:, None, None])
        degrees.append(fit.df)
    shares = votes / len(degrees)  # (classes, places, dial values)
    chances = world.probabilities(at)
    agree = shares[chances.argmax(axis=1), np.arange(len(at))]
    commonest = shares.max(axis=0)
    biased = agree < commonest
    variance = np.where(biased, -agree, 1 - commonest)
    luck = np.einsum("cpv,pc->pv", shares, chances) - agree * chances.max(axis=1, keepdims=True)
    noise = agree * (1 - chances.max(axis=1, keepdims=True)) - luck
    return Parts(fit.values, np.mean(degrees, axis=0), biased.astype(float), variance, noise)


def split(world: World, at: np.ndarray, fits: Iterable[Fit]) -> Parts:
    """The parts at each of the places `at`, from many fits' predictions there."""
    return _zero_one_loss(world, at, fits) if isinstance(world, Mixture) else _squared_loss(world, at, fits)


def averaged(parts: Parts, rows: slice = slice(None)) -> dict[str, np.ndarray]:
    """The means over places. Where simulation error pushes the bias below 0, the variance makes it up."""
    bias2, variance, noise = (part[rows].mean(axis=0) for part in (parts.bias2, parts.variance, parts.noise))
    return {
        "df": parts.df,
        "bias2": np.maximum(bias2, 0),
        "variance": variance + np.minimum(bias2, 0),
        "noise": noise,
    }


def _candidates(world: World, models: Any, options: Mapping[str, Any]) -> list[Candidate]:
    """Each option goes to the models that have it. One that none has goes to all, and is refused there."""
    if models is None:
        models = [
            each.name
            for each in families("classification" if world.classes else "regression")
            if not each.costly and each.suits is None
        ]
    if not isinstance(models, Mapping):
        models = dict.fromkeys([models] if isinstance(models, str) else models)
    if not models:
        raise InputError(
            Keyword("models", bare=True), " is empty. Name a model, or leave it out to get the usual ones."
        )
    chosen = [family(name) for name in models]
    known = {option for each in chosen for option in each.options}
    candidates = []
    for each, asked in zip(chosen, models.values(), strict=True):
        settings = {
            name: value for name, value in options.items() if name in each.options or name not in known
        }
        candidates += contenders(each, [settings | own for own in settings_in(each, asked)])
    return candidates


def decompose(
    world: World,
    models: Mapping[str, Any] | Iterable[str] | str | None = None,
    n: int = 100,
    repeats: int = 200,
    test_rows: int = 1000,
    *,
    at: Any = None,
    seed: int = 0,
    fixed_inputs: bool = False,
    basis: Callable[[np.ndarray], np.ndarray] | None = None,
    **options: Any,
) -> "pl.DataFrame":
    """Fit each model to `repeats` samples of `n` rows, and split its test error at each value of its dial.

    The frame has model, dial, value, df, bias2, variance, noise and test, which is the sum of the three.
    They are averaged over `test_rows` fresh places, or over the place or places `at`. Other keywords go
    to the models, such as scale=False.
    """
    import polars as pl

    if not isinstance(world, World):
        raise InputError(
            "decompose needs a world, such as fhat.worlds.Regression(f) or fhat.worlds.mixture()."
        )
    experiment = Experiment(world, n, repeats, seed, fixed_inputs, basis)
    where = world.inputs(whole("test_rows", test_rows), (seed, 0, 1)) if at is None else places(at, world.p)
    # By chance the Bayes error at these places differs a little from the world's. The noise is corrected for it.
    luck = 0.0
    if at is None and isinstance(world, Mixture):
        luck = world.ideal_error - float(1 - world.probabilities(where).max(axis=1).mean())
    frames = []
    for candidate in _candidates(world, models, options):
        kind = candidate.family
        parts = split(world, where, experiment.fits(kind.name, candidate.values, where, **candidate.options))
        dial = pl.Series([kind.dial and kind.dial.name] * len(parts.df), dtype=pl.String)
        value = pl.Series(parts.values, nan_to_null=True)
        frame = pl.DataFrame({"model": candidate.key, "dial": dial, "value": value, **averaged(parts)})
        frames.append(frame.sort("value"))
    frame = pl.concat(frames).with_columns(pl.col("noise") + luck, pl.col("df").fill_nan(None))
    return frame.with_columns(test=pl.col("bias2") + pl.col("variance") + pl.col("noise"))
