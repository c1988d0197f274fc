"""A penalty on slopes, for ridge and the lasso, and one on bending, for a spline beside a polynomial."""

from functools import lru_cache

import numpy as np

from fhat.lab.controls import Choice, Redraw, Slider, State, dial, steps
from fhat.lab.explainer import Explainer, View
from fhat.lab.pages.shared import DIAL
from fhat.models.arrays import ArrayPath, fit_path
from fhat.present.figures.theme import DASHED, Chart
from fhat.present.figures.worlds.plots import Axis, Drawing, Layer, plot, rows
from fhat.worlds import Regression

_PENALTIES = (1000, 500, 300, 200, 150, 100, 70, 50, 30, 20, 15, 10, 7, 5, 3, 2, 1, 0.5, 0.3, 0.1)
_BENDING = (10_000, 3000, 1000, 300, 100, 30, 10, 3, 1, 0.3, 0.1, 0.01)
_SLOPES = {"few": [3, -2, 1.5] + [0] * 17, "all": [0.9, -0.9] * 10}
_WRITTEN = {"few": "[3, -2, 1.5] + [0] * 17", "all": "[0.9, -0.9] * 10"}
_MODELS = {"lasso": "pink", "ridge": "red"}
_NAMED = {"first": "blue", "second": "orange", "third": "green"}
_CURVE_ROWS, _CURVE_NOISE = 300, 0.4
_GRID = np.linspace(-1.2, 1.2, 121)
_WITHIN = slice(10, -10)
_CONTROLS = (
    dial("penalty", "Penalty on slopes", _PENALTIES, 10),
    dial("bending", "Penalty on bends", _BENDING, 1),
    Slider("n", "Rows n", (10, 15, 20, 25, 30, 40, 60, 100, 200), 30),
    Slider("noise", "Noise", steps(0, 3, 0.25), 1),
    Choice("truth", "Inputs that matter", {"few": "3 of the 20", "all": "All 20, a little"}),
    Redraw(),
)


@lru_cache(maxsize=64)
def _path(model: str, truth: str, n: int, noise: float, seed: int) -> tuple[np.ndarray, np.ndarray, Drawing]:
    """The slopes as (penalties, inputs), the test error at each penalty, and the slopes' lines."""
    true = np.array(_SLOPES[truth])
    fit = fit_path(model, *Regression(lambda X: X @ true, len(true), noise).sample(n, seed), _PENALTIES)
    intercepts = fit.predict(np.zeros((1, len(true)))).values[0, :, 0]
    slopes = (fit.predict(np.eye(len(true))).values[:, :, 0] - intercepts).T
    # The inputs are independent, with mean 0 and variance 1/3, so the error on new rows is known exactly.
    test = noise**2 + intercepts**2 + ((slopes - true) ** 2).sum(axis=1) / 3
    lines, others = slopes.T.round(3), np.arange(len(_NAMED), len(true))
    drawing = {name: rows(_PENALTIES, line) for name, line in zip(_NAMED, lines, strict=False)}
    return slopes, test, drawing | {"others": rows(_PENALTIES, lines[others], piece=others[:, None])}


@lru_cache(maxsize=16)
def _curve_sample(seed: int) -> tuple[Regression, np.ndarray, np.ndarray, ArrayPath]:
    world = Regression(lambda X: 2 / (1 + 25 * X[:, 0] ** 2), 1, _CURVE_NOISE)
    X, y = world.sample(_CURVE_ROWS, seed)
    return world, X, y, fit_path("spline", X, y, _BENDING)


@lru_cache(maxsize=64)
def _curves(bending: float, seed: int) -> tuple[Drawing, dict[str, str]]:
    """The spline, and the polynomial whose degrees of freedom are nearest to the spline's."""
    (world, X, y, splines), here = _curve_sample(seed), _BENDING.index(bending)
    degree, truth = max(round(splines.df[here]) - 1, 1), world.ideal(_GRID[:, None])
    fits = {
        "spline": splines.predict(_GRID[:, None]).values[:, here, 0],
        "polynomial": fit_path("polynomial", X, y, [degree]).predict(_GRID[:, None]).values[:, 0, 0],
    }
    drawing = {
        "across": [-1.2, 1.2],
        "up": [-1.5, 3.2],
        "beyond": rows([-1.2, 1], 3.2, x2=[-1, 1.2], y2=-1.5),
        "sample": rows(X[:, 0].round(3), y.round(3)),
        "truth": rows(_GRID.round(2), truth.round(3)),
    }
    text = {"df": f"{splines.df[here]:.1f}", "degree": str(degree), "bending": f"{bending:,g}"}
    for name, fit in fits.items():
        drawing[name] = rows(_GRID.round(2), fit.round(3))
        text[name] = f"{world.ideal_error + np.mean((fit - truth)[_WITHIN] ** 2):.3f}"
        text[f"{name}-beyond"] = f"{np.abs(fit - truth)[[0, -1]].max():.2f}"
    return drawing, text


def _python(state: State) -> str:
    return f"""\
import numpy as np
from fhat import worlds
from fhat.models.arrays import fit_path

true = np.array({_WRITTEN[state.truth]})
world = worlds.Regression(lambda X: X @ true, p=20, noise={state.noise})
X, y = world.sample({state.n}, seed={state.seed})
for model in "lasso", "ridge":
    fit = fit_path(model, X, y, values=[{state.penalty}])
    intercept = fit.predict(np.zeros((1, 20))).values[0, 0, 0]
    slopes = fit.predict(np.eye(20)).values[:, 0, 0] - intercept
    test = world.noise**2 + intercept**2 + np.sum((slopes - true) ** 2) / 3  # each input's variance is 1/3
    print(f"{{model}} keeps {{np.count_nonzero(slopes)}} inputs, with test error {{test:.2f}}")

world = worlds.Regression(lambda X: 2 / (1 + 25 * X[:, 0] ** 2), p=1, noise={_CURVE_NOISE})
X, y = world.sample({_CURVE_ROWS}, seed={state.seed})
spline = fit_path("spline", X, y, values=[{state.bending}])
polynomial = fit_path("polynomial", X, y, values=[max(round(spline.df[0]) - 1, 1)])
grid = np.linspace(-1.2, 1.2, 121)[:, None]
for fit in spline, polynomial:
    misses = fit.predict(grid).values[:, 0, 0] - world.ideal(grid)
    test = world.noise**2 + np.mean(misses[10:-10] ** 2)  # from -1 to 1
    print(f"test error {{test:.3f}}, miss at the far edge {{np.abs(misses[[0, -1]]).max():.2f}}")
"""


def _view(state: State) -> View:
    here, across = _PENALTIES.index(state.penalty), [1.25 * _PENALTIES[0], 0.8 * _PENALTIES[-1]]
    paths = {model: _path(model, state.truth, state.n, state.noise, state.seed) for model in _MODELS}
    reach = 1.1 * max(1, *(np.abs(slopes).max() for slopes, _, _ in paths.values()))
    tests = np.array([test for _, test, _ in paths.values()])
    shared = {"across": across, "dial": rows(state.penalty)}
    curves, text = _curves(state.bending, state.seed)
    text = text | {"penalty": f"{state.penalty:,g}", "floor": f"{state.noise**2:.2f}"}
    top = min(tests.max(), 2 * tests[:, 0].max())  # an error that runs away would flatten the rest
    errors = shared | {"up": [0, 1.08 * max(top, tests[:, here].max())], "floor": rows(y=state.noise**2)}
    figures = {}
    for model, (slopes, test, lines) in paths.items():
        kept = slopes[here][slopes[here] != 0]
        figures[model] = shared | lines | {"up": [-reach, reach], "kept": rows(state.penalty, kept.round(3))}
        errors |= {model: rows(_PENALTIES, test), f"{model}_here": rows(state.penalty, test[here])}
        text |= {model: f"{test[here]:.2f}", f"{model}-best": f"{test.min():.2f}"}
        text[f"{model}-kept"] = f"{len(kept)} of {slopes.shape[1]}"
    return View(figures | {"errors": errors, "curves": curves}, text, _python(state))


def _charts() -> dict[str, Chart]:
    penalty = Axis("penalty (more flexible →)", log=True)
    slopes = {"dial": DIAL, "others": Layer("lines", "grey", {"opacity": 0.55}, "the other 17")}
    for number, (name, tone) in enumerate(_NAMED.items(), 1):
        slopes[name] = Layer("line", tone, label=f"input {number}")
    slopes["kept"] = Layer("here", "ink", {"size": 34, "strokeWidth": 0.7})
    errors = {"dial": DIAL, "floor": Layer("level", "grey", label="noise alone")}
    for model, tone in _MODELS.items():
        errors |= {model: Layer("line", tone, label=model), f"{model}_here": Layer("here", tone)}
    curves = {
        "beyond": Layer("boxes", "grey", {"opacity": 0.12}),
        "sample": Layer("dots", "grey", {"size": 12, "opacity": 0.5}),
        "truth": Layer("line", "ink", {"strokeDash": DASHED, "strokeWidth": 1.6}, "the truth"),
        "polynomial": Layer("line", "orange", label="polynomial"),
        "spline": Layer("line", "blue", label="spline"),
    }
    return {model: plot(penalty, Axis("slope"), slopes) for model in _MODELS} | {
        "errors": plot(penalty, Axis("test error (mean squared)"), errors),
        "curves": plot(Axis("input x"), Axis("output y"), curves),
    }


PAGE = Explainer("penalties", _CONTROLS, _charts, _view)
