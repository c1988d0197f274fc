"""Many fits over the truth, and the three parts of test error along a model's dial."""

from functools import lru_cache

import numpy as np

from fhat.lab.controls import Choice, Control, Redraw, Slider, State, dial, steps
from fhat.lab.explainer import Explainer, View
from fhat.lab.pages.shared import TRUTHS, truth
from fhat.present.figures.theme import Chart
from fhat.present.figures.worlds.bias_variance import fits_chart, fits_drawing, parts_chart, parts_drawing
from fhat.present.figures.worlds.plots import Axis, Layer, histogram, plot, rows
from fhat.worlds import Experiment, Regression, bumps
from fhat.worlds.decomposition import Parts, averaged, split
from fhat.worlds.regression import SHAPES

REPEATS = 30
_GRID = np.linspace(-0.99, 0.99, 100)

_PENALTIES = (1000, 300, 100, 30, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.001)
_DIALS = {
    "knn": dial("k", "Neighbours k", (30, 25, 20, 15, 12, 10, 8, 6, 5, 4, 3, 2, 1), 10, ("model", "knn")),
    "polynomial": dial("degree", "Degree", range(1, 13), 3, ("model", "polynomial")),
    "step": dial("bins", "Bins", (2, 3, 4, 6, 8, 11, 15, 21, 30), 6, ("model", "step")),
    "ridge": dial("penalty", "Penalty", _PENALTIES, 3, ("model", "ridge")),
}
_CONTROLS: tuple[Control, ...] = (
    *_DIALS.values(),
    Slider("n", "Rows n", (30, 40, 50, 70, 100, 150, 200, 300), 50),
    Slider("noise", "Noise", steps(0, 1, 0.1), 0.4),
    Slider("x", "Look at x", steps(-0.99, 0.99, 0.02), 0.41),
    Choice("model", "Model", {"knn": "kNN", "polynomial": "Polynomial", "step": "Step", "ridge": "Ridge"}),
    Choice("truth", "Truth", TRUTHS),
    Redraw(label="New samples"),
)


@lru_cache(maxsize=32)
def _run(model: str, shape: str, n: int, noise: float, seed: int) -> tuple[Experiment, np.ndarray, Parts]:
    """The experiment, its predictions as (samples, grid, dial values), and their parts."""
    world = Regression(SHAPES[shape], p=1, noise=noise)
    experiment = Experiment(world, n, REPEATS, seed, basis=bumps if model == "ridge" else None)
    fits = list(experiment.fits(model, sorted(_DIALS[model].stops), _GRID[:, None]))
    return experiment, np.array([fit.predicted for fit in fits]), split(world, _GRID[:, None], fits)


def _python(state: State, value: float) -> str:
    basis = ", basis=worlds.bumps" if state.model == "ridge" else ""
    return f"""\
import numpy as np
from fhat import worlds

world = worlds.Regression(worlds.{SHAPES[state.truth].__name__}, p=1, noise={state.noise})
models = {{"{state.model}": [{value}]}}
for places in np.linspace(-0.99, 0.99, 100), [{state.x}]:  # along the whole axis, then at one x
    parts = worlds.decompose(
        world, models, n={state.n}, repeats={REPEATS}, at=places, seed={state.seed}{basis}
    )
    shown = {{name: round(parts[name][0], 3) for name in ("bias2", "variance", "noise")}}
    print(shown, f"sum {{sum(shown.values()):.3f}}")
"""


def _view(state: State) -> View:
    experiment, predicted, parts = _run(state.model, state.truth, state.n, state.noise, state.seed)
    setting = _DIALS[state.model].name
    value = getattr(state, setting)
    here, place = list(parts.values).index(value), int(np.abs(_GRID - state.x).argmin())
    overall, local = averaged(parts), averaged(parts, slice(place, place + 1))
    test = overall["bias2"] + overall["variance"] + overall["noise"]
    ideal, guesses = experiment.world.ideal(_GRID), predicted[:, place, here]
    X, y = experiment.sample(0)
    edges = ideal[place] + np.linspace(-1.5, 1.5, 32)
    bars = histogram(guesses.clip(edges[0], edges[-1]), edges)
    df = max(parts.df[here], 1)
    figures = {
        "fits": fits_drawing(_GRID, ideal, predicted[:, :, here], shown=15)
        | {"sample": rows(X[:, 0], y), "place": rows(state.x)},
        "parts": parts_drawing(**overall) | {"dial": rows(df), "chosen": rows(df, test[here])},
        "point": {
            "across": [edges[0], edges[-1]],
            "up": [0, max(0.4, 1.08 * max(bar["y"] for bar in bars))],
            "guesses": bars,
            "truth": rows(ideal[place]),
            "mean": rows(guesses.mean()),
        },
    }
    text = {name: f"{overall[name][here]:.3f}" for name in ("bias2", "variance", "noise")}
    total = sum(map(float, text.values()))  # of the parts as they are shown, so that it adds up by hand
    text |= {f"{name}-here": f"{local[name][here]:.3f}" for name in ("bias2", "variance")}
    text |= {"test": f"{total:.3f}", "x": f"{state.x:g}", "repeats": str(REPEATS)}
    text |= {"best": f"{parts.values[test.argmin()]:g}", "dial": setting, "value": f"{value:g}"}
    return View(figures, text, _python(state, value))


def _charts() -> dict[str, Chart]:
    layers = {
        "guesses": Layer("boxes", "blue", {"opacity": 0.6}),
        "mean": Layer("marker", "orange", {"strokeWidth": 3}, "mean"),
        "truth": truth("truth"),
    }
    point = plot(Axis("prediction"), Axis("share of the fits", format="~%"), layers)
    return {"fits": fits_chart(), "parts": parts_chart(), "point": point}


PAGE = Explainer("bias-variance", _CONTROLS, _charts, _view)
