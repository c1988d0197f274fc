"""What happens to "near" as inputs are added."""

from functools import lru_cache

import numpy as np

from fhat.lab.controls import Choice, Redraw, Slider, State
from fhat.lab.explainer import Explainer, View
from fhat.lab.pages.shared import TRUTHS
from fhat.plain import percent
from fhat.present.figures.theme import Chart
from fhat.present.figures.worlds.dimensions import contest_chart, contest_drawing, law_chart, law_drawing
from fhat.present.figures.worlds.plots import Axis, Layer, histogram, plot, rows
from fhat.worlds import dimension
from fhat.worlds.regression import SHAPES

_PS = (1, 2, 3, 4, 5, 7, 10, 20, 50)
_MARGIN, _NOISE, _PAIRS, _REPEATS, _TEST_ROWS = 0.05, 0.3, 2000, 2, 200
_CONTROLS = (
    Slider("p", "Inputs p", _PS, 10),
    Slider("share", "Share to hold", (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5), 0.1, percent=True),
    Slider("n", "Rows n", (100, 150, 200, 300, 500, 700, 1000), 200),
    Choice("truth", "Truth", {"nearly-linear": TRUTHS["nearly-linear"], **TRUTHS}),
    Redraw(),
)


@lru_cache(maxsize=64)
def _contest(truth: str, n: int, seed: int) -> np.ndarray:
    return np.array(
        [dimension.knn_against_linear(p, n, SHAPES[truth], _NOISE, _REPEATS, _TEST_ROWS, seed) for p in _PS]
    )


@lru_cache(maxsize=64)
def _laws(share: float, n: int, seed: int) -> dict[str, list[tuple[float, float]]]:
    """For each p, the formula's value and the simulation's."""
    return {
        "edge": [(dimension.edge(share, p), dimension.simulated_edge(share, p, n, seed)) for p in _PS],
        "nearest": [
            (dimension.nearest_distance(n, p), dimension.simulated_nearest_distance(n, p, 25, seed))
            for p in _PS
        ],
        "shell": [
            (dimension.near_edge(_MARGIN, p), dimension.simulated_near_edge(_MARGIN, p, n, seed)) for p in _PS
        ],
    }


def _cube(state: State) -> dict[str, object]:
    """The first two inputs of the sample, and the cube about its middle."""
    points = dimension.cube(state.n, max(state.p, 2), state.seed)
    half = dimension.edge(state.share, state.p) / 2
    inside = (np.abs(points[:, : state.p] - 0.5) <= half).all(axis=1)
    tall = half if state.p > 1 else 0.5
    return {
        "across": [0, 1],
        "up": [0, 1],
        "box": rows(0.5 - half, 0.5 - tall, x2=0.5 + half, y2=0.5 + tall),
        "outside": rows(*points[~inside, :2].T.round(3)),
        "inside": rows(*points[inside, :2].T.round(3)),
    }


def _python(state: State) -> str:
    return f"""\
from fhat import worlds
from fhat.worlds import dimension

p, n, seed = {state.p}, {state.n}, {state.seed}
f = worlds.{SHAPES[state.truth].__name__}
print(f"edge {{dimension.edge({state.share}, p):.3f}}")
print(f"nearest {{dimension.nearest_distance(n, p):.3f}}")
print(f"near an edge {{dimension.near_edge({_MARGIN}, p):.1%}}")
print(f"spread {{dimension.simulated_distance_spread(p, {_PAIRS}, seed):.1%}}")
knn, linear = dimension.knn_against_linear(
    p, n, f, noise={_NOISE}, repeats={_REPEATS}, test_rows={_TEST_ROWS}, seed=seed
)
print(f"kNN {{knn:.3f}}, linear {{linear:.3f}}")
"""


def _verdict(errors: np.ndarray) -> str:
    """Where kNN stops winning, read from the same errors that the chart shows."""
    wins = np.flatnonzero(errors[:, 0] < errors[:, 1])
    if len(wins) and wins[-1] == len(_PS) - 1:
        return f"This truth bends so much that kNN wins even at p = {_PS[-1]}."
    return f"The line wins from p = {_PS[wins[-1] + 1 if len(wins) else 0]} on."


def _view(state: State) -> View:
    here = _PS.index(state.p)
    laws, errors = _laws(state.share, state.n, state.seed), _contest(state.truth, state.n, state.seed)
    figures = {
        name: law_drawing(_PS, *np.transpose(law)) | {"chosen": rows(state.p, law[here][0])}
        for name, law in laws.items()
    }
    lengths = dimension.distances(state.p, _PAIRS, state.seed)
    bars = histogram(lengths / lengths.mean(), np.linspace(0, 3, 46))
    figures["spread"] = {"across": [0, 3], "up": [0, 0.35], "lengths": bars}
    figures["contest"] = contest_drawing(_PS, errors, _NOISE**2) | {"chosen": rows(state.p, errors[here])}
    figures["cube"] = _cube(state)
    text = {
        "share": f"{state.share:.0%}",
        "edge": f"{laws['edge'][here][0]:.3f}",
        "nearest": f"{laws['nearest'][here][0]:.3f}",
        "shell": percent(laws["shell"][here][0]),
        "spread": percent(lengths.std() / lengths.mean()),
        "spread-formula": percent(dimension.distance_spread(state.p)),
        "verdict": _verdict(errors),
        "knn": f"{errors[here, 0]:.3f}",
        "linear": f"{errors[here, 1]:.3f}",
    }
    return View(figures, text, _python(state))


def _charts() -> dict[str, Chart]:
    cube = {
        "box": Layer("boxes", "blue", {"opacity": 1, "fillOpacity": 0.1, "strokeWidth": 0}),
        "outside": Layer("dots", "grey", {"size": 14, "opacity": 0.5}),
        "inside": Layer("dots", "blue", {"size": 32}),
    }
    lengths = {"lengths": Layer("boxes", "blue", {"opacity": 0.7})}
    return {
        "cube": plot(Axis("first input"), Axis("second input"), cube),
        "edge": law_chart("edge of the cube"),
        "contest": contest_chart(),
        "nearest": law_chart("distance to the nearest"),
        "spread": plot(Axis("distance / mean distance"), Axis("share of pairs", format="~%"), lengths),
        "shell": law_chart("share of the points", share=True),
    }


PAGE = Explainer("dimensions", _CONTROLS, _charts, _view)
