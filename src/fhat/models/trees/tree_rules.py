"""How a tree accounts for itself: as rules in the columns' own words, as a diagram, and by one row's route."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fhat.design.rows import Rows
from fhat.design.schema import MISSING, Feature
from fhat.document import Block, Grid
from fhat.errors import check_count, counted
from fhat.models.protocol.core import Core, Work
from fhat.models.protocol.drawings import Box, Diagram
from fhat.models.protocol.path import Prediction
from fhat.models.protocol.record import Record
from fhat.numerics.trees.cart.training import GAPS_RIGHT, HAD_GAPS, INPUT
from fhat.plain import figure, figures, percent

if TYPE_CHECKING:
    from fhat.models.trees.tree import Tree

MOST_PRINTED, MOST_DRAWN = 40, 12
"""Leaves. A larger tree is shown down to its most useful splits."""
_PRINTED_ROOM, _DRAWN_ROOM, _FEW = 56, 34, 4
"""Letters for the levels in one rule, and a number of levels that is quick to read."""
_MOST_DAYS = 2e6
_GAP_ANSWERS = "is missing", "is not missing"
_UNSEEN = "(not seen in training)"


@dataclass(frozen=True)
class _Branch:
    """A node, and the rule that leads to it from its parent."""

    node: int
    parent: int
    depth: int
    column: str = ""
    answer: str = "all rows"

    @property
    def rule(self) -> str:
        return f"{self.column} {self.answer}".lstrip()


def _amount(feature: Feature, value: float) -> str:
    if feature.kind == "date" and abs(value) < _MOST_DAYS:
        moment = str(np.datetime64(round(value * 86400), "s")).replace("T", " ")
        return moment.removesuffix(":00").removesuffix(" 00:00")
    return figure(value, 6 if abs(value) < 1e4 else 12)


def _either(names: list[str], room: int) -> str:
    """As many of the names as fit in about `room` letters, and a count of the rest. Two are never cut."""
    shown = int(np.searchsorted(np.cumsum([len(name) + 2 for name in names]), room))
    if len(names) > max(shown, 2):
        shown = max(shown - 1, 1)
        names = [*names[:shown], f"{len(names) - shown:,} more"]
    return " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _level_answers(feature: Feature, left: np.ndarray, right: np.ndarray, room: int) -> list[str]:
    """A long list of levels is told by those that it lacks, if they are few and all fit."""
    if feature.gaps_of:
        return [_GAP_ANSWERS[bool(side[0])] for side in (left, right)]
    names = [[feature.labels[code] for code in np.flatnonzero(side)] for side in (left, right)]
    return [
        f"is not {_either(other, room)}"
        if len(own) > _FEW >= len(other) > 0 and sum(len(name) + 2 for name in other) < room
        else f"is {_either(own, room) or 'new'}"
        for own, other in (names, names[::-1])
    ]


def _number_answers(feature: Feature, test: int, middle: float) -> list[str]:
    if middle == -np.inf:
        return [*_GAP_ANSWERS]
    answers = [f"<= {_amount(feature, middle)}", f"> {_amount(feature, middle)}"]
    if test & HAD_GAPS:
        answers[test & GAPS_RIGHT] += " or missing"
    return answers


def _branches(
    core: "Core[Tree]", opened: Callable[[int], bool], room: int = _PRINTED_ROOM
) -> Iterator[_Branch]:
    """From the root down, left before right. Only the nodes that are `opened` show their children."""
    pruned, features = core.path.pruned, (*core.schema.numbers, *core.schema.texts)
    nodes, waiting = pruned.nodes, [(_Branch(0, -1, 0), dict[int, np.ndarray]())]
    while waiting:
        branch, possible = waiting.pop()  # and the levels that can get this far
        yield branch
        if not ((child := int(nodes.children[node := branch.node])) and opened(node)):
            continue
        place = int(nodes.tests[node]) // INPUT
        feature, narrowed = features[place], [possible, possible]
        if feature.coded:
            right = nodes.goes_right(node, core.path.coding.lookups[place - len(core.schema.numbers)][:-1])
            sides = [side & possible.get(place, True) for side in (~right, right)]
            answers = _level_answers(feature, sides[0], sides[1], room)
            narrowed = [possible | {place: side} for side in sides]
        else:
            answers = _number_answers(feature, int(nodes.tests[node]), pruned.middles[node])
        for side in 1, 0:
            below = _Branch(child + side, node, branch.depth + 1, feature.column, answers[side])
            waiting.append((below, narrowed[side]))


def _top(core: "Core[Tree]", leaves: int, room: int = _PRINTED_ROOM) -> tuple[list[_Branch], set[int]]:
    """The splits that pruning would keep longest, and which nodes those are."""
    children = core.path.pruned.nodes.children
    split = np.flatnonzero(children)
    opened = set(split[np.argsort(core.path.pruned.needs[split], kind="stable")[: leaves - 1]].tolist())
    return list(_branches(core, opened.__contains__, room)), opened


def _predictions(core: "Core[Tree]") -> tuple[np.ndarray, np.ndarray]:
    """For each node: its mean, or else the share of the class that it picks, and that class."""
    path, classes = core.path, core.schema.layout.classes
    values = path.coding.answers(path.pruned.nodes.values, classes)
    picks = Prediction(values[:, None], path.counts).choice[:, 0]
    return values[np.arange(len(picks)), picks], picks


def _answer(core: "Core[Tree]", value: float, pick: int, digits: int) -> list[str]:
    levels = core.schema.target.levels
    return [levels[pick], percent(value)] if levels else [figure(value, digits)]


def _leaves(core: "Core[Tree]") -> int:
    return (len(core.path.pruned.needs) + 1) // 2


def summary(core: "Core[Tree]", record: Record) -> list[Block]:
    nodes, target, leaves = core.path.pruned.nodes, core.schema.target, _leaves(core)
    (branches, opened), (values, picks), lines = _top(core, MOST_PRINTED), _predictions(core), []
    for branch in branches:
        node = branch.node
        kind = "" if node in opened else "..." if nodes.children[node] else "leaf"
        said = _answer(core, values[node], picks[node], 5)
        lines.append(["|  " * (branch.depth - 1) + branch.rule, f"{nodes.sizes[node]:,}", *said, kind])
    what = "the commonest class" if target.levels else f'the mean "{target.name}"'
    opening = (
        f"The tree has {counted(leaves, 'leaf', 'leaves')}. Follow the rules that a row meets down "
        f"to a leaf, which predicts {what} of its training rows."
    )
    if leaves < (allowed := int(core.path.values[0])):
        opening += (
            f" Up to {allowed:,} were allowed, but growing and pruning gave no larger tree within that."
        )
    if leaves > MOST_PRINTED:
        opening += (
            f' Only the {MOST_PRINTED - 1} most useful splits are shown, and "..." marks where more follow.'
        )
    predicts = [target.name, "share"] if target.levels else [target.name]
    return [(opening, Grid(["rule", "rows", *predicts, ""], lines))]


def diagram(core: "Core[Tree]", leaves: int = MOST_DRAWN) -> Diagram:
    check_count("leaves", leaves, 1, 100)
    nodes, target = core.path.pruned.nodes, core.schema.target
    (branches, opened), (values, picks) = _top(core, leaves, _DRAWN_ROOM), _predictions(core)
    places = {branch.node: place for place, branch in enumerate(branches)}
    asked = {branch.parent: branch.column for branch in branches}
    shown = [node for node in places if node not in opened]
    ends, groups = values[shown], np.unique(picks[shown]).tolist()
    low, high = (1 / len(target.levels), 1.0) if target.levels else (ends.min(), ends.max())

    def box(branch: _Branch) -> Box:
        node, parent, answer = branch.node, places.get(branch.parent, -1), branch.answer.removeprefix("is ")
        rows = counted(int(nodes.sizes[node]), "row")
        if node in opened:
            return Box(parent, answer, [asked[node], rows])
        lines = [*_answer(core, values[node], picks[node], 4), rows]
        if nodes.children[node]:
            lines.append("splits further")
        return Box(
            parent, answer, lines, float((values[node] - low) / (high - low or 1)), groups.index(picks[node])
        )

    cut = f": the top of a tree with {_leaves(core):,} leaves" if _leaves(core) > leaves else ""
    return Diagram([*map(box, branches)], f"Predicted {target.name}{cut}")


def _cell(core: "Core[Tree]", row: Rows, place: int) -> str:
    """What the row holds in one input."""
    if (text := place - len(core.schema.numbers)) >= 0:
        if marked := core.schema.texts[text].gaps_of:
            return _cell(core, row, core.schema.number_names.index(marked))
        code = row.codes[text, 0]
        return core.schema.texts[text].labels[code] if code >= 0 else _UNSEEN
    value = row.numbers[place, 0]
    return MISSING if np.isnan(value) else _amount(core.schema.numbers[place], value)


def working(core: "Core[Tree]", record: Record, row: Rows, values: np.ndarray) -> Work:
    path, target, nodes = core.path, core.schema.target, core.path.pruned.nodes
    route = nodes.route(0, path.coding.inputs(row.numbers, row.codes)[:, 0], path.pruned.needs, 0)
    passed = set(route)
    taken = [branch for branch in _branches(core, passed.__contains__) if branch.node in passed][1:]
    cells = [_cell(core, row, nodes.tests[branch.parent] // INPUT) for branch in taken]
    sizes = nodes.sizes[route]
    lines = [
        [branch.column, cell, branch.rule, f"{size:,}"]
        for branch, cell, size in zip(taken, cells, sizes[1:], strict=True)
    ]
    said = f"Start with all {counted(int(sizes[0]), 'training row')}, and follow the row from split to split."
    if {MISSING, _UNSEEN} & {*cells}:
        said += " A gap or a level that no training row had at a split goes the way that most of them went."
    ending = f"The leaf holds {counted(int(sizes[-1]), 'training row')}."
    last: Block = f'{ending} Their mean "{target.name}" is {figure(values[0], 6)}.'
    if target.levels:
        table = [figures("rows", np.rint(values * sizes[-1])), figures("share", values, 4)]
        last = (f"{ending} Count each class among them.", Grid(["", *target.levels], table))
    first = (said, Grid(["column", "this row", "branch", "training rows"], lines, words=3))
    steps = [first if taken else "The tree has no splits, so every row ends in its one leaf.", last]
    return steps, {"route": [branch.rule for branch in taken], "rows": sizes}
