"""A simulation's figures."""

from typing import Any

import numpy as np

from fhat.document import Block, Figure, Section
from fhat.models.arrays import fit_path
from fhat.models.registry import family
from fhat.plain import labelled
from fhat.present.figures.worlds import class_map
from fhat.present.figures.worlds.bias_variance import fits_chart, fits_drawing, parts_chart, parts_drawing
from fhat.present.figures.worlds.dimensions import contest_chart, contest_drawing, law_chart, law_drawing
from fhat.worlds.classification import Mixture
from fhat.worlds.simulation import MARGIN, SHARE, Curse, Split


def _winner(split: Split) -> Block:
    """The best model's fits beside the truth, where they can be drawn."""
    run, best = split.experiment, split.ranked[0]
    world, values = run.world, [best["value"]]
    if isinstance(world, Mixture):
        if world.p != 2:
            return ""
        X, y = run.sample(0)
        square = class_map.frame(world)
        drawing = class_map.rule(fit_path(best["model"], X, y, values, classes=2), square, X)
        drawing |= {
            **square,
            **class_map.points(X[:1000], y[:1000]),
            "bayes": class_map.bayes_boundary(world, square),
        }
        caption = "The first sample, its boundary in black, and the Bayes boundary in pink dashes."
        return Figure(class_map.chart(drawing), caption)
    line = np.zeros((200, world.p))
    line[:, 0] = np.linspace(-1, 1, len(line))
    fits = np.array([fit.predicted[:, 0] for fit in run.fits(best["model"], values, line)])
    caption = "Bias is the gap from the fits' mean to the truth. Variance is their scatter around that mean."
    caption += " The other inputs are held at 0." if world.p > 1 else ""
    return Figure(fits_chart(fits_drawing(line[:, 0], world.ideal(line), fits)), caption)


def _dials(split: Split) -> tuple[Figure, ...]:
    dials = []
    for row in split.ranked:
        curve = split.of(row["model"])
        if row["df"] is not None and curve[0]["df"] < curve[-1]["df"]:
            parts = (
                np.array([each[part] for each in curve]) for part in ("df", "bias2", "variance", "noise")
            )
            drawing = parts_drawing(*parts) | {"chosen": [{"x": max(row["df"], 1), "y": row["test"]}]}
            caption = f"{family(row['model']).title}: the parts, stacked. The dot is {labelled(row)}."
            chart = parts_chart(drawing, classes=bool(split.experiment.world.classes))
            dials.append(Figure(chart, caption[0].upper() + caption[1:]))
    return tuple(dials)


def of_split(split: Split) -> list[Block]:
    best = Section(f"The best: {labelled(split.ranked[0])}", [_winner(split)])
    return [best, Section("Along each dial", [_dials(split)])]


def _columns(curse: Curse, *names: str) -> list[Any]:
    return [[row[name] for row in curse.dimensions] for name in names]


def laws(curse: Curse) -> list[Block]:
    captions = {
        "edge": ("edge of the cube", f"The edge of a cube that holds {SHARE:.0%} of the rows."),
        "nearest_distance": ("distance to the nearest", "From the centre of a unit ball to the nearest row."),
        "distance_spread": ("spread over mean", "Distances between rows come to look alike."),
        "near_edge": ("share of the rows", f"The rows within {MARGIN} of a face of the unit cube."),
    }
    figures = (
        Figure(law_chart(title, drawing=law_drawing(*_columns(curse, "p", law, f"simulated_{law}"))), caption)
        for law, (title, caption) in captions.items()
    )
    return [tuple(figures)]


def contest(curse: Curse) -> list[Block]:
    ps, *errors = _columns(curse, "p", "knn", "linear")
    chart = contest_chart(contest_drawing(ps, np.transpose(errors), curse.noise**2))
    caption = "Only the first input matters. The others make kNN's neighbours far away along that one."
    return [Figure(chart, caption)]
