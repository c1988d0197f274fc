"""The settings of `poly`, `cut`, `ns` and `bs`, read from a formula's call as R reads them."""

import numpy as np

from fhat.design.formula.arithmetic import Steps
from fhat.design.formula.parser import Node
from fhat.design.formula.splines import Knotted
from fhat.design.formula.variables import Cut, Poly, Variable
from fhat.design.rows import MOST_CODED
from fhat.errors import InputError

MOST_DEGREE, MOST_DF = 30, 200


def _literal(node: Node) -> float:
    """NaN unless it is a number as written."""
    if node.kind == "sign" and node.word == "-" and len(node.parts) == 1:
        return -_literal(node.parts[0])
    return float(node.word) if node.kind == "number" or node == Node("name", "Inf") else np.nan


def _listed(node: Node) -> list[float]:
    """The numbers of c(...) in order, or a single number."""
    return sorted(map(_literal, node.parts if node.kind == "call" and node.word == "c" else [node]))


def _poly(node: Node, steps: Steps) -> Poly:
    given = dict(zip(("degree",), node.parts[1:], strict=False)) | dict(node.keywords)
    degree, raw = _literal(given.pop("degree", Node("number", "1"))), str(given.pop("raw", "F")).upper()
    if (
        given
        or len(node.parts) > 2
        or degree not in range(1, MOST_DEGREE + 1)
        or raw not in ("T", "TRUE", "F", "FALSE")
    ):
        raise InputError(
            f"{node} cannot be used. Write poly(x, 3) or poly(x, 3, raw = TRUE), with a degree from 1 to {MOST_DEGREE}."
        )
    return Poly(str(node), steps, np.zeros((int(degree), 3)), "raw" if raw[0] == "T" else "orthogonal")


def _cut(node: Node, steps: Steps) -> Cut:
    given = [*node.parts[1:], *(value if key == "breaks" else node for key, value in node.keywords)]
    breaks = _listed(given[0]) if len(given) == 1 else []
    counted = len(breaks) == 1 and breaks[0] in range(2, MOST_CODED + 1)
    if not counted and not (len(breaks) > 2 and all(np.diff(breaks) > 0)):
        raise InputError(
            f"{node} cannot be used. Write cut(x, 4) for 2 to {MOST_CODED} bins of equal width, or give the "
            "breaks, as in cut(x, c(0, 30, 60, 100))."
        )
    return Cut(str(node), steps, tuple(breaks))


def _spline(node: Node, steps: Steps) -> Knotted:
    natural = node.word == "ns"
    places = ("df", "knots") if natural else ("df", "knots", "degree")
    given = dict(zip(places, node.parts[1:], strict=False)) | dict(node.keywords)
    known = given.keys() <= {*places, "Boundary.knots"} and len(node.parts) <= len(places) + 1
    degree = _literal(given["degree"]) if "degree" in given else 3
    least = 1 if natural else degree
    df = _literal(given["df"]) if "df" in given else least
    ends, knots = (_listed(given[key]) if key in given else None for key in ("Boundary.knots", "knots"))
    if not (
        known
        and degree in range(1, MOST_DEGREE + 1)
        and df in range(int(least), MOST_DF + 1)
        and np.isfinite([*(ends or ()), *(knots or ())]).all()
        and (ends is None or (len(ends) == 2 and all(ends[0] < knot < ends[1] for knot in knots or ())))
    ):
        raise InputError(
            f"{node} cannot be used. Write {node.word}(x, df = 5), with df up to {MOST_DF}, or give knots inside the "
            f"boundary, as in {node.word}(x, knots = c(25, 40, 60))."
        )
    low, high = ends or (np.nan, np.nan)
    inner = [np.nan] * int(df - least) if knots is None else knots
    return Knotted(str(node), steps, natural, int(degree), np.array([low, *inner, high]))


def curve(node: Node, steps: Steps) -> Variable:
    """`steps` give the values of the call's first part."""
    return {"poly": _poly, "cut": _cut, "ns": _spline, "bs": _spline}[node.word](node, steps)
