"""The arithmetic that a formula may hold, as steps on a stack. Only the operations listed here can ever run."""

from collections.abc import Callable

import numpy as np

Steps = tuple[tuple[str, float], ...]
"""In postfix order. "column" pushes the numeric column at that place, and "number" pushes the value itself."""

FUNCTIONS: dict[str, Callable[..., np.ndarray]] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
}
OPERATORS: dict[str, Callable[..., np.ndarray]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    ">": np.greater,
    ">=": np.greater_equal,
    "<": np.less,
    "<=": np.less_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def column(place: int) -> Steps:
    return (("column", float(place)),)


def places(steps: Steps) -> list[int]:
    """The numeric columns that the steps read."""
    return [*{int(value): None for action, value in steps if action == "column"}]


def evaluate(steps: Steps, numbers: np.ndarray) -> np.ndarray:
    """(rows,), from `numbers` (columns, rows). It is NaN or infinite where the arithmetic has no answer."""
    if len(steps) == 1 and steps[0][0] == "column":
        return numbers[int(steps[0][1])]
    stack: list[np.ndarray] = []
    with np.errstate(all="ignore"):
        for action, value in steps:
            if action == "column":
                stack.append(numbers[int(value)])
            elif action == "number":
                stack.append(np.array(value))
            elif action in FUNCTIONS:
                stack.append(FUNCTIONS[action](stack.pop()))
            else:
                right, left = stack.pop(), stack.pop()
                result = OPERATORS[action](left, right)
                # A comparison with NaN is False, which would hide that there was no answer.
                stack.append(
                    np.where(np.isnan(left + right), np.nan, result) if result.dtype == bool else result
                )
    return stack.pop()
