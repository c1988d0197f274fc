"""Overfitting, how a test score wobbles with the size of the test set, and how a validation set picks k."""

from functools import lru_cache

import numpy as np

from fhat import worlds
from fhat.lab.controls import Redraw, Slider, State, dial
from fhat.lab.explainer import Explainer, View
from fhat.lab.pages import shared
from fhat.lab.pages.shared import CENTRES, DIAL, ERROR_RATE, ERRORS, K_AXIS, PLACES, Sample, truth
from fhat.plain import percent
from fhat.present.figures.theme import DASHED, Chart
from fhat.present.figures.worlds.plots import TONES, Axis, Drawing, Layer, plot, rows
from fhat.validation.intervals import wilson
from fhat.worlds.holdout import mistakes

_KS = [1, 3, 5, 7, 9, 13, 19, 27, 39, 55, 77, 109, 151]
_SIZES = (2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000, 2000, 5000)
_ROWS, _REPEATS, _SHOWN = 200, 200, 25
_CONTROLS = (
    dial("k", "Neighbours k", _KS[::-1], 9),
    Slider("test", "Test rows", _SIZES, 50),
    Slider("validation", "Validation rows", _SIZES[3:], 100),
    Redraw("draw", "New held-out rows"),
    Redraw("seed", "New training rows"),
)
_WORLD = worlds.mixture(seed=CENTRES)


@lru_cache(maxsize=32)
def _scores(seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sample = Sample(_WORLD, *_WORLD.sample(_ROWS, seed))
    return sample.scores(sample.fit("knn", _KS, scale=False))


@lru_cache(maxsize=64)
def _mistakes(seed: int, size: int, draw: tuple[int, int]) -> np.ndarray:
    return mistakes(shared.population_of(_WORLD), _scores(seed)[2], size, _REPEATS, draw)


def _intervals(wrong: np.ndarray, size: int, true: float) -> tuple[Drawing, dict[str, str]]:
    scores = wrong / size
    low, high = np.array([(each.low, each.high) for each in (wilson(int(count), size) for count in wrong)]).T
    holds = (low <= true) & (true <= high)
    end = max(0.8, high[:_SHOWN].max() + 0.01)
    drawing: Drawing = {"across": [-0.01, end], "up": [_SHOWN, -1], "truth": rows(true)}
    for name, chosen in (("holds", holds), ("misses", ~holds)):
        line = np.flatnonzero(chosen[:_SHOWN])
        drawing[name] = rows(low[line], line, x2=high[line], y2=line)
        drawing[f"{name}_scores"] = rows(scores[line], line)
    text = {
        "lowest": percent(scores.min()),
        "highest": percent(scores.max()),
        "wobble": f"{100 * scores.std():.1f}",
        "covered": f"{holds.mean():.1%}",
        "first": f"{wrong[0]} wrong of {size:,}",
        "interval": f"{percent(low[0])} to {percent(high[0])}",
    }
    return drawing, text


def _python(state: State) -> str:
    return f"""\
import numpy as np
from fhat import worlds
from fhat.models.arrays import fit_path
from fhat.worlds.holdout import mistakes

world = worlds.mixture(seed={CENTRES})
ks = {_KS}
knn = fit_path("knn", *world.sample({_ROWS}, seed={state.seed}), values=ks, classes=2, scale=False)
population = world.population({PLACES})
choice = knn.predict(population.places).choice
true = population.error(choice)

k = ks.index({state.k})
rows = {state.test}
tests = mistakes(population, choice, rows, repeats={_REPEATS}, seed=({state.draw}, 1))[:, k] / rows
print(f"true {{true[k]:.1%}}, tests from {{tests.min():.1%}} to {{tests.max():.1%}}")

rows = {state.validation}
scores = mistakes(population, choice, rows, repeats={_REPEATS}, seed=({state.draw}, 2)) / rows
picks = len(ks) - 1 - np.argmin(scores[:, ::-1], axis=1)  # the larger k wins a tie
print(f"winners scored {{scores.min(axis=1).mean():.1%}}, and are truly {{true[picks].mean():.1%}}")
"""


def _view(state: State) -> View:
    train, true, _ = _scores(state.seed)
    here = _KS.index(state.k)
    wrong = _mistakes(state.seed, state.test, (state.draw, 1))[:, here]
    intervals, text = _intervals(wrong, state.test, true[here])
    scores = _mistakes(state.seed, state.validation, (state.draw, 2)) / state.validation
    picks = len(_KS) - 1 - scores[:, ::-1].argmin(axis=1)  # the simpler rule wins a tie
    shares, ks = np.bincount(picks, minlength=len(_KS)) / _REPEATS, np.array(_KS)
    curves, best = shared.errors(ks, train, true, state.k), ks[true.argmin()]
    across, top = curves["across"], max(0.3, 1.15 * true.max())
    overfit = {"up": [0, top], "over": rows(best, top, x2=across[1], y2=0), "upturn": rows(ks[0], true[0])}
    figures = {
        "overfit": curves | overfit,
        "tests": intervals,
        "curves": {
            "across": across,
            "up": [0, 0.5],
            "others": rows(ks, scores[1:12], piece=np.arange(11)[:, None]),
            "first": rows(ks, scores[0]),
            "true": rows(ks, true),
            "dial": rows(state.k),
            "picked": rows(ks[picks[0]], scores[0, picks[0]]),
        },
        "picks": {
            "across": across,
            "up": [0, max(0.4, 1.08 * shares.max())],
            "shares": rows(ks / 1.11, shares, x2=ks * 1.11, y2=0),
            "best": rows(best),
        },
    }
    text |= {
        "k": str(state.k),
        "train": percent(train[here]),
        "true": percent(true[here]),
        "picked": str(ks[picks[0]]),
        "best-k": str(best),
        "best": percent(true.min()),
        "claimed": percent(scores.min(axis=1).mean()),
        "delivered": percent(true[picks].mean()),
    }
    return View(figures, text, _python(state))


def _charts() -> dict[str, Chart]:
    tests = {"truth": truth("test error")}
    for name, tone in (("holds", "blue"), ("misses", "red")):
        tests |= {name: Layer("spans", tone, {"opacity": 0.45}), f"{name}_scores": Layer("dots", tone)}
    overfit = {
        "over": Layer("boxes", "red", {"opacity": 0.09}, "overfitting"),
        **ERRORS,
        "upturn": Layer("here", "red", {"filled": False, "stroke": TONES["red"], "size": 330}, "turns up ↗"),
    }
    curves = {
        "dial": DIAL,
        "others": Layer("lines", "green"),
        "true": Layer("line", "ink", {"strokeDash": DASHED, "strokeWidth": 2}, "test error"),
        "first": Layer("line", "green", label="one validation set"),
        "picked": Layer("here", "green", label="its pick"),
    }
    picks = {"shares": Layer("boxes", "green", {"opacity": 0.7}), "best": truth("best k")}
    return {
        "overfit": plot(K_AXIS, ERROR_RATE, overfit),
        "tests": plot(Axis("score of each test set", format="~%"), Axis(None, ticks=False), tests),
        "curves": plot(K_AXIS, ERROR_RATE, curves),
        "picks": plot(K_AXIS, Axis("share of validation sets", format="~%"), picks),
    }


PAGE = Explainer("train-test", _CONTROLS, _charts, _view)
