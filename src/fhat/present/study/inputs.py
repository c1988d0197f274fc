"""The part of a comparison's report that says which inputs matter, and how."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from fhat.document import Block, Bullets, Figure, Panels
from fhat.errors import quoted
from fhat.explain.effects import Effect, effect
from fhat.explain.inspection import Inspection
from fhat.plain import figure, number, percent
from fhat.present.figures import theme
from fhat.present.study import answer, figures, rule_figure
from fhat.tables.columns.levels import spelled_day

MOST_EFFECTS, MOST_TOLD = 6, 4
STRONG = 0.01
"""An interaction is shown if it makes this share of the predictions' variance."""


def _importance(looked: Inspection) -> Figure:
    caption = (
        "Further right, the model needs an input more: when the input's values are shuffled among unseen rows, its "
        f"error, measured as {looked.loss_name}, rises that much. The lines are 95% intervals. Grey could be luck, "
        "given how many inputs were tried."
    )
    if len(looked.groups) < len(looked.features):
        caption += " A name with +1 or more is shuffled with other inputs that say nearly the same thing."
    if (count := len(looked.importances.inputs)) > figures.MOST_INPUTS:
        caption += f" These are the first {figures.MOST_INPUTS} of {count:,}."
    return Figure(figures.importance(looked), caption)


def _amount(grid: np.ndarray, value: float) -> str:
    """One value of an input's grid, as text. It takes no comma if the grid looks like years."""
    return (
        number(value) if abs(value) >= 1000 and not 1700 <= grid[0] <= grid[-1] <= 2100 else figure(value, 3)
    )


def _in_words(looked: Inspection, found: Effect, others: tuple[str, ...], focus: str | None) -> str:
    """Where the average prediction is lowest and highest. Empty for several classes with none to follow."""
    target, feature = looked.replay.schema.target, found.feature
    if len(found.grid) < 2 or (target.levels and focus is None):
        return ""
    values = found.values[:, target.levels.index(focus) if focus else 0]
    what, show = (
        (f'the chance of "{focus}"', percent) if focus else (f'the predicted "{target.name}"', number)
    )
    low, high = int(values.argmin()), int(values.argmax())
    if feature.coded:
        shown = figures.commonest(looked, found)
        among = "On average"
        if len(shown) < len(values):
            among = f'Among the {len(shown)} commonest values of "{feature.name}"'
        low, high = shown[values[shown].argmin()], shown[values[shown].argmax()]
        ends = (f'{show(values[at])} where "{feature.name}" is "{found.levels[at]}"' for at in (high, low))
        return f"{among}, {what} is {', and '.join(ends)}."
    spell = spelled_day if feature.kind == "date" else partial(_amount, found.grid)
    name = f'"{feature.name}"' + (f" (and with it {quoted(others, 3)})" if others else "")
    if abs(values[-1] - values[0]) > 0.8 * np.ptp(values):
        how = f"{'rises' if values[-1] > values[0] else 'falls'} from {show(values[0])} to {show(values[-1])}"
        return f"As {name} goes from {spell(found.grid[0])} to {spell(found.grid[-1])}, {what} {how}."
    return (
        f"On average, {what} is highest, at {show(values[high])}, where {name} is {spell(found.grid[high])}, and "
        f"lowest, at {show(values[low])}, where it is {spell(found.grid[low])}."
    )


def _interaction(looked: Inspection, focus: str | None) -> Iterator[Block]:
    clear = {each.features for each in looked.importances.inputs if each.clear}
    if len(clear) < 2 or (looked.replay.schema.target.levels and focus is None):
        return
    strong = (own for own in looked.interactions if own.share >= STRONG and {own.first, own.second} <= clear)
    if (pair := next(strong, None)) is not None:
        kinds = looked.replay.schema.kinds
        along, by = sorted(
            (pair.first[0], pair.second[0]), key=lambda name: kinds[name] in ("text", "boolean")
        )
        yield Figure(
            figures.interactions(looked, along, by, focus),
            f'Two inputs act together: the effect of "{along}" depends on "{by}". This is the strongest such pair.',
        )


def inputs(looked: Inspection, focus: str | None) -> Iterator[Block]:
    """`focus` is the class whose chance to follow."""
    replay, groups = looked.replay, looked.groups
    if rule_figure.can_draw(replay):
        some = f"{theme.MOST_POINTS:,} of " if len(replay.problem.rows) > theme.MOST_POINTS else ""
        what = "The background" if replay.schema.layout.numbers == 2 else "A line"
        yield Figure(
            figures.fit(looked), f"{what} is the model's prediction, and the dots are {some}the rows."
        )
        if len(looked.features) == 1:
            return
    if not looked.importances_are_quick:
        yield (
            f"Shuffling each of {len(looked.features):,} inputs in turn is slow for this model, so it is left out "
            "here. In Python, study.importance() does it."
        )
        return
    several = len(looked.features) > 1
    if several:
        yield f"The model {answer.what_matters(looked)}. That describes the model, and not cause and effect."
        groups = [each.features for each in looked.importances.inputs if each.clear][:MOST_EFFECTS]
    found = [effect(replay, *group) for group in groups]
    told = [_in_words(looked, own, group[1:], focus) for own, group in zip(found, groups, strict=True)]
    held = "With the other inputs as they are" if several else ""
    yield Bullets([*filter(None, told[:MOST_TOLD])], held)
    if several:
        yield _importance(looked)
    levels = max((len(own.grid) for own in found if own.feature.coded), default=0)
    classes = replay.schema.layout.classes if focus is None else 0
    caption = "The average prediction when one input is set to each value, and the others stay as they are."
    if levels > figures.MOST_LEVELS or classes > figures.MOST_CLASSES:
        caption += " Of many levels or classes, only the commonest are shown."
    yield Panels(figures.effect_panels(looked, found, focus) if found else [], caption)
    yield from _interaction(looked, focus)
