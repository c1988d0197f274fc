"""A formula meets a table: the problem that it poses, and the design that turns its columns into terms."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fhat.design.formula.algebra import Expansion, expand
from fhat.design.formula.arithmetic import FUNCTIONS, Steps, column
from fhat.design.formula.curves import curve
from fhat.design.formula.parser import CURVES, Node, parse
from fhat.design.formula.terms import Design, plain_variables
from fhat.design.formula.variables import Cut, Number, Variable, values_of
from fhat.design.problem import Problem, Request, pose
from fhat.design.schema import Schema
from fhat.errors import InputError, Keyword, Note, Remedy, suggest
from fhat.tables.columns.levels import as_text
from fhat.tables.table import Column, Table, find

_AS_CATEGORIES = ("C", "factor")
_UNDONE = {"log": "log", "log2": "log", "log10": "log", "log1p": "log1p", "sqrt": "sqrt"}
"""The functions of a target that a prediction can undo. A log's base changes no prediction."""


@dataclass(frozen=True)
class Formula:
    text: str
    response: Node
    tree: Node
    also: tuple[str, ...] = ()
    """Columns to read that are no terms, such as an exposure."""

    @staticmethod
    def of(text: str, target: str | None, intercept: bool = True) -> "Formula":
        response, tree = parse(text)
        if response is None and target is None:
            raise InputError('The formula names no target. Put it before the "~", as in "mpg ~ weight".')
        response = response or Node("name", str(target))
        if response.kind not in ("name", "call") or not any(response.names()):
            raise InputError('Before the "~" goes one column, or a function of columns such as log(price).')
        if target is not None and find(target, [str(response), *response.names()]) is None:
            raise InputError(
                f'The formula predicts "{response}", but target is "{target}". Leave out ',
                Keyword("target", bare=True),
                ".",
            )
        if not intercept:
            parts = Node("terms", "+", (tree,)), Node("terms", "-", (Node("number", "1"),))
            text, tree = f"{text} - 1", Node("terms", "sum", parts)
        return Formula(text.strip(), response, tree)

    def columns(self, request: Request) -> list[str] | None:
        """Those that need reading, or None for all."""
        named = (*self.response.names(), *self.tree.names(), *self.also, request.group, request.time)
        return None if _has_dot(self.tree) else [name for name in dict.fromkeys(named) if name is not None]

    def pose(self, table: Table, request: Request) -> tuple[Problem, Design | None]:
        """The design is None for a plain sum of columns, which needs none."""
        response, tree = (
            _spelled(own, lambda name: table.column(name).name) for own in (self.response, self.tree)
        )
        also = [table.column(name).name for name in self.also]
        answer = _response(response, table)
        table, request = _with(table, answer), replace(request, target=answer.name, marks_gaps=False)
        if not _has_dot(tree) and (request.features is not None or request.drop):
            both = Note(Keyword("features", bare=True), " and ", Keyword("drop", bare=True))
            raise InputError(
                "With a formula that names its columns, ", both, " have nothing to do. Leave them out."
            )
        dot, excluded = (
            _dot(table, replace(request, drop=(*request.drop, *also)), tree, response)
            if _has_dot(tree)
            else ([], {})
        )
        expansion = expand(tree, dot)
        inputs = _inputs(expansion)
        if answer.name in inputs:
            raise InputError(
                f'"{answer.name}" is the target, so it cannot be after the "~" too. Take it out.'
            )
        if not expansion.terms and not expansion.intercept:
            raise InputError(
                "The formula has no terms and no intercept, so there is nothing to fit. Add one."
            )
        problem = pose(
            _with_categories(table, expansion, dot),
            replace(request, features=tuple(dict.fromkeys([*inputs, *also])), drop=()),
        )
        excluded = {name: why for name, why in excluded.items() if name not in (*inputs, *also)}
        problem = replace(problem, excluded=excluded | problem.excluded)
        if answer.name not in response.names():
            note = Note(f"The model predicts {answer.name}, so its predictions are on that scale.")
            if response.word in ("log", "log1p", "sqrt") and response.parts[0].kind == "name":
                way = f' To predict "{response.parts[0]}" itself, put that before the "~" and give '
                note += Remedy(way, Keyword("transform", response.word), ".")
            problem = replace(problem, notes=(*problem.notes, note))
        plain = expansion.intercept and not also and all(node.kind == "name" for node in expansion.variables)
        if plain and expansion.terms == tuple((place,) for place in range(len(inputs))):
            return problem, None
        return problem, _design(expansion, problem.schema)

    def within(self, schema: Schema) -> tuple[Design, str | None]:
        """For a problem that is already posed: the design, and the name of any function around the target."""
        response, names = self.response, [feature.name for feature in schema.features]
        if response.kind == "call" and (
            response.word not in _UNDONE or [own.kind for own in response.parts] != ["name"]
        ):
            raise InputError(
                f'{response} cannot be scored on the scale of "{schema.target.name}". Before the "~" put the target, '
                "or its log, log1p or sqrt."
            )

        def spelling(name: str) -> str:
            if (found := find(name, names)) is None:
                raise InputError(
                    f'The formula {self.text} uses "{name}", which is not among the inputs being compared. ',
                    suggest(name, names),
                )
            return found

        expansion = expand(_spelled(self.tree, spelling), list(schema.kinds))
        return _design(expansion, schema), _UNDONE[response.word] if response.kind == "call" else None


def _has_dot(node: Node) -> bool:
    return node == Node("terms", ".") or any(map(_has_dot, node.parts))


def _spelled(node: Node, spelling: Callable[[str], str]) -> Node:
    """With the table's own spelling of each name."""
    if node.kind == "name":
        return replace(node, word=spelling(node.word))
    inputs = [_spelled(part, spelling) for part in node.inputs]
    return replace(node, parts=(*inputs, *node.parts[len(inputs) :]))


def _steps(node: Node, place: Callable[[str], int]) -> Steps:
    if node.kind == "name":
        return column(place(node.word))
    if node.kind == "number":
        return (("number", float(node.word)),)
    parts = [step for part in node.parts for step in _steps(part, place)]
    if node.kind == "sign":
        return (*[("number", 0.0)] * (len(node.parts) == 1), *parts, (node.word, 0.0))
    if node.word not in (*FUNCTIONS, "I"):
        raise InputError(f"{node} cannot stand inside another function, or as the target. Make it a term.")
    if len(node.parts) != 1 or node.keywords:
        raise InputError(f"{node.word}() takes one value, so {node} cannot be used. Give it only that.")
    return (*parts, *[(node.word, 0.0)] * (node.word != "I"))


def _is_category(node: Node) -> bool:
    if node.kind != "call" or node.word not in _AS_CATEGORIES:
        return False
    if [part.kind for part in node.parts] != ["name"] or node.keywords:
        raise InputError(f"{node} cannot be used. {node.word}() takes the name of one column.")
    return True


def _categories(numbers: Column) -> Column:
    """With the levels in the order of the numbers, as R has them."""
    text = as_text(numbers)
    if numbers.kind != "number":
        return text
    order = np.argsort([float(level) for level in text.levels])
    codes = np.append(np.argsort(order), -1).astype(np.int32)[text.values]
    return replace(text, values=codes, levels=tuple(text.levels[place] for place in order))


def _response(node: Node, table: Table) -> Column:
    if node.kind == "name" or _is_category(node):
        own = table.column(next(node.names()))
        return own if node.kind == "name" else _categories(own)
    columns = [table.column(name) for name in dict.fromkeys(node.names())]
    if text := [own.name for own in columns if own.coded]:
        raise InputError(f'{node} needs numbers, and "{text[0]}" holds text. Use the column as it is.')
    numbers = np.array([own.values for own in columns])
    complete, values = ~np.isnan(numbers).any(axis=0), np.full(table.rows, np.nan)
    steps = _steps(node, [own.name for own in columns].index)
    values[complete] = values_of(str(node), steps, numbers[:, complete])
    return Column(str(node), "number", values)


def _design(expansion: Expansion, schema: Schema) -> Design:
    plain = plain_variables(schema)
    numbers = {feature.name: place for place, feature in enumerate(schema.numbers)}

    def variable(node: Node) -> Variable:
        if _is_category(node) and (name := node.parts[0].word) in numbers:
            return Cut(str(node), column(numbers[name]), ())
        if node.kind == "name" or _is_category(node):
            return replace(plain[next(node.names())], name=str(node))
        inputs = node.parts[0] if node.word in CURVES and node.parts else node
        if wrong := [name for name in inputs.names() if name not in numbers]:
            raise InputError(
                f'{node} needs numbers, and "{wrong[0]}" is taken as categories. Use it as it is.'
            )
        if not any(inputs.names()):
            raise InputError(f"{node} uses no column. Name one in it, or leave it out.")
        steps = _steps(inputs, numbers.__getitem__)
        return Number(str(node), steps) if inputs is node else curve(node, steps)

    return Design.of([*map(variable, expansion.variables)], expansion.terms, expansion.intercept)


def _inputs(expansion: Expansion) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for node in expansion.variables for name in node.names()))


def _dot(table: Table, request: Request, tree: Node, response: Node) -> tuple[list[str], dict[str, str]]:
    """The columns that "." stands for, which are those that `fit` would use, and why others are left out."""
    named = (request.target, *response.names(), request.group, request.time, *request.drop)
    taken = {table.column(name).name for name in named if name is not None and name not in table.labels}
    offered = (
        table.columns if request.features is None else (table.column(name).name for name in request.features)
    )
    others = [name for name in offered if name not in taken]
    expansion = expand(tree, others)
    if request.features is not None or not (used := set(_inputs(expansion)) - taken):
        return others, {}
    drop = [name for name in table.columns if name not in used]
    trial = replace(request, drop=drop, missing="fill", keep_constants=not expansion.intercept)
    excluded = pose(table, trial).excluded
    return [name for name in others if name not in excluded], excluded


def _with(table: Table, own: Column) -> Table:
    return replace(table, columns=table.columns | {own.name: own})


def _with_categories(table: Table, expansion: Expansion, dot: list[str]) -> Table:
    for name in {node.parts[0].word for node in expansion.variables if _is_category(node)}:
        if Node("name", name) in expansion.variables and not table.column(name).coded:
            remedy = f"write - {name} after the dot" if name in dot else "use only one"
            raise InputError(f'The formula takes "{name}" both as a number and as categories: {remedy}.')
        table = _with(table, _categories(table.column(name)))
    return table
