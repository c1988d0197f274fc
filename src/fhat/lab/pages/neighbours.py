"""kNN against a straight boundary, on two classes in the plane."""

from functools import lru_cache
from typing import Any

import numpy as np

from fhat import worlds
from fhat.errors import InputError
from fhat.lab.controls import Choice, Marks, Redraw, Slider, State, dial, steps
from fhat.lab.explainer import Explainer, View
from fhat.lab.pages.shared import (
    BAYES,
    CENTRES,
    ERROR_RATE,
    ERRORS,
    K_AXIS,
    PLACES,
    Sample,
    errors,
    population_of,
)
from fhat.numerics.neighbours import nearest
from fhat.plain import number
from fhat.present.figures.theme import Chart
from fhat.present.figures.worlds import class_map
from fhat.present.figures.worlds.plots import Drawing, Layer, plot, rows
from fhat.worlds.classification import Mixture

_KS = (*range(1, 16), 17, 19, 21, 25, 31, 37, 45, 55, 69, 83, 101, 125, 151, 200, 300, 400)

_RULES = {
    "linear": "Linear",
    "logistic": "Logistic",
    "lda": "LDA",
    "qda": "QDA",
    "naive-bayes": "Naive Bayes",
}
_Marked = tuple[tuple[Any, ...], ...]
_CONTROLS = (
    dial("k", "Neighbours k", _KS[::-1], 15),
    Slider("n", "Rows n", (20, 30, 40, 50, 70, 100, 150, 200, 300, 400), 200),
    Slider("separation", "Separation", steps(0, 4, 0.2), 1.4),
    Slider("overlap", "Overlap", steps(0.25, 1.2, 0.05), 0.45),
    Choice("world", "World", {"mixture": "Many blobs", "gaussians": "Two blobs"}),
    Choice("rule", "Against", _RULES),
    Redraw(clears=("moved", "removed")),
    Marks("added", tags=2),
    Marks("moved", tags=400),
    Marks("removed", tags=400, axes=0),
)


@lru_cache(maxsize=64)
def _world(name: str, separation: float, overlap: float) -> Mixture:
    if name == "mixture":
        return worlds.mixture(separation, overlap, seed=CENTRES)
    return worlds.gaussians(separation, overlap)


def _unpenalised(model: str) -> list[int] | None:
    return [0] if model in ("logistic", "lda", "qda") else None


@lru_cache(maxsize=64)
def _drawn(
    world: Mixture, n: int, seed: int, added: _Marked, moved: _Marked, removed: _Marked
) -> tuple[Sample, Drawing]:
    """The sample and its map. The page knows a sampled point by its row, and the added points as -1, -2 and so on."""
    X, y = world.sample(n, seed)
    for row, *place in moved:
        X[row] = place
    kept = np.delete(np.arange(n), [row for (row,) in removed])
    X = np.vstack([X[kept], *(place for _, *place in added)])
    y = np.array([*y[kept], *(mark[0] for mark in added)], int)
    if removed and np.bincount(y, minlength=2).min() < 3:
        raise InputError("That leaves under 3 points of one colour. Go back a step, or undo your changes.")
    names = np.append(kept, -1 - np.arange(len(added)))
    edited = X[(names < 0) | np.isin(names, [mark[0] for mark in moved])]
    sample = Sample(world, X, y)
    return sample, sample.backdrop(names) | {"edited": rows(*edited.T)}


def _within(marks: _Marked, n: int) -> _Marked:
    return tuple(mark for mark in marks if mark[0] < n)


def _sample(state: State) -> tuple[Sample, Drawing]:
    world, n = _world(state.world, state.separation, state.overlap), state.n
    return _drawn(world, n, state.seed, state.added, _within(state.moved, n), _within(state.removed, n))


@lru_cache(maxsize=64)
def _curve(sample: Sample) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """k, training error and test error."""
    path = sample.fit("knn", sorted({min(k, len(sample.y)) for k in _KS}), scale=False)
    return np.array(path.values), *sample.scores(path)[:2]


@lru_cache(maxsize=64)
def _rival(sample: Sample, rule: str) -> tuple[Drawing, float, float]:
    path = sample.fit(rule, _unpenalised(rule))
    (train,), (test,), _ = sample.scores(path)
    return class_map.rule(path, class_map.frame(sample.world, sample.X)), train, test


def _python(state: State, k: int) -> str:
    centres = f", seed={CENTRES}" if state.world == "mixture" else ""
    edits = "".join(f"X[{row}] = {x}, {y}\n" for row, x, y in _within(state.moved, state.n))
    if gone := [row for (row,) in _within(state.removed, state.n)]:
        edits += f"X, y = np.delete(X, {gone}, axis=0), np.delete(y, {gone})\n"
    for colour, x, y in state.added:
        edits += f"X, y = np.vstack([X, [{x}, {y}]]), np.append(y, {colour})\n"
    penalty = f"values={values}, " if (values := _unpenalised(state.rule)) else ""
    return f"""\
import numpy as np
from fhat import worlds
from fhat.models.arrays import fit_path

world = worlds.{state.world}(separation={state.separation}, overlap={state.overlap}{centres})
X, y = world.sample({state.n}, seed={state.seed})
{edits}
knn = fit_path("knn", X, y, values=[{k}], classes=2, scale=False)
rival = fit_path("{state.rule}", X, y, {penalty}classes=2)
for path in knn, rival:
    train = np.mean(path.predict(X).choice[:, 0] != y)
    print(f"training {{train:.1%}}, test {{world.error(path, rows={PLACES})[0]:.1%}}")
print(f"Bayes {{world.population({PLACES}).ideal_error:.1%}}")
"""


def _view(state: State) -> View:
    sample, backdrop = _sample(state)
    n, bayes = len(sample.y), population_of(sample.world).ideal_error
    k = min(state.k, n)
    ks, train, test = _curve(sample)
    here = int(np.flatnonzero(ks == k)[0])
    rival, rival_train, rival_test = _rival(sample, state.rule)
    curve = errors(ks, train, test, k) | {
        "up": [0, max(0.55, 1.05 * float(max(test.max(), rival_test)))],
        "bayes": rows(y=bayes),
        "rival": rows(y=rival_test, words=f"{_RULES[state.rule]} (test)"),
    }
    tie = f"The vote ties at {n // 2} each, so each place goes to the class that is nearer."
    text = {
        "k": f"{k}" + (", every row" if k == n else ""),
        "tie": tie if k == n == 2 * sample.y.sum() else "",
        "rule": _RULES[state.rule],
        "knn-train": f"{train[here]:.1%}",
        "knn-test": f"{test[here]:.1%}",
        "rule-train": f"{rival_train:.1%}",
        "rule-test": f"{rival_test:.1%}",
        "bayes": f"{bayes:.1%}",
        "df": number(n / k),
        "best-k": f"{ks[test.argmin()]:g}",
    }
    regions = class_map.rule(sample.fit("knn", [k], scale=False), backdrop, sample.X if k < 20 else None)
    figures = {"knn": backdrop | regions, "rule": backdrop | rival, "curve": curve}
    return View(figures, text, _python(state, k), limits={"k": n})


def _charts() -> dict[str, Chart]:
    rival = Layer("level", "green", {"strokeDash": [], "strokeWidth": 2}, "the other rule")
    curve = plot(K_AXIS, ERROR_RATE, {"bayes": BAYES, "rival": rival} | ERRORS)
    return {"knn": class_map.chart(), "rule": class_map.chart(), "curve": curve}


def _neighbours(state: State, place: list[float]) -> tuple[Drawing, str]:
    """Lines from the place to its k nearest training points, and how those vote."""
    (sample, _), query = _sample(state), np.array([place])
    k = min(state.k, len(sample.y))
    (distances,), (found,) = nearest(sample.X, query, k)
    orange = int(sample.y[found].sum())
    winner = ("blue", "orange")[sample.fit("knn", [k], scale=False).predict(query).choice[0, 0]]
    vote = f"The nearest {k}: {k - orange} blue, {orange} orange. So {winner}"
    spokes = rows(*place, x2=sample.X[found, 0], y2=sample.X[found, 1])
    layers = {"spokes": spokes, "reach": rows(*place, radius=distances[-1])}
    return layers, vote + (", the nearer class." if 2 * orange == k else ".")


PAGE = Explainer("knn", _CONTROLS, _charts, _view, _neighbours)
