"""One tree that is cut and pruned by hand, a forest, and boosting, on two classes in the plane."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import altair as alt
import numpy as np

from fhat import worlds
from fhat.errors import counted
from fhat.lab.controls import Choice, Control, Marks, Redraw, Slider, State, dial
from fhat.lab.explainer import Explainer, View
from fhat.lab.pages.shared import BAYES, CENTRES, ERROR_RATE, ERRORS, PLACES, Sample, population_of
from fhat.models.arrays import ArrayPath
from fhat.present.figures.theme import Chart
from fhat.present.figures.worlds import class_map, tree_map
from fhat.present.figures.worlds.plots import Axis, Drawing, Layer, plot, rows
from fhat.worlds.boxes import Boxes, cuts_of, gini, routes_of

_SEPARATION, _OVERLAP, _DEPTH = 0.6, 0.55, 2
_WORLD = worlds.mixture(_SEPARATION, _OVERLAP, seed=CENTRES)
_LEAVES = (1, 2, 4, 5, 6, 7, 8, 10, 13, 20, 25, 30, 40, 50, 70, 150)
_TREES = (1, 3, 5, 9, 15, 25, 51, 101)
_ROUNDS = (1, 2, 3, 4, 6, 10, 15, 25, 40, 60, 100, 200, 400, 1000, 2000)
_DIALS = {
    "tree": dial("leaves", "Leaves, at most", _LEAVES, 7, ("model", "tree")),
    "forest": Slider("trees", "Trees averaged", _TREES, 25, ("model", "forest"), hint="steadier →"),
    "boosting": dial("rounds", "Trees added up", _ROUNDS, 25, ("model", "boosting")),
}
_AXES = {
    "tree": "leaves (more flexible →)",
    "forest": "trees averaged (steadier →)",
    "boosting": "trees added up (more flexible →)",
}
_EDITS = ("vertical", "horizontal", "prune")
"""An edit's tag is its position here. For a cut, that is also the column that it splits."""
_TOOLS = {
    "look": "Looks",
    "vertical": "Cuts vertically",
    "horizontal": "Cuts horizontally",
    "prune": "Prunes",
}
_CONTROLS: tuple[Control, ...] = (
    *_DIALS.values(),
    Slider("rate", "Learning rate", (0.02, 0.05, 0.1, 0.2, 0.5, 1), 0.5, ("model", "boosting")),
    Slider("n", "Rows n", (30, 50, 100, 200, 300, 400), 200),
    Choice("model", "Model", {"tree": "One tree", "forest": "Forest", "boosting": "Boosting"}),
    Choice("tool", "A click on the map", _TOOLS, ("model", "tree")),
    Redraw(clears=("cuts",)),
    Marks("cuts", tags=len(_EDITS)),
)


def _fits(sample: Sample, model: str, values: Any, rate: float) -> list[ArrayPath]:
    """Paths that between them have each of the values. A forest's size is not its dial, so it needs many."""
    if model == "forest":
        return [sample.fit(model, [1], trees=trees) for trees in values]
    options: dict[str, Any] = {"leaf_size": 1} if model == "tree" else {"depth": _DEPTH, "rate": rate}
    return [sample.fit(model, values, **options)]


@lru_cache(maxsize=32)
def _sample(n: int, seed: Any) -> Sample:
    return Sample(_WORLD, *_WORLD.sample(n, seed))


@lru_cache(maxsize=32)
def _backdrop(sample: Sample) -> tuple[Drawing, Drawing]:
    """The map's square, and what every map of this sample shows."""
    square = class_map.frame(_WORLD, sample.X)
    return square, sample.backdrop() | {"rulers": tree_map.rulers(square)}


@dataclass(frozen=True, eq=False)
class _Curves:
    """A model's fits, and its size and errors at each stop of its slider."""

    paths: list[Any]
    sizes: np.ndarray
    train: np.ndarray
    test: np.ndarray
    differ: np.ndarray
    """The share of new rows that the same model, fitted to a second sample, labels otherwise."""


@lru_cache(maxsize=32)
def _curves(model: str, n: int, seed: int, rate: float) -> _Curves:
    sample, second, stops = _sample(n, seed), _sample(n, (seed, 0, 1)), _DIALS[model].stops
    paths: list[Any] = _fits(sample, model, stops, rate)
    train, test, choice = sample.scores(*paths)
    _, _, other = second.scores(*_fits(second, model, stops, rate))
    sizes = np.array(stops)
    if model == "tree":  # pruning may skip a size
        needs = paths[0].path.pruned.needs
        sizes = np.array([max(needs[needs <= stop].max(), 1) for stop in stops])
    return _Curves(paths, sizes, train, test, population_of(_WORLD).joint.sum(axis=1) @ (choice != other))


@lru_cache(maxsize=64)
def _boxes(sample: Sample, leaves: int, edits: tuple[tuple[Any, ...], ...]) -> Boxes:
    boxes = Boxes.of(sample.fit("tree", [leaves], leaf_size=1), sample.X, sample.y)
    for tag, *place in edits:
        boxes = boxes.prune(place) if _EDITS[tag] == "prune" else boxes.cut(place, tag)
    return boxes


def _classes(boxes: Boxes) -> dict[str, int]:
    return dict(zip(boxes.counts(), boxes.answers().choice[:, 0].tolist(), strict=True))


def _newest(forest: Any, square: Drawing) -> Drawing:
    trees = []
    every = [(nodes, root) for nodes in forest.batches for root in range(nodes.trees)]
    for number, (nodes, root) in list(enumerate(every, 1))[-4:]:
        classes = forest.coding.answers(nodes.values, 2).argmax(axis=1)
        routes = routes_of(nodes, root).items()
        leaves = {route: int(classes[node]) for route, node in routes if not nodes.children[node]}
        trees.append((f"tree {number}", cuts_of(nodes, root), leaves))
    return tree_map.small_maps(trees, square)


def _rule(state: State, curves: _Curves, here: int) -> Any:
    """The fitted model that the map shows."""
    if state.model == "tree":
        return _boxes(_sample(state.n, state.seed), state.leaves, state.cuts)
    if state.model == "forest":
        return curves.paths[here]
    return ArrayPath(replace(curves.paths[0].path, values=np.array([float(state.rounds)])))


def _python(state: State) -> str:
    imports, fit = "", f'fit_path("forest", X, y, values=[1], classes=2, trees={state.trees})'
    if state.model == "tree":
        fit = f'fit_path("tree", X, y, values=[{state.leaves}], classes=2, leaf_size=1)'
    if state.model == "boosting":
        fit = f'fit_path("boosting", X, y, values=[{state.rounds}], classes=2, depth={_DEPTH}, rate={state.rate})'
    ending = """
other = fitted(*world.sample({n}, seed=({seed}, 0, 1)))  # a second sample
differ = rule.predict(population.places).choice != other.predict(population.places).choice
print(f"the two disagree on {{population.joint.sum(axis=1) @ differ[:, 0]:.1%}}")
""".format(**vars(state))
    edits = ""
    if state.model == "tree" and state.cuts:
        imports, ending, edits = "from fhat.worlds.boxes import Boxes\n", "", "rule = Boxes.of(rule, X, y)\n"
        for tag, x, y in state.cuts:
            change = f"prune([{x}, {y}])" if _EDITS[tag] == "prune" else f"cut([{x}, {y}], column={tag})"
            edits += f"rule = rule.{change}\n"
    return f"""\
import numpy as np
from fhat import worlds
from fhat.models.arrays import fit_path
{imports}
def fitted(X, y):
    return {fit}

world = worlds.mixture(separation={_SEPARATION}, overlap={_OVERLAP}, seed={CENTRES})
population = world.population({PLACES})
X, y = world.sample({state.n}, seed={state.seed})
rule = fitted(X, y)
{edits}train = np.mean(rule.predict(X).choice[:, 0] != y)
test = population.error(rule.predict(population.places).choice)[0]
print(f"training {{train:.1%}}, test {{test:.1%}}, Bayes {{population.ideal_error:.1%}}")
{ending}"""


_INSIDE = {
    "tree": ("Its questions", "Go left for yes, and right for no. Each mark is a leaf."),
    "forest": ("Its newest trees", "Each grew on its own redraw of the rows. The map is the vote of all."),
    "boosting": ("What is left to fit", "The larger a point, the more the trees so far miss it."),
}


def _view(state: State) -> View:
    sample, population, slider = _sample(state.n, state.seed), population_of(_WORLD), _DIALS[state.model]
    curves = _curves(state.model, state.n, state.seed, state.rate)
    here = slider.stops.index(getattr(state, slider.name))
    rule, (square, backdrop) = _rule(state, curves, here), _backdrop(sample)
    size, train, test = int(curves.sizes[here]), curves.train[here], curves.test[here]
    by_hand = state.model == "tree" and bool(state.cuts)
    if state.model == "tree":
        leaves = _classes(rule)
        regions, inside = tree_map.leaf_boxes(rule.cuts, leaves, square), tree_map.diagram(rule.cuts, leaves)
        size = len(leaves)
        title = f"{'Your' if by_hand else 'One'} tree, with {counted(size, 'leaf', 'leaves')}"
    elif state.model == "forest":
        regions, inside = class_map.rule(rule, square, sample.X), _newest(rule.path, square)
        title = f"A forest of {counted(size, 'tree')}"
    else:
        regions = class_map.rule(rule, square, sample.X)
        inside = square | tree_map.left_over(sample.X, sample.y, rule.predict(sample.X).values[:, 0])
        title = f"Boosting, after {counted(size, 'tree')}"
    if by_hand:
        (train,), (test,), _ = sample.scores(rule)
    sizes, once = np.unique(curves.sizes, return_index=True)
    curve = {
        "across": [0.85, 1.2 * max(float(sizes[-1]), size)],
        "up": [0, 1.1 * max(curves.test.max(), curves.differ.max(), test)],
        "dial_name": _AXES[state.model],
        "dial": rows(size),
        "bayes": rows(y=population.ideal_error),
        "train": rows(sizes, curves.train[once]),
        "test": rows(sizes, curves.test[once]),
        "differ": rows(sizes, curves.differ[once]) if state.model == "forest" else [],
        "train_here": rows(size, train),
        "test_here": rows(size, test),
        "yours": rows(size, test) if by_hand else [],
    }
    text = {
        "title": title,
        "inside": _INSIDE[state.model][0],
        "inside-note": _INSIDE[state.model][1],
        "size": f"{size:,}",
        "train": f"{train:.1%}",
        "test": f"{test:.1%}",
        "differ": "–" if by_hand else f"{curves.differ[here]:.1%}",
        "bayes": f"{population.ideal_error:.1%}",
        "best": f"{curves.test.min():.1%}",
        "best-size": f"{curves.sizes[curves.test.argmin()]:,}",
    }
    return View({"map": backdrop | regions, "inside": inside, "curve": curve}, text, _python(state))


def _charts() -> dict[str, Chart]:
    differ = Layer("line", "green", {"strokeWidth": 1.8}, "two samples disagree")
    layers = {"bayes": BAYES, "differ": differ, **ERRORS, "yours": Layer("here", "red", label="your tree")}
    curve: Any = plot(Axis({"expr": "dial_name"}, log=True), ERROR_RATE, layers)
    curve.params = [*curve.params, alt.VariableParameter(name="dial_name", value="")]
    return {"map": tree_map.chart(), "inside": tree_map.inside_chart(), "curve": curve}


def _pointed(state: State, place: list[float]) -> tuple[Drawing, str]:
    """The leaf at the place, and what the tool would do to it."""
    sample = _sample(state.n, state.seed)
    boxes, (square, _) = _boxes(sample, state.leaves, state.cuts), _backdrop(sample)
    route, knife = boxes.leaf_at(place), []
    counts = boxes.counts()[route]
    if state.tool == "prune" and route:
        route = route[:-1]
        vote = f"Pruning here makes one leaf of {sum(leaf.startswith(route) for leaf in boxes.counts())}."
    elif state.tool in _EDITS[:2]:
        after = boxes.cut(place, column := _EDITS.index(state.tool))
        sides = np.array([after.counts()[route + side] for side in "LR"])
        vote = f"This cut takes the box's Gini index from {gini(counts[None]):.3f} to {gini(sides):.3f}."
        ends = tree_map.box_of(boxes.cuts, route, square)
        ends[column] = place[column]
        knife = rows(*ends[:, 0], x2=ends[0, 1], y2=ends[1, 1])
    else:
        vote = f"This leaf: {counts[0]} blue, {counts[1]} orange. So {('blue', 'orange')[_classes(boxes)[route]]}."
    outline = [tree_map.ring(tree_map.box_of(boxes.cuts, route, square))]
    return {"pointed": [{"type": "Polygon", "coordinates": outline}], "knife": knife}, vote


PAGE = Explainer("trees", _CONTROLS, _charts, _view, _pointed)
